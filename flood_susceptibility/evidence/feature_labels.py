"""Classify a vector layer's features as flooded, dry or unknown, by a field."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core import Job, format_list
from ..io.tables.columns import is_missing, is_text, list_distinct, parse_values
from ..io.tables.labels import (
    ValueSet,
    is_yes,
    is_yes_no,
    make_unclear_labels_error,
    mask_unknown_flags,
)
from ..io.vector.reader import Vector
from .inputs import FloodInputs, TargetGrid
from .label_detection import check_no_label_field, make_label_field_error

Masks = tuple[NDArray, NDArray]  # the flooded and the dry features
_FEMA_FLOOD_ZONE = re.compile(r"[AV](?:[EHO]|\d{1,2})?|AR(?:/.*)?")
_FEMA_DRY_ZONE = re.compile(r"[XBC]|X500|X PROTECTED.*|(?:UN)?SHADED X|0\.2 PCT.*")
_FEMA_UNKNOWN_ZONE = re.compile(r"D|NP|ANI|AREA NOT INCLUDED|OPEN WATER|OW|UNDES")


@dataclass(frozen=True)
class FeatureLabels:
    is_flood: NDArray
    is_dry: NDArray  # all false if the layer has no explicit dry features
    is_unknown: NDArray
    field: str = ""
    values: NDArray | None = None

    @property
    def are_fema_zones(self) -> bool:
        return self.field.strip().casefold() in ("sfha_tf", "fld_zone")

    def describe_classes(self, noun: str) -> str:
        if self.values is None:
            return f"Flooded: all its {noun}."
        classes = {"Flooded": self.is_flood, "Dry": self.is_dry, "Not studied": self.is_unknown}
        return " ".join(
            f'{name}: its {noun} where "{self.field}" is '
            f"{format_list(list_distinct(self.values[mask]), 6) or 'empty'}."
            for name, mask in classes.items()
            if mask.any()
        )


def _parse_flag(values: NDArray) -> Masks | None:
    flags = mask_unknown_flags(values)
    if not is_yes_no(flags):
        return None
    return is_yes(flags), ~is_yes(flags) & ~is_missing(flags)


def _parse_fema_zone(values: NDArray) -> Masks | None:
    zones = [str(zone).upper().removeprefix("ZONE ") for zone in values]
    is_flood, is_dry, is_unknown = (
        np.array([bool(pattern.fullmatch(zone)) for zone in zones], bool)
        for pattern in (_FEMA_FLOOD_ZONE, _FEMA_DRY_ZONE, _FEMA_UNKNOWN_ZONE)
    )
    is_recognized = is_flood | is_dry | is_unknown | is_missing(values)
    return (is_flood, is_dry) if is_recognized.all() else None


def _parse_polygonized_mask(values: NDArray) -> Masks | None:
    if is_text(values):
        return None
    codes = [code for code in list_distinct(values) if code != 0]
    if codes == [1, 255] and (values == 0).any():  # 255 is the mask's nodata
        codes = [1]
    return (np.isin(values, codes), values == 0) if len(codes) <= 1 else None


# By case-folded field name, in order of preference.
_FIELD_PARSERS: dict[str, Callable[[NDArray], Masks | None]] = {
    "sfha_tf": _parse_flag,
    "fld_zone": _parse_fema_zone,
    "dn": _parse_polygonized_mask,
    "gridcode": _parse_polygonized_mask,
    "grid_code": _parse_polygonized_mask,
}


def label_features(
    vector: Vector, inputs: FloodInputs, target: TargetGrid, job: Job
) -> FeatureLabels:
    if inputs.field:
        return _label_by_field(vector, inputs.field, inputs)
    if inputs.flood_values or inputs.dry_values:
        raise vector.layer.make_error(
            "needs a Flood field (FLOOD_FIELD) for the values given. It has "
            f"{format_list(vector.fields)}."
        )
    if not inputs.all_flooded:
        fields = {field.strip().casefold(): field for field in vector.fields}
        for name in filter(fields.__contains__, _FIELD_PARSERS):
            values = parse_values(vector.read_column(fields[name]))
            if list_distinct(values):
                if (masks := _FIELD_PARSERS[name](values)) is None:
                    raise make_label_field_error(vector, fields[name], values, "by its name")
                return FeatureLabels(*masks, ~(masks[0] | masks[1]), fields[name], values)
        check_no_label_field(vector, target, job)
    all_false = np.zeros(vector.row_count, bool)
    return FeatureLabels(~all_false, all_false, all_false)


def _label_by_field(vector: Vector, field: str, inputs: FloodInputs) -> FeatureLabels:
    values = parse_values(vector.read_column(field))
    has_value = ~is_missing(values)
    flag_masks = _parse_flag(values)
    if not (inputs.flood_values or inputs.dry_values):
        masks = flag_masks or _FIELD_PARSERS.get(field.strip().casefold(), _parse_flag)(values)
        if masks is None and not is_text(values) and (values[has_value] % 1).any():
            masks = values > 0, values <= 0  # depths
        if masks is None:
            raise make_unclear_labels_error(values, vector.layer, field)
        return FeatureLabels(*masks, ~(masks[0] | masks[1]), field, values)
    is_dry = np.zeros(vector.row_count, bool)
    if inputs.dry_values:
        is_dry = ValueSet(inputs.dry_values).match_column(values)
    is_flood = ~is_missing(mask_unknown_flags(values)) & ~is_dry
    if inputs.flood_values:
        flood_set = ValueSet(inputs.flood_values)
        if not (is_flood := flood_set.match_column(values)).any():
            raise flood_set.make_no_match_error(vector.layer, list_distinct(values))
    if flag_masks and not inputs.dry_values:
        is_dry = (flag_masks[0] | flag_masks[1]) & ~is_flood
    is_unknown = ~(is_flood | is_dry) if flag_masks or is_dry.any() else ~has_value
    return FeatureLabels(is_flood, is_dry, is_unknown, field, values)
