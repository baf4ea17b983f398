"""Convex hulls, against a triangulation of the cells' corners."""

import numpy as np
import pytest
from scipy.spatial import Delaunay

from builders import to_tiled
from flood_susceptibility.core import tiling
from flood_susceptibility.evidence.hulls import compute_sheet_hulls


def compute_expected_hull(mask):
    corners = np.argwhere(mask)[:, None] + [(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)]
    centres = np.moveaxis(np.indices(mask.shape), 0, -1)
    return Delaunay(corners.reshape(-1, 2)).find_simplex(centres, tol=1e-9) >= 0


@pytest.mark.parametrize("seed", range(6))
def test_sheet_hulls_with_tiny_tiles_match_triangulation_of_each_sheet(seed, monkeypatch):
    monkeypatch.setattr(tiling, "TILE_SIDE", 7 + seed)
    generator, sheets = np.random.default_rng(seed), np.zeros((2, 60, 230), bool)
    sheets[0, 5:40, 3:35] = generator.random((35, 32)) < 0.03
    sheets[1, 20:55, 190:222] = generator.random((35, 32)) < 0.03
    hulls, count = compute_sheet_hulls(to_tiled(sheets.any(axis=0)))
    assert count == 2
    np.testing.assert_array_equal(
        hulls.to_numpy(), np.any([*map(compute_expected_hull, sheets)], 0)
    )
