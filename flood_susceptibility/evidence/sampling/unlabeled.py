"""Sample unlabeled cells: uniformly, or oversampling rare terrain and valley floors."""

import numpy as np
from numpy.typing import NDArray

from ...core import Job
from ...features.stack import FeatureReader
from ...io.sources import Source
from ...models.predictors.scaling import Scaling
from ..area_masks import read_area_mask
from ..inputs import TargetGrid
from ..options import DEFAULT_UNLABELED_COUNT, MAX_SAMPLE_COUNT, STRATIFIED
from .labeled import draw_grid_cells

_OVERSAMPLING = 10  # candidate cells per drawn point
_HAND_BAND_NAMES = ("hand_river", "hand")
_STRATUM_COUNT = 8
_VALLEY_FRACTION = 0.2


def draw_unlabeled(
    stack: FeatureReader,
    seed: int,
    job: Job,
    count: int = DEFAULT_UNLABELED_COUNT,
    strategy: str = STRATIFIED,
    area: Source | None = None,
) -> tuple[NDArray, NDArray]:
    """Return the flat indices of the drawn cells, and their band values."""
    mask_job, read_job = job.split(1, 4)
    target = TargetGrid(stack.grid, stack.layer)
    in_area = True if area is None else read_area_mask(area, target, job)
    usable = stack.read_complete_mask(mask_job) & in_area
    generator = np.random.default_rng([seed, 1])
    if not usable.any():
        area_text = " within AREA" if area else ""
        raise stack.layer.make_error(f"has no cell with all its bands{area_text}.")
    pool_size = count
    if strategy == STRATIFIED:
        pool_size = min(count * _OVERSAMPLING, max(2 * count, MAX_SAMPLE_COUNT))
    cells = draw_grid_cells(stack.grid, usable, pool_size, generator)
    values = stack.read_cells(stack.band_numbers, cells, read_job)
    if len(cells) > count:
        by_name = {band.name: column for band, column in zip(stack.bands, values.T, strict=True)}
        features = np.column_stack([by_name[name] for name in sorted(by_name)])
        hand = next((by_name[name] for name in _HAND_BAND_NAMES if name in by_name), None)
        scaled = Scaling.from_features(features).scale_features(features)
        rows = draw_stratified(scaled, hand, count, generator)
        cells, values = cells[rows], values[rows]
    suffix = ", which is all that there are" if len(cells) < count else ""
    job.log(f'Drew {len(cells):,} unlabeled cells from "{stack.layer.name}"{suffix}.')
    return cells, values


def draw_stratified(
    scaled: NDArray, hand: NDArray | None, count: int, generator: np.random.Generator
) -> NDArray:
    """Return sorted row indices of `scaled`. About half are in the lowest quintile of `hand`."""
    strata = np.clip(scaled + _STRATUM_COUNT / 2, 0, _STRATUM_COUNT - 1).astype(np.intp)
    weights = np.mean([np.bincount(column)[column] ** -0.5 for column in strata.T], axis=0)
    if hand is not None:
        is_valley = hand <= np.quantile(hand, _VALLEY_FRACTION)
        if is_valley.mean() < 0.5:
            weights /= np.bincount(is_valley, weights)[is_valley.astype(np.intp)]
    return np.sort(generator.choice(len(scaled), count, replace=False, p=weights / weights.sum()))
