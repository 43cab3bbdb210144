"""Graphs as sequences: nodes in breadth-first order, each with its links to the nodes before it."""

import numpy as np

from schemas.boxes import Array


def sample_bfs_order(adjacency: Array, rng: np.random.Generator, shuffle_distance: float = np.inf) -> list[int]:
    """Shuffle the nodes, then search breadth-first from the first node of each component.

    The shuffle moves a node by about `shuffle_distance` indices; the default is a uniform permutation.
    """
    node_count = len(adjacency)
    permutation = np.argsort(np.arange(node_count) / shuffle_distance + rng.normal(size=node_count))
    neighbours: list[list[int]] = [[] for _ in range(node_count)]
    for source, target in np.argwhere(adjacency[np.ix_(permutation, permutation)]).tolist():
        neighbours[source].append(target)
    visited: dict[int, None] = {}  # an ordered set
    for root in range(node_count):
        if root in visited:
            continue
        visited[root] = None
        queue = [root]
        for node in queue:
            unvisited = [neighbour for neighbour in neighbours[node] if neighbour not in visited]
            visited.update(dict.fromkeys(unvisited))
            queue += unvisited
    return permutation[list(visited)].tolist()


def adjacency_to_rows(adjacency: Array, look_back: int) -> Array:
    """Convert [..., n, n] to [..., n, look_back], in which entry k of row i is the link to node i - 1 - k."""
    nodes = np.arange(adjacency.shape[-1])[:, None]
    partners = nodes - 1 - np.arange(look_back)
    return adjacency[..., nodes, partners.clip(0)] * (partners >= 0)
