"""Rico's view hierarchies: the semantic components if any is marked, otherwise the visible leaves."""

from collections.abc import Iterator
from typing import Any

from pipelines.readers.limits import MAX_NESTING_DEPTH, check_limit
from pipelines.readers.parsing import load_json
from pipelines.readers.source import ImageReference, Source, SourcePage, build_region
from schemas.boxes import Box
from schemas.layout import Layout

_View = dict[str, Any]


def read_pages(source: Source) -> Iterator[SourcePage]:
    screen = load_json(source.stream)
    root = screen["activity"]["root"] if "activity" in screen else screen
    views = list(_iterate_descendants(root, depth=0))
    regions = [
        build_region(view["componentLabel"], _parse_bounds(view)) for view in views if view.get("componentLabel")
    ]
    if not regions:
        leaves = [view for view in views if not view.get("children") and view.get("visible-to-user", True)]
        regions = [build_region(view["class"].rpartition(".")[2], _parse_bounds(view)) for view in leaves]
    bounds = _parse_bounds(root)
    yield SourcePage(source.name, 0, Layout(bounds.x1, bounds.y1, tuple(regions)), ImageReference(source.name))


def _parse_bounds(view: _View) -> Box:
    return Box(*map(float, view["bounds"]))


def _iterate_descendants(parent: _View, depth: int) -> Iterator[_View]:
    check_limit(depth, MAX_NESTING_DEPTH, "levels of nesting")
    for view in filter(None, parent.get("children") or ()):
        yield view
        yield from _iterate_descendants(view, depth + 1)
