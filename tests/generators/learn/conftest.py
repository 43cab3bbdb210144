from dataclasses import replace

import pytest

from generators.networks.registry import GENERATORS
from tests.generators.builders import sample_corpus


@pytest.fixture
def documents():
    return {f"document {index}": sample_corpus(2, seed=index) for index in range(15)}


@pytest.fixture(autouse=True)
def small_runs(monkeypatch):
    for generator, presets in GENERATORS.items():
        for name, preset in list(presets.items()):
            architecture = preset.architecture
            if generator == "actions":  # the graph network's width must equal that of its GRU
                architecture = replace(architecture, width=32, layers=1)
            schedule = replace(preset.schedule, batch_size=8)
            monkeypatch.setitem(presets, name, replace(preset, architecture=architecture, schedule=schedule))
    monkeypatch.setattr("generators.learn.trainer.VALIDATION_COUNT", 3)
    monkeypatch.setattr("generators.learn.session.MIN_VALIDATION_EXAMPLES", 16)
    monkeypatch.setattr("generators.learn.calibration.SAMPLE_COUNT", 32)
    monkeypatch.setattr("generators.learn.calibration.ITERATIONS", 1)
    monkeypatch.setattr("generators.learn.fine_tuning.MAX_PAGES", 48)
