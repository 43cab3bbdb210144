"""Layouts a second of each shipped model and of the action paper's preset, on a device and on one CPU core.

    python -m benchmarks.gpu_sampling [--device cuda] [--models NAME ...] [--batch-size N] [--repeats N]

Rates are by wall time, the best of the repeats. `faithful` has no post-processing, `finished` is the default request,
and `objects` also builds a `Layout` for every page.
"""

import argparse
import gc
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import resources

import numpy as np
import torch

from generators.checkpoint import build_network, bytes_to_network
from generators.config import ModelConfig
from generators.device import resolve_device
from generators.metrics.geometry import compute_overlap
from generators.networks.base import LayoutNetwork
from generators.networks.registry import get_preset
from generators.request import Request
from generators.sampler import sample, sample_batch

PAPER_MODEL = "paper"
PAPER_REGION_COUNT = 9  # the paper's maximum; this network is untrained, which does not affect the cost of a step
CPU_BATCH_SIZE = 512
CPU_PAPER_BATCH_SIZE = 64
CHECKED_LAYOUTS = 1000
_PRETRAINED = resources.files("generators") / "pretrained"


def load_network(name: str, device: str) -> LayoutNetwork:
    if name == PAPER_MODEL:
        torch.manual_seed(0)
        config = ModelConfig.from_preset("actions", "paper", {"text": "paragraph"})
        return build_network(replace(config, steer=False)).to(device).eval()
    config = ModelConfig.from_json((_PRETRAINED / name / "config.json").read_bytes())
    return bytes_to_network(config, (_PRETRAINED / name / "model.safetensors").read_bytes(), device)


def measure_rate(function: Callable, page_count: int, repeats: int) -> float:
    """Return pages a second of `function(indices, rng=...)`, which ends by copying its result to the host."""
    durations = []
    for seed in range(repeats):
        start_time = time.perf_counter()
        function(range(page_count), rng=np.random.default_rng(seed))
        durations.append(time.perf_counter() - start_time)
    return page_count / min(durations)


def count_synchronisations(network: LayoutNetwork, request: Request, page_count: int) -> int:
    """Return the number of host synchronisations that CUDA reports for one batch."""
    with warnings.catch_warnings(record=True, action="always") as records:
        torch.cuda.set_sync_debug_mode("warn")
        sample_batch(network, range(page_count), request, np.random.default_rng(0))
        torch.cuda.set_sync_debug_mode("default")
    return sum("synchronizing CUDA operation" in str(record.message) for record in records)


def check_samples(network: LayoutNetwork, request: Request, page_count: int) -> str:
    """Sample one batch twice, which also warms the device up, and describe its validity and reproducibility."""
    first, second = (sample(network, range(page_count), request, np.random.default_rng(0)) for _ in range(2))
    differing_count = sum(one.layout != other.layout for one, other in zip(first, second, strict=True))
    layouts = [one.layout for one in first[:CHECKED_LAYOUTS]]
    return (
        f"{np.mean([len(layout.regions) for layout in layouts]):.1f} regions a page, "
        f"Overlap {np.mean([compute_overlap(layout) for layout in layouts]):.2g}, "
        f"{differing_count} pages differ between equal calls"
    )


def report_model(name: str, device: str, batch_size: int | None, repeats: int) -> None:
    network = load_network(name, device)
    is_cuda = network.device.type == "cuda"
    cpu_page_count = CPU_PAPER_BATCH_SIZE if name == PAPER_MODEL else CPU_BATCH_SIZE
    gpu_page_count = get_preset(network.config.generator, network.config.preset).gpu_batch_size
    page_count = batch_size or (gpu_page_count if is_cuda else cpu_page_count)
    request = Request()
    if name == PAPER_MODEL:
        request = Request(varied=False, top_k=5, labels={"text": PAPER_REGION_COUNT}, exact=True)
    print(f"{name}, batches of {page_count:,}: {check_samples(network, request, page_count)}", flush=True)
    functions = {
        "faithful": partial(sample_batch, network, request=replace(request, varied=False)),
        "finished": partial(sample_batch, network, request=request),
        "objects": partial(sample, network, request=request),
    }
    rates = {stage: measure_rate(function, page_count, repeats) for stage, function in functions.items()}
    print("  layouts a second:", ", ".join(f"{stage} {rate:,.0f}" for stage, rate in rates.items()), flush=True)
    if is_cuda:
        cpu_rate = measure_rate(partial(sample, load_network(name, "cpu"), request=request), cpu_page_count, repeats)
        print(f"  one core: {cpu_rate:,.0f} a second; the GPU is {rates['objects'] / cpu_rate:.0f} times as fast")
        print(f"  {count_synchronisations(network, request, page_count)} host synchronisations a batch")
        print(f"  peak memory {torch.cuda.max_memory_allocated() / 1e9:.1f} GB", flush=True)
        torch.cuda.reset_peak_memory_stats()


def main() -> None:
    shipped_models = sorted(path.name for path in _PRETRAINED.iterdir() if (path / "config.json").is_file())
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="auto", help="torch device (default: CUDA if available)")
    parser.add_argument("--models", nargs="+", default=[*shipped_models, PAPER_MODEL], help="default: all")
    parser.add_argument("--batch-size", type=int, help="pages a call (default: the preset's)")
    parser.add_argument("--repeats", type=int, default=2, help="timed calls of each kind (default: 2)")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    gc.set_threshold(1_000_000)  # as in a worker; layouts hold no reference cycles
    device = resolve_device(arguments.device)
    print(f"torch {torch.__version__} on {torch.cuda.get_device_name(device) if device.type == 'cuda' else device}")
    for name in arguments.models:
        report_model(name, str(device), arguments.batch_size, arguments.repeats)


if __name__ == "__main__":
    main()
