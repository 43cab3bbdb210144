import json
from dataclasses import replace

import pytest

from generators.config import ModelConfig
from schemas.errors import InputError
from schemas.generation_defaults import GenerationDefaults

CONFIG = ModelConfig.from_preset("actions", "fast", {"z": "table", "a": "paragraph"})


def parse_edited_config(**changes):
    stored = json.loads(CONFIG.to_json()) | changes
    stored = {key: value for key, value in stored.items() if value is not None}
    return ModelConfig.from_json(json.dumps(stored, sort_keys=True).encode())


def test_to_json_round_trips_under_the_stored_key_names():
    defaults = GenerationDefaults(locales={"de_DE": 1.0}, scan=0.5)
    config = replace(CONFIG, kind="statement", defaults=defaults, inherited_roles=["party"], min_plausibility=[0.1])
    stored = json.loads(config.to_json())
    assert (stored["format_version"], stored["lent_roles"], stored["floors"]) == (2, ["party"], [0.1])
    assert ModelConfig.from_json(config.to_json()) == config


def test_from_json_keeps_the_label_order_when_keys_are_sorted():
    assert parse_edited_config().labels == ["z", "a"]


@pytest.mark.parametrize(("inherited_roles", "expected_kind"), [([], "report"), (["totals"], "invoice")])
def test_from_json_infers_the_kind_of_format_1(inherited_roles, expected_kind):
    config = parse_edited_config(format_version=1, kind=None, defaults=None, lent_roles=inherited_roles)
    assert (config.kind, config.defaults) == (expected_kind, GenerationDefaults())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 3}, "format version 3"),
        ({"kind": "poem"}, "kind must be one of"),
        ({"generator": "diffusion"}, "generator must be one of"),
        ({"preset": "huge"}, "preset must be one of"),
        ({"labels": None}, "not a model's config"),
        ({"defaults": {"unknown": 1}}, "not a model's config"),
    ],
)
def test_from_json_refuses_invalid_fields(changes, message):
    with pytest.raises(InputError, match=message):
        parse_edited_config(**changes)
