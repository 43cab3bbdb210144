"""What every exporter is given, and what it returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pipelines import storage
from pipelines.exporters.objects import ObjectSelection
from pipelines.storage.output_writer import OutputWriter

# One data file's part of each index file, by the index file's relative name.
type IndexParts = dict[str, bytes]


@dataclass(frozen=True)
class ExportContext:
    """`dpi` is the resolution of the dataset's images."""

    dataset_path: str
    dpi: int
    selection: ObjectSelection
    writer: OutputWriter


@dataclass(frozen=True)
class StoredParts:
    """The parts of one index file, in page order. Each iteration reads them again, one at a time."""

    paths: Sequence[str]

    def __iter__(self) -> Iterator[bytes]:
        return map(storage.read_bytes, self.paths)


def shorten_split_name(split: str) -> str:
    """Return the name that Ultralytics, PubTables-1M and PubTabNet use."""
    return "val" if split == "validation" else split
