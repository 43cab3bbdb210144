import numpy as np
import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from generators.networks.batch import build_partial_batch
from generators.networks.decoding import COMPACTION_INTERVAL, decode_batch
from generators.networks.examples import layout_to_example
from generators.networks.selectors import RandomSelector
from generators.request import Request
from tests.builders import build_layout
from tests.generators.builders import build_untrained_network

PRESETS = [("actions", "fast"), ("actions", "paper"), ("graph", "fast")]
# Functions that read a tensor on the host, return a shape that depends on data, or copy host data to the device.
SYNCHRONISING_FUNCTIONS = {
    *("item", "tolist", "numpy", "cpu", "__bool__", "__int__", "__float__", "__index__"),
    *("nonzero", "unique", "masked_select", "bincount"),
    *("tensor", "as_tensor", "new_tensor"),
}


class SynchronisationCounter(TorchFunctionMode):
    """Counts the calls that would make the host wait if the tensors were on a GPU."""

    count = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = getattr(function, "__name__", "")
        if name in ("__getitem__", "__setitem__"):
            indices = args[1] if isinstance(args[1], tuple) else (args[1],)
            self.count += any(map(is_synchronising_index, indices))
        else:
            self.count += name in SYNCHRONISING_FUNCTIONS
        return function(*args, **(kwargs or {}))


def is_synchronising_index(index):
    return isinstance(index, list) or (isinstance(index, Tensor) and index.dtype == torch.bool)


def build_inputs(network, page_count, static_shapes, **request):
    empty_page = layout_to_example(build_layout(), network.config)
    batch = build_partial_batch([empty_page] * page_count, network.config, network.device)
    selector = RandomSelector(Request(**request), page_count, np.random.default_rng(0), torch.device("cpu"))
    selector.static_shapes = static_shapes
    return batch, selector


def count_synchronisations(generator, preset, element_count, static_shapes):
    network = build_untrained_network(generator, preset, max_regions=element_count, steer=False, end_bias=-50)
    batch, selector = build_inputs(network, 8, static_shapes, top_k=20, top_p=0.99)
    with SynchronisationCounter() as counter:
        decode_batch(network, batch, selector, soft_constraints=True)
    assert batch.is_element.sum(1).max() == element_count
    return counter.count


@pytest.mark.parametrize(("generator", "preset"), PRESETS)
def test_decode_batch_synchronises_only_to_compact_with_static_shapes(generator, preset):
    short_count = count_synchronisations(generator, preset, COMPACTION_INTERVAL, static_shapes=True)
    long_count = count_synchronisations(generator, preset, 3 * COMPACTION_INTERVAL, static_shapes=True)
    assert long_count - short_count == 2
    assert short_count < 20
    dynamic_count = count_synchronisations(generator, preset, COMPACTION_INTERVAL, static_shapes=False)
    assert dynamic_count > short_count + COMPACTION_INTERVAL


@pytest.mark.parametrize(("generator", "preset"), PRESETS)
def test_decode_batch_gives_the_same_pages_with_static_and_dynamic_shapes(generator, preset, monkeypatch):
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: False)
    network = build_untrained_network(generator, preset, max_regions=10, has_fill=True)
    pages = []
    for static_shapes in (False, True):
        batch, selector = build_inputs(network, 60, static_shapes)
        batch.required_counts[::2, 0] = 3
        decode_batch(network, batch, selector)
        fills = batch.fills * batch.is_element[..., None]
        values = torch.cat([batch.labels, batch.boxes.flatten(1), fills.flatten(1)], 1)
        pages.append(values.masked_fill(selector.has_failed[:, None], 0))
        assert selector.has_failed.sum() < 30
    assert (pages[0] == pages[1]).all(1).sum() >= 57  # rounding depends on the batch size


@pytest.mark.parametrize(("generator", "preset"), PRESETS)
def test_decode_element_runs_on_a_device_whose_values_the_host_cannot_read(generator, preset, monkeypatch):
    network = build_untrained_network(generator, preset, has_fill=True)
    batch, selector = build_inputs(network, 4, static_shapes=True)
    monkeypatch.setattr(selector, "_sample_uniform", lambda: torch.empty(4, device="meta"))
    state = network.create_decoder_state(batch)
    fields = state._asdict() if isinstance(state, tuple) else vars(state)
    caches = [vars(fields["cache"])] if "cache" in fields else []
    for attributes in (vars(batch), vars(selector), fields, *caches):
        attributes.update({name: value.to("meta") for name, value in attributes.items() if isinstance(value, Tensor)})
    state = type(state)(**fields)
    network.to("meta")
    context = torch.empty(4, network.config.width, device="meta")
    allowed = torch.empty(4, 3, dtype=torch.bool, device="meta")
    with torch.inference_mode():
        for position in range(2):
            network.decode_element(batch, state, position, context, allowed, selector)
    assert selector.active_pages.shape == (4,)
