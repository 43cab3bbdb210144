"""The action paper's Tables 2 and 3 under its protocol: at most 9 elements, label-conditioned, top-k 5.

python -m benchmarks.action_paper publaynet|rico [STEPS] [--preset fast|paper] [--minutes M]
python -m benchmarks.action_paper preset [STEPS]    checks on a CPU that the paper's decoder learns and decodes
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from benchmarks.common import get_data_directory
from generators.learn import Recipe, TrainingSession
from generators.metrics.geometry import compute_action_rates
from generators.networks.base import LayoutNetwork
from generators.request import Request
from generators.sampler import decode_layouts, sample_batch
from pipelines.appearance.corpus import Corpus
from pipelines.evaluate import format_table
from pipelines.folders import Stored
from pipelines.readers.normalisation import Filters
from pipelines.stages.evaluate import score_layouts
from pipelines.stages.ingest import ingest
from schemas.layout import Layout

MAX_REGIONS = 9
MAX_CLASSES = 13
FAST_PRESET_STEPS = 2000
FID_STEPS = 300
FID_IMAGE_SIZE = 96  # pixels
CHECK_STEPS = 100
CHECK_DOCUMENTS = 150
CHECK_BATCH_SIZE = 8
CHECK_SAMPLES = 16
# `decode_layouts` takes each page's own label counts; `labels` only marks the request as constrained.
PROTOCOL = Request(varied=False, top_k=5, labels={"any": 1}, exact=True)


def read_splits(dataset: str) -> tuple[dict[str, list[Layout]], list[Layout]]:
    """Return the training documents and the test layouts, restricted to the most common classes."""
    source = get_data_directory() / dataset
    coco = json.loads((source / "train.json").read_text())
    class_counts = Counter(annotation["category_id"] for annotation in coco["annotations"])
    common_ids = dict(class_counts.most_common(MAX_CLASSES))
    rare_labels = tuple(category["name"] for category in coco["categories"] if category["id"] not in common_ids)
    filters = Filters(drop=rare_labels, min_regions=1, max_regions=MAX_REGIONS, portrait_only=True)
    with TemporaryDirectory() as directory:
        for split in ("train", "test"):
            ingest([source / f"{split}.json"], Path(directory, split), filters)
        documents = Corpus.read(Stored(Path(directory, "train"), "corpus")).training_layouts
        return documents, Stored(Path(directory, "test"), "corpus").layouts()


def sample_with_same_labels(network: LayoutNetwork, layouts: list[Layout], request: Request) -> Sequence[Layout]:
    label_counts = np.array([[layout.labels.count(label) for label in network.config.labels] for layout in layouts])
    return decode_layouts(network, range(len(layouts)), label_counts, request, np.random.default_rng(0)).layouts


def print_tables(dataset: str, recipe: Recipe) -> None:
    documents, test_layouts = read_splits(dataset)
    generated = {}
    for row, generate_only in (("ours", False), ("generate only", True)):
        session = TrainingSession(documents, replace(recipe, generate_only=generate_only))
        *_, (progress, _) = session.trainer.run_steps()
        print(f"{row}: {progress.step} steps in {progress.seconds:.0f} s on {len(session.training_layouts)} pages")
        network = session.trainer.averaged_network
        generated[row] = sample_with_same_labels(network, test_layouts, PROTOCOL)
        if network.config.steer:
            unsteered = replace(PROTOCOL, steer=False)
            generated[f"{row}, not steered"] = sample_with_same_labels(network, test_layouts, unsteered)
    scores = score_layouts(
        generated, test_layouts, session.training_layouts, fid_steps=FID_STEPS, fid_size=FID_IMAGE_SIZE
    )
    print(format_table(scores))


def check_paper_preset(steps: int) -> None:
    documents, _ = read_splits("publaynet")
    documents = dict(list(documents.items())[:CHECK_DOCUMENTS])
    trainer = TrainingSession(documents, Recipe(preset="paper", steps=steps)).trainer
    trainer.schedule = replace(trainer.schedule, batch_size=CHECK_BATCH_SIZE)
    losses = [progress.best_validation_loss for progress, is_validated in trainer.run_steps() if is_validated]
    rng = np.random.default_rng(0)
    layouts = sample_batch(trainer.averaged_network, range(CHECK_SAMPLES), Request(varied=False), rng).layouts
    print(f"held-out loss a page {losses[0]:.0f} -> {losses[-1]:.0f};", compute_action_rates(layouts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", choices=("publaynet", "rico", "preset"))
    parser.add_argument("steps", nargs="?", type=int, help="default: 2,000, or the paper preset's own schedule")
    parser.add_argument("--preset", choices=("fast", "paper"), default="fast", help="default: fast")
    parser.add_argument("--minutes", type=float, help="time limit for each of the two models (default: none)")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    if arguments.dataset == "preset":
        check_paper_preset(arguments.steps or CHECK_STEPS)
        return
    steps = arguments.steps or (FAST_PRESET_STEPS if arguments.preset == "fast" else None)
    print_tables(arguments.dataset, Recipe(preset=arguments.preset, steps=steps, minutes=arguments.minutes))


if __name__ == "__main__":
    main()
