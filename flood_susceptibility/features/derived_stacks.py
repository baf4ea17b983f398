"""Stacks that exist in no file: their bands are derived where they are read."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import TiledArray
from ..core.tiling import (
    Window,
    find_overlapping_tiles,
    flip_window,
    get_origin,
    get_shape,
    to_relative_window,
)
from ..io.dem.reader import Dem
from ..io.tables.field_names import reserve_name
from ..models.band import Band
from .stack import FeatureReader
from .terrain import Terrain

BandSource = tuple[Band, Callable[[Job], TiledArray]]  # a band and the function that computes it


class TerrainStack(FeatureReader):
    """Terrain bands on the grid of the DEM's file. A window that is read lies within one tile."""

    is_computed = True

    def __init__(
        self, dem: Dem, terrain: Terrain, bands: Sequence[Band], recorded: Sequence[Band], job: Job
    ) -> None:
        """`bands` are derived, and `recorded` are those with the details of their derivation."""
        self.grid, self.layer, self.bands = dem.file_grid, dem.layer, list(recorded)
        self.interpolated_cells, self._elevation = dem.interpolated_cells, dem.elevation
        self._terrain, self._requested_bands, self._workspace = terrain, bands, job.workspace
        self._flips = self.grid.north_up_slices
        self.caches_tiles = False  # if set, they serve later passes, as far as memory allows
        self._tile_cache: dict[tuple[int, int], NDArray] = {}

    def may_have_data(self, window: Window) -> bool:
        return self._elevation.has_blocks(flip_window(window, self.grid.shape, self._flips))

    def read_window(self, band_numbers: list[int], window: Window) -> NDArray:
        # Always the whole tile, so that rounding is the same for every reader.
        (tile,), indices = find_overlapping_tiles(self.grid.shape, window), np.add(band_numbers, -1)
        part, has_all_bands = to_relative_window(window, tile), band_numbers == self.band_numbers
        if (values := self._tile_cache.get(get_origin(tile))) is not None:
            return values[:, *part] if has_all_bands else values[:, *part][indices]
        bands = [self._requested_bands[index] for index in indices]
        values = self._terrain.derive_bands(bands, flip_window(tile, self.grid.shape, self._flips))
        values = values[:, *self._flips]
        if self.caches_tiles and has_all_bands and self._workspace.reserve_memory(values.nbytes):
            values.flags.writeable = False
            self._tile_cache[get_origin(tile)] = values
        return values[:, *part]


class StackWithFactors(FeatureReader):
    """A stack followed by further bands, which are renamed if their names are in use."""

    def __init__(self, base: FeatureReader, sources: Sequence[BandSource], job: Job) -> None:
        self.grid, self.layer, self._base = base.grid, base.layer, base
        self.interpolated_cells, self.is_computed = base.interpolated_cells, base.is_computed
        names = {band.name.casefold() for band in base.bands}
        added_bands = [replace(band, name=reserve_name(band.name, names)) for band, _ in sources]
        self.bands, steps = base.bands + added_bands, job.split(*[1] * len(sources))
        self._arrays = [compute(step) for (_, compute), step in zip(sources, steps, strict=True)]

    def make_windows(self, within: Window | None = None, band_count: int = 1) -> list[Window]:
        return self._base.make_windows(within, band_count)

    def may_have_data(self, window: Window) -> bool:
        return self._base.may_have_data(window) or any(a.has_blocks(window) for a in self._arrays)

    def read_window(self, band_numbers: list[int], window: Window) -> NDArray:
        values = np.empty((len(band_numbers), *get_shape(window)), np.float32)
        indices = np.subtract(band_numbers, len(self._base.bands) + 1)
        if base_numbers := np.compress(indices < 0, band_numbers).tolist():
            values[indices < 0] = self._base.read_window(base_numbers, window)
        for position in np.flatnonzero(indices >= 0):
            values[position] = self._arrays[indices[position]][window]
        return values
