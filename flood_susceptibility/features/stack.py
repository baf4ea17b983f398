"""A stack: one raster whose named bands are features."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import TiledArray
from ..core.tiling import Window
from ..io.raster.band_reader import BandReader
from ..io.raster.geotiff import FOR_ANALYSIS, create_geotiff
from ..io.raster.interpolation_mask import read_interpolated_cells, write_interpolated_cells
from ..io.raster.reader import Raster
from ..io.sources import Source
from ..io.tables.field_names import match_names
from ..models.band import Band
from .catalog import is_terrain_band

_MAX_LISTED_BANDS = 5


class FeatureReader(BandReader):
    """Named bands that are features."""

    bands: list[Band]
    interpolated_cells: NDArray  # the sorted flat indices of the cells with an interpolated height

    @property
    def band_numbers(self) -> list[int]:
        return list(range(1, len(self.bands) + 1))

    @property
    def elevation_band_number(self) -> int | None:
        return next((n for n in self.band_numbers if self.bands[n - 1].name == "elevation"), None)

    def match_bands(self, model_bands: Sequence[Band]) -> list[int]:
        """Return the 1-based numbers of the bands that match `model_bands`, in that order."""
        names = [band.name for band in self.bands]
        indices = match_names([band.name for band in model_bands], names, self.layer, "bands")
        if mismatches := [
            f'"{band.name}" (here: {self.bands[index].describe_derivation()}; '
            f"model: {band.describe_derivation()})"
            for band, index in zip(model_bands, indices, strict=True)
            if not band.has_same_derivation(self.bands[index])
        ]:
            listed = ", ".join(mismatches[:_MAX_LISTED_BANDS])
            suffix = ", ..." if len(mismatches) > _MAX_LISTED_BANDS else ""
            raise self.layer.make_error(
                f"has bands that were not derived as the model's were: {listed}{suffix}. "
                "Give the model to Terrain features (terrainfeatures MODEL=), with RIVERS only if "
                "the model had them, to derive terrain bands that match."
            )
        return [index + 1 for index in indices]

    def stream_windows(self, windows: Sequence[Window], job: Job) -> Iterator[NDArray]:
        """Yield all bands of each window."""
        return self._stream_reads(partial(self.read_window, self.band_numbers), windows, job)

    def read_complete_mask(self, job: Job) -> TiledArray:
        """Return the mask of cells valid in every band. Terrain bands share one nodata mask."""
        terrain = [number for number, band in enumerate(self.bands, 1) if is_terrain_band(band)]
        numbers = [number for number in self.band_numbers if number not in terrain[1:]]
        return self.read_valid_mask(numbers, job)


class Stack(Raster, FeatureReader):
    """Any multiband raster, read as features. Unnamed bands are called band_1, band_2 and so on."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.bands = [self._read_band_metadata(number) for number in range(1, self.band_count + 1)]
        counts = Counter(band.name for band in self.bands)
        if duplicates := [name for name, count in counts.items() if count > 1]:
            problem = f"has several bands named {duplicates}. Models need unique names."
            raise self.layer.make_error(problem)

    def __enter__(self) -> Self:
        return self

    def _read_band_metadata(self, number: int) -> Band:
        band = self.get_band(number)
        metadata = band.GetMetadata()
        area, requested_area, window = (
            float(metadata[key]) if metadata.get(key) else None
            for key in ("STREAM_AREA_KM2", "REQUESTED_STREAM_AREA_KM2", "WINDOW_M")
        )
        return Band(
            name=band.GetDescription().strip() or f"band_{number}",
            unit=band.GetUnitType(),
            categorical=metadata.get("CATEGORICAL") == "YES",
            measure=metadata.get("MEASURE", ""),
            stream_area_km2=requested_area or area,
            window_m=window,
            mapped_rivers=metadata.get("MAPPED_RIVERS") == "YES",
            reduced_stream_area_km2=requested_area and area,
            inflows=metadata.get("INFLOWS") == "YES",
            inflow_points=metadata.get("INFLOW_POINTS") == "YES",
        )

    @cached_property
    def interpolated_cells(self) -> NDArray:  # type: ignore[override]
        return read_interpolated_cells(self.dataset, self.grid)


def open_features(source: Source | FeatureReader) -> AbstractContextManager[FeatureReader]:
    return nullcontext(source) if isinstance(source, FeatureReader) else Stack(source)


def write_stack(path: Path, features: FeatureReader, job: Job) -> None:
    grid, band_numbers = features.grid, features.band_numbers
    with create_geotiff(
        path, grid, job, band_count=len(band_numbers), purpose=FOR_ANALYSIS
    ) as stack:
        write_interpolated_cells(stack.dataset, grid, features.interpolated_cells)
        for number, band in enumerate(features.bands, start=1):
            metadata = {
                "CATEGORICAL": "YES" if band.categorical else "NO",
                "MEASURE": band.measure,
                "STREAM_AREA_KM2": band.reduced_stream_area_km2 or band.stream_area_km2,
                "REQUESTED_STREAM_AREA_KM2": band.reduced_stream_area_km2 and band.stream_area_km2,
                "WINDOW_M": band.window_m,
                "MAPPED_RIVERS": band.mapped_rivers and "YES",
                "INFLOWS": band.inflows and "YES",
                "INFLOW_POINTS": band.inflow_points and "YES",
            }
            tags = {key: str(value) for key, value in metadata.items() if value}
            stack.set_band_metadata(band.name, band.unit, tags, number)
        windows = [*filter(features.may_have_data, features.make_windows(None, len(band_numbers)))]
        for window, bands in zip(windows, features.stream_windows(windows, job), strict=True):
            for number, values in enumerate(bands, start=1):
                stack.write_window(window, values, number)
