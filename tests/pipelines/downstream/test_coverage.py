import json

import cv2
import numpy as np
import pytest

from pipelines.downstream.coverage import score_coverage
from pipelines.downstream.coverage_pages import read_real_pages
from pipelines.evaluate import main
from schemas.errors import InputError
from tests.builders import build_invoice_pdf, read_rows


def test_score_coverage_ranks_a_matching_distribution_with_real_pages_and_a_partial_one_below():
    rng = np.random.default_rng(0)

    def sample_modes(*centres):
        return np.concatenate([rng.normal(centre, 1, (120 // len(centres), 6)) for centre in centres])

    real, documents = rng.permutation(sample_modes(0, 9)), list(map(str, range(120)))
    matching = score_coverage(real, documents, rng.permutation(sample_modes(0, 9)))
    partial = score_coverage(real, documents, sample_modes(0))
    assert matching["generated"]["coverage"] == pytest.approx(matching["real"]["coverage"], abs=0.08)
    assert matching["generated"]["distance"] == pytest.approx(matching["real"]["distance"], rel=0.1)
    assert partial["generated"]["coverage"] == pytest.approx(0.5, abs=0.08)


def test_score_coverage_does_not_match_pages_of_one_document():
    features = np.eye(6).repeat(2, axis=0)
    assert score_coverage(features, list("aabbccddeeff"), features)["real"]["distance"] == pytest.approx(2**0.5)
    assert score_coverage(features, ["a"] * 12, features)["real"]["distance"] == 0


def test_read_real_pages_limits_the_count_and_reports_broken_files(tmp_path):
    for seed in range(3):
        (tmp_path / f"{seed}.pdf").write_bytes(build_invoice_pdf(seed))
    assert len(read_real_pages([str(tmp_path)], 2, seed=0).images) == 2
    (tmp_path / "broken.png").write_bytes(b"\x89PNG")
    pages = read_real_pages([str(tmp_path)], 10, seed=0)
    assert (len(pages.images), len(pages.skipped)) == (3, 1)


def test_evaluate_coverage_scores_the_dataset_s_own_pages_above_others(dataset, tmp_path):
    for name in ("own", "other"):
        (tmp_path / name).mkdir()
    for index, row in enumerate(read_rows(dataset)[:8]):
        (tmp_path / "own" / f"{index}.png").write_bytes(row["image"]["bytes"])
        (tmp_path / "other" / f"{index}.pdf").write_bytes(build_invoice_pdf(index))
    scores = {}
    for name in ("own", "other"):
        outputs = ["--output", str(tmp_path / f"{name}.json"), "--picture", str(tmp_path / f"{name}.png")]
        main(["coverage", str(dataset), "--real", str(tmp_path / name), "--pages", "8", *outputs])
        scores[name] = json.loads((tmp_path / f"{name}.json").read_text())
        assert cv2.imread(str(tmp_path / f"{name}.png")).std() > 0
    assert scores["own"]["generated"]["coverage"] > scores["other"]["generated"]["coverage"]
    with pytest.raises(InputError, match="at least 8 real pages; found 1"):
        main(["coverage", str(dataset), "--real", str(tmp_path / "other" / "0.pdf"), "--pages", "1"])
