"""Read depth-damage curves, and assign one to each asset."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core import InputError, Job, format_list, validate_choice
from ...core.categories import format_category, normalize_text
from ...io.sources import Layer, Source
from ...io.tables.columns import clean_text, is_text, normalize_value, parse_numbers
from ...io.tables.reader import open_vector
from ...io.vector.reader import Vector
from .jrc_curves import JRC_DAMAGES, JRC_DEPTHS_M

NO_CURVE = -1
_MAX_RISING_DEPTH_M = 15  # a curve that still rises beyond this is in feet or centimetres


@dataclass(frozen=True)
class DamageCurve:
    name: str
    depths: NDArray  # metres above the floor, ascending
    damages: NDArray  # fractions of the value

    def compute_damages(self, depths: NDArray) -> NDArray:
        return np.interp(depths, self.depths, self.damages, left=0)


@dataclass(frozen=True)
class CurveSet:
    curves: list[DamageCurve]
    default_index: int  # for an asset that names no curve; NO_CURVE if there are several to choose
    source_name: str

    def assign_curves(self, assets: Vector, field: str | None) -> NDArray:
        """Return the index of each asset's curve, or NO_CURVE."""
        names = format_list(curve.name for curve in self.curves)
        if not field:
            if self.default_index == NO_CURVE:
                raise InputError(
                    f"{self.source_name} has the curves {names}. Name the field of the assets that "
                    "chooses among them (CURVE_FIELD)."
                )
            return np.full(assets.row_count, self.default_index)
        asset_names = _to_names(assets.read_column(field))
        index_by_key = {_make_key(curve.name): index for index, curve in enumerate(self.curves)}
        indices = {name: index_by_key.get(_make_key(name)) for name in set(asset_names) if name}
        if unknown := sorted(name for name, index in indices.items() if index is None):
            raise assets.layer.make_error(
                f'has {format_list(unknown)} in the field "{field}", but the curves of '
                f"{self.source_name} are {names}."
            )
        return np.array([indices.get(name, self.default_index) for name in asset_names], np.intp)


def load_curves(curve: str | None, table: Source | None, job: Job) -> CurveSet:
    if bool(curve) == (table is not None):
        raise InputError(
            "Give exactly one of CURVE and CURVE_TABLE. There is no default, because the loss "
            "depends as much on the curve as on the depths."
        )
    if table is None:
        curves = [
            DamageCurve(name, np.array(JRC_DEPTHS_M), np.array(damages))
            for name, damages in JRC_DAMAGES.items()
        ]
        index = list(JRC_DAMAGES).index(validate_choice(JRC_DAMAGES, curve, "CURVE"))
        return CurveSet(curves, index, "CURVE")
    vector = open_vector(table, job, None, ["depth", "damage"])
    curves = _read_curves(vector)
    return CurveSet(curves, 0 if len(curves) == 1 else NO_CURVE, f'"{vector.layer.name}"')


def _to_names(column: NDArray) -> list[str]:
    """Return the column as text, which is empty for a missing value."""
    values = (column if is_text(column) else np.where(np.isnan(column), None, column)).tolist()  # type: ignore[call-overload]
    format_name = clean_text if is_text(column) else format_category
    names = {value: format_name(value) or "" for value in set(values) - {None}}
    return [names.get(value, "") for value in values]


def _make_key(name: str) -> str:
    return normalize_value(normalize_text(name))


def _read_curves(vector: Vector) -> list[DamageCurve]:
    layer, fields = vector.layer, ("depth", "damage")
    depths, damages = (parse_numbers(vector.read_column(name), layer, name) for name in fields)
    has_names = vector.has_field("curve")
    names = _to_names(vector.read_column("curve")) if has_names else [layer.name] * len(depths)
    rows_by_key: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        if not name or np.isnan(depths[row] + damages[row]):
            raise layer.make_error(
                f"has an empty value in row {row + 1}. Fill it, or delete the row."
            )
        rows_by_key.setdefault(_make_key(name), []).append(row)
    if not rows_by_key:
        raise layer.make_error('has no rows of "depth" and "damage".')
    return [
        _make_curve(names[rows[0]], np.column_stack([depths[rows], damages[rows]]), layer)
        for rows in rows_by_key.values()
    ]


def _make_curve(name: str, points: NDArray, layer: Layer) -> DamageCurve:
    depths, damages = np.unique(points, axis=0).T
    problem = None
    if damages.min() < 0 or damages.max() > 1:
        problem = f"damages from {damages.min():g} to {damages.max():g}. Give fractions from 0 to 1"
    elif depths[damages.argmax()] > _MAX_RISING_DEPTH_M:
        problem = f"depths up to {depths[-1]:g}. Give them in metres, not feet or centimetres"
    elif len(repeated := depths[1:][np.diff(depths) == 0]):
        problem = f'two damages for the depth {repeated[0]:g}. A column "curve" tells curves apart'
    elif len(falling := depths[1:][np.diff(damages) < 0]):
        problem = f"a damage that falls at the depth {falling[0]:g}"
    if problem:
        raise layer.make_error(f'has, in the curve "{name}", {problem}.')
    if depths[0] > 0:
        depths, damages = np.append(0, depths), np.append(0, damages)
    return DamageCurve(name, depths, damages)
