"""Trains a detector into a directory, and resumes an interrupted run."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from random import Random
from typing import Any, NamedTuple

from generators.device import resolve_device
from pipelines import storage
from pipelines.downstream.detection import checkpoint
from pipelines.downstream.detection.coco_pages import read_coco_documents
from pipelines.downstream.detection.config import (
    CLASSES,
    DEFAULT_INPUT_SIZE,
    DEFAULT_MINUTES,
    DetectorConfig,
    InputSize,
)
from pipelines.downstream.detection.images import LabelledImage
from pipelines.downstream.detection.inference import Detector
from pipelines.downstream.detection.sources import GeneratedPages, PageSource, RealPages, StoredPages
from pipelines.downstream.detection.training import DetectorTrainer, TrainingSchedule
from pipelines.folders import Stored, has_totals_in_table
from pipelines.generation.plan import resolve_settings
from pipelines.generation.settings import GenerateSettings
from pipelines.progress import create_progress_bar
from pipelines.stages.card import build_detector_card
from pipelines.stages.training_run import open_training_run
from pipelines.storage.fingerprint import compute_fingerprint
from schemas.errors import InputError
from schemas.manifest import Manifest

CHECKPOINT_SECONDS = 60.0
_BATCH_SIZES = {"cpu": 4, "cuda": 64}
_REAL_PAGES_PER_HELD_OUT_PAGE = 10
_MAX_VALIDATION_PAGES = 48
_BAR_FORMAT = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


@dataclass(frozen=True)
class DetectorRecipe:
    """The flags of `detector train`. Each of `datasets`, `generate` and `real` has an equal share of every batch.

    Attributes:
        generate: Pages that are rendered while training. Their `count` and `seed` are not used.
        real: A COCO file.
        base: The detector to fine-tune. Without it, training starts from `backbone`.
        continues_base: Whether `base` trains on at the full learning rate, as a long run needs.
        totals_in_table: Whether the tables of synthetic pages take in the totals that adjoin them.
        input_size: The width and height to which pages are scaled. A fine-tuned detector keeps that of `base`.
    """

    datasets: tuple[str, ...] = ()
    generate: GenerateSettings | None = None
    real: str | None = None
    base: str | None = None
    continues_base: bool = False
    minutes: float | None = None
    steps: int | None = None
    batch_size: int | None = None
    totals_in_table: bool = False
    backbone: str = "imagenet"
    device: str = "auto"
    seed: int = 0
    input_size: InputSize = DEFAULT_INPUT_SIZE

    def __post_init__(self) -> None:
        if not (self.datasets or self.generate or self.real):
            raise InputError("give a DATASET, --generate MODEL or --real COCO to train on")
        if self.minutes is not None and not self.minutes > 0:
            raise InputError(f"minutes must be above 0, not {self.minutes}")
        if self.totals_in_table and not (self.datasets or self.generate):
            raise InputError("--totals-in-table changes only synthetic pages; give a DATASET or --generate MODEL")

    @property
    def backbone_path(self) -> str | None:
        """The absolute path of the user's backbone file, if training starts from one."""
        return None if self.base or self.backbone in ("imagenet", "none") else storage.resolve_path(self.backbone)


class _TrainingData(NamedTuple):
    """`identities` are hashes of the sources, for the manifest. `classes` are those that some source labels."""

    sources: list[PageSource]
    held_out_pages: Iterator[LabelledImage]
    validation_source: str
    classes: list[str]
    identities: dict[str, Any]
    input_paths: list[str]


def train_detector(
    recipe: DetectorRecipe,
    output: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    storage_flags: Sequence[str] = (),
) -> DetectorConfig:
    """Train a detector into `output`, or resume the same run there. Return its config."""
    storage.configure_object_stores(storage_flags)
    base = checkpoint.read_detector(recipe.base) if recipe.base else None
    data = _load_training_data(recipe)
    device = resolve_device(recipe.device)
    minutes = recipe.minutes or (None if recipe.steps else DEFAULT_MINUTES)
    batch_size = recipe.batch_size or _BATCH_SIZES.get(device.type, _BATCH_SIZES["cpu"])
    is_pretrained = base is not None
    is_fine_tuning = is_pretrained and not recipe.continues_base
    schedule = TrainingSchedule(batch_size, recipe.steps, minutes, is_pretrained, is_fine_tuning, recipe.seed)
    plan = Manifest("detector", _describe_run(recipe, schedule, base) | data.identities)
    with open_training_run(
        output,
        plan,
        overwrite=overwrite,
        resumable_keys=("minutes", "steps", "batch_size"),
        input_paths=[*data.input_paths, *filter(None, [base and base.path, recipe.backbone_path])],
        output_names=(checkpoint.CONFIG_FILE, checkpoint.WEIGHTS_FILE),
    ) as run:
        if run is None:
            return checkpoint.read_detector(storage.resolve_path(output)).config
        state = run.read_state()
        network = (
            base.load_network() if base else checkpoint.create_network(recipe.backbone, recipe.seed, recipe.input_size)
        )
        trainer = DetectorTrainer(network.to(device), data.sources, schedule)
        validation_pages = list(islice(data.held_out_pages, _MAX_VALIDATION_PAGES))
        initial_scores = _score_pages(trainer, validation_pages) if base else {}
        if state:
            trainer.restore_state(state)
        run.write_states(_run_trainer(trainer, validation_pages))
        classes = [name for name in CLASSES if name in data.classes or (base and name in base.config.classes)]
        report = _build_report(trainer, validation_pages, data.validation_source, initial_scores)
        config = DetectorConfig(classes, *network.input_size, report)
        files = {
            checkpoint.WEIGHTS_FILE: checkpoint.serialise_weights(network),
            checkpoint.CONFIG_FILE: config.to_json(),
            "README.md": build_detector_card(config.classes, config.training),
        }
        run.finish(files)
    return config


