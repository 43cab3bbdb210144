"""Visibility graphs: an edge where a horizontal or vertical line joins two boxes without crossing a third."""

from typing import TYPE_CHECKING

import numpy as np

from schemas.boxes import Array
from schemas.layout import Layout
from schemas.text_statistics import TextStatistics

if TYPE_CHECKING:
    import networkx as nx

DIRECTIONS = ("horizontal", "vertical")
MAX_EDGE_LENGTH = 0.25  # of the page's height


def find_visible_pairs(boxes: Array, heights: Array) -> Array:
    """Return the edges of many pages as sorted rows of (page, source, target, index into DIRECTIONS).

    `boxes` is [pages, n, 4] in the units of [pages] `heights`; boxes without area are padding. The source is the left
    or upper box.
    """
    page_count, box_count = boxes.shape[:2]
    directions = np.zeros((page_count, box_count, box_count), np.int8)  # one-based, so that 0 can mean no edge
    for axis in range(len(DIRECTIONS)):
        pages, sources, targets = _find_consecutive_hits(boxes, axis)
        lengths = boxes[pages, targets, axis] - boxes[pages, sources, axis + 2]
        is_short = lengths <= MAX_EDGE_LENGTH * heights[pages]
        pages, sources, targets = pages[is_short], sources[is_short], targets[is_short]
        directions[pages, targets, sources] = 0  # overlapping boxes may be visible on both axes; one edge is kept
        directions[pages, sources, targets] = axis + 1
    edges = np.argwhere(directions)
    return np.c_[edges, directions[tuple(edges.T)] - 1]


def _find_consecutive_hits(boxes: Array, axis: int) -> tuple[Array, Array, Array]:
    """Cast a ray along `axis` between each two box edges; return the page and both boxes of its consecutive hits."""
    page_count, box_count = boxes.shape[:2]
    cross_axis = 1 - axis
    order = np.argsort(boxes[..., axis] + boxes[..., axis + 2], 1, kind="stable")
    sorted_boxes = np.take_along_axis(boxes, order[..., None], 1)[:, None]
    box_edges = np.sort(boxes[..., cross_axis::2].reshape(page_count, 2 * box_count), 1)
    midpoints = (box_edges[:, 1:] + box_edges[:, :-1]) / 2
    rays = np.where(box_edges[:, 1:] > box_edges[:, :-1], midpoints, np.nan)[..., None]
    is_hit = (sorted_boxes[..., cross_axis] < rays) & (sorted_boxes[..., cross_axis + 2] > rays)
    ray_indices, ranks = np.divmod(np.flatnonzero(is_hit), max(box_count, 1))
    is_same_ray = ray_indices[1:] == ray_indices[:-1]
    pages = ray_indices[1:][is_same_ray] // max(rays.shape[1], 1)
    return pages, order[pages, ranks[:-1][is_same_ray]], order[pages, ranks[1:][is_same_ray]]


def layout_to_edges(layout: Layout) -> Array:
    """Return rows of (source, target, index into DIRECTIONS)."""
    return find_visible_pairs(layout.boxes[None], np.array([layout.height]))[:, 1:]


def layout_to_graph(layout: Layout) -> nx.Graph:
    """Return a graph whose nodes have a `label` and seven `features`: box fractions, then character shares."""
    import networkx as nx

    graph = nx.Graph()
    for node, (region, box) in enumerate(zip(layout.regions, layout.fractions.tolist(), strict=True)):
        graph.add_node(node, label=region.label, features=(*box, *(region.fill or TextStatistics())[:3]))
    for source, target, axis in layout_to_edges(layout).tolist():
        graph.add_edge(source, target, direction=DIRECTIONS[axis])
    return graph
