"""Random draws of cells."""

import numpy as np

from builders import to_tiled
from flood_susceptibility.evidence.sampling.draws import draw_cells


def test_draw_cells_spreads_distinct_cells_evenly_and_can_reach_each():
    mask = np.random.default_rng(0).random((40, 50)) < 0.5
    cells = np.flatnonzero(mask)
    draws = [draw_cells(to_tiled(mask), 100, np.random.default_rng(seed)) for seed in range(200)]
    for draw in draws:
        assert len(np.unique(draw)) == 100
        assert abs(np.count_nonzero(draw < cells[len(cells) // 2]) - 50) <= 1
    np.testing.assert_array_equal(np.unique(draws), cells)
