from collections import Counter

import pytest

from generators.metrics.geometry import compute_action_rates
from pipelines.folders import Stored
from pipelines.readers.normalisation import Filters
from pipelines.stages.ingest import ingest


def test_ingest_reads_rvlcdip_pages_and_tables(real_data, tmp_path):
    directory = real_data / "rvlcdip" / "train"
    label_files = list(directory.glob("8*_gt.xml"))
    table_count = sum(file.read_bytes().count(b'value="positions"') for file in label_files)
    manifest = ingest([directory / "8*"], tmp_path)
    assert (manifest.counts["pages"], manifest.counts["regions/positions"]) == (len(label_files), table_count)
    assert manifest.skipped == []
    assert manifest.labels["positions"] == "table"


def test_compute_action_rates_on_publaynet_matches_the_paper(real_data, tmp_path):
    ingest([real_data / "publaynet" / "train.json"], tmp_path, Filters(max_regions=9))
    expected = {"generate": 62.99, "copy": 26.05, "margin": 21.92, "grammar": 100}
    assert compute_action_rates(Stored(tmp_path, "corpus").layouts()) == pytest.approx(expected, abs=1)


def test_ingest_reads_sample_files_of_other_tools(real_data, tmp_path):
    directories = sorted((real_data / "formats").iterdir())
    inputs = [path for path in directories if not path.name.endswith("pdfs")]
    inputs += sorted((real_data / "formats").glob("*pdfs/*.pdf"))[::5]
    manifest = ingest(inputs, tmp_path, beam_flags=["--direct_num_workers=1"])
    assert manifest.skipped == []
    roles = Counter(region.role for layout in Stored(tmp_path, "corpus").layouts() for region in layout.regions)
    assert min(roles[role] for role in ("table", "party", "totals", "key_values", "heading", "figure")) > 3
