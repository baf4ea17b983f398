"""Each asset's loss by return period and by year, and their totals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...core import Job
from ...core.chunking import split_runs
from ...io.tables.columns import parse_amounts, parse_numbers
from ...io.vector.reader import Vector
from ...io.vector.writer import make_nullable
from ..depth.rasters import MODELLED_BAND, format_period
from .curves import NO_CURVE, DamageCurve

_MAX_MEDIAN_FLOOR_HEIGHT_M, _MAX_FLOOR_HEIGHT_M = 10, 500
# The summary's count of each reason for not assessing an asset, and its description.
NOT_ASSESSED_REASONS = {
    "outside_map": "outside the map",
    "no_value": "without a value",
    "no_curve": "without a curve",
}


def read_asset_values(assets: Vector, field: str) -> NDArray:
    values = parse_amounts(assets.read_column(field), assets.layer, field)
    if len(rows := np.flatnonzero(values < 0)):
        raise assets.layer.make_error(
            f'has {values[rows[0]]:g} in row {rows[0] + 1} of the field "{field}". A value cannot '
            "be negative: leave it empty if it is unknown."
        )
    if np.isnan(values).all():
        raise assets.layer.make_error(f'has no number in the field "{field}".')
    return values


def read_floor_heights(assets: Vector, field: str | None, job: Job) -> NDArray:
    if not field:
        return np.zeros(assets.row_count)
    heights = parse_numbers(assets.read_column(field), assets.layer, field)
    if missing_count := np.count_nonzero(np.isnan(heights)):
        job.warn(f'{missing_count:,} assets have no "{field}": their floor is at ground level.')
    heights = np.nan_to_num(heights)
    median, highest = np.median(np.abs(heights)), np.abs(heights).max()
    if median > _MAX_MEDIAN_FLOOR_HEIGHT_M or highest > _MAX_FLOOR_HEIGHT_M:
        raise assets.layer.make_error(
            f'has heights up to {highest:g} in the field "{field}", but FLOOR_HEIGHT_FIELD '
            "must hold metres above the ground, not centimetres, elevations or codes."
        )
    return heights


def enforce_rising_depths(depths: NDArray, job: Job) -> NDArray:
    """Make each period of (assets, periods) depths at least as deep as the one before."""
    rising = np.maximum.accumulate(depths, axis=1)
    if count := np.count_nonzero((rising > depths).any(axis=1)):
        job.warn(
            f"At {count:,} assets, a rarer flood is the shallower. They take the depth of the more "
            "frequent one. Check the names of the bands of DEPTHS."
        )
    return rising


def integrate_losses(losses: NDArray, periods: NDArray, no_loss_period: float) -> NDArray:
    """Integrate each row of `losses` over annual probability.

    The loss is 0 at `no_loss_period`, linear between the periods, and constant beyond the last.
    """
    probabilities = 1 / np.append(no_loss_period, periods)
    widths = -np.diff(probabilities)
    return losses @ (widths / 2 + np.append(widths[1:] / 2, probabilities[-1]))


@dataclass(frozen=True)
class Portfolio:
    """The arrays have a row for each asset. A loss is NaN where anything it needs is missing."""

    periods: NDArray
    no_loss_period: float
    depths: NDArray  # (assets, periods): metres above the ground
    values: NDArray
    floor_heights: NDArray
    curves: list[DamageCurve]
    curve_indices: NDArray
    is_modelled: NDArray | None  # None if the map was not extended

    @cached_property
    def losses(self) -> NDArray:
        damages, order = np.full(self.depths.shape, np.nan), np.argsort(self.curve_indices)
        for rows in split_runs(order, self.curve_indices[order]):
            if (index := self.curve_indices[rows[0]]) != NO_CURVE:
                depths = self.depths[rows]
                above_floor = depths - self.floor_heights[rows, None]
                damages[rows] = self.curves[index].compute_damages(above_floor) * (depths > 0)
        return damages * self.values[:, None]

    @cached_property
    def annual_losses(self) -> NDArray:
        return integrate_losses(self.losses, self.periods, self.no_loss_period)

    @property
    def used_curves(self) -> list[DamageCurve]:
        return [self.curves[index] for index in np.unique(self.curve_indices) if index != NO_CURVE]

    def make_asset_columns(self) -> dict[str, NDArray]:
        names = np.array([*(curve.name for curve in self.curves), None], object)
        columns = self._name_columns("depth", self.depths) | self._name_columns("loss", self.losses)
        columns |= {"annual_loss": self.annual_losses, "curve": names[self.curve_indices]}
        if self.is_modelled is not None:
            columns[MODELLED_BAND] = make_nullable(self.is_modelled, np.isnan(self.depths[:, 0]))
        return columns

    def sum_by_group(self, groups: NDArray, group_count: int) -> dict[str, NDArray]:
        """Return counts and sums. Those of losses are NaN for a group with no assessed asset."""
        is_outside, is_assessed = np.isnan(self.depths[:, 0]), ~np.isnan(self.annual_losses)
        has_no_value = ~is_outside & np.isnan(self.values)
        omitted = is_outside, has_no_value, ~(is_outside | has_no_value | is_assessed)
        masks = {"count": np.ones(len(groups), bool), "assessed": is_assessed}
        masks |= dict(zip(NOT_ASSESSED_REASONS, omitted, strict=True))
        masks |= {} if self.is_modelled is None else {MODELLED_BAND: self.is_modelled & is_assessed}
        sums = {name: np.bincount(groups[mask], None, group_count) for name, mask in masks.items()}
        sums["value"] = np.bincount(groups, np.nan_to_num(self.values), group_count)
        columns = {"assessed_value": self.values, **self._name_columns("loss", self.losses)}
        for name, column in (columns | {"annual_loss": self.annual_losses}).items():
            totals = np.bincount(groups[is_assessed], column[is_assessed], group_count)
            sums[name] = np.where(sums["assessed"] > 0, totals, np.nan)
        curve_names = "; ".join(curve.name for curve in self.used_curves)
        return sums | {"curve": np.full(group_count, curve_names, object)}

    def _name_columns(self, prefix: str, table: NDArray) -> dict[str, NDArray]:
        names = (f"{prefix}_{format_period(period)}" for period in self.periods)
        return dict(zip(names, table.T, strict=True))


def describe_unassessed_assets(totals: dict[str, NDArray]) -> str | None:
    counts = [
        f"{totals[key][0]:,} {text}" for key, text in NOT_ASSESSED_REASONS.items() if totals[key][0]
    ]
    if not counts:
        return None
    return (
        f"Of {totals['count'][0]:,} assets, these are not assessed, and not in the totals: "
        f"{', '.join(counts)}."
    )
