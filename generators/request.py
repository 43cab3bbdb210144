"""The user's constraints on sampling."""

from collections import Counter
from dataclasses import dataclass, field

from generators.config import ModelConfig
from schemas.errors import InputError
from schemas.layout import Layout
from schemas.roles import TABLE

MIN_TEMPERATURE = 0.01
MAX_TEMPERATURE = 10


@dataclass(frozen=True)
class Request:
    """Sampling parameters, validated on construction.

    Attributes:
        varied: Whether to apply the document kind's profile (more tables, varied margins), which trains better
            detectors. Without it, layouts follow the model's own distribution.
        temperature: Divides the logits of labels and geometry.
        top_k: Sample among this many most probable values; 0 means all.
        top_p: Sample among the most probable values whose probabilities sum to this.
        labels: Minimum region counts, by label or role.
        exact: Whether a page has exactly the regions in `labels`.
        start: Partial layouts to complete; page `index` uses `start[index % len(start)]`.
        steer: Whether to mask the positions that overlap earlier boxes.
        table_share: The share of the pages that have a table, in varied sampling; by default the model's.
    """

    varied: bool = True
    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0
    labels: dict[str, int] = field(default_factory=dict)
    exact: bool = False
    start: tuple[Layout, ...] = ()
    steer: bool = True
    table_share: float | None = None

    def __post_init__(self) -> None:
        if not MIN_TEMPERATURE <= self.temperature <= MAX_TEMPERATURE:
            raise InputError(
                f"temperature must be between {MIN_TEMPERATURE} and {MAX_TEMPERATURE}; got {self.temperature}"
            )
        if self.top_k < 0:
            raise InputError(f"top-k must be 0 or more; got {self.top_k}")
        if not 0 < self.top_p <= 1:
            raise InputError(f"top-p must be above 0 and at most 1; got {self.top_p}")
        if any(count < 0 for count in self.labels.values()) or (self.exact and not any(self.labels.values())):
            raise InputError(f"labels must have counts >= 0, and one > 0 if exact=True; got {self.labels}")
        if self.table_share is not None and not (0 <= self.table_share <= 1 and self.varied and self.is_unconstrained):
            raise InputError(
                "table-share must be between 0 and 1, and needs varied sampling without required labels or partial "
                f"layouts; got {self.table_share}"
            )

    @property
    def is_unconstrained(self) -> bool:
        """Whether the request specifies neither labels nor partial layouts."""
        return not (self.labels or self.start)

    def resolve_table_share(self, config: ModelConfig) -> float | None:
        """Return the share in effect, if any. Raise InputError if one is requested of a model without tables."""
        if self.table_share is not None:
            config.get_label_index(TABLE)
            return self.table_share
        is_applicable = self.varied and self.is_unconstrained and TABLE in config.roles.values()
        return config.defaults.table_share if is_applicable else None

    def resolve_label_counts(self, config: ModelConfig) -> Counter[int]:
        """Return the required region count by label index.

        Raises:
            InputError: The model lacks a label, or cannot place that many regions.
        """
        required_counts: Counter[int] = Counter()
        for name, count in self.labels.items():
            required_counts[config.get_label_index(name)] += count
        for layout in self.start or [Layout(1, 1, ())]:
            given_counts = Counter(config.get_label_index(label) for label in layout.labels)
            if self.exact and given_counts - required_counts:
                raise InputError(f"a partial layout has regions beyond the exact labels {self.labels}")
            region_count = (given_counts | required_counts).total()
            if region_count > config.max_regions:
                raise InputError(
                    f"the request needs {region_count} regions; this model places at most {config.max_regions}"
                )
        return required_counts
