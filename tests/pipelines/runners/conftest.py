import pytest

from pipelines.stages.generate import GenerateSettings, generate
from render.settings import RenderSettings
from tests.builders import read_pages_by_id

PAGE_COUNT = 40


@pytest.fixture(scope="session")
def generate_flags(corpus):
    """Stored layouts spare each worker the import of torch."""
    return "--layouts", corpus, "--dpi", 40, "--shard-size", 2


@pytest.fixture(scope="session")
def expected_pages(corpus, tmp_path_factory):
    """The first pages of a run with `generate_flags`, from one process and one shard."""
    directory = tmp_path_factory.mktemp("expected")
    generate(GenerateSettings(PAGE_COUNT, layouts=str(corpus), render=RenderSettings(dpi=40)), directory)
    return read_pages_by_id(directory)
