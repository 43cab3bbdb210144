"""CSV files with one box a row: an image name, a label, and two corners or a corner and a size.

Columns are recognised by their names. Without a header they are image, x0, y0, x1, y1, with the label second or last.
"""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from pipelines.readers.geometry import build_box, parse_number
from pipelines.readers.parsing import decode_text
from pipelines.readers.registry import IMAGE_SUFFIXES, MULTI_PAGE_SUFFIXES
from pipelines.readers.source import Omission, Source, SourcePage, build_document_page, build_region
from schemas.boxes import Box
from schemas.errors import InputError
from schemas.layout import Layout, Region

# Header names in lower case and without punctuation, in order of preference.
_COLUMN_NAMES = {
    "image": "filename imagename imagepath filepath imagefile image file path img imageid",
    "label": "classname labelname label class category categoryname type name classid categoryid",
    "page": "page pagenumber pageno pagenum pageindex",
    "x0": "xmin minx x0 xtl left bboxx x",
    "y0": "ymin miny y0 ytl top bboxy y",
    "x1": "xmax maxx x1 xbr right",
    "y1": "ymax maxy y1 ybr bottom",
    "box_width": "bboxwidth boxwidth bboxw w",
    "box_height": "bboxheight boxheight bboxh h",
    "page_width": "imagewidth imgwidth pagewidth",
    "page_height": "imageheight imgheight pageheight",
}
_ONE_BASED_CORNERS = {"x1": "xmin", "y1": "ymin", "x2": "xmax", "y2": "ymax"}
_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 20
_MAX_RELATIVE_COORDINATE = 1.5  # a file with no larger coordinate is in shares of the image
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d?[.,]\d{3}")  # as an integer, it is a plausible number of pixels
_DECIMAL_PART = re.compile(r"([.,])\d*(e[-+]?\d+)?$", re.IGNORECASE)
_FILE_SUFFIX = re.compile(r"\.[a-z]{3,4}$", re.IGNORECASE)
_NAME_NOISE = re.compile(r"\(.*\)|[\W_]+")

_Records = dict[int, dict[str, str]]  # each row's cells by key of _COLUMN_NAMES, by line number


@dataclass(frozen=True)
class _Dialect:
    """`columns` maps keys of _COLUMN_NAMES to indices. `skipped_rows` counts the title rows and the header."""

    delimiter: str
    columns: dict[str, int]
    skipped_rows: int


@dataclass
class _PageRows:
    """The rows of one page. `size` is (0, 0) until a row states it."""

    regions: list[Region] = field(default_factory=list)
    size: tuple[float, float] = (0, 0)


def read_pages(source: Source) -> Iterator[SourcePage | Omission]:
    """Page numbers start at 1, unless the file has a page 0."""
    all_records = _read_records(decode_text(source.stream.read()))
    records = _select_box_records(all_records)
    if len(records) < len(all_records):
        yield Omission("boxes/dropped as rows without a file name", len(all_records) - len(records))
    pages = _group_rows(_remove_thousands_separators(records))
    if not pages:
        raise InputError("empty")
    first_page_number = min(1, *(page_number for _, page_number in pages))
    coordinates = (value for page in pages.values() for region in page.regions for value in region.box)
    is_relative = max(coordinates, default=0) <= _MAX_RELATIVE_COORDINATE
    for (image_name, page_number), page in pages.items():
        width, height = (1, 1) if is_relative else page.size
        layout = Layout(width, height, tuple(page.regions))
        if is_relative and all(page.size):
            layout = layout.resize(*page.size)
        is_multi_page = image_name.lower().endswith(MULTI_PAGE_SUFFIXES)
        page_index = page_number - first_page_number if is_multi_page else 0
        source_page = build_document_page(image_name, page_index, layout)
        yield source_page._replace(is_relative=is_relative and not all(page.size))


def _group_rows(records: _Records) -> dict[tuple[str, int], _PageRows]:
    """Return the rows by image name and page number."""
    pages: dict[tuple[str, int], _PageRows] = defaultdict(_PageRows)
    for line_number, cells in records.items():
        if not cells["image"]:
            raise InputError(f"broken: line {line_number} has no image name")
        try:
            page = pages[cells["image"], int(parse_number(cells.get("page") or 1))]
            if cells.get("page_width") and cells.get("page_height"):
                page.size = parse_number(cells["page_width"]), parse_number(cells["page_height"])
            if cells["x0"] or cells["y0"]:  # a row without a box marks a page without regions
                page.regions.append(build_region(cells.get("label", "class 0"), _parse_box(cells)))
        except ValueError as error:
            raise InputError(f"broken: line {line_number} has a coordinate or size that is not a number") from error
    return pages


