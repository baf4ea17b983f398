"""Solves across tiles, against SciPy on the whole raster."""

import numpy as np
import pytest
from scipy import ndimage

from builders import to_tiled
from flood_susceptibility.core import Job, tiling
from flood_susceptibility.core.tiling import expand_window, make_tiles
from flood_susceptibility.hydrology.distance import CellSizes
from flood_susceptibility.hydrology.nearest import NearestCells
from flood_susceptibility.hydrology.regions import map_regions


@pytest.mark.parametrize("seed", range(12))
def test_region_sizes_match_scipy_labels(seed, monkeypatch):
    generator = np.random.default_rng(seed)
    monkeypatch.setattr(tiling, "TILE_SIDE", int(generator.integers(3, 20)))
    mask = generator.random(generator.integers(1, 60, 2)) < generator.uniform(0.2, 0.99)
    tiled, labels = to_tiled(mask), ndimage.label(mask, np.ones((3, 3)))[0]
    sizes = map_regions(
        mask.shape,
        lambda tile: (tiled[expand_window(tile)], [mask[tile]]),
        lambda sums: sums[0],
        tiled.tiles,
        Job(),
        np.int32,
    )
    np.testing.assert_array_equal(sizes.to_numpy(), np.bincount(labels.ravel())[labels] * mask)


@pytest.mark.parametrize("seed", range(12))
def test_nearest_distances_match_scipy_transform(seed, monkeypatch):
    generator = np.random.default_rng(seed)
    monkeypatch.setattr(tiling, "TILE_SIDE", int(generator.integers(9, 70)))
    mask = generator.random(generator.integers(1, 200, 2)) < 10 ** generator.uniform(-4, -0.3)
    mask.flat[generator.integers(mask.size)] = True
    width, height = generator.choice([10, 20, 40], 2)
    nearest = NearestCells(to_tiled(mask), CellSizes.make_uniform(len(mask), width, height), Job())
    expected = ndimage.distance_transform_edt(~mask, (height, width))
    for tile in make_tiles(mask.shape):
        np.testing.assert_allclose(nearest.read_distances(tile), expected[tile], rtol=1e-6)
