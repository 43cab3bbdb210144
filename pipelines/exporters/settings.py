"""The settings of an export."""

from dataclasses import dataclass

from pipelines.exporters.registry import BOX_KINDS, CELL_CLASS, EXPORTERS, Exporter
from schemas.errors import InputError


@dataclass(frozen=True)
class ExportSettings:
    """The flags of `export`. Raise InputError for one that `format` would ignore.

    Attributes:
        by: Whether a region's `role` or its `label` names its class.
        classes: The classes to keep, in the order of their ids; empty for all regions. `table_cell` adds the cells.
        boxes: `frame`, `ink` or `oriented`.
        totals_in_table: Whether a table's box takes in the totals that adjoin it; by default as the labels of
            the models' corpora did.
    """

    format: str
    by: str = "role"
    classes: tuple[str, ...] = ()
    boxes: str = "frame"
    totals_in_table: bool | None = None

    def __post_init__(self) -> None:
        for name, choices in {"format": tuple(EXPORTERS), "by": ("role", "label"), "boxes": BOX_KINDS}.items():
            value = getattr(self, name)
            if value not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
        self._check_class_flags()
        self._check_box_flags()

    @property
    def exporter(self) -> Exporter:
        return EXPORTERS[self.format]

    def _check_class_flags(self) -> None:
        fixed_roles = self.exporter.fixed_roles
        if self.exporter.box_kinds and not fixed_roles:
            return
        if self.by != "role" or tuple(self.classes) not in ((), fixed_roles):
            content = f"holds only {', '.join(fixed_roles)}" if fixed_roles else "has no classes"
            raise InputError(f"format {self.format} {content}; remove --by and --classes")

    def _check_box_flags(self) -> None:
        if self.boxes not in ("frame", *self.exporter.box_kinds):
            raise InputError(f"format {self.format} has no {self.boxes} boxes; remove --boxes")
        if self.totals_in_table and not self.exporter.box_kinds:
            raise InputError(f"format {self.format} has no table box to extend; remove --totals-in-table")
        if self.boxes == "ink" and CELL_CLASS in self.classes:
            raise InputError(f"class {CELL_CLASS} has no ink boxes; remove --boxes")
