from dataclasses import replace

import pytest

from generators.config import ModelConfig
from generators.learn.recipe import Recipe, build_config
from schemas.errors import InputError
from schemas.generation_defaults import GenerationDefaults
from tests.generators.builders import sample_corpus

INVOICE_ROLES = {"table": "table", "total": "totals"}
PROSE_ROLES = {"table": "table", "text": "paragraph"}


def build_base(kind, roles):
    return replace(ModelConfig.from_preset("graph", "paper", roles), kind=kind, defaults=GenerationDefaults(scan=0.5))


@pytest.mark.parametrize(
    ("labels", "base_kind", "base_roles", "expected_kind"),
    [
        (("table",), "invoice", INVOICE_ROLES, "invoice"),
        (("table", "total"), "statement", INVOICE_ROLES, "statement"),
        (("table", "text"), "article", PROSE_ROLES, "article"),
        (("table", "text"), "invoice", INVOICE_ROLES, "report"),
        (("table", "text", "total", "supplier"), "article", PROSE_ROLES, "invoice"),
    ],
)
def test_build_config_inherits_the_kind_unless_the_corpus_contradicts_it(labels, base_kind, base_roles, expected_kind):
    config = build_config(sample_corpus(10, labels=labels), Recipe(), build_base(base_kind, base_roles))
    assert config.kind == expected_kind
    assert (config.defaults.scan == 0.5) == (expected_kind == base_kind)


def test_build_config_takes_the_most_common_kind_unless_roles_are_overridden():
    layouts = sample_corpus(2) + [replace(layout, kind="article") for layout in sample_corpus(3)]
    assert build_config(layouts, Recipe(), None).kind == "article"
    assert build_config(layouts, Recipe(roles={"title": "totals"}), None).kind == "invoice"


def test_build_config_takes_the_generator_and_preset_of_the_base():
    config = build_config(sample_corpus(3), Recipe(), build_base("report", PROSE_ROLES))
    assert (config.generator, config.preset) == ("graph", "paper")


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (Recipe(preset="fast"), "preset is fast, but the base model's is paper"),
        (Recipe(generator="actions"), "generator is actions, but the base model's is graph"),
        (Recipe(generate_only=True), "generate_only needs the actions generator"),
        (Recipe(roles={"unicorn": "table"}), "no label 'unicorn'"),
    ],
)
def test_build_config_refuses_settings_that_it_would_ignore(recipe, message):
    with pytest.raises(InputError, match=message):
        build_config(sample_corpus(3), recipe, build_base("report", PROSE_ROLES))
