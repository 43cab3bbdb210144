import itertools
import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch

from pipelines import torch_dataset
from pipelines.stages.generate import generate
from pipelines.torch_dataset import GenerateSettings, PageDataset
from render.settings import RenderSettings
from tests.builders import read_pages_by_id

SMALL_IMAGES = RenderSettings(dpi=36)
SETTINGS = GenerateSettings(10, {"invoice-modern": 1, "report": 1}, render=SMALL_IMAGES, splits={"train": 1, "test": 1})


def list_indices(dataset, count=None):
    return [target["image_id"] for _, target in itertools.islice(dataset, count)]


def test_page_dataset_yields_the_pages_that_generate_writes(tmp_path):
    generate(SETTINGS, tmp_path)
    rows = read_pages_by_id(tmp_path)
    for image, target in PageDataset(SETTINGS, classes=["table"]):
        row = rows.pop(target["id"])
        expected = cv2.imdecode(np.frombuffer(row["image"]["bytes"], np.uint8), cv2.IMREAD_COLOR_RGB)
        np.testing.assert_array_equal(image.permute(1, 2, 0), expected)
        tables = np.reshape([region["box"] for region in row["regions"] if region["role"] == "table"], (-1, 4))
        np.testing.assert_allclose(target["boxes"], tables, atol=1e-3)
        assert target["labels"].tolist() == [1] * len(tables)
    assert not rows


def test_page_dataset_partitions_pages_by_split():
    train, test = (list_indices(PageDataset(SETTINGS, split=split)) for split in SETTINGS.splits)
    assert train and test and sorted(train + test) == list(range(10))


@pytest.mark.parametrize("count", [10, None])
def test_workers_and_ranks_get_disjoint_pages(monkeypatch, count):
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 2)
    monkeypatch.setattr(torch_dataset, "_CHUNK_SIZE", 3)
    indices = []
    for rank, worker_index in itertools.product(range(2), range(2)):
        worker = SimpleNamespace(id=worker_index, num_workers=2)
        monkeypatch.setattr(torch.distributed, "get_rank", lambda rank=rank: rank)
        monkeypatch.setattr(torch_dataset, "get_worker_info", lambda worker=worker: worker)
        indices += list_indices(PageDataset(GenerateSettings(count, {"statement": 1}, render=SMALL_IMAGES)), 3)
    assert len(set(indices)) == len(indices) == (count or 12)


def test_page_dataset_feeds_a_worker_process_without_importing_beam():
    script = """
import sys, torch
from pipelines.torch_dataset import GenerateSettings, PageDataset
dataset = PageDataset(GenerateSettings(2, {"statement": 1}))
loader = torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=1, multiprocessing_context="fork")
assert len(list(loader)) == 2 and len(list(dataset)) == 2 and "apache_beam" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
