"""Read and check all the flood inputs on a grid, before any long computation."""

from dataclasses import dataclass

from ..core import Job
from ..core.tiled_array import TiledArray
from ..hydrology.sea import LandTest
from ..io.raster.reader import Raster, is_raster
from ..io.tables.reader import open_vector
from ..io.vector.reader import Vector
from .area_masks import read_area_mask, read_exclusion_mask
from .feature_labels import FeatureLabels, label_features
from .inputs import EvidenceMasks, FloodInputs, TargetGrid
from .label_detection import make_label_field_error
from .raster_evidence import read_raster_evidence
from .vector_evidence import read_vector_evidence

_MIN_DRY_FRACTION, _MIN_FLOOD_FRACTION = 0.05, 0.1


@dataclass(frozen=True)
class Evidence:
    inputs: FloodInputs
    target: TargetGrid
    masks: EvidenceMasks
    study_area: TiledArray | None
    excluded: TiledArray | None
    background: TiledArray | None  # only for flood points
    features: tuple[Vector, FeatureLabels] | None  # None for a raster

    @property
    def known_floods(self) -> TiledArray:
        """The flooded cells without the excluded ones, also outside the study area."""
        return self.masks.flooded if self.excluded is None else self.masks.flooded & ~self.excluded

    def make_land_test(self) -> LandTest:
        """Return the test of whether the evidence indicates that a region is land."""
        flooded, dry, flips = self.masks.flooded, self.masks.dry, self.target.grid.north_up_slices
        if dry is not None:
            return LandTest([dry.flip_axes(flips)], lambda size, n: n >= _MIN_DRY_FRACTION * size)
        # Dry ground is only implied: by floods that lie in the region, but cover a part of it.
        min_count = _MIN_FLOOD_FRACTION * max(flooded.count_cells(), 1)
        return LandTest(
            [flooded.flip_axes(flips)], lambda size, n: (n >= min_count) & (n < size / 2)
        )


def read_evidence(inputs: FloodInputs, target: TargetGrid, job: Job) -> Evidence:
    features = study_area = excluded = background = None
    if is_raster(inputs.layer):
        with Raster(inputs.layer) as raster:
            masks = read_raster_evidence(raster, inputs, target, job)
    else:
        vector = open_vector(inputs.layer, job, inputs.table_options, [inputs.field])
        vector.require_crs()
        features = vector, (labels := label_features(vector, inputs, target, job))
        masks = read_vector_evidence(vector, labels, target, job)
        # On points, FEMA's zone is more often an attribute of a flood report than its label.
        is_ambiguous = masks.are_points and labels.are_fema_zones and not inputs.field
        if is_ambiguous and labels.values is not None and not labels.is_flood.all():
            raise make_label_field_error(vector, labels.field, labels.values, "by its name")
    if inputs.study_area is not None:
        study_area = read_area_mask(inputs.study_area, target, job)
    if inputs.exclude is not None:
        excluded = read_exclusion_mask(inputs.exclude, target, job)
    if inputs.background is not None and masks.are_points and masks.dry is None:
        background = read_area_mask(inputs.background, target, job, True, inputs.table_options)
    return Evidence(inputs, target, masks, study_area, excluded, background, features)
