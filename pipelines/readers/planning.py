"""Decide which input files are read, and which only accompany an annotation file.

Planning runs before the pipeline and must cope with broken files, so it matches patterns in their text and leaves
parsing to the readers. An image that an annotation file names is never analysed as a scan, even if that file is broken.
"""

import codecs
import contextlib
import html
import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, NamedTuple

from pipelines.readers.image_index import ImageIndex
from pipelines.readers.item import Item
from pipelines.readers.limits import MB
from pipelines.readers.listing import Entry, InputPaths, list_inputs
from pipelines.readers.opener import Opener
from pipelines.readers.parsing import check_syntax, decode_text
from pipelines.readers.reading import iterate_records
from pipelines.readers.registry import (
    IMAGE_SUFFIXES,
    KNOWN_SUFFIXES,
    PAGE_IMAGE_SUFFIXES,
    SAMPLE_BYTES,
    Reader,
    read_sample,
    select_reader,
)
from pipelines.readers.source import SkippedFile, SourcePage
from schemas.errors import InputError

_MAX_NAME_LENGTH = 512
_IMAGE_SUFFIX = re.compile(rf"\.(?:{'|'.join(suffix[1:] for suffix in PAGE_IMAGE_SUFFIXES)})(?![\w.])", re.IGNORECASE)
_NAME_DELIMITERS = {".json": '"', ".xml": '">', ".csv": '",;\t\r\n\ufeff', ".tsv": '"\t\r\n\ufeff'}
_GEOMETRY_KEY = re.compile(
    r"""["<\s,;](b(ounding)?_?box(es)?|polygons?|points|coord(inate)?s|x_?(min|center)|\w*shape_attributes)["\s>=,;]""",
    re.IGNORECASE,
)
_CLASS_LIST_NAME = re.compile(r"classes\.txt|.+\.names|_darknet\.labels")
_YAML_CLASS_KEY = re.compile(r"""(^|[{,])\s?["']?(names|nc)["']?\s*:""", re.MULTILINE)
_YOLO_LINE = re.compile(r"\s*\d+(\.0*)?([ \t]+-?[\d.,]+([eE][-+]?\d+)?){4}")
_YOLO_SAMPLE_BYTES = 256


class InputPlan(NamedTuple):
    """The `items` to read, the files that are `skipped` unread, and all `entries` that the inputs list."""

    items: list[Item]
    skipped: list[SkippedFile]
    entries: list[Entry]


def plan_inputs(inputs: InputPaths, excluded_directory: str | None = None) -> InputPlan:
    """List `inputs` and assign every file to an item or to the skipped files. Raise InputError for a missing input."""
    entries, skipped = list_inputs(inputs, excluded_directory)
    with Opener() as opener:
        planner = _Planner(entries, opener)
        items = [item for entry in entries if (item := planner.plan_item(entry))]
    attached = {entry.name for item in items for entry in (*item.companions, *item.images)}
    items = [item for item in items if item.entry.name not in attached]
    assigned = attached | {item.entry.name for item in items}
    skipped += [SkippedFile(entry.name, "not a known format") for entry in entries if entry.name not in assigned]
    return InputPlan(items, skipped, entries)


