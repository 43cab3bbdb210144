from dataclasses import replace

import pytest

from generators.config import ModelConfig
from pipelines.stages.training_summary import format_training_summary


def summarise_samples(held_out_copy_share=0.0, **samples):
    held_out = {"nearest": 0.73, "copy_share": held_out_copy_share, "pages": 10}
    report = {"pages": 90, "steps": 5, "kept_step": 4, "samples": held_out | samples, "held_out": held_out}
    config = ModelConfig.from_preset("actions", "fast", {"text": "paragraph"})
    return format_training_summary(replace(config, training=report), "model", base=None)


@pytest.mark.parametrize(("similarity", "is_reported"), [(0.12, True), (0.5, False)])
def test_format_training_summary_reports_a_model_unlike_its_corpus(similarity, is_reported):
    summary = summarise_samples(nearest=similarity)
    assert ("does not resemble its corpus" in summary) == ("--from invoice" in summary) == is_reported


def test_format_training_summary_gives_the_chance_level_of_small_pages():
    assert "copies 3.0% (of 10); 2.0% is expected by chance" in summarise_samples(
        copy_share=0.03, chance_copy_share=0.02
    )


def test_format_training_summary_does_not_compare_samples_with_repeated_templates():
    summary = summarise_samples(held_out_copy_share=0.3, nearest=0.12, copy_share=0.0)
    assert "repeat the templates" in summary
    assert "does not resemble" not in summary
