import shutil
from random import Random

import pytest
import torch

from pipelines.downstream.detection.augmentation import build_training_example
from pipelines.downstream.detection.checkpoint import read_detector
from pipelines.downstream.detection.coco_pages import read_coco_pages
from pipelines.downstream.detection.loss import compute_loss
from pipelines.downstream.detection.training import DetectorTrainer
from pipelines.stages import detector_training
from pipelines.stages.detector_training import DetectorRecipe, split_real_documents, train_detector
from schemas.errors import InputError
from tests.builders import write_labelled_images


def measure_loss(detector, coco_path):
    network = read_detector(detector).load_network().eval()
    examples = [build_training_example(page, network.input_size, Random(0)) for page in read_coco_pages(coco_path)]
    torch.manual_seed(0)
    with torch.no_grad():
        return compute_loss(network, torch.utils.data.default_collate(examples))


def test_train_detector_adapts_the_shipped_detector_to_other_labels(tmp_path):
    real = str(write_labelled_images(tmp_path / "real", 2))
    recipe = DetectorRecipe(real=real, base="tables", steps=10, batch_size=2, device="cpu")
    config = train_detector(recipe, tmp_path / "detector")
    assert config.training["steps"] == 10 and config.classes == read_detector("tables").config.classes
    assert measure_loss(str(tmp_path / "detector"), real) < 0.8 * measure_loss("tables", real)


def test_train_detector_resumes_after_an_interruption(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(detector_training, "CHECKPOINT_SECONDS", 0)
    steps = []
    run_step = DetectorTrainer._run_step

    def fail_once_at_step_two(trainer, batch):
        steps.append(trainer.progress.step)
        if steps == [0, 1, 2]:
            raise KeyboardInterrupt
        return run_step(trainer, batch)

    monkeypatch.setattr(DetectorTrainer, "_run_step", fail_once_at_step_two)
    recipe = DetectorRecipe((str(dataset),), steps=4, batch_size=2, backbone="none", device="cpu")
    with pytest.raises(KeyboardInterrupt):
        train_detector(recipe, tmp_path)
    with pytest.raises(InputError, match="unfinished"):
        read_detector(str(tmp_path))
    assert train_detector(recipe, tmp_path).training["validation"]["source"] == "synthetic"
    assert steps == [0, 1, 2, 2, 3]
    assert {path.name for path in tmp_path.glob("*.*")} >= {"config.json", "model.safetensors", "README.md"}
    assert not (tmp_path / "training.safetensors").exists()


def test_train_detector_refuses_to_return_a_detector_of_other_images(tmp_path):
    real = write_labelled_images(tmp_path / "real", 2)
    recipe = DetectorRecipe(real=str(real), steps=1, batch_size=2, backbone="none", device="cpu")
    train_detector(recipe, tmp_path / "detector")
    shutil.copy(real.with_name("page0.png"), real.with_name("page1.png"))
    with pytest.raises(InputError, match="was written with real"):
        train_detector(recipe, tmp_path / "detector")


def test_split_real_documents_holds_out_whole_documents():
    training_pages, validation_pages = split_real_documents([[index] * (1 + index % 4) for index in range(40)])
    assert (len(training_pages), len(validation_pages)) == (90, 10)
    assert set(training_pages).isdisjoint(validation_pages)
