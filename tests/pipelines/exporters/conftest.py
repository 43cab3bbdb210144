from functools import cache

import pytest

from pipelines.stages.export import ExportSettings, export
from pipelines.stages.generate import GenerateSettings, generate
from render.settings import RenderSettings
from tests.builders import read_pages_by_id


@pytest.fixture(scope="session")
def unsplit_dataset(tmp_path_factory):
    """Training pages of every kind: grey and colour, digital, scanned and photographed. Shards cut its documents."""
    directory = tmp_path_factory.mktemp("unsplit") / "dataset"
    models = {"invoice-modern": 2, "statement": 2, "article": 1, "report": 1}
    generate(GenerateSettings(32, models, render=RenderSettings(dpi=72, camera=0.2), shard_size=5), directory)
    return directory


@pytest.fixture(scope="session")
def stored_rows(unsplit_dataset):
    return dict(sorted(read_pages_by_id(unsplit_dataset).items()))


@pytest.fixture(scope="session")
def export_once(unsplit_dataset, tmp_path_factory):
    """A function that takes the arguments of `ExportSettings` and returns the export's directory."""

    @cache
    def export_dataset(format_name, **options):
        directory = tmp_path_factory.mktemp(format_name)
        export(unsplit_dataset, directory, ExportSettings(format_name, **options))
        return directory

    return export_dataset
