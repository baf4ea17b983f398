"""One band of a raster as susceptibility values, with its direction and its valid metadata."""

import re

import numpy as np
from numpy.typing import NDArray

from ..core import Job, format_list
from ..core.tiled_array import TiledArray
from ..evidence.inputs import TargetGrid
from ..features.catalog import FEATURES, MEASURES_DECREASING_WITH_HAZARD
from ..io.grid import Window
from ..io.raster.reader import Raster
from ..io.sources import Source
from ..io.tables.field_names import find_name_index
from ..io.tables.labels import DRY, FLOOD
from ..metrics.ranking import ScoreHistogram
from ..metrics.streaming import QuantileBins
from ..prediction.map_metadata import has_changed_values

_SAMPLE_SIZE = 200_000  # values of each class, for the histogram's edges
_VALUE_TAGS = ("VALUE", "THRESHOLD", "FLOOD_PERCENTILES")


class SusceptibilityMap(Raster):
    """`sign` times a value is higher where the ground is more flood-prone."""

    def __init__(
        self, source: Source, job: Job, band: str | int | None = None, low_is_prone: bool = False
    ) -> None:
        super().__init__(source)
        self.band_number = self._find_band(band, job)
        self.sign = -1 if low_is_prone or self._detect_low_is_prone() else 1
        if self.sign < 0 and not low_is_prone:
            job.log(f'In "{self.layer.name}", low values are the flood-prone ones.')
        self.tags = {k: v for k, v in self.dataset.GetMetadata().items() if v != "*"}
        if "FLOOD_PERCENTILES" in self.tags or "MADE_WITH" in self.tags:
            is_stale = has_changed_values(self, job.disable_progress())
            if is_stale:
                job.warn(
                    f'The values of "{self.layer.name}" were changed after it was made, so its '
                    "stored threshold and zone breaks no longer apply."
                )
            if is_stale or self.sign < 0:
                self.tags = {k: v for k, v in self.tags.items() if k not in _VALUE_TAGS}

    def _find_band(self, band: str | int | None, job: Job) -> int:
        bands = [self.get_band(number) for number in range(1, self.band_count + 1)]
        names = [b.GetDescription() or f"band_{b.GetBand()}" for b in bands]
        if not band:
            if self.band_count > 1 and bands[0].GetMetadataItem("CATEGORICAL"):
                choices = format_list(names, 40)
                raise self.layer.make_error(f"is a feature stack. Choose a BAND: {choices}.")
            self.check_single_band("susceptibility values", job)
            return 1
        if (index := find_name_index(str(band), names)) is not None:
            return index + 1
        if str(band).strip().isdecimal() and 1 <= int(band) <= self.band_count:
            return int(band)
        raise self.layer.make_error(f'has no BAND "{band}". It has {format_list(names, 40)}.')

    def _detect_low_is_prone(self) -> bool:
        band = self.get_band(self.band_number)
        name = band.GetDescription().strip().casefold()
        measure = band.GetMetadataItem("MEASURE") or (name in FEATURES and FEATURES[name].measure)
        if measure:
            return measure in MEASURES_DECREASING_WITH_HAZARD
        layer_words = re.split(r"[\W_]+", self.layer.name.casefold())
        return name == "filled" or (not name and "hand" in layer_words)

    def read_scores(self, window: Window) -> NDArray:
        """Return the values times `sign`, with NaN for nodata."""
        return self.sign * self.read_window([self.band_number], window)[0]

    def to_target(self, job: Job) -> TargetGrid:
        def sample_elevation(cells: NDArray) -> NDArray:
            values = self.read_cells([self.band_number], cells, job.disable_progress())[:, 0]
            return -self.sign * values

        return TargetGrid(self.grid, self.layer, sample_elevation)

    def build_histogram(self, labels: TiledArray, job: Job) -> ScoreHistogram:
        """Return the score histogram of the cells that are FLOOD or DRY in `labels`."""
        sample_job, count_job = job.split(1, 1)
        strides = [(labels == label).count_cells() // _SAMPLE_SIZE + 1 for label in (FLOOD, DRY)]

        def split_by_class(window: Window) -> list[NDArray]:
            scores, classes = self.read_scores(window), labels[window]
            return [scores[classes == label] for label in (FLOOD, DRY)]

        def sample_window(window: Window) -> list[NDArray]:
            pairs = zip(split_by_class(window), strides, strict=True)
            return [scores[::stride].copy() for scores, stride in pairs]

        def count_window(window: Window) -> NDArray:
            return np.array([*map(bins.count_values, split_by_class(window))])

        windows = [window for window in self.make_windows() if (labels[window] <= FLOOD).any()]
        samples = zip(*sample_job.map_items(sample_window, windows), strict=True)
        bins = QuantileBins(*map(np.concatenate, samples))
        counts = sum(count_job.stream_results(count_window, windows), np.zeros((2, 1)))
        return bins.to_score_histogram(*counts)