def _parse_box(cells: dict[str, str]) -> Box:
    left, top = parse_number(cells["x0"]), parse_number(cells["y0"])
    if "x1" in cells:
        return Box(left, top, parse_number(cells["x1"]), parse_number(cells["y1"]))
    return build_box(left, top, parse_number(cells["box_width"]), parse_number(cells["box_height"]))


def _split_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return ([cell.strip() for cell in row] for row in rows)


def _read_records(text: str) -> _Records:
    dialect = _detect_dialect(text)
    rows = list(_split_rows(text, dialect.delimiter))
    header = rows[dialect.skipped_rows - 1] if dialect.skipped_rows else None
    records = {}
    for line_number, row in enumerate(rows[dialect.skipped_rows :], dialect.skipped_rows + 1):
        if not any(row) or row == header:  # concatenated files repeat the header
            continue
        if any(row[len(header or dialect.columns) :]):
            raise InputError(f"broken: line {line_number} has too many columns; quote numbers that contain a comma")
        records[line_number] = {key: row[index] if index < len(row) else "" for key, index in dialect.columns.items()}
    return records


def _select_box_records(records: _Records) -> _Records:
    """Leave out notes and total rows, if the other rows name files with a suffix."""
    other_lines = {
        line for line, cells in records.items() if cells["image"] and not _FILE_SUFFIX.search(cells["image"])
    }
    if len(other_lines) > len(records) / 2:
        return records
    return {line: cells for line, cells in records.items() if line not in other_lines}


def _remove_thousands_separators(records: _Records) -> _Records:
    """Raise InputError if "1,275" or "1.275" occurs and no other number shows which separator is the decimal one."""
    numbers = {
        (line_number, key): value
        for line_number, cells in records.items()
        for key, value in cells.items()
        if key not in ("image", "label")
    }
    ambiguous = {position: value for position, value in numbers.items() if _AMBIGUOUS_NUMBER.fullmatch(value)}
    unambiguous = (value for position, value in numbers.items() if position not in ambiguous)
    decimal_separators = {match[1] for value in unambiguous if (match := _DECIMAL_PART.search(value))}
    if ambiguous and not decimal_separators:
        line_number, _ = next(iter(ambiguous))
        raise InputError(f"ambiguous: line {line_number} may have a thousands separator; save numbers without one")
    separators = {",", "."} - decimal_separators | set(" \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}'")
    deletions = str.maketrans(dict.fromkeys(separators))
    cleaned = {line_number: dict(cells) for line_number, cells in records.items()}
    for (line_number, key), value in numbers.items():
        cleaned[line_number][key] = value.translate(deletions)
    return cleaned


def _detect_dialect(text: str) -> _Dialect:
    for delimiter in _DELIMITERS:
        for row_index, row in enumerate(islice(_split_rows(text, delimiter), _MAX_TITLE_ROWS)):
            if columns := _match_header(row):
                return _Dialect(delimiter, columns, row_index + 1)
    for delimiter in _DELIMITERS:
        first_row = next(filter(any, _split_rows(text, delimiter)), [])
        if len(first_row) in (5, 6) and first_row[0].lower().endswith(IMAGE_SUFFIXES):
            keys = ["image", "x0", "y0", "x1", "y1"]
            if len(first_row) > len(keys):
                keys.insert(1 if first_row[1][:1].isalpha() else len(keys), "label")
            return _Dialect(delimiter, {key: index for index, key in enumerate(keys)}, 0)
    raise InputError("not a known format: CSV without columns such as filename, class, xmin, ymin, xmax, ymax")


def _match_header(row: list[str]) -> dict[str, int] | None:
    """Return the column indices, or None if the row does not name an image column and a whole box."""
    names = [_NAME_NOISE.sub("", cell.lower()) for cell in row]
    if "x2" in names:
        names = [_ONE_BASED_CORNERS.get(name, name) for name in names]
    columns = {}
    for key, aliases in _COLUMN_NAMES.items():
        if matches := [alias for alias in aliases.split() if alias in names]:
            columns[key] = names.index(matches[0])
    has_corners = {"x1", "y1"} <= columns.keys()
    if not has_corners:
        columns.pop("x1", None)
    # A bare `width` is the page's if other columns complete the box, and otherwise the box's.
    size_owner = "page" if has_corners or "box_width" in columns else "box"
    for side in ("width", "height"):
        if side in names:
            columns.setdefault(f"{size_owner}_{side}", names.index(side))
    has_box = has_corners or {"box_width", "box_height"} <= columns.keys()
    return columns if has_box and {"image", "x0", "y0"} <= columns.keys() else None
