from dataclasses import replace

import numpy as np
import pytest
import torch

from generators.checkpoint import build_network, bytes_to_network, network_to_bytes
from generators.learn import Recipe, TrainingSession
from generators.learn.fine_tuning import transfer_weights
from generators.postprocessing.layout_bank import LayoutBank
from schemas.errors import InputError
from tests.generators.builders import build_unit_page, get_shipped_network, sample_corpus, sample_pages

INVOICE_LABELS = ("table", "supplier", "receiver", "invoice_info", "total", "other")


def start_fine_tuning(base, labels):
    """Return the network before any step, since what it inherits depends only on the labels."""
    documents = {str(index): [layout] for index, layout in enumerate(sample_corpus(12, labels=labels))}
    return TrainingSession(documents, Recipe(), base).network.eval()


def test_transfer_weights_matches_labels_by_name():
    base = get_shipped_network("article")
    network = build_network(replace(base.config, roles={"Table": "table", "stamp": "stamp"}))
    transfer_weights(network, base)
    torch.testing.assert_close(network.embed_by_label[0], base.embed_by_label[base.config.labels.index("table")])
    torch.testing.assert_close(network.backbone.state_dict(), base.backbone.state_dict())


@pytest.mark.parametrize(
    ("base", "labels", "expected_roles", "has_bank"),
    [
        ("invoice-actions", ("table",), {"key_values", "letterhead", "other", "party", "totals"}, True),
        ("invoice-graph", ("table", "total", "logo"), {"key_values", "letterhead", "other", "party"}, True),
        ("invoice-actions", (*INVOICE_LABELS[:-1], "iban"), {"other"}, True),
        ("invoice-actions", INVOICE_LABELS, set(), True),
        ("invoice-actions", ("table", "text"), set(), False),
        ("invoice-actions", ("figure",), set(), False),
        ("report", ("table", "text", "title"), set(), False),
    ],
)
def test_attach_layout_bank_inherits_only_what_the_corpus_lacks(base, labels, expected_roles, has_bank):
    network = start_fine_tuning(get_shipped_network(base), labels)
    assert set(network.config.inherited_roles) == expected_roles
    assert bool(network.layout_bank) == has_bank


def test_sample_adds_inherited_regions_and_fills_unless_faithful():
    network = start_fine_tuning(get_shipped_network("invoice-actions"), ("positions",))
    layouts = sample_pages(network)
    assert {layout.kind for layout in layouts} == {"invoice"}
    assert all(region.fill for layout in layouts for region in layout.regions)
    assert {label for layout in layouts for label in layout.labels} == {"positions", *network.config.added_labels}
    assert {label for layout in sample_pages(network, varied=False) for label in layout.labels} == {"positions"}


def test_sample_mixes_in_tableless_pages_unless_a_table_is_required():
    network = start_fine_tuning(get_shipped_network("invoice-actions"), ("table",))
    bank_pages = [build_unit_page(("table", 0.1, 0.3, 0.6, 0.5)), build_unit_page(("party", 0.1, 0.1, 0.4, 0.2))]
    network.layout_bank = LayoutBank.from_layouts(bank_pages)
    assert 6 <= sum(layout.labels == ["party"] for layout in sample_pages(network)) <= 18
    assert all("table" in layout.labels for layout in sample_pages(network, labels={"table": 1}))


def test_layout_bank_is_stored_with_the_weights_and_passed_to_the_next_model():
    base = get_shipped_network("report")
    network = start_fine_tuning(base, ("table",))
    loaded = bytes_to_network(network.config, network_to_bytes(network))
    np.testing.assert_array_equal(loaded.layout_bank.rows, network.layout_bank.rows)
    assert "paragraph" in start_fine_tuning(loaded, ("table",)).config.inherited_roles
    assert start_fine_tuning(loaded, ("table", "text")).config.layout_bank_roles == []
    with pytest.raises(InputError, match="does not match"):
        bytes_to_network(replace(base.config, layout_bank_roles=["table"]), network_to_bytes(base))
