"""The nearest-neighbour graph that approximates the data manifold (Gnecco et al., appendix 2)."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from ...core import Job, make_slices

_MAX_EXACT_POINTS = 5000
_EPS = 3.0  # `eps` of KDTree.query, above _MAX_EXACT_POINTS points


def find_nearest_neighbours(points: NDArray, k: int, job: Job) -> tuple[NDArray, NDArray]:
    """Return the distances and indices of each point's `k` nearest neighbours, excluding itself."""
    centred = points - points.mean(axis=0)
    # A k-d tree splits along axes, so queries are faster in principal-component coordinates.
    rotated = centred @ np.linalg.eigh(centred.T @ centred)[1]
    tree, eps = KDTree(rotated, leafsize=32), _EPS * (len(points) > _MAX_EXACT_POINTS)
    distances, indices = np.empty((len(points), k + 1)), np.empty((len(points), k + 1), int)

    def query_chunk(chunk: slice) -> None:
        rows = tree.indices[chunk]
        distances[rows], indices[rows] = tree.query(rotated[rows], k + 1, eps=eps)

    job.map_items(query_chunk, make_slices(0, len(points), 2048))
    # With duplicate points, a point's index can be in any column of its row, or missing.
    is_neighbour = indices != np.arange(len(points))[:, None]
    is_neighbour[is_neighbour.all(axis=1), -1] = False
    return distances[is_neighbour].reshape(-1, k), indices[is_neighbour].reshape(-1, k)


def build_graph_laplacian(indices: NDArray, weights: NDArray, mutual: bool) -> sparse.csr_matrix:
    """Return L = D - W. An edge needs both points to list each other if `mutual`, else either."""
    size = len(indices)
    sources = np.repeat(np.arange(size), indices.shape[1])
    directed = sparse.csr_matrix((weights.ravel(), (sources, indices.ravel())), (size, size))
    adjacency = directed.minimum(directed.T) if mutual else directed.maximum(directed.T)
    return (sparse.diags(np.ravel(adjacency.sum(axis=1))) - adjacency).tocsr()
