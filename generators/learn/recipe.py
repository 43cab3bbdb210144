"""The user's training settings, and the model config that they give for a corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from generators.config import MAX_REGIONS, ModelConfig
from generators.learn.fine_tuning import inherits_kind
from generators.metrics.geometry import compute_overlap
from schemas.document_kind import DocumentKind, infer_document_kind
from schemas.errors import InputError
from schemas.generation_defaults import GenerationDefaults
from schemas.layout import Layout

MIN_REGION_CAPACITY = 50  # the least `max_regions` of a trained model
MAX_STEERED_OVERLAP = 5.0  # a corpus with a higher mean Overlap stacks boxes by design
OVERLAP_SAMPLE_SIZE = 2000  # pages


@dataclass(frozen=True)
class Recipe:
    """Training settings, validated on construction.

    Attributes:
        generator: The generator's name; by default that of the base model, or `actions`.
        preset: The preset's name; by default that of the base model, or `fast`.
        generate_only: Whether to disable the copy and margin actions.
        roles: Roles by label, which override the corpus's.
        minutes: Time limit of the training loop.
        steps: Step limit, in place of the schedule's.
        augment: Augmentation strength from 0 to 1; by default higher for fewer pages, and 0 for a paper preset.
        allow_copies: Whether to keep the best checkpoint even if it copies training pages.
        seed: Seeds the weights, batches and augmentation.
        device: A torch device name, or `auto`.
    """

    generator: str | None = None
    preset: str | None = None
    generate_only: bool = False
    roles: dict[str, str] = field(default_factory=dict)
    minutes: float | None = None
    steps: int | None = None
    augment: float | None = None
    allow_copies: bool = False
    seed: int = 0
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.minutes is not None and not self.minutes > 0:
            raise InputError(f"minutes must be above 0; got {self.minutes}")
        if self.augment is not None and not 0 <= self.augment <= 1:
            raise InputError(f"augment must be between 0 and 1; got {self.augment}")


def build_config(layouts: Sequence[Layout], recipe: Recipe, base: ModelConfig | None) -> ModelConfig:
    """Return the config of a model to train on `layouts`.

    Raises:
        InputError: `recipe` names a label that `layouts` lack, or contradicts `base`.
    """
    corpus_roles = dict(sorted({region.label: region.role for layout in layouts for region in layout.regions}.items()))
    if unknown_labels := recipe.roles.keys() - corpus_roles.keys():
        raise InputError(f"the corpus has no label {min(unknown_labels)!r}; its labels are {', '.join(corpus_roles)}")
    mean_overlap = np.mean([compute_overlap(layout) for layout in layouts[:OVERLAP_SAMPLE_SIZE]])
    max_region_count = max(len(layout.regions) for layout in layouts)
    config = replace(
        _get_initial_config(recipe, base),
        roles=corpus_roles | recipe.roles,
        kind=_choose_corpus_kind(layouts, corpus_roles, recipe),
        defaults=GenerationDefaults(),
        max_regions=min(MAX_REGIONS, max(MIN_REGION_CAPACITY, max_region_count)),
        generate_only=recipe.generate_only,
        steer=bool(mean_overlap < MAX_STEERED_OVERLAP),
        has_fill=any(region.fill for layout in layouts for region in layout.regions),
        layout_bank_roles=[],
        inherited_roles=[],
        training={},
    )
    if config.generate_only and config.generator != "actions":
        raise InputError(f"generate_only needs the actions generator; got {config.generator}")
    if base and inherits_kind(config, base):
        return replace(config, kind=base.kind, defaults=base.defaults)
    return config


def _get_initial_config(recipe: Recipe, base: ModelConfig | None) -> ModelConfig:
    """Return the config that fixes the architecture. Raise InputError if `recipe` asks for another than `base` has."""
    if base is None:
        return ModelConfig.from_preset(recipe.generator or "actions", recipe.preset or "fast", {})
    for name in ("generator", "preset"):
        requested = getattr(recipe, name)
        if requested not in (None, getattr(base, name)):
            raise InputError(
                f"{name} is {requested}, but the base model's is {getattr(base, name)} and fine-tuning keeps it; "
                f"omit --{name} or --from"
            )
    return base


def _choose_corpus_kind(layouts: Sequence[Layout], corpus_roles: dict[str, str], recipe: Recipe) -> DocumentKind:
    """Return the most common kind of `layouts`, unless the recipe overrides the roles that determine it."""
    overridden_kind = infer_document_kind((corpus_roles | recipe.roles).values())
    if overridden_kind != infer_document_kind(corpus_roles.values()):
        return overridden_kind
    [(kind, _)] = Counter(layout.kind for layout in layouts).most_common(1)
    return kind
