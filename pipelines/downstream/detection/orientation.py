"""Tells upright text from text that is upside down.

The detector sees whether a page is sideways, but its input is too small to show which way the glyphs point. This
classifier votes over tiles of text at a higher resolution. It is shared by all detectors.
"""

from functools import cache
from importlib import resources

import cv2
import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torchvision.ops import Conv2dNormActivation

from schemas.boxes import Array

WEIGHTS_PATH = resources.files(__package__) / "pretrained" / "orientation.safetensors"
PAGE_LONG_SIDE = 1000  # pixels
_TILE_WIDTH, _TILE_HEIGHT = 96, 32
_TILE_COUNT = 24


class OrientationNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Conv2dNormActivation(1, 16, 5, stride=2),
            Conv2dNormActivation(16, 24, 3, stride=2),
            Conv2dNormActivation(24, 32, 3),
            nn.Conv2d(32, 1, 1),
        )

    def forward(self, tiles: Tensor) -> Tensor:
        """Return the [tiles] logits that [tiles, height, width] grey bytes are upright; a half turn negates them."""
        pixels = tiles[:, None].float()
        pixels = (pixels - pixels.mean((2, 3), keepdim=True)) / (pixels.std((2, 3), keepdim=True) + 1)
        upright, inverted = self.layers(torch.cat([pixels, pixels.flip(2, 3)])).mean((1, 2, 3)).chunk(2)
        return upright - inverted


def select_text_tiles(grey: Array, long_side: float = PAGE_LONG_SIDE) -> Array:
    """Return the [tiles, height, width] parts of the scaled page that have the most vertical strokes."""
    scale = long_side / max(grey.shape)
    column_count = max(1, round(grey.shape[1] * scale / _TILE_WIDTH))
    row_count = max(1, round(grey.shape[0] * scale / _TILE_HEIGHT))
    size = column_count * _TILE_WIDTH, row_count * _TILE_HEIGHT
    page = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 0.55 else cv2.INTER_LINEAR)
    tiles: Array = page.reshape(row_count, _TILE_HEIGHT, column_count, _TILE_WIDTH).swapaxes(1, 2)
    tiles = tiles.reshape(-1, _TILE_HEIGHT, _TILE_WIDTH)
    stroke_energy = np.abs(np.diff(tiles.astype(np.int16))).sum((1, 2))
    return tiles[np.argsort(-stroke_energy, kind="stable")[:_TILE_COUNT]]


@torch.inference_mode()
def score_upright_text(grey: Array) -> float:
    """Return the tiles' mean vote, from -1 (upside down) to 1 (upright). A page without text scores near 0."""
    return float(torch.tanh(_load_network()(torch.from_numpy(select_text_tiles(grey))) / 2).mean())


@cache
def _load_network() -> OrientationNetwork:
    network = OrientationNetwork()
    network.load_state_dict(safetensors.torch.load(WEIGHTS_PATH.read_bytes()))
    return network.eval()
