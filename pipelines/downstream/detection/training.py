"""The detector's training loop."""

import json
import math
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import safetensors.torch
import torch
from torch import nn
from torch.utils.data import DataLoader

from generators.device import autocast_bfloat16
from pipelines.downstream.detection.loss import TrainingBatch, compute_loss
from pipelines.downstream.detection.network import DetectorNetwork
from pipelines.downstream.detection.sources import BatchStream, PageSource

_LEARNING_RATE = 1e-3  # at _REFERENCE_BATCH_SIZE; it scales with the fourth root of the batch size
_REFERENCE_BATCH_SIZE = 4
_FINE_TUNING_RATE_FACTOR = 0.25
_WEIGHT_DECAY = 0.05
_WARM_UP_SHARE = 0.04
_MAX_GRADIENT_NORM = 5.0
_CPU_REUSE_COUNT, _GPU_REUSE_COUNT = 2, 4
_GPU_LOSS_INTERVAL = 25  # steps between reads of the loss, each of which waits for the GPU


@dataclass(frozen=True)
class TrainingSchedule:
    """Training ends after `steps` or `minutes`, whichever comes first; the learning rate follows a cosine to there.

    Attributes:
        is_pretrained: Whether the network is already a detector. Its first layers then stay as they are, which saves
            a seventh of a step's time.
        is_fine_tuning: Lowers the learning rate and keeps the batch-norm statistics, which small batches would disturb.
    """

    batch_size: int
    steps: int | None = None
    minutes: float | None = None
    is_pretrained: bool = False
    is_fine_tuning: bool = False
    seed: int = 0


class TrainingProgress(NamedTuple):
    """`completed_share` runs from 0 to 1. `loss` is that of a recent batch."""

    step: int = 0
    seconds: float = 0.0
    completed_share: float = 0.0
    loss: float = math.nan


class DetectorTrainer:
    """Trains `network` in place, on the device that holds it."""

    def __init__(self, network: DetectorNetwork, sources: Sequence[PageSource], schedule: TrainingSchedule) -> None:
        self.network = network.to(memory_format=torch.channels_last)
        self.sources = sources
        self.schedule = schedule
        self.progress = TrainingProgress()
        self.device = network.locations.device
        self._frozen_layers = nn.ModuleList([network.stem, network.stages[0]] if schedule.is_pretrained else [])
        self._frozen_layers.requires_grad_(False)
        decayed = [parameter for parameter in network.parameters() if parameter.ndim > 1]
        undecayed = [parameter for parameter in network.parameters() if parameter.ndim == 1]
        groups = [{"params": decayed, "weight_decay": _WEIGHT_DECAY}, {"params": undecayed, "weight_decay": 0.0}]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)

    def run_steps(self) -> Iterator[TrainingProgress]:
        """Train until the schedule ends, and yield the progress after each step."""
        torch.manual_seed(self.schedule.seed + self.progress.step)
        batches = self._create_loader()
        started = time.monotonic() - self.progress.seconds
        loss_interval = _GPU_LOSS_INTERVAL if self.device.type == "cuda" else 1
        self._set_training_mode()
        for batch in batches:
            if self.progress.completed_share >= 1:
                return
            loss = self._run_step(TrainingBatch(*(tensor.to(self.device, non_blocking=True) for tensor in batch)))
            step, seconds = self.progress.step + 1, time.monotonic() - started
            recent_loss = loss.item() if self.progress.step % loss_interval == 0 else self.progress.loss
            self.progress = TrainingProgress(step, seconds, self._compute_completed_share(step, seconds), recent_loss)
            yield self.progress

    def serialise_state(self) -> bytes:
        """Return the weights, optimiser state and progress, as safetensors."""
        tensors = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        for index, state in self.optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{name}": tensor for name, tensor in state.items()}
        tensors["progress"] = torch.tensor(list(json.dumps(self.progress).encode()), dtype=torch.uint8)
        return safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()})

    def restore_state(self, data: bytes) -> None:
        """Continue from the result of `serialise_state`, under this trainer's own schedule."""
        tensors = safetensors.torch.load(data)
        step, seconds, _, loss = json.loads(tensors.pop("progress").numpy().tobytes())
        self.progress = TrainingProgress(step, seconds, self._compute_completed_share(step, seconds), loss)
        self.network.load_state_dict({name: tensors.pop(f"network/{name}") for name in self.network.state_dict()})
        parameters = [parameter for group in self.optimiser.param_groups for parameter in group["params"]]
        optimiser_state = self.optimiser.state_dict()
        for key, tensor in tensors.items():
            _, index, name = key.split("/")
            # The fused optimiser needs each moment in its parameter's memory format.
            restored = torch.empty_like(parameters[int(index)]).copy_(tensor) if tensor.ndim else tensor
            optimiser_state["state"].setdefault(int(index), {})[name] = restored
        self.optimiser.load_state_dict(optimiser_state)

    def _create_loader(self) -> DataLoader[TrainingBatch]:
        """On a CPU the network's step costs far more than its batch, so only a GPU gets worker processes."""
        uses_gpu = self.device.type == "cuda"
        seed = f"{self.schedule.seed}/{self.progress.step}"
        reuse_count = _GPU_REUSE_COUNT if uses_gpu else _CPU_REUSE_COUNT
        stream = BatchStream(self.sources, self.network.input_size, self.schedule.batch_size, seed, reuse_count)
        worker_count = len(os.sched_getaffinity(0)) - 1 if uses_gpu else 0
        return DataLoader(stream, batch_size=None, num_workers=worker_count, pin_memory=uses_gpu)

    def _set_training_mode(self) -> None:
        self.network.train()
        self._frozen_layers.eval()
        for module in self.network.modules():
            if self.schedule.is_fine_tuning and isinstance(module, nn.BatchNorm2d):
                module.eval()

    def _run_step(self, batch: TrainingBatch) -> torch.Tensor:
        for group in self.optimiser.param_groups:
            group["lr"] = self._compute_learning_rate()
        with autocast_bfloat16(self.device):
            loss = compute_loss(self.network, batch)
        self.optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
        self.optimiser.step()
        return loss.detach()

    def _compute_learning_rate(self) -> float:
        peak = _LEARNING_RATE * (self.schedule.batch_size / _REFERENCE_BATCH_SIZE) ** 0.25
        if self.schedule.is_fine_tuning:
            peak *= _FINE_TUNING_RATE_FACTOR
        share = self.progress.completed_share
        return peak * min(0.05 + share / _WARM_UP_SHARE, (1 + math.cos(math.pi * share)) / 2)

    def _compute_completed_share(self, step: int, seconds: float) -> float:
        step_share = step / (self.schedule.steps or math.inf)
        time_share = seconds / 60 / (self.schedule.minutes or math.inf)
        return min(1.0, max(step_share, time_share))