class _Planner:
    def __init__(self, entries: list[Entry], opener: Opener) -> None:
        self._opener = opener
        self._entries_by_name = {entry.name.lower(): entry for entry in entries}
        self._images = ImageIndex(entry for entry in entries if entry.suffix in IMAGE_SUFFIXES)
        self._pdfs = ImageIndex(entry for entry in entries if entry.suffix == ".pdf")
        self._class_files: dict[str, list[Entry]] = defaultdict(list)
        for entry in filter(self._is_class_file, entries):
            self._class_files[posixpath.dirname(entry.name)].append(entry)

    def plan_item(self, entry: Entry) -> Item | None:
        """Return None if no reader can apply to the file."""
        if entry.suffix not in KNOWN_SUFFIXES or self._is_class_file(entry):
            return None
        if entry.suffix == ".txt":
            return self._plan_yolo_item(entry)
        if entry.suffix not in _NAME_DELIMITERS:
            return Item(entry)
        images = self._find_annotated_images(entry) if self._images or self._pdfs else []
        return Item(entry, self._find_ocr_file(entry), tuple(dict.fromkeys(images)))

    def _read_head(self, entry: Entry, size: int) -> str | None:
        """Return None if the file cannot be opened; reading reports the cause."""
        with contextlib.suppress(InputError):
            return decode_text(self._opener.read_bytes(entry, size), "replace")
        return None

    def _is_class_file(self, entry: Entry) -> bool:
        if entry.suffix in (".yaml", ".yml"):
            return _YAML_CLASS_KEY.search(self._read_head(entry, SAMPLE_BYTES) or "") is not None
        return _CLASS_LIST_NAME.fullmatch(posixpath.basename(entry.name).lower()) is not None

    def _find_ocr_file(self, entry: Entry) -> tuple[Entry, ...]:
        """Return RVL-CDIP's `x_ocr.xml` for `x_gt.xml`."""
        name = entry.name.lower()
        ocr_file = self._entries_by_name.get(name.removesuffix("_gt.xml") + "_ocr.xml")
        return (ocr_file,) if ocr_file else ()

    def _find_class_files(self, entry: Entry) -> tuple[Entry, ...]:
        """Return the class files of the nearest parent directory that has any."""
        directory = posixpath.dirname(entry.name)
        while directory not in self._class_files and directory != posixpath.dirname(directory):
            directory = posixpath.dirname(directory)
        return tuple(self._class_files.get(directory, ()))

    def _plan_yolo_item(self, entry: Entry) -> Item | None:
        images = tuple(self._images.find_matches(posixpath.basename(entry.name), entry))
        item = Item(entry, self._find_class_files(entry), images)
        is_in_label_directory = "/labels/" in entry.name.lower()
        evidence_count = sum(map(bool, (item.companions, item.images, is_in_label_directory)))
        if evidence_count >= 2:  # a label file whatever it contains, so that damage to it is reported
            return item
        head = self._read_head(entry, _YOLO_SAMPLE_BYTES)
        if head is None or _YOLO_LINE.match(head):
            return item
        is_page_without_boxes = not head.strip() and (item.companions or item.images)
        return item if is_page_without_boxes else None

    def _find_annotated_images(self, entry: Entry) -> list[Entry]:
        """Return the images and PDFs that a JSON, XML or CSV file annotates, or may have if it cannot be read."""
        same_stem_images = self._images.find_matches(posixpath.basename(entry.name), entry)
        try:
            with self._opener.open(entry) as stream:
                sample = read_sample(stream)
                reader = select_reader(entry.suffix, sample)
                if reader is None and sample.strip() and not _GEOMETRY_KEY.search(sample):
                    if entry.size <= SAMPLE_BYTES:  # raises for a damaged file, which may have been annotations
                        check_syntax(entry.suffix, stream.read())
                    return []
            if reader and reader.scope == "image" and same_stem_images:
                return same_stem_images
            return self._find_named_images(entry, reader) or same_stem_images
        except InputError:
            return same_stem_images

    def _find_named_images(self, entry: Entry, reader: Reader | None) -> list[Entry]:
        describes_pdf = reader is not None and reader.describes_pdf
        if reader and reader.scope == "image" and describes_pdf:
            return self._pdfs.find_matches(posixpath.basename(entry.name), entry)
        if not self._images and not describes_pdf:
            return []
        with self._opener.open(entry) as stream:
            names = dict.fromkeys(_scan_image_names(stream, entry.suffix))
        if reader and reader.scope == "dataset" and not names:  # only the reader recognises names without a suffix
            records = iterate_records(Item(entry), reader, self._opener)
            names = {page.image.name: None for page in records if isinstance(page, SourcePage) and page.image}
        images = []
        for name in names:
            if not name.lower().endswith(".pdf"):
                images += self._images.find_matches(name, entry)
            elif describes_pdf:
                images += self._pdfs.find_matches(name, entry)
        return images


def _scan_image_names(stream: IO[bytes], suffix: str) -> Iterator[str]:
    """Yield every value in a text file that ends in the suffix of an image or a PDF, in constant memory."""
    chunk = stream.read(MB)
    decoder = codecs.getincrementaldecoder(json.detect_encoding(chunk))("replace")
    overlap = ""
    while chunk:
        text = overlap + decoder.decode(chunk)
        for match in _IMAGE_SUFFIX.finditer(text, max(0, len(overlap) - len(".webp"))):
            context = text[max(0, match.start() - _MAX_NAME_LENGTH) : match.end()]
            start = max(map(context.rfind, _NAME_DELIMITERS[suffix])) + 1
            yield _unescape_name(context[start:].strip(), suffix)
        overlap = text[-_MAX_NAME_LENGTH:]
        chunk = stream.read(MB)


def _unescape_name(name: str, suffix: str) -> str:
    if suffix == ".xml":
        return html.unescape(name.rpartition("='")[2])
    if suffix == ".json" and "\\" in name:
        with contextlib.suppress(ValueError):
            return json.loads(f'"{name}"')
    return name
