"""The table of input formats, and the selection of a file's reader."""

import os
import re
from dataclasses import dataclass
from typing import IO, Literal

from pipelines.readers.limits import MB
from pipelines.readers.parsing import decode_text

IMAGE_SUFFIXES = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".bmp", ".webp")
PAGE_IMAGE_SUFFIXES = (*IMAGE_SUFFIXES, ".pdf")
MULTI_PAGE_SUFFIXES = (".tif", ".tiff", ".pdf")
SAMPLE_BYTES = 65_536


@dataclass(frozen=True)
class Reader:
    """An input format.

    Attributes:
        module: A module of `pipelines.readers.formats` with `read_pages(source)`. It is imported on first use.
        suffixes: In lower case.
        signature: A regular expression that is found in the file's sample. None accepts every file.
        scope: What one file holds: a whole `document` that needs no other file, the annotations of the `image`
            of the same name, or the annotations of a `dataset` of images that it names.
        max_file_mb: Larger files are refused.
        max_memory_mb: The memory limit of an empty file; it grows with the file's size.
        describes_pdf: The annotated file may be a PDF.
        uses_detector: Its pages have no labels, so the child process loads the detector first.
    """

    module: str
    suffixes: tuple[str, ...]
    signature: str | None = None
    scope: Literal["document", "image", "dataset"] = "image"
    max_file_mb: int = 64
    max_memory_mb: int = 2048
    describes_pdf: bool = False
    uses_detector: bool = False

    @property
    def module_path(self) -> str:
        return f"pipelines.readers.formats.{self.module}"


_JSON, _XML = (".json",), (".xml",)
_XML_ROOT = r"\A\s*(?:<[?!][^<]*)*+<(?:\w+:)?"
_CTDAR = _XML_ROOT + r"document\b(?!.*<region\b)([^>]*\bfilename\s*=|.*<Coords\b)"  # ICDAR 2013 files have regions
_COCO = r'\A(?=.*"(images|annotations|categories)"\s*:\s*\[).*"(id|image_id|bbox)"\s*:'
_DOCUMENT_AI = r'"(bounding_?[pP]oly|text_?[aA]nchor|document_?[lL]ayout)"\s*:|"dimension"\s*:\s*\{[^{}]*"unit"'
_LABEL_STUDIO = (
    r'\A(?!\s*\{.*"(images|categories)"\s*:\s*\[\s*\{)'  # COCO that was converted from it may keep its keys
    r'(.*"(was_cancelled|from_name|rectanglelabels)"|\s*\[.*"original_width")\s*:'
)
_CSV_HEADER = (
    r"^(?=[^\n]*(image|img|file|path))"
    r"(?=[^\n]*(?<![a-z])(x[ _-]?min|min[ _-]?x|x|xtl|left|bboxx)(?![a-z]))"
    r"(?=[^\n]*(?<![a-z])(y[ _-]?min|min[ _-]?y|y|ytl|top|bboxy)(?![a-z]))"
)
_CSV_ROW = r'\.(tiff?|png|jpe?g|bmp|webp)"?([,;\t][^,;\t\n]*)?(\s?[,;\t]\s?"?-?\d{1,9}([.,]\d+)?"?){4}'

# The first reader whose suffix and signature match is selected.
READERS = (
    Reader("textract", _JSON, r'"BlockType"\s*:', max_file_mb=256, describes_pdf=True),
    Reader("document_ai", _JSON, _DOCUMENT_AI, max_file_mb=256, describes_pdf=True),
    Reader("label_studio", _JSON, _LABEL_STUDIO, "dataset", 256),
    Reader("labelme", _JSON, r'"shapes"\s*:\s*\[|"imageData"\s*:'),
    Reader("coco", _JSON, _COCO, "dataset", 16_384),
    Reader("rico", _JSON, r'"bounds"\s*:\s*\['),
    Reader("page_xml", _XML, _XML_ROOT + r"PcGts\b"),
    Reader("cvat", _XML, _XML_ROOT + r"annotations\b", "dataset"),
    Reader("voc", _XML, _XML_ROOT + r"annotation\b"),
    Reader("ctdar", _XML, _CTDAR),
    Reader("csv_boxes", (".csv", ".tsv"), f"(?im){_CSV_HEADER}|{_CSV_ROW}", "dataset", 256, describes_pdf=True),
    Reader("yolo", (".txt",), max_file_mb=16),
    Reader("hub_parquet", (".parquet",), None, "dataset", 16_384),
    Reader("slides", (".pptx",), None, "document", 1024),
    Reader("pdf", (".pdf",), None, "document", 1024, max_memory_mb=640, uses_detector=True),
    Reader("scans", IMAGE_SUFFIXES, None, "document", 1024, uses_detector=True),
)
KNOWN_SUFFIXES = frozenset(suffix for reader in READERS for suffix in reader.suffixes)

# CPU seconds for a file and for each MB of it. They only size the tasks.
_DEFAULT_COST = (0.003, 0.08)
_COSTS = {".parquet": (0.1, 0.01), ".pptx": (0.1, 0.02), ".pdf": (0.05, 0.5)} | dict.fromkeys(IMAGE_SUFFIXES, (1, 0.5))


def estimate_seconds(suffix: str, size: int) -> float:
    """Return the approximate CPU time of reading a file of `size` bytes."""
    seconds_per_file, seconds_per_mb = _COSTS.get(suffix, _DEFAULT_COST)
    return seconds_per_file + seconds_per_mb * size / MB


def read_sample(stream: IO[bytes]) -> str:
    """Return the text of the first and last SAMPLE_BYTES of a file, and rewind it."""
    data = stream.read(SAMPLE_BYTES)
    if len(data) == SAMPLE_BYTES:
        tail_offset = max(SAMPLE_BYTES, stream.seek(0, os.SEEK_END) - SAMPLE_BYTES)
        stream.seek(tail_offset - tail_offset % 4)  # keeps UTF-16 and UTF-32 code units aligned
        data += stream.read()
    stream.seek(0)
    return decode_text(data, "replace")


def select_reader(suffix: str, sample: str = "") -> Reader | None:
    """Return the reader of a file, or None. The sample is not parsed, so a truncated file keeps its format."""
    for reader in READERS:
        if suffix in reader.suffixes and (reader.signature is None or re.search(reader.signature, sample, re.DOTALL)):
            return reader
    return None
