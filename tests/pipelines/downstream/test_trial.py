"""The arms of `evaluate detector`."""

import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from pipelines import evaluate
from pipelines.downstream import trial as trial_module
from pipelines.downstream.detection.network import DetectorNetwork
from pipelines.downstream.detection.training import DetectorTrainer
from pipelines.downstream.trial import Trial, interpolate_weights, run_trial
from schemas.errors import InputError
from tests.builders import write_labelled_images


@pytest.fixture
def trial(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(trial_module, "BATCH_SIZE", 2)
    real = str(write_labelled_images(tmp_path / "real", 1))
    return Trial(real, (str(dataset),), real, steps=3, backbone="none", device="cpu")


def test_run_trial_gives_each_arm_equal_steps_and_shares_pretraining(trial, monkeypatch):
    phases = []

    def record_phase(trainer):
        phases.append(([source.is_synthetic for source in trainer.sources], trainer.schedule.steps))
        return []

    monkeypatch.setattr(DetectorTrainer, "run_steps", record_phase)
    assert list(run_trial(trial)) == ["real", "synthetic", "synthetic-then-real", "blended", "synthetic-then-mixed"]
    assert phases == [([False], 3), ([True], 3), ([True], 2), ([False], 1), ([True, False], 1)]


def test_run_trial_trains_an_arm_alike_after_other_arms(trial, monkeypatch):
    monkeypatch.setattr(
        trial_module.Detector, "score_pages", lambda self, pages: {"AP": self.network.box_head.weight.sum().item()}
    )
    alone = run_trial(replace(trial, arms=("synthetic-then-mixed",)))
    together = run_trial(replace(trial, arms=("synthetic-then-real", "synthetic-then-mixed")))
    assert alone["synthetic-then-mixed"] == together["synthetic-then-mixed"] != together["synthetic-then-real"]


def test_evaluate_detector_reports_each_arm_and_warns_of_test_pages_in_training(trial, tmp_path, capsys):
    flags = ["detector", "--test", trial.test, "--steps", "1", "--backbone", "none"]
    evaluate.main([*flags, "--real", trial.test, "--output", str(tmp_path / "scores.json")])
    average_precision = json.loads((tmp_path / "scores.json").read_text())["real"]["AP"]
    warning, first_arm = capsys.readouterr().err.splitlines()
    assert warning.startswith("warning: 1 of the 1 test pages") and first_arm == f"real: {average_precision:.1f} AP"
    evaluate.main([*flags, "--real", str(write_labelled_images(tmp_path / "other", 1, seed=1))])
    assert "warning" not in capsys.readouterr().err


@pytest.mark.parametrize("weights", [None, {"conv1.weight": np.zeros(3, np.float32)}])
def test_run_trial_names_a_backbone_file_of_other_weights(trial, tmp_path, weights):
    backbone = tmp_path / "other.safetensors"
    backbone.write_bytes(b"not weights" if weights is None else safetensors.numpy.save(weights))
    with pytest.raises(InputError, match=r"other\.safetensors is not the model\.safetensors of timm/"):
        run_trial(replace(trial, backbone=str(backbone)))


def test_interpolate_weights_changes_neither_network():
    initial, tuned = DetectorNetwork(), DetectorNetwork()
    for network, level in ((initial, 10), (tuned, 20)):
        for tensor in network.state_dict().values():
            tensor.fill_(level)
    for network, level in ((interpolate_weights(initial, tuned), 16), (initial, 10), (tuned, 20)):
        assert all((tensor == level).all() for tensor in network.state_dict().values() if tensor.is_floating_point())
