import pytest

from pipelines.cli import Parser
from pipelines.runners.launcher import Launcher
from schemas.errors import InputError


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--num_workers=8"], "--num_workers has no effect with DirectRunner"),
        (["--dry_run=true"], "--dry_run has no effect"),
        (["--dask_client_address=tcp://127.0.0.1:1"], "--dask_client_address has no effect"),
        (["--runner=DaskRunner", "--direct_num_workers", "2"], "--direct_num_workers has no effect"),
        (["--runner=DataflowRunner", "--direct_num_workers=2"], "--direct_num_workers has no effect"),
        (["--direct_num_workers=-1"], "must be >= 0"),
        (["--direct_num_workers=two"], "invalid int value"),
        (["--direct_running_mode=in_memory", "--direct_num_workers=2"], "has one worker"),
        (["--runner=NoSuchRunner"], "unknown runner"),
    ],
)
def test_launcher_refuses_flags_that_are_malformed_or_ignored(flags, message):
    with pytest.raises(InputError, match=message):
        Launcher(flags)


@pytest.mark.parametrize(("mode", "expected"), [("in_memory", 1), ("multi_processing", 0)])
def test_launcher_derives_the_worker_count_from_the_running_mode(mode, expected):
    assert Launcher([f"--direct_running_mode={mode}"]).requested_worker_count == expected


def test_repeatable_beam_flags_reach_the_options():
    _, flags = Parser("test").parse_with_beam(["--experiments=a", "--experiments", "b", "--project", "demo"])
    assert Launcher(flags).options.get_all_options()["experiments"] == ["a", "b"]
