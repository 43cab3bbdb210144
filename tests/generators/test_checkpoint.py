import pytest

from generators.checkpoint import bytes_to_network, network_to_bytes
from schemas.errors import InputError
from tests.builders import ROOT
from tests.generators.builders import (
    PRETRAINED,
    assert_valid_layouts,
    get_shipped_network,
    read_network,
    sample_pages,
)


@pytest.mark.parametrize("name", ["article", "invoice-graph"])
def test_network_to_bytes_reproduces_the_stored_file(name):
    assert network_to_bytes(get_shipped_network(name)) == (PRETRAINED / name / "model.safetensors").read_bytes()


def test_bytes_to_network_refuses_truncated_weights():
    network = get_shipped_network("invoice-graph")
    with pytest.raises(InputError, match="damaged"):
        bytes_to_network(network.config, network_to_bytes(network)[:1000])


def test_bytes_to_network_opens_a_format_1_model_that_samples():
    network = read_network(ROOT / "tests" / "released" / "1" / "model")
    layouts = sample_pages(network)
    assert_valid_layouts(layouts)
    assert {layout.kind for layout in layouts} == {"invoice"}
    assert {label for layout in layouts for label in layout.labels} == {"supplier", "items", "total"}
