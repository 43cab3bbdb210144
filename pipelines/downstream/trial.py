"""Trains the detector on real pages, on synthetic ones and on both, for equal steps, and scores each on real pages."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache

from generators.device import resolve_device
from pipelines.downstream.arms import ARMS, BLENDED, DEFAULT_ARMS, Phase
from pipelines.downstream.detection.checkpoint import create_network
from pipelines.downstream.detection.coco_pages import read_coco_pages
from pipelines.downstream.detection.images import LabelledImage
from pipelines.downstream.detection.inference import Detector
from pipelines.downstream.detection.network import DetectorNetwork
from pipelines.downstream.detection.sources import PageSource, RealPages, StoredPages
from pipelines.downstream.detection.training import DetectorTrainer, TrainingSchedule
from pipelines.progress import create_progress_bar
from pipelines.storage.fingerprint import compute_fingerprint
from schemas.errors import InputError

BATCH_SIZE = 16
_TUNED_SHARE = 0.6  # of each weight in `blended`; the rest is its value before the real pages


@dataclass(frozen=True)
class Trial:
    """`real` and `test` are COCO files. `backbone` is `imagenet` (downloaded once), `none`, or a safetensors file."""

    test: str
    datasets: tuple[str, ...] = ()
    real: str | None = None
    arms: tuple[str, ...] = ()
    steps: int = 900
    seed: int = 0
    backbone: str = "imagenet"
    device: str = "auto"


def run_trial(trial: Trial, log_message: Callable[[str], object] = lambda message: None) -> dict[str, dict[str, float]]:
    """Return the scores of each arm. Without `trial.arms`, the default arms that the given data allows are run.

    `log_message` gets each arm's AP as soon as it is known, and a warning if test pages are among the real pages.
    """
    arms = _select_arms(trial)
    device = resolve_device(trial.device)
    test_pages = read_coco_pages(trial.test)
    real_pages = read_coco_pages(trial.real) if trial.real else []
    if shared_count := _count_shared_pages(test_pages, real_pages):
        log_message(
            f"warning: {shared_count} of the {len(test_pages)} test pages are also in {trial.real}, "
            "which inflates the scores of training on real pages"
        )
    sources: Mapping[str, PageSource] = {
        "real": RealPages(real_pages),
        "synthetic": StoredPages.from_datasets(trial.datasets, "train"),
    }

    @cache
    def train_phases(*phases: Phase) -> DetectorNetwork:
        """Arms that begin with the same phases share that training."""
        if not phases:
            return create_network(trial.backbone, trial.seed).to(device)
        network = deepcopy(train_phases(*phases[:-1]))
        _train_phase(network, phases[-1], sources, trial)
        return network

    scores = {}
    for arm in arms:
        network = train_phases(*ARMS[arm])
        if arm == BLENDED:
            network = interpolate_weights(train_phases(*ARMS[arm][:-1]), network)
        scores[arm] = Detector(network).score_pages(test_pages)
        log_message(f"{arm}: {scores[arm]['AP']:.1f} AP")
    return scores


def interpolate_weights(initial: DetectorNetwork, tuned: DetectorNetwork) -> DetectorNetwork:
    """Return a network between the two, which overfits a few real pages less than `tuned` does."""
    blended = deepcopy(tuned)
    initial_weights = initial.state_dict()
    for name, tensor in blended.state_dict().items():
        if tensor.is_floating_point():
            tensor.lerp_(initial_weights[name], 1 - _TUNED_SHARE)
    return blended


def _select_arms(trial: Trial) -> Sequence[str]:
    has_source = {"real": bool(trial.real), "synthetic": bool(trial.datasets)}
    available = [arm for arm, phases in ARMS.items() if all(has_source[name] for one in phases for name in one.sources)]
    if not available or set(trial.arms) - set(available):
        raise InputError(
            f"give a DATASET, --real pages or both; the given data allows the arms: {', '.join(available) or 'none'}"
        )
    return trial.arms or [arm for arm in available if arm in DEFAULT_ARMS]


def _count_shared_pages(test_pages: Sequence[LabelledImage], real_pages: Sequence[LabelledImage]) -> int:
    fingerprints = {compute_fingerprint(page.pixels.tobytes()) for page in real_pages}
    return sum(compute_fingerprint(page.pixels.tobytes()) in fingerprints for page in test_pages)


def _train_phase(network: DetectorNetwork, phase: Phase, sources: Mapping[str, PageSource], trial: Trial) -> None:
    step_count = phase.count_steps(trial.steps)
    if not step_count:
        return
    schedule = TrainingSchedule(BATCH_SIZE, steps=step_count, seed=trial.seed + phase.start)
    trainer = DetectorTrainer(network, [sources[name] for name in phase.sources], schedule)
    description = f"training on {' and '.join(phase.sources)} pages"
    for _ in create_progress_bar(trainer.run_steps(), description, step_count, unit="step"):
        pass
