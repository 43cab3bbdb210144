import http.client
import os
import sys
import uuid
from pathlib import Path
from typing import NamedTuple

import pytest

from pipelines import storage
from tests.builders import find_free_port, run_server, write_coco

# Cloud clients search the network for credentials unless these are set.
os.environ.update(
    NO_GCE_CHECK="true",
    AWS_EC2_METADATA_DISABLED="true",
    HF_HUB_OFFLINE="1",
    HF_DATASETS_OFFLINE="1",
    OMP_NUM_THREADS="1",
)
SCRIPTS_DIRECTORY = Path(sys.executable).parent


class Location(NamedTuple):
    """An empty directory, and the Beam flags that reach it."""

    path: str
    flags: list[str]


@pytest.fixture(scope="session")
def real_data():
    if "PAGEFOUNDRY_DATA" not in os.environ:
        pytest.skip("PAGEFOUNDRY_DATA is not set")
    return Path(os.environ["PAGEFOUNDRY_DATA"])


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Thirty mixed pages in two splits and three shards. Tests must not change it."""
    from pipelines.stages.generate import GenerateSettings, generate

    directory = tmp_path_factory.mktemp("shared") / "dataset"
    splits = {"train": 0.7, "validation": 0.3}
    generate(GenerateSettings(30, {"invoice": 1, "report": 1}, shard_size=12, splits=splits), directory)
    return directory


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Twelve random layouts, which `generate --layouts` renders without torch. Tests must not change it."""
    from pipelines.stages.ingest import ingest

    directory = tmp_path_factory.mktemp("shared")
    ingest([write_coco(directory / "layouts.json")], directory / "corpus")
    return directory / "corpus"


@pytest.fixture
def quick_training(monkeypatch):
    """Shrink the sample counts that make even one training step take seconds."""
    monkeypatch.setattr("generators.learn.calibration.SAMPLE_COUNT", 8)
    monkeypatch.setattr("generators.learn.fine_tuning.MAX_PAGES", 32)
    monkeypatch.setattr("generators.learn.session.MIN_VALIDATION_EXAMPLES", 1)


@pytest.fixture(scope="session")
def gcs_emulator(tmp_path_factory):
    """Serves gs://bucket on loopback."""
    port = find_free_port()
    flags = ["--host=127.0.0.1", f"--port={port}", "--in-memory", "--default-bucket=bucket"]
    command = [SCRIPTS_DIRECTORY / "gcp-storage-emulator", "start", *flags]
    with run_server(command, port, cwd=tmp_path_factory.mktemp("gcs")), pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{port}")
        yield Location("gs://bucket", [])


@pytest.fixture(scope="session")
def s3_emulator():
    """Serves s3://bucket on loopback."""
    import boto3

    port = find_free_port()
    url = f"http://127.0.0.1:{port}"
    with run_server([SCRIPTS_DIRECTORY / "moto_server", "-H", "127.0.0.1", "-p", port], port):
        client = boto3.client("s3", "us-east-1", endpoint_url=url, aws_access_key_id="a", aws_secret_access_key="b")
        client.create_bucket(Bucket="bucket")
        credentials = ["--s3_access_key_id=a", "--s3_secret_access_key=b"]
        yield Location("s3://bucket", [f"--s3_endpoint_url={url}", "--s3_region_name=us-east-1", *credentials])


def create_location(request, store):
    if store == "local":
        return Location(str(request.getfixturevalue("tmp_path")), [])
    bucket = request.getfixturevalue(f"{store}_emulator")
    storage.configure_object_stores(bucket.flags)
    return Location(f"{bucket.path}/{uuid.uuid4().hex}", bucket.flags)


@pytest.fixture(params=["gcs", "s3"])
def remote_location(request):
    return create_location(request, request.param)


@pytest.fixture(params=["local", "gcs", "s3"])
def location(request):
    return create_location(request, request.param)


@pytest.fixture
def http_requests(monkeypatch):
    """A list that receives the method and URL of each HTTP request that this process sends."""
    requests = []
    put_request = http.client.HTTPConnection.putrequest

    def record_request(connection, method, url, *args, **kwargs):
        requests.append((method, url))
        return put_request(connection, method, url, *args, **kwargs)

    monkeypatch.setattr(http.client.HTTPConnection, "putrequest", record_request)
    return requests
