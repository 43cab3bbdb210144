"""YOLO label files of boxes or polygons, in shares of the image. The companions are files of class names."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import yaml

from pipelines.readers.geometry import compute_polygon_box, parse_number
from pipelines.readers.parsing import decode_text
from pipelines.readers.source import Source, SourcePage, build_page, build_region
from schemas.boxes import Box
from schemas.errors import InputError
from schemas.layout import Layout

_MAX_COORDINATE = 2  # a larger value is in pixels, not a share
_PREFERRED_CLASS_FILES = ("data.yaml", "dataset.yaml", "data.yml", "classes.txt", "obj.names")


def read_pages(source: Source) -> Iterator[SourcePage]:
    class_names = _select_class_names(source.companions)
    regions = []
    for line_number, line in enumerate(decode_text(source.stream.read()).splitlines(), 1):
        if not line.strip():
            continue
        try:
            class_index, box = _parse_line(line)
        except (ValueError, OverflowError) as error:
            raise InputError(f"broken: line {line_number} is not a class and a box in shares of the image") from error
        regions.append(build_region(class_names.get(class_index, f"class {class_index}"), box))
    yield build_page(source.name, Layout(1, 1, tuple(regions)))._replace(is_relative=True)


def _parse_line(line: str) -> tuple[int, Box]:
    """Parse `class centre_x centre_y width height [confidence]` or `class x0 y0 x1 y1 x2 y2 ...`."""
    class_index, *values = map(parse_number, line.split())
    if len(values) in (4, 5):
        x, y, width, height = values[:4]
        values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    if len(values) < 4 or len(values) % 2 or max(values) > _MAX_COORDINATE or not class_index.is_integer():
        raise ValueError("not a box or a polygon")
    return int(class_index), compute_polygon_box(values)


def _select_class_names(class_files: Mapping[str, bytes]) -> dict[int, str]:
    """Return the names of a conventionally named file, or else those on which all files agree."""
    parsed = {name: _parse_class_file(data, name.endswith((".yaml", ".yml"))) for name, data in class_files.items()}
    for file_name in _PREFERRED_CLASS_FILES:
        if parsed.get(file_name):
            return parsed[file_name]
    candidates = [class_names for class_names in parsed.values() if class_names]
    if any(class_names != candidates[0] for class_names in candidates):
        raise InputError("ambiguous: several files give different class names; name the right one data.yaml")
    return candidates[0] if candidates else {}


@lru_cache(maxsize=8)
def _parse_class_file(data: bytes, is_yaml: bool) -> dict[int, str]:
    """Return no names for a YAML file that has only the class count `nc`."""
    text = decode_text(data)
    try:
        # BaseLoader keeps scalars as strings, so a class named `no` does not become False.
        names = yaml.load(text, yaml.BaseLoader).get("names") or [] if is_yaml else text.splitlines()
    except yaml.YAMLError as error:
        raise InputError("broken: its file of class names is not valid YAML") from error
    if isinstance(names, str):  # the path of a `.names` file, which is a companion itself
        return {}
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(index): name for index, name in pairs if isinstance(name, str) and name.strip()}
