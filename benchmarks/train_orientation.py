"""Trains the classifier of upside-down text on generated pages, in about two CPU-minutes.

python -m benchmarks.train_orientation
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from benchmarks.train_tables_detector import build_settings
from pipelines.downstream.detection.orientation import (
    PAGE_LONG_SIDE,
    WEIGHTS_PATH,
    OrientationNetwork,
    select_text_tiles,
)
from pipelines.torch_dataset import PageDataset

PAGE_COUNT = 512
STEP_COUNT = 1200
BATCH_SIZE = 32


def collect_tiles():
    settings = build_settings()
    settings = replace(settings, count=PAGE_COUNT, render=replace(settings.render, dpi=100), max_document_pages=1)
    rng = np.random.default_rng(0)
    pages = (page.pixels for _, page in PageDataset(settings).iterate_pages())
    tiles = [select_text_tiles(page, PAGE_LONG_SIDE * rng.uniform(0.75, 1.4)) for page in pages for _ in range(2)]
    return torch.from_numpy(np.concatenate(tiles))


def main():
    torch.manual_seed(0)
    tiles = collect_tiles()
    network = OrientationNetwork()
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-2, total_steps=STEP_COUNT, pct_start=0.1)
    for step in range(STEP_COUNT):
        # Every tile is upright; the network's antisymmetry supplies the other class.
        logits = network(tiles[torch.randint(len(tiles), (BATCH_SIZE,))])
        loss = torch.nn.functional.softplus(-logits).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 200 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    Path(str(WEIGHTS_PATH)).write_bytes(safetensors.torch.save(network.state_dict()))


if __name__ == "__main__":
    main()
