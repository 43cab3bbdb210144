"""Dataflow requests, against the GCS emulator and a mock of the service on loopback."""

import json
import shutil
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from pipelines import storage
from pipelines.folders import Stored
from pipelines.runners import dataflow
from pipelines.stages.generate import GenerateSettings, generate
from render.settings import RenderSettings
from schemas.errors import InputError
from tests.builders import ROOT

pytestmark = pytest.mark.usefixtures("gcs_emulator")
SETTINGS = GenerateSettings(3, {"invoice": 1}, render=RenderSettings(dpi=40))
DATAFLOW_FLAGS = [
    "--runner=DataflowRunner",
    "--dataflow_endpoint=https://127.0.0.1",
    "--project=demo-project",
    "--region=us-central1",
    "--temp_location=gs://bucket/tmp",
    "--no_auth",
]
IMAGE_FLAG = "--sdk_container_image=example.invalid/worker:1"
# Runs a staged job with none of pagefoundry's code on the path but the staged wheel.
RUN_STAGED_JOB = """
import sys
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder).lower()]
sys.path.insert(0, sys.argv[1])
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability.api import beam_runner_api_pb2
from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner
graph = beam_runner_api_pb2.Pipeline.FromString(open(sys.argv[2], "rb").read())
for environment in graph.components.environments.values():
    environment.urn, environment.payload = "beam:env:embedded_python:v1", b""
    del environment.dependencies[:]
FnApiRunner().run_via_runner_api(graph, PipelineOptions([])).wait_until_finish()
assert sys.modules["render"].__file__.startswith(sys.argv[1])
"""


def build_request(tmp_path, settings, output, *flags):
    """Stage the job without submitting it, and return the request."""
    template = tmp_path / "job.json"
    assert generate(settings, output, beam_flags=[*DATAFLOW_FLAGS, f"--template_location={template}", *flags]) is None
    return json.loads(template.read_text())


@pytest.mark.parametrize(
    ("output", "flags", "message"),
    [
        ("gs://bucket/x", DATAFLOW_FLAGS[:3], "--region"),
        ("here", DATAFLOW_FLAGS, "local path here"),
        ("gs://bucket/x", [*DATAFLOW_FLAGS, "--staging_location=/tmp"], "gs://"),
    ],
)
def test_check_options_refuses_missing_and_local_settings(output, flags, message):
    with pytest.raises(InputError, match=message):
        generate(SETTINGS, output, beam_flags=flags)


def test_staged_job_runs_from_the_staged_files_alone(tmp_path):
    model = shutil.copytree(ROOT / "generators" / "pretrained" / "article", tmp_path / "model")
    (model / "theme.toml").write_text("body.size = 12")
    settings = replace(SETTINGS, models={str(model): 1, "invoice": 1})
    build_request(tmp_path, settings, "gs://bucket/staged", "--staging_location=gs://bucket/stage")
    shutil.rmtree(model)
    for name, _ in storage.list_files("gs://bucket/stage"):
        (tmp_path / Path(name).name).write_bytes(storage.read_bytes(f"gs://bucket/stage/{name}"))
    assert (tmp_path / "theme.toml").read_text() == "body.size = 12"
    pins = (tmp_path / "requirements.txt").read_text().split()
    assert all("==" in pin and "+" not in pin for pin in pins)
    assert {"torch", "uharfbuzz", "fontpkg-lato", "numpy"} < {pin.partition("==")[0] for pin in pins}
    [wheel] = tmp_path.glob("pagefoundry-*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    command = [sys.executable, "-c", RUN_STAGED_JOB, tmp_path / "site", tmp_path / "pipeline.pb"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert Stored("gs://bucket/staged", "dataset").manifest.counts["pages"] == 3


def test_request_gpu_asks_for_an_l4_with_the_latest_driver(tmp_path):
    settings = replace(SETTINGS, gpu="nvidia-l4", layouts_only=True)
    environment = json.dumps(build_request(tmp_path, settings, "gs://bucket/gpu", IMAGE_FLAG)["environment"])
    assert "worker_accelerator=type:nvidia-l4;count:1;install-nvidia-driver:latest" in environment
    assert "no_use_multiple_sdk_containers" in environment
    assert "g2-standard-4" in environment
    assert "example.invalid/worker:1" in environment


@pytest.mark.parametrize(
    ("gpu", "flags", "message"),
    [
        ("nvidia-l4", [], "needs --sdk_container_image"),
        ("nvidia-tesla-a100", [IMAGE_FLAG], "needs a --machine_type"),
        ("nvidia-l4", [IMAGE_FLAG, "--dataflow_service_options=worker_accelerator=type:x"], "remove it"),
    ],
)
def test_request_gpu_refuses_a_job_that_would_fail(gpu, flags, message):
    with pytest.raises(InputError, match=message):
        generate(replace(SETTINGS, gpu=gpu), "gs://bucket/x", beam_flags=[*DATAFLOW_FLAGS, *flags])


def test_generate_submits_the_job():
    requests = []

    class DataflowHandler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.do_GET()

        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"{}" if "messages" in self.path else b'{"id": "1", "currentState": "JOB_STATE_DONE"}')

    with HTTPServer(("127.0.0.1", 0), DataflowHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = [*DATAFLOW_FLAGS, f"--dataflow_endpoint=http://localhost:{server.server_port}", "--job_name=pages"]
        manifest = generate(replace(SETTINGS, count=10**8), "gs://bucket/large", beam_flags=flags)
        server.shutdown()
    [(path, job)] = requests
    assert path.startswith("/v1b3/projects/demo-project/locations/us-central1/jobs") and job["name"] == "pages"
    assert manifest is None  # the mock ran nothing


@pytest.mark.parametrize(("second_font", "has_fonts"), [("pluggy", True), ("not-installed", False)])
def test_list_pinned_requirements_adds_installed_extras_and_nothing_that_needs_torch(
    monkeypatch, second_font, has_fonts
):
    requirements = ["numpy", "timm", "torch", 'iniconfig; extra == "cjk"', f'{second_font}; extra == "cjk"']
    monkeypatch.setattr("importlib.metadata.requires", {"pagefoundry": requirements}.get)
    names = [line.partition("==")[0] for line in dataflow.list_pinned_requirements(needs_torch=False)]
    assert names == (["iniconfig", "numpy", "pluggy"] if has_fonts else ["numpy"])
