"""Arrival times on flats, against SciPy's shortest paths."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from flood_susceptibility.core import Job, tiling
from flood_susceptibility.core.tiled_array import TiledArray
from flood_susceptibility.hydrology.d8 import D8_OFFSETS
from flood_susceptibility.hydrology.flats import BESIDE_EXIT, compute_arrival_times


def compute_expected_times(delays, exits):
    cells = np.pad(np.arange(delays.size).reshape(delays.shape), 1, constant_values=-1)
    starts = np.tile(np.arange(delays.size), 8)
    ends = np.concatenate([np.roll(cells, step, (0, 1))[1:-1, 1:-1].ravel() for step in D8_OFFSETS])
    is_edge = (ends >= 0) & (delays.take(starts) > 0) & (delays.take(ends) > 0)
    edges = starts[is_edge], ends[is_edge]
    graph = sparse.csr_matrix((delays.take(edges[1]).astype(float), edges), (delays.size,) * 2)
    return (dijkstra(graph, indices=exits) + delays.take(exits)[:, None]).min(axis=0)


@pytest.mark.parametrize("side", [3, 7, 512])
@pytest.mark.parametrize("shape", ["lake", "islands", "winding"])
def test_arrival_times_across_many_windows_match_dijkstra(shape, side, monkeypatch):
    monkeypatch.setattr(tiling, "TILE_SIDE", side)
    generator = np.random.default_rng(side)
    delays = generator.integers(1, 9, (61, 83), np.uint8)
    if shape == "islands":
        delays *= generator.random(delays.shape) < 0.6
    elif shape == "winding":
        delays[1::4, 1:] = delays[3::4, :-1] = 0
    costs, exits = delays.copy(), generator.choice(np.flatnonzero(delays), 3, replace=False)
    costs.flat[exits] |= BESIDE_EXIT
    actual = compute_arrival_times(TiledArray.from_numpy(costs, np.uint8(0), Job()), Job())
    expected = compute_expected_times(delays, exits)
    is_reached = np.isfinite(expected)
    assert is_reached.sum() > 2000
    np.testing.assert_array_equal(actual.to_numpy().ravel()[is_reached], expected[is_reached])
