"""The export formats. To add one, write its module and add an entry to `EXPORTERS`.

The module defines `write_pages(context, data_file) -> IndexParts`, which writes the files of one data file's pages and
returns its part of each index file. The parts are concatenated, unless the module defines
`encode_index(context, parts) -> Iterable[bytes]`. This module imports nothing heavy, for `--help`.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

BOX_KINDS = ("frame", "ink", "oriented")
CELL_CLASS = "table_cell"


class Exporter(NamedTuple):
    """One export format.

    Attributes:
        module_name: The module in this package.
        seconds_per_page: The approximate CPU time, which decides the local worker count.
        index_files: The files that are not named by page id. `{split}` stands for each split, `{short_split}` for the
            same with `val`, and `{shard}` for each data file's number. A user's file of such a name is refused before
            anything is deleted.
        box_kinds: The values of `--boxes` that the format takes; none if it holds no region boxes.
        fixed_roles: The only roles that the format holds, which rules out `--by` and `--classes`.
        required_columns: The columns that it needs and that format 1 datasets lack.
        needs_validation: Whether the consumer fails without a validation split, so that documents are held out.
        extra: The optional dependencies that the module imports.
    """

    module_name: str
    seconds_per_page: float
    index_files: tuple[str, ...] = ()
    box_kinds: tuple[str, ...] = ()
    fixed_roles: tuple[str, ...] = ()
    required_columns: tuple[str, ...] = ()
    needs_validation: bool = False
    extra: str | None = None

    def load_module(self) -> ModuleType:
        return import_module(f"{__package__}.{self.module_name}")


_MARKUP_COLUMNS = ("lines.ending", "regions.parent", "tables.table_id", "document")
EXPORTERS = {
    "coco": Exporter("coco", 0.0005, ("{split}.json",), BOX_KINDS),
    "yolo": Exporter("yolo", 0.0005, ("data.yaml",), BOX_KINDS, needs_validation=True),
    "pubtables": Exporter(
        "pubtables",
        0.01,
        ("detection/{short_split}_filelist.txt", "structure/{short_split}_filelist.txt"),
        ("frame", "ink"),
        fixed_roles=("table",),
        needs_validation=True,
    ),
    "pubtabnet": Exporter("pubtabnet", 0.007, ("{short_split}.jsonl",), fixed_roles=("table",), needs_validation=True),
    "markdown": Exporter("markdown", 0.002, required_columns=_MARKUP_COLUMNS),
    "docling": Exporter("docling", 0.004, required_columns=_MARKUP_COLUMNS, extra="docling"),
    "donut": Exporter(
        "donut", 0.0005, ("{split}/metadata.jsonl",), required_columns=("fields.row",), needs_validation=True
    ),
    "layoutlm": Exporter(
        "layoutlm", 0.0005, ("data/{split}-{shard}.parquet",), required_columns=("words.field",), needs_validation=True
    ),
    "webdataset": Exporter("webdataset", 0.002, ("{split}-{shard}.tar",), BOX_KINDS),
    "files": Exporter("files", 0.004, box_kinds=BOX_KINDS),
}
