"""GraphRNN's maximum mean discrepancies (MMD) between two sets of graphs, each a symmetric adjacency matrix."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from schemas.boxes import Array
from schemas.layout import Layout
from schemas.visibility import layout_to_edges

BLOCK_SIZE = 1000  # graphs; larger sets are averaged over blocks, which keeps the cost linear
CLUSTERING_BINS = 100
DEGREE_SIGMA = 1
CLUSTERING_SIGMA = 0.1
ORBIT_SIGMA = 30


class Discrepancy(NamedTuple):
    """Squared MMDs of three graph statistics."""

    degree: float
    clustering: float
    orbit: float


def layout_to_adjacency(layout: Layout) -> Array:
    """Return the boolean adjacency matrix of the layout's visibility graph."""
    region_count = len(layout.regions)
    adjacency = np.zeros((region_count, region_count), bool)
    sources, targets, _ = layout_to_edges(layout).T
    adjacency[sources, targets] = True
    return adjacency | adjacency.T


def shuffle_edges(graph: Array, rng: np.random.Generator) -> Array:
    """Return a uniformly random graph with the same node and edge counts."""
    upper = np.triu_indices(len(graph), 1)
    shuffled = np.zeros_like(graph)
    shuffled[upper] = rng.permutation(graph[upper])
    return shuffled | shuffled.T


def compute_mean_orbit_counts(graph: Array) -> Array:
    """Return the 15 node-orbit counts of graphlets with up to four nodes, averaged over the nodes.

    Each orbit holds a fixed number of a graphlet's nodes, so the graphlet counts suffice. Each is a closed form for
    all occurrences, minus the occurrences inside denser graphlets.
    """
    adjacency = graph.astype(float)
    degrees = adjacency.sum(1)
    common_neighbours = adjacency @ adjacency
    edge_triangles = common_neighbours * adjacency
    neighbour_pairs = (degrees * (degrees - 1)).sum() / 2
    triangles = edge_triangles.sum() / 6
    wedges = neighbour_pairs - 3 * triangles
    cliques = _count_four_cliques(graph, np.flatnonzero(edge_triangles.max(1) > 1))
    diamonds = (edge_triangles * (edge_triangles - 1)).sum() / 4 - 6 * cliques
    cycles = ((common_neighbours * (common_neighbours - 1)).sum() - 2 * neighbour_pairs) / 8 - diamonds - 3 * cliques
    paws = (edge_triangles.sum(1) / 2 * (degrees - 2)).sum() - 4 * diamonds - 12 * cliques
    stars = (degrees * (degrees - 1) * (degrees - 2)).sum() / 6 - paws - 2 * diamonds - 4 * cliques
    paths = (degrees - 1) @ adjacency @ (degrees - 1) / 2 - 3 * triangles
    paths -= 2 * paws + 4 * cycles + 6 * diamonds + 12 * cliques
    orbit_sizes_by_graphlet = [
        (degrees.sum() / 2, [2]),
        (wedges, [2, 1]),
        (triangles, [3]),
        (paths, [2, 2]),
        (stars, [3, 1]),
        (cycles, [4]),
        (paws, [1, 2, 1]),
        (diamonds, [2, 2]),
        (cliques, [4]),
    ]
    return np.array([count * size for count, sizes in orbit_sizes_by_graphlet for size in sizes]) / len(graph)


def _count_four_cliques(graph: Array, candidate_nodes: Array) -> float:
    """Count the triangles among each node's neighbours; every 4-clique has one at each of its nodes."""
    triangle_count = 0.0
    for node in candidate_nodes:
        neighbourhood = graph[np.ix_(graph[node], graph[node])].astype(float)
        triangle_count += (neighbourhood * (neighbourhood @ neighbourhood)).sum() / 6
    return triangle_count / 4


def compute_discrepancy(real: Sequence[Array], generated: Sequence[Array]) -> Discrepancy:
    """Return biased squared MMDs under Gaussian kernels, without GraphRNN's matching of graphs by size.

    The city-block distance between cumulative histograms is the earth mover's distance between the histograms.
    """
    graphs = [*real, *generated]
    degree_bins = 1 + max(graph.sum(1).max() for graph in graphs)
    degrees = np.array([np.bincount(graph.sum(1), minlength=degree_bins).cumsum() / len(graph) for graph in graphs])
    clustering = np.array([_compute_clustering_histogram(graph) for graph in graphs])
    orbits = np.array([compute_mean_orbit_counts(graph) for graph in graphs])
    return Discrepancy(
        degree=_compute_mmd(degrees, len(real), "cityblock", DEGREE_SIGMA),
        clustering=_compute_mmd(clustering, len(real), "cityblock", CLUSTERING_SIGMA),
        orbit=_compute_mmd(orbits, len(real), "euclidean", ORBIT_SIGMA),
    )


def _compute_clustering_histogram(graph: Array) -> Array:
    """Return the cumulative distribution of the nodes' clustering coefficients, multiplied by the bin width."""
    adjacency = graph.astype(float)
    degrees = graph.sum(1)
    coefficients = (adjacency @ adjacency * adjacency).sum(1) / np.maximum(degrees * (degrees - 1), 1)
    histogram, _ = np.histogram(coefficients, CLUSTERING_BINS, (0, 1))
    return histogram.cumsum() / CLUSTERING_BINS / len(graph)


def _compute_mmd(descriptors: Array, real_count: int, metric: str, sigma: float) -> float:
    """Return the squared MMD between the first `real_count` rows of `descriptors` and the others."""
    from scipy.spatial.distance import cdist

    def compute_mean_kernel(first: Array, second: Array) -> float:
        return np.exp(-0.5 * (cdist(first, second, metric) / sigma) ** 2).mean()

    real_blocks = _split_blocks(descriptors[:real_count])
    generated_blocks = _split_blocks(descriptors[real_count:])
    scores = []
    for index in range(max(len(real_blocks), len(generated_blocks))):
        real = real_blocks[index % len(real_blocks)]
        generated = generated_blocks[index % len(generated_blocks)]
        within_sets = compute_mean_kernel(real, real) + compute_mean_kernel(generated, generated)
        scores.append(within_sets - 2 * compute_mean_kernel(real, generated))
    return max(0.0, float(np.mean(scores)))


def _split_blocks(descriptors: Array) -> list[Array]:
    return np.array_split(descriptors, math.ceil(len(descriptors) / BLOCK_SIZE))
