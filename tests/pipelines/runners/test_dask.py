import sys
from contextlib import ExitStack

from pipelines.stages.export import ExportSettings, export
from pipelines.stages.ingest import ingest
from tests.builders import (
    find_free_port,
    read_pages_by_id,
    read_rows,
    run_server,
    start_command,
    wait_until,
    write_coco,
)

DASK = [sys.executable, "-m", "dask"]
LOOPBACK_FLAGS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def test_dask_runs_every_pipeline_although_a_worker_is_killed(tmp_path, generate_flags, expected_pages):
    port = find_free_port()
    address = f"tcp://127.0.0.1:{port}"
    flags = "--runner=DaskRunner", f"--dask_client_address={address}"
    worker_command = [*DASK, "worker", address, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path]
    dataset = tmp_path / "dataset"
    with ExitStack() as stack:
        stack.enter_context(run_server([*DASK, "scheduler", "--port", port, *LOOPBACK_FLAGS], port))
        workers = [stack.enter_context(run_server([*worker_command, *LOOPBACK_FLAGS])) for _ in range(2)]
        driver = start_command("generate", *generate_flags, "--count", len(expected_pages), "--output", dataset, *flags)
        wait_until(lambda: len(list(dataset.glob("shards/*.json"))) > 2 or driver.poll() is not None)
        workers[0].kill()
        assert driver.communicate(timeout=200)[1] == ""
        ingest([write_coco(tmp_path / "a.json")], tmp_path / "corpus", beam_flags=flags)
        export(dataset, tmp_path / "yolo", ExportSettings("yolo"), beam_flags=flags)
    assert read_pages_by_id(dataset) == expected_pages
    assert len(read_rows(tmp_path / "corpus")) == 12
    assert len(list(tmp_path.glob("yolo/labels/*/*"))) == len(expected_pages)
