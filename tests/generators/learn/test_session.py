from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch

from generators.checkpoint import bytes_to_network, network_to_bytes
from generators.learn import Recipe, TrainingSession
from generators.learn.session import split_documents
from schemas.errors import InputError
from tests.generators.builders import sample_corpus

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


def run_session(documents, recipe):
    session = TrainingSession(documents, recipe)
    list(session.trainer.run_steps())
    return session


def test_split_documents_keeps_each_document_whole(documents):
    training, held_out = split_documents(documents)
    assert training and held_out
    assert all((first in held_out) == (second in held_out) for first, second in documents.values())
    with pytest.raises(InputError, match="two documents"):
        split_documents({"only": training})


@pytest.mark.parametrize("region_count", [1, 3, 7])
def test_select_network_skips_checkpoints_that_copy(region_count):
    def sample_truncated_pages(page_count, seed):
        layouts = sample_corpus(page_count, seed, count=7)
        return [layout.replace_regions(layout.regions[:region_count]) for layout in layouts]

    documents = {str(seed): sample_truncated_pages(2, seed) for seed in range(30)}
    session = run_session(documents, Recipe(steps=6))
    samples_by_checkpoint = [session.training_layouts, sample_truncated_pages(100, seed=99)]
    with mock.patch("generators.learn.session.calibrate_network", side_effect=samples_by_checkpoint):
        assert session.select_network().config.training["kept_step"] == list(session.trainer.checkpoints)[-2]
    with (
        mock.patch("generators.learn.session.calibrate_network", return_value=session.training_layouts),
        pytest.raises(InputError, match="copies training pages"),
    ):
        session.select_network()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("recipe", [Recipe(), Recipe("graph"), Recipe(preset="paper")])
def test_select_network_finishes_a_one_step_model_that_loads_with_the_same_loss(documents, recipe, device):
    session = run_session(documents, replace(recipe, steps=1, device=device))
    network = session.select_network()
    assert (network.device.type, network.config.training["steps"]) == (device, 1)
    loaded = bytes_to_network(network.config, network_to_bytes(network))
    with torch.no_grad():
        expected_loss = network.compute_loss(session.trainer.validation_examples, np.random.default_rng(0)).item()
        loss = loaded.compute_loss(session.trainer.validation_examples, np.random.default_rng(0)).item()
    assert loss == pytest.approx(expected_loss, rel=0.01)
