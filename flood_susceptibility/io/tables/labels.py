"""Parse flood labels: yes/no flags, and the value sets of FLOOD_VALUES and DRY_VALUES."""

import re

import numpy as np
from numpy.typing import NDArray

from ...core import InputError, format_list
from ...core.categories import NUMBER_PATTERN, parse_number
from ..sources import Layer
from .columns import is_missing, is_text, list_distinct, match_values, normalize_value, parse_values

FLOOD, DRY, UNLABELED = 1, 0, -1
DRY_WORDS = {"dry", "not flooded", "unflooded", "nonflood", "no flood", "non flood", "non flooded"}
_YES = {"1", "yes", "y", "true", "t", "flood", "flooded", "wet"}
_NO = {"0", "-1", "no", "n", "false", "f", *DRY_WORDS}
_UNKNOWN = {"u", "unknown", "undetermined", "?"}


class ValueSet:
    """Values typed as a list, such as `A, AE` or `1, 2`, with ranges such as `>0.5` or `2..4`."""

    def __init__(self, text: str) -> None:
        self.text = text
        # Semicolons, where used, leave commas free for decimals and names.
        is_decimal_bound = re.fullmatch(r"\s*[<>]=?\s*-?\d+,\d+\s*", text)
        parts = text.split(";" if ";" in text or is_decimal_bound else ",")
        # The whole text may be one name with a comma, but "1,2" is never the number 1.2.
        whole = [text] if parse_number(text.strip()) is None else []
        items = filter(None, map(str.strip, parts + whole))
        self._keys = {normalize_value(item.strip("'\"")) for item in items}
        self._ranges = [bounds for part in parts if (bounds := _parse_range(part))]
        if any(low > high for low, high, _ in self._ranges):
            raise InputError(
                f'The values "{text}" include a range that ends below its start. Write decimals '
                "with a point, or separate the values with semicolons."
            )

    def has_number(self, number: float) -> bool:
        """Return whether the text names this number, alone or in a range with two ends."""
        is_in_range = any(-np.inf < low <= number <= high < np.inf for low, high, _ in self._ranges)
        return is_in_range or normalize_value(number) in self._keys

    def make_no_match_error(self, layer: Layer, values: list[float | str]) -> InputError:
        return layer.make_error(
            f'has none of the flooded values "{self.text}" here. It has {format_list(values)}.'
        )

    def match_column(self, column: NDArray) -> NDArray:
        if is_text(column):
            return match_values(column, self._contains_text)
        numbers = [number for item in self._keys if (number := parse_number(item)) is not None]
        mask = np.isin(column, np.array(numbers, column.dtype))
        for low, high, closed in self._ranges:
            low, high = np.array([low, high], column.dtype)
            mask |= (
                (column >= low) & (column <= high) if closed else (column > low) & (column < high)
            )
        return mask

    def _contains_text(self, value: float | str) -> bool:
        number = parse_number(str(value))
        return normalize_value(value) in self._keys or (
            number is not None and self.match_column(np.array([number]))[0]
        )


def _parse_range(text: str) -> tuple[float, float, bool] | None:
    text = text.replace(" ", "").replace(",", ".")
    if between := re.fullmatch(rf"({NUMBER_PATTERN})(?:\.\.|-)({NUMBER_PATTERN})", text):
        return float(between[1]), float(between[2]), True
    if bound := re.fullmatch(rf"([<>])(=?)({NUMBER_PATTERN})", text):
        low, high = (float(bound[3]), np.inf) if bound[1] == ">" else (-np.inf, float(bound[3]))
        return low, high, bool(bound[2])
    return None


def normalize_flag(value: float | str) -> str:
    """Return `normalize_value(value)`, with hyphens and underscores between letters as spaces."""
    return re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", normalize_value(value))


def mask_unknown_flags(categories: NDArray) -> NDArray:
    """Return a yes/no/unknown column with unknown as missing. Other columns stay as they are."""
    if not is_text(categories):
        return categories
    masked = categories.copy()
    masked[match_values(categories, lambda value: normalize_value(value) in _UNKNOWN)] = None
    return masked if is_yes_no(masked) else categories


def is_no(categories: NDArray) -> NDArray:
    return match_values(categories, lambda value: normalize_flag(value) in _NO)


def is_yes_no(categories: NDArray) -> bool:
    keys = {normalize_flag(value) for value in list_distinct(categories)}
    return keys <= _YES | _NO and not {"0", "-1"} <= keys


def is_yes(categories: NDArray) -> NDArray:
    return match_values(categories, lambda value: normalize_value(value) in _YES)


def parse_labels(column: NDArray, flood_values: str | None, layer: Layer, field: str) -> NDArray:
    """Return FLOOD, DRY or UNLABELED for each row."""
    categories = mask_unknown_flags(parse_values(column))
    if flood_values:
        flooded = ValueSet(flood_values).match_column(categories)
    elif is_yes_no(categories):
        flooded = is_yes(categories)
    else:
        raise make_unclear_labels_error(categories, layer, field)
    return np.where(is_missing(categories), UNLABELED, flooded).astype(np.int8)


def make_unclear_labels_error(categories: NDArray, layer: Layer, field: str) -> InputError:
    return layer.make_error(
        f'has the values {format_list(list_distinct(categories))} in field "{field}". '
        "Say which of them mean flooded, in Flooded values (FLOOD_VALUES)."
    )
