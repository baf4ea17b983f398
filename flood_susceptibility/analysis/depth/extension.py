"""Carry each return period to the ground that its map did not study, with the default model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core import SILENT, InputError, Job
from ...core.tiled_array import NAN, TiledArray, map_cells
from ...estimators.registry import DEFAULT_FOLDS, DEFAULT_METHOD, get_method
from ...evidence.inputs import FloodInputs
from ...evidence.labels import FROM_MAP, Labels, classify_cells
from ...features.catalog import EXTENDED, FEATURE_SETS, make_terrain_bands
from ...features.river_inputs import Rivers
from ...features.routing import route_dem
from ...features.stack import FeatureReader
from ...features.terrain_bands import make_terrain_stack
from ...io.dem.reader import Dem
from ...io.raster.reader import Raster
from ...models.skill import describe_lack_of_skill, describe_scores, has_no_skill
from ...prediction.raster import PredictionPaths, write_prediction
from ...training import pipeline
from ...training.preparation import draw_raw_samples
from ...training.samples import clean_samples
from .period_maps import PeriodMap
from .water_surface import fit_water_surface


def predict_extents(
    maps: Sequence[PeriodMap], studied: TiledArray, dem: Dem, rivers: Rivers, seed: int, job: Job
) -> list[TiledArray]:
    """Return nested masks, by period, of the cells that more likely than not lie in its flood."""
    routing_job, terrain_job, *period_jobs = job.split(2, 1, *[6] * len(maps))
    bands = make_terrain_bands(FEATURE_SETS[EXTENDED], dem.grid.sizes.mean_side_m)
    stack = make_terrain_stack(route_dem(dem, rivers, routing_job), bands, terrain_job)
    stack.caches_tiles = True
    flips, path = dem.file_grid.north_up_slices, job.workspace.directory / "probability.tif"
    extents, is_flooded = [], TiledArray(studied.shape, False, job)
    for period_map, period_job in zip(maps, period_jobs, strict=True):
        is_flooded |= period_map.flooded & studied
        classes = map_cells(classify_cells, is_flooded, np.True_, studied).flip_axes(flips)
        _write_probability(
            period_map, Labels(classes, FROM_MAP, "", ()), stack, path, seed, period_job
        )
        with Raster(path) as raster:
            is_likely = raster.read_array(job.disable_progress()) >= 0.5
        is_flooded |= ~studied & is_likely.flip_axes(flips)
        extents.append(is_flooded & ~studied)
    return extents


def _write_probability(
    period_map: PeriodMap, labels: Labels, stack: FeatureReader, path: Path, seed: int, job: Job
) -> None:
    sample_job, fit_job, predict_job = replace(job, log=SILENT.log).split(1, 5, 5)
    method, floods = get_method(DEFAULT_METHOD), FloodInputs(period_map.layer)
    if not ((labels.classes == 0).any() and (labels.classes == 1).any()):
        raise InputError(f"EXTEND needs both flooded and dry cells in {period_map.label}.")
    raw = draw_raw_samples(stack, labels, floods, method.default_sample_count, seed, sample_job)
    samples = clean_samples(raw, None, None, sample_job)
    cache = pipeline.create_fit_cache(samples, method, {}, seed)
    folds = pipeline.assign_spatial_folds(samples, DEFAULT_FOLDS, seed, job)
    if folds is None:
        raise InputError(
            f"{period_map.label} is too small to test a model, so EXTEND could mislead."
        )
    model = pipeline.fit_model(samples, method, cache, folds, seed, fit_job, stack).model
    if has_no_skill(model.scores):
        raise InputError(
            f"EXTEND fails for {period_map.label}. {describe_lack_of_skill(model.scores)}"
        )
    job.log(f"Model of {period_map.label}: {' '.join(describe_scores(model.scores, True))}")
    write_prediction(model, stack, PredictionPaths(path), predict_job)


def fill_modelled_depths(
    depths: TiledArray, flooded: TiledArray, modelled: TiledArray, dem: Dem, job: Job
) -> TiledArray:
    """Return `depths` with its `modelled` cells, from a surface that joins the studied ground's."""
    elevation, cell_size = dem.convert_to_metres(), dem.grid.sizes.mean_side_m
    known_levels = map_cells(lambda d, z: np.where(d > 0, z + d, NAN), depths, elevation)
    depths = map_cells(np.where, modelled, np.float32(0), depths)
    dry = (depths == 0) & ~flooded
    surface = fit_water_surface(elevation, flooded, dry, cell_size, job, known_levels)
    return map_cells(np.where, flooded, surface.compute_depths(elevation), depths)
