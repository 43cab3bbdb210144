"""The training loop: learning rate schedule, clipping, weight averaging, validation, early stopping and resumption."""

import copy
import json
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from generators.networks.preset import Schedule

VALIDATION_COUNT = 30  # in a complete run
MAX_VALIDATIONS_WITHOUT_IMPROVEMENT = 8
BATCHES_PER_GROUP = 4  # a group's examples are sorted by size before batching, which saves padding
MIN_LEARNING_RATE_SCALE = 0.02
AVERAGING_WARM_UP_STEPS = 8
LOSS_SMOOTHING = 0.05  # weight of the latest step in the reported training loss
MIN_CHECKPOINT_STEP_RATIO = 1.5  # between consecutive checkpoints before the latest

# The stored JSON keys of the fields of `Progress`, in order.
_PROGRESS_KEYS = ("step", "seconds", "done", "checks", "since_best", "loss", "best")


@dataclass
class Progress:
    """The counters of a run. `completed_fraction` is that of the step or the time limit, whichever is larger."""

    step: int = 0
    seconds: float = 0.0
    completed_fraction: float = 0.0
    validation_count: int = 0
    validations_since_best: int = 0
    training_loss: float = math.nan
    best_validation_loss: float = math.inf


class Trainer:
    """Trains any network that has a `compute_loss(examples, rng)` method.

    Attributes:
        averaged_network: The moving average of the weights, which is what is validated and checkpointed.
        checkpoints: Its float16 weights at some of the steps that improved the validation loss, the best last.
    """

    def __init__(
        self,
        network: Any,
        training_examples: Sequence[Any],
        validation_examples: Sequence[Any],
        schedule: Schedule,
        *,
        minutes: float | None = None,
        steps: int | None = None,
        seed: int = 0,
        augment: Callable[[Any, np.random.Generator], Any] | None = None,
        get_size: Callable[[Any], int] = len,
    ) -> None:
        """Run for `steps`, or the schedule's length, or `minutes` if that ends first.

        `augment` transforms each training example, and `get_size` returns the length that an example is padded to.
        """
        self.network = network
        self.training_examples = training_examples
        self.validation_examples = sorted(validation_examples, key=get_size)
        self.schedule = schedule
        self.seed = seed
        self.augment = augment
        self.get_size = get_size
        self.steps_per_epoch = math.ceil(len(training_examples) / schedule.batch_size)
        self.max_steps = steps or max(schedule.min_steps, schedule.epochs * self.steps_per_epoch)
        self.max_seconds = 60 * (minutes or math.inf)
        self.optimiser = torch.optim.AdamW(
            network.parameters(), schedule.learning_rate, schedule.betas, weight_decay=schedule.weight_decay, fused=True
        )
        self.averaged_network = copy.deepcopy(network).eval().requires_grad_(False)
        for module in self.averaged_network.modules():
            if isinstance(module, nn.GRU):
                module.flatten_parameters()  # cuDNN needs contiguous weights, which copying separates
        self.progress = Progress()
        self.checkpoints: dict[int, dict[str, Tensor]] = {}

    def run_steps(self) -> Iterator[tuple[Progress, bool]]:
        """Yield after each step, with whether a validation followed it, which is when to call `serialise_state`."""
        progress = self.progress
        batches = self._iterate_batches()
        while progress.completed_fraction < 1 and not self._should_stop_early():
            start_time = time.monotonic()
            self._train_batch(*next(batches))
            progress.step += 1
            progress.seconds += time.monotonic() - start_time
            fraction = max(progress.step / self.max_steps, progress.seconds / self.max_seconds)
            progress.completed_fraction = min(1.0, fraction)
            should_validate = progress.completed_fraction * VALIDATION_COUNT >= progress.validation_count + 1
            if should_validate:
                start_time = time.monotonic()
                self._run_validation()
                progress.seconds += time.monotonic() - start_time
            yield progress, should_validate

    def serialise_state(self) -> bytes:
        """Return everything that `restore_state` needs, as safetensors with keys of the form `group/index/name`."""
        groups = {
            "now": {0: self.network.state_dict(), 1: self.averaged_network.state_dict()},
            "kept": self.checkpoints,
            "moment": self.optimiser.state_dict()["state"],
        }
        tensors = {
            f"{group}/{index}/{name}": tensor.cpu().contiguous()
            for group, states in groups.items()
            for index, state in states.items()
            for name, tensor in state.items()
        }
        progress = json.dumps(dict(zip(_PROGRESS_KEYS, astuple(self.progress), strict=True)))
        tensors["progress"] = torch.tensor(list(progress.encode()), dtype=torch.uint8)
        return safetensors.torch.save(tensors)

    def restore_state(self, state: bytes) -> None:
        tensors = safetensors.torch.load(state)
        progress = json.loads(bytes(tensors.pop("progress").tolist()))
        self.progress = Progress(*(progress[key] for key in _PROGRESS_KEYS))
        groups: dict[str, dict[int, dict[str, Tensor]]] = defaultdict(dict)
        for key, tensor in tensors.items():
            group, index, name = key.split("/")
            groups[group].setdefault(int(index), {})[name] = tensor
        self.network.load_state_dict(groups["now"][0])
        self.averaged_network.load_state_dict(groups["now"][1])
        self.checkpoints = dict(sorted(groups["kept"].items()))
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": groups["moment"]})

    def _should_stop_early(self) -> bool:
        has_stalled = self.progress.validations_since_best >= MAX_VALIDATIONS_WITHOUT_IMPROVEMENT
        return self.schedule.early_stopping and has_stalled

    def _iterate_batches(self) -> Iterator[tuple[list[Any], np.random.Generator]]:
        """Yield each step's examples and random generator, which depend only on the seed and the step."""
        batch_size = self.schedule.batch_size
        group_size = batch_size * BATCHES_PER_GROUP
        example_count = len(self.training_examples)
        while True:
            group_index, completed_batches = divmod(self.progress.step, BATCHES_PER_GROUP)
            rng = np.random.default_rng([self.seed, group_index])
            indices = rng.choice(example_count, group_size, replace=group_size > example_count)
            examples = [self.training_examples[index] for index in indices]
            if self.augment:
                examples = [self.augment(example, rng) for example in examples]
            examples.sort(key=self.get_size)
            for batch_index in rng.permutation(BATCHES_PER_GROUP)[completed_batches:]:
                batch = examples[batch_index * batch_size : (batch_index + 1) * batch_size]
                yield batch, np.random.default_rng([self.seed, group_index, batch_index, 1])

    def _train_batch(self, examples: list[Any], rng: np.random.Generator) -> None:
        self.optimiser.param_groups[0]["lr"] = self._compute_learning_rate()
        torch.manual_seed(int(rng.integers(2**62)))
        if not self.network.training:
            self.network.train()
        loss = self.network.compute_loss(examples, rng)
        self.optimiser.zero_grad()
        loss.backward()
        if self.schedule.max_gradient_norm is not None:
            # The loss is a sum over an example's elements, so the limit grows with the examples' size.
            max_norm = self.schedule.max_gradient_norm * self.get_size(examples[-1])
            nn.utils.clip_grad_norm_(self.network.parameters(), max_norm, foreach=True)
        self.optimiser.step()
        self._update_average()
        previous_loss = self.progress.training_loss if self.progress.step else loss.item()
        self.progress.training_loss = previous_loss + LOSS_SMOOTHING * (loss.item() - previous_loss)

    def _compute_learning_rate(self) -> float:
        schedule = self.schedule
        fraction = self.progress.completed_fraction
        if schedule.decay_epochs:
            epoch = self.progress.step // self.steps_per_epoch
            scale = schedule.decay_factor ** (epoch // schedule.decay_epochs)
        else:
            cosine = (1 + math.cos(math.pi * fraction)) / 2
            scale = MIN_LEARNING_RATE_SCALE + (1 - MIN_LEARNING_RATE_SCALE) * cosine
        if fraction < schedule.warm_up_fraction:
            scale *= max(MIN_LEARNING_RATE_SCALE, fraction / schedule.warm_up_fraction)
        return schedule.learning_rate * scale

    @torch.no_grad()
    def _update_average(self) -> None:
        warm_up_weight = AVERAGING_WARM_UP_STEPS / (AVERAGING_WARM_UP_STEPS + self.progress.step)
        weight = max(1 / self.schedule.averaging_steps, warm_up_weight)
        torch._foreach_lerp_(list(self.averaged_network.parameters()), list(self.network.parameters()), weight)

    @torch.no_grad()
    def _run_validation(self) -> None:
        self.averaged_network.eval()  # also clears the embedding tables cached for the previous weights
        rng = np.random.default_rng(self.seed)
        total_loss = 0.0
        for start in range(0, len(self.validation_examples), self.schedule.batch_size):
            examples = self.validation_examples[start : start + self.schedule.batch_size]
            total_loss += self.averaged_network.compute_loss(examples, rng).item() * len(examples)
        loss = total_loss / len(self.validation_examples)
        progress = self.progress
        progress.validation_count = int(progress.completed_fraction * VALIDATION_COUNT)
        progress.validations_since_best += 1
        if loss < progress.best_validation_loss:
            progress.best_validation_loss = loss
            progress.validations_since_best = 0
            self._add_checkpoint()

    def _add_checkpoint(self) -> None:
        """Earlier checkpoints are the fallback if the best copies training pages; geometric spacing is enough."""
        steps = list(self.checkpoints)
        if len(steps) > 1 and steps[-1] < MIN_CHECKPOINT_STEP_RATIO * steps[-2]:
            del self.checkpoints[steps[-1]]
        weights = self.averaged_network.state_dict()
        self.checkpoints[self.progress.step] = {name: tensor.half().cpu() for name, tensor in weights.items()}