def _load_training_data(recipe: DetectorRecipe) -> _TrainingData:
    """Validation uses a tenth of the real pages, or else the datasets' validation split, or else generated pages."""
    datasets = [Stored(path, "dataset") for path in recipe.datasets]
    identities: dict[str, Any] = {"datasets": [dataset.identity for dataset in datasets]}
    input_paths = [path for dataset in datasets for path in dataset.directories]
    sources: list[PageSource] = []
    held_out: Iterator[LabelledImage] = iter(())
    if recipe.generate:
        resolved = resolve_settings(recipe.generate)
        identities["generate"] = resolved.description
        input_paths += resolved.input_paths
        totals_in_table = recipe.totals_in_table or has_totals_in_table(resolved.description)
        sources.append(GeneratedPages(recipe.generate, totals_in_table))
        held_out = sources[-1].iterate_pages(Random("validation"))
    if datasets:
        sources.append(StoredPages.from_datasets(recipe.datasets, "train", recipe.totals_in_table))
        split = StoredPages.from_datasets(recipe.datasets, "validation", recipe.totals_in_table)
        if split.files:
            held_out = (page for file in split.files for page in split.read_file(file, Random(0)))
    classes = list(CLASSES) if sources else []
    validation_source = "synthetic"
    if recipe.real:
        input_paths.append(storage.resolve_path(recipe.real))
        documents = read_coco_documents(recipe.real)
        contents = chain([storage.read_bytes(input_paths[-1])], (page.pixels.tobytes() for page in chain(*documents)))
        identities["real"] = compute_fingerprint(list(map(compute_fingerprint, contents)))
        pages, held_out_pages = split_real_documents(documents)
        sources.append(RealPages(pages))
        classes += [name for name, is_labelled in zip(CLASSES, pages[0].is_labelled, strict=True) if is_labelled]
        if held_out_pages:
            held_out, validation_source = iter(held_out_pages), "real"
    return _TrainingData(sources, held_out, validation_source, classes, identities, input_paths)


def split_real_documents(
    documents: Sequence[Sequence[LabelledImage]],
) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """Return the training pages and the validation pages, which are whole documents and at most a tenth."""
    max_count = min(sum(map(len, documents)) // _REAL_PAGES_PER_HELD_OUT_PAGE, _MAX_VALIDATION_PAGES)
    training_pages: list[LabelledImage] = []
    validation_pages: list[LabelledImage] = []
    for pages in Random(0).sample(documents, len(documents)):
        is_held_out = len(validation_pages) + len(pages) <= max_count
        (validation_pages if is_held_out else training_pages).extend(pages)
    return training_pages, validation_pages


def _describe_run(
    recipe: DetectorRecipe, schedule: TrainingSchedule, base: checkpoint.DetectorFiles | None
) -> dict[str, Any]:
    backbone_path = recipe.backbone_path
    return {
        "from": base.identity if base else None,
        "fine_tuning": schedule.is_fine_tuning,
        "backbone": compute_fingerprint(storage.read_bytes(backbone_path)) if backbone_path else recipe.backbone,
        "minutes": schedule.minutes,
        "steps": schedule.steps,
        "batch_size": schedule.batch_size,
        "totals_in_table": recipe.totals_in_table,
        "seed": recipe.seed,
        "input_size": recipe.input_size,
    }


def _run_trainer(trainer: DetectorTrainer, validation_pages: Sequence[LabelledImage]) -> Iterator[bytes]:
    """Train with a progress bar. Every CHECKPOINT_SECONDS, validate and yield the serialised state."""
    checkpoint_time = time.monotonic()
    validation = ""
    with create_progress_bar(total=100, bar_format=_BAR_FORMAT) as bar:
        for progress in trainer.run_steps():
            bar.set_postfix_str(f"step {progress.step}, loss {progress.loss:.2f}{validation}", refresh=False)
            bar.update(100 * progress.completed_share - bar.n)
            if time.monotonic() - checkpoint_time >= CHECKPOINT_SECONDS:
                if not bar.disable and (scores := _score_pages(trainer, validation_pages)):
                    validation = f", held-out AP {scores['AP']:.1f}"
                yield trainer.serialise_state()
                checkpoint_time = time.monotonic()


def _score_pages(trainer: DetectorTrainer, validation_pages: Sequence[LabelledImage]) -> dict[str, float]:
    """Return no scores if the held-out pages have no table."""
    has_table = any(len(page.tables) for page in validation_pages)
    return Detector(trainer.network).score_pages(validation_pages) if has_table else {}


def _build_report(
    trainer: DetectorTrainer, validation_pages: Sequence[LabelledImage], source: str, initial_scores: dict[str, float]
) -> dict[str, Any]:
    progress = trainer.progress
    report: dict[str, Any] = {
        "steps": progress.step,
        "batch_size": trainer.schedule.batch_size,
        "seconds": round(progress.seconds),
        "device": trainer.device.type,
    }
    if scores := _score_pages(trainer, validation_pages):
        if initial_scores:
            scores["initial_AP"] = initial_scores["AP"]
        rounded = {name: round(score, 1) for name, score in scores.items()}
        report["validation"] = {"source": source, "pages": len(validation_pages), **rounded}
    return report
