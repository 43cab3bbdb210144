"""The detector's classes and input size, and the `config.json` of a detector directory. Imports no torch."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from schemas.errors import InputError
from schemas.roles import TABLE

FORMAT_VERSION = 1
SHIPPED_DETECTOR = "tables"
InputSize = tuple[int, int]  # width and height in pixels, both multiples of 32
DEFAULT_INPUT_SIZE: InputSize = (320, 416)
BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
DEFAULT_MINUTES = 10.0
DEFAULT_THRESHOLD = 0.5  # a score estimates the box's IoU, so a correct detection rarely scores near 1

# Collections disagree on whether totals belong to a table, so the network predicts both boxes.
TABLE_WITH_TOTALS = "table_with_totals"
# The order is that of the network's output channels, so it is part of the stored format.
CLASSES = (
    *(TABLE, TABLE_WITH_TOTALS, "paragraph", "heading", "title", "list", "caption", "footnote", "contents"),
    *("formula", "page_header", "page_footer", "figure", "letterhead", "party", "key_values", "totals", "form"),
    *("logo", "signature", "stamp", "barcode", "other"),
)


class ClassGroup(NamedTuple):
    """Classes whose regions do not overlap, and which therefore share one box prediction at each location.

    Attributes:
        classes: The group's slice of CLASSES.
        slots: The group's slice of a page's fixed-length list of target or detected boxes.
        loss_weight: The group's weight in the training loss.
    """

    classes: slice
    slots: slice
    loss_weight: float

    @property
    def slot_count(self) -> int:
        return int(self.slots.stop - self.slots.start)


CLASS_GROUPS = (
    ClassGroup(slice(0, 1), slice(0, 12), 1.0),
    ClassGroup(slice(1, 2), slice(12, 24), 0.6),
    ClassGroup(slice(2, len(CLASSES)), slice(24, 88), 0.8),
)
SLOT_COUNT = CLASS_GROUPS[-1].slots.stop


@dataclass(frozen=True)
class DetectorConfig:
    """`classes` are those that the training pages labelled; only they are reported. `training` describes the run."""

    classes: list[str]
    input_width: int
    input_height: int
    training: dict[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @property
    def input_size(self) -> InputSize:
        return self.input_width, self.input_height

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode() + b"\n"

    @classmethod
    def from_json(cls, data: bytes, path: str) -> DetectorConfig:
        """Raise InputError, naming `path`, if `data` is not a detector config that this release reads."""
        try:
            config = cls(**json.loads(data))
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is not the config of a detector ({error})") from error
        if config.format_version != FORMAT_VERSION:
            raise InputError(f"{path} has format version {config.format_version}; this release reads {FORMAT_VERSION}")
        return config
