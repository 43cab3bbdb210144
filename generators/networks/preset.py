"""The records that define a generator's presets. This module can be imported without torch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from generators.config import ModelConfig
    from generators.networks.base import LayoutNetwork


@dataclass(frozen=True)
class Schedule:
    """The hyperparameters of AdamW and of the training loop.

    Attributes:
        learning_rate: The peak learning rate.
        batch_size: Examples per step.
        weight_decay: Decoupled weight decay.
        epochs: Length of a run, unless that is fewer than `min_steps` steps.
        min_steps: Minimum length of a run.
        betas: Adam's decay rates.
        warm_up_fraction: Share of the run over which the learning rate rises linearly.
        decay_epochs: Epochs between multiplications of the learning rate by `decay_factor`; 0 selects cosine decay.
        decay_factor: See `decay_epochs`.
        max_gradient_norm: Gradient norm limit per element of the batch's largest example; None disables clipping.
        averaging_steps: Horizon of the exponential moving average of the weights; 1 disables averaging.
        early_stopping: Whether to stop when the validation loss stops falling.
    """

    learning_rate: float
    batch_size: int
    weight_decay: float
    epochs: int
    min_steps: int = 0
    betas: tuple[float, float] = (0.9, 0.95)
    warm_up_fraction: float = 0.01
    decay_epochs: int = 0
    decay_factor: float = 0.2
    max_gradient_norm: float | None = 1.0
    averaging_steps: int = 300
    early_stopping: bool = True


@dataclass(frozen=True)
class Architecture:
    """The fields of `ModelConfig` that fix a network's size."""

    bins: int
    width: int
    layers: int
    heads: int
    dropout: float


@dataclass(frozen=True)
class Preset:
    """One variant of a generator.

    Attributes:
        build_network: Returns an untrained network. It imports torch only when called.
        architecture: The size of a new model.
        schedule: How a new model is trained.
        augments: Whether training augments small corpora by default.
        gpu_batch_size: Pages to sample in one call on a GPU, which fit in about 16 GB.
    """

    build_network: Callable[[ModelConfig], LayoutNetwork]
    architecture: Architecture
    schedule: Schedule
    augments: bool = True
    gpu_batch_size: int = 32_768
