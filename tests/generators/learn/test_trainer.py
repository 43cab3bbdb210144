from dataclasses import replace
from unittest import mock

import pytest
import torch

from generators.learn import Recipe, TrainingSession


@pytest.mark.parametrize(
    "recipe", [Recipe(), Recipe("graph"), Recipe("graph", "paper"), Recipe(preset="paper"), Recipe(generate_only=True)]
)
def test_run_steps_lowers_the_validation_loss(documents, recipe):
    trainer = TrainingSession(documents, replace(recipe, steps=6)).trainer
    losses = [progress.best_validation_loss for progress, is_validated in trainer.run_steps() if is_validated]
    assert losses[-1] < losses[0]


def test_restore_state_resumes_to_the_same_weights(documents):
    complete, resumed = (TrainingSession(documents, Recipe(steps=9)).trainer for _ in range(2))
    states = [complete.serialise_state() for _, is_validated in complete.run_steps() if is_validated]
    resumed.restore_state(states[0])
    assert len(list(resumed.run_steps())) == 6
    torch.testing.assert_close(resumed.averaged_network.state_dict(), complete.averaged_network.state_dict())


@pytest.mark.parametrize(("early_stopping", "expected_steps"), [(True, 9), (False, 12)])
def test_run_steps_stops_early_when_the_loss_stalls(documents, monkeypatch, early_stopping, expected_steps):
    monkeypatch.setattr("generators.learn.trainer.VALIDATION_COUNT", 12)
    trainer = TrainingSession(documents, Recipe(steps=12)).trainer
    trainer.schedule = replace(trainer.schedule, learning_rate=0, early_stopping=early_stopping)
    assert len(list(trainer.run_steps())) == expected_steps


@pytest.mark.parametrize(
    ("generator", "preset", "is_clipped"),
    [("actions", "fast", True), ("actions", "paper", True), ("graph", "paper", False)],
)
def test_run_steps_averages_augments_and_clips_only_as_the_preset_says(documents, generator, preset, is_clipped):
    trainer = TrainingSession(documents, Recipe(generator, preset, steps=2)).trainer
    with mock.patch("torch.nn.utils.clip_grad_norm_") as clip_gradients:
        list(trainer.run_steps())
    is_averaged = not torch.equal(trainer.averaged_network.out_by_label, trainer.network.out_by_label)
    assert is_averaged == (trainer.augment is not None) == (preset == "fast")
    assert clip_gradients.called == is_clipped
