"""The action paper's FID, on the features of a ResNet-18 trained to classify layouts as real or corrupted."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import resnet18

from generators.device import autocast_bfloat16
from schemas.boxes import Array
from schemas.layout import Layout

NOISE_SIGMA = 0.01  # page fractions
TRAINING_BATCH_SIZE = 8  # real layouts per step, each with two corrupted versions
INFERENCE_BATCH_SIZE = 64
MAX_LEARNING_RATE = 1e-3
MIN_CHANNEL_INTENSITY = 0.2
UNKNOWN_LABEL_COLOUR = (0.1, 0.1, 0.1)


def add_gaussian_noise(layouts: Sequence[Layout], rng: np.random.Generator) -> list[Layout]:
    """Return the layouts with noise added to every box edge."""
    noisy_layouts = []
    for layout in layouts:
        noise = rng.normal(0, NOISE_SIGMA, (len(layout.regions), 4))
        noisy_layouts.append(layout.replace_boxes(layout.boxes + noise * np.tile((layout.width, layout.height), 2)))
    return noisy_layouts


def shuffle_regions(layouts: Sequence[Layout], rng: np.random.Generator) -> list[Layout]:
    """Return unit-sized layouts with the same region counts, and the regions permuted among all of them."""
    regions = [region for layout in layouts for region in layout.resize(1, 1).regions]
    shuffled = (regions[index] for index in rng.permutation(len(regions)))
    return [Layout(1, 1, tuple(next(shuffled) for _ in layout.regions), layout.kind) for layout in layouts]


class FeatureExtractor(nn.Module):
    """Maps layouts, drawn `size` pixels square (256 in the paper), to features. Compare scores of one instance only."""

    def __init__(self, labels: Sequence[str], size: int, device: torch.device) -> None:
        super().__init__()
        self.size = size
        self.device = device
        colours = np.random.default_rng(0).uniform(MIN_CHANNEL_INTENSITY, 1, (len(labels), 3))
        self.colours = dict(zip(labels, colours, strict=True))
        self.backbone = resnet18()
        self.classifier = nn.Linear(self.backbone.fc.in_features, 1)
        self.backbone.fc = nn.Identity()
        self.to(device).to(memory_format=torch.channels_last)

    def forward(self, layouts: Sequence[Layout]) -> Tensor:
        images = torch.from_numpy(np.stack([self._draw_layout(layout) for layout in layouts]))
        with autocast_bfloat16(self.device):
            return self.backbone(images.to(self.device, memory_format=torch.channels_last)).float()

    def fit_weights(self, real: Sequence[Layout], steps: int, rng: np.random.Generator) -> None:
        """Train the classifier, with a triplet loss that keeps noisy layouts nearer to real ones than shuffled ones."""
        optimiser = torch.optim.AdamW(self.parameters(), fused=True)
        scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, MAX_LEARNING_RATE, total_steps=steps + 1)
        is_real = (torch.arange(3 * TRAINING_BATCH_SIZE, device=self.device) < TRAINING_BATCH_SIZE).float()
        self.train()
        for _ in range(steps):
            layouts = [real[index] for index in rng.integers(len(real), size=TRAINING_BATCH_SIZE)]
            features = self([*layouts, *add_gaussian_noise(layouts, rng), *shuffle_regions(layouts, rng)])
            classification_loss = functional.binary_cross_entropy_with_logits(self.classifier(features)[:, 0], is_real)
            loss = classification_loss + functional.triplet_margin_loss(*features.chunk(3))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            scheduler.step()

    @torch.no_grad()
    def extract_features(self, layouts: Sequence[Layout]) -> Array:
        """Return [layouts, 512] float64 features."""
        self.eval()
        starts = range(0, len(layouts), INFERENCE_BATCH_SIZE)
        features = [self(layouts[start : start + INFERENCE_BATCH_SIZE]) for start in starts]
        return torch.cat(features).double().cpu().numpy()

    def _draw_layout(self, layout: Layout) -> Array:
        """Return a [3, size, size] image, anti-aliased so that small shifts show at any size.

        Stacked boxes saturate, since a few pages with many would otherwise dominate the features' covariance.
        """
        shares_before_edge = (layout.fractions[..., None] * self.size - np.arange(self.size)).clip(0, 1)
        column_coverage = shares_before_edge[:, 2] - shares_before_edge[:, 0]
        row_coverage = shares_before_edge[:, 3] - shares_before_edge[:, 1]
        colours = np.array([self.colours.get(label, UNKNOWN_LABEL_COLOUR) for label in layout.labels])
        return np.tanh((colours.T[:, None, :] * row_coverage.T) @ column_coverage).astype(np.float32)


def compute_frechet_distance(first: Array, second: Array) -> float:
    """Return the squared Fréchet distance between Gaussians fitted to two [samples, features] arrays."""
    first_covariance = np.cov(first, rowvar=False)
    second_covariance = np.cov(second, rowvar=False)
    eigenvalues, eigenvectors = np.linalg.eigh(first_covariance)
    first_root = eigenvectors * np.sqrt(eigenvalues.clip(0))
    product_root_trace = np.sqrt(np.linalg.eigvalsh(first_root.T @ second_covariance @ first_root).clip(0)).sum()
    mean_term = np.square(first.mean(0) - second.mean(0)).sum()
    covariance_term = first_covariance.trace() + second_covariance.trace() - 2 * product_root_trace
    return max(0.0, float(mean_term + covariance_term))
