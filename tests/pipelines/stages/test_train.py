import pytest

from generators.learn import Recipe
from pipelines.models import read_model
from pipelines.stages.train import train
from pipelines.stages.training_run import TRAINING_STATE
from pipelines.storage.output_directory import OutputDirectory
from schemas.errors import InputError
from tests.builders import read_file_tree


def test_train_resumes_from_its_last_checkpoint(corpus, tmp_path, monkeypatch, quick_training):
    write_file = OutputDirectory.write_file
    states = []

    def record_state(output, name, data):
        write_file(output, name, data)
        states.append(data)
        if len(states) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(OutputDirectory, "write_file", record_state)
    with pytest.raises(KeyboardInterrupt):
        train(corpus, tmp_path, Recipe(steps=6), base="article")
    with pytest.raises(InputError, match="unfinished"):
        read_model(str(tmp_path))
    assert train(corpus, tmp_path, Recipe(steps=6), base="article").training["steps"] == 6
    assert states[0] not in states[1:]  # a restart would repeat the first checkpoint
    assert not (tmp_path / TRAINING_STATE).exists()

    finished = read_file_tree(tmp_path)
    train(corpus, tmp_path, Recipe(steps=6), base="article")
    with pytest.raises(InputError, match="steps 6, not 7"):
        train(corpus, tmp_path, Recipe(steps=7), base="article")
    assert read_file_tree(tmp_path) == finished


def test_train_starts_a_small_corpus_from_a_shipped_model_unless_told_not_to(corpus, tmp_path, quick_training):
    assert train(corpus, tmp_path / "chosen", Recipe(steps=1)).training["base"] == "report"
    assert train(corpus, tmp_path / "random", Recipe(steps=1), base="none").training["base"] is None
    assert read_model(str(tmp_path / "chosen")).theme is None  # the corpus has no images
