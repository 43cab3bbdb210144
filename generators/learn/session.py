"""One training run: splits a corpus, builds the network and its trainer, and selects the final checkpoint."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from generators.checkpoint import build_network
from generators.device import resolve_device
from generators.learn.augmentation import augment_example
from generators.learn.calibration import calibrate_network
from generators.learn.fine_tuning import attach_layout_bank, transfer_weights
from generators.learn.recipe import Recipe, build_config
from generators.learn.trainer import Trainer
from generators.metrics.novelty import Novelty, TrainingPages
from generators.networks.base import LayoutNetwork
from generators.networks.examples import Example, layout_to_example
from generators.networks.registry import get_preset
from schemas.errors import InputError
from schemas.layout import Layout

HELD_OUT_SHARE = 0.1
MAX_HELD_OUT_PAGES = 400
MIN_VALIDATION_EXAMPLES = 128  # fewer are repeated, since the loss depends on random node orders and conditioning
FULL_AUGMENTATION_PAGES = 500  # the default strength is this divided by the page count, up to 1
FINE_TUNING_RATE_SCALE = 0.5
FINE_TUNING_STEP_DIVISOR = 3
FINE_TUNING_STEPS_PER_PAGE = 6  # shortens the schedule for a few dozen pages, which a network soon memorises
MIN_FINE_TUNING_STEPS = 200
NOVELTY_SAMPLE_COUNT = 200
COPY_SHARE_TOLERANCE = 0.04  # above the chance level


def split_documents(documents: Mapping[str, Sequence[Layout]]) -> tuple[list[Layout], list[Layout]]:
    """Return training and held-out pages, keeping each document whole. Raise InputError for fewer than two."""
    if len(documents) < 2:
        raise InputError(
            f"training needs pages from at least two documents, one of them to validate on; found {len(documents)}"
        )
    page_count = sum(map(len, documents.values()))
    held_out_target = min(MAX_HELD_OUT_PAGES, HELD_OUT_SHARE * page_count)
    training: list[Layout] = []
    held_out: list[Layout] = []
    for name in sorted(documents, key=lambda name: hashlib.sha256(name.encode()).digest()):
        pages = documents[name]
        if len(held_out) < held_out_target and len(pages) <= page_count / 2:
            held_out += pages
        else:
            training += pages
    return training, held_out


class TrainingSession:
    """Exhaust `trainer.run_steps()`, then call `select_network`."""

    def __init__(
        self, documents: Mapping[str, Sequence[Layout]], recipe: Recipe, base: LayoutNetwork | None = None
    ) -> None:
        """Prepare to train on the pages of `documents`, by name, starting from `base` if it is given."""
        self.recipe = recipe
        self.training_layouts, self.held_out_layouts = split_documents(documents)
        config = build_config(self.training_layouts + self.held_out_layouts, recipe, base.config if base else None)
        torch.manual_seed(recipe.seed)
        self.network = build_network(config).to(resolve_device(recipe.device))
        if base:
            transfer_weights(self.network, base)
            attach_layout_bank(self.network, base, np.random.default_rng(recipe.seed))
        self.trainer = self._build_trainer(is_fine_tuning=base is not None)

    def _build_trainer(self, is_fine_tuning: bool) -> Trainer:
        config = self.network.config
        preset = get_preset(config.generator, config.preset)
        schedule = preset.schedule
        if is_fine_tuning:
            size_limit = max(MIN_FINE_TUNING_STEPS, FINE_TUNING_STEPS_PER_PAGE * len(self.training_layouts))
            schedule = replace(
                schedule,
                learning_rate=schedule.learning_rate * FINE_TUNING_RATE_SCALE,
                min_steps=min(schedule.min_steps // FINE_TUNING_STEP_DIVISOR, size_limit),
            )
        examples = [layout_to_example(layout, config) for layout in self.training_layouts]
        validation_examples = [layout_to_example(layout, config) for layout in self.held_out_layouts]
        default_strength = min(1.0, FULL_AUGMENTATION_PAGES / len(examples)) if preset.augments else 0.0
        strength = default_strength if self.recipe.augment is None else self.recipe.augment

        def apply_augmentation(example: Example, rng: np.random.Generator) -> Example:
            return augment_example(example, examples, strength, rng)

        return Trainer(
            self.network,
            examples,
            validation_examples * max(1, MIN_VALIDATION_EXAMPLES // len(validation_examples)),
            schedule,
            minutes=self.recipe.minutes,
            steps=self.recipe.steps,
            seed=self.recipe.seed,
            augment=apply_augmentation if strength else None,
            get_size=lambda example: len(example.labels),
        )

    def select_network(self) -> LayoutNetwork:
        """Return the calibrated network of the best checkpoint that copies training pages no more than by chance.

        Raises:
            InputError: Every checkpoint copies more, and the recipe does not allow copies.
        """
        training_pages = TrainingPages(self.training_layouts)
        held_out_novelty = training_pages.measure_novelty(self.held_out_layouts)
        for step, weights in reversed(self.trainer.checkpoints.items()):
            self.network.load_state_dict(weights)
            samples = calibrate_network(self.network.eval(), self.training_layouts)
            novelty = training_pages.measure_novelty(samples[:NOVELTY_SAMPLE_COUNT])
            chance_share = max(held_out_novelty.copy_share, novelty.chance_copy_share)
            if self.recipe.allow_copies or novelty.copy_share <= chance_share + COPY_SHARE_TOLERANCE:
                report = self._build_report(step, novelty, held_out_novelty)
                self.network.config = replace(self.network.config, training=report)
                return self.network
        raise InputError(
            "every checkpoint copies training pages more often than real pages match them by chance "
            f"({held_out_novelty.copy_share:.0%} of held-out pages); add pages, train for less time, or allow copies"
        )

    def _build_report(self, kept_step: int, novelty: Novelty, held_out_novelty: Novelty) -> dict[str, Any]:
        """Return the value of `ModelConfig.training`."""
        progress = self.trainer.progress
        return {
            "pages": len(self.training_layouts),
            "held_out_pages": len(self.held_out_layouts),
            "steps": progress.step,
            "kept_step": kept_step,
            "seconds": round(progress.seconds),
            "best_validation_loss": round(progress.best_validation_loss, 2),
            "samples": novelty._asdict(),
            "held_out": held_out_novelty._asdict(),
        }
