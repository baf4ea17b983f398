"""Flooded cells as a pyramid of graphs, along which values spread through the water only."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .water_patches import WaterPatches

_NEAR_POWER, _FAR_POWER = 1.5, 5  # of the distance, by which weights fall


@dataclass(frozen=True)
class _PyramidLevel:
    smoothing: sparse.csr_array
    parents: NDArray  # each node's index in the next level
    block_size_m: float


@dataclass(frozen=True)
class WaterGraph:
    """The nodes of the first level are the patches."""

    bodies: NDArray  # the index of each node's water body
    levels: tuple[_PyramidLevel, ...]

    @classmethod
    def from_patches(cls, patches: WaterPatches, cell_size_m: float) -> Self:
        edges, side = patches.edges, patches.side
        level_blocks = np.column_stack(np.divmod(patches.first_cells, patches.shape[1])) // side
        levels, bodies = list[_PyramidLevel](), np.arange(len(level_blocks))
        while edges.size:
            adjacency = _build_adjacency(edges, len(level_blocks))
            edges, level_blocks = np.array(adjacency.nonzero()), level_blocks // 2
            is_inner = np.equal(*level_blocks[edges]).all(axis=1)
            inner_adjacency = _build_adjacency(edges[:, is_inner], len(level_blocks))
            parents = connected_components(inner_adjacency, directed=False)[1]
            block_size = side * cell_size_m * 2 ** len(levels)
            levels.append(_PyramidLevel(_build_smoothing(adjacency), parents, block_size))
            edges, bodies = parents[edges[:, ~is_inner]], parents[bodies]
            level_blocks = level_blocks[np.unique(parents, return_index=True)[1]]
        return cls(bodies, tuple(levels))

    def spread_sums(self, sums: NDArray, radius_m: float, level_index: int = 0) -> NDArray:
        """Return the sums of the rows of `sums`, under weights that fall fast beyond `radius_m`."""
        if level_index == len(self.levels):
            return sums
        level = self.levels[level_index]
        sums = level.smoothing @ sums
        coarse = np.column_stack([np.bincount(level.parents, column) for column in sums.T])
        far_fraction = np.clip(np.log2(2 * level.block_size_m / radius_m), 0, 1)
        power = _NEAR_POWER + far_fraction * (_FAR_POWER - _NEAR_POWER)
        coarse = 2**-power * self.spread_sums(coarse, radius_m, level_index + 1)
        return level.smoothing @ (sums + coarse.take(level.parents, axis=0))


def _build_adjacency(edges: NDArray, node_count: int) -> sparse.csr_array:
    matrix = sparse.csr_array((np.ones(edges.shape[1]), tuple(edges)), (node_count, node_count))
    return matrix + matrix.T


def _build_smoothing(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Return one step of diffusion with Metropolis weights, which conserves sums."""
    starts, ends = adjacency.nonzero()
    nodes, degrees = np.arange(adjacency.shape[0]), np.diff(adjacency.indptr)
    weights = 1 / (1 + np.maximum(degrees[starts], degrees[ends]))
    weights = np.append(weights, 1 - np.bincount(starts, weights, len(nodes)))
    return sparse.csr_array((weights, (np.append(starts, nodes), np.append(ends, nodes))))
