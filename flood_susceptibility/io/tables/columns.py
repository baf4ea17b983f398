"""Clean, parse and compare the values of table columns.

A column is a NumPy array: numbers, with NaN for NULL, or objects that are text or None.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...core.categories import NUMBER_PATTERN, format_category, normalize_text, parse_number
from ..sources import Layer

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "<null>", "nodata", "no data", "-", "#div/0!"}
_MISSING |= {"#value!", "#ref!", "#num!", "#name?", "#null!"}
# Common nodata values, which files often do not declare.
NODATA_SENTINELS = (-9999, -32767, -32768, -99999, -999999, -(2**31), 1 - 2**31)
MAX_VALID_MAGNITUDE = 1e30
_GROUPED_NUMBER = r"[+-]?[1-9]\d{{0,2}}(?:\{0}\d{{3}})+(?:\{1}\d*)?"


def is_text(column: NDArray) -> bool:
    return column.dtype == object


def clean_text(text: str | None) -> str | None:
    text = unicodedata.normalize("NFC", text or "").strip().replace("\N{MINUS SIGN}", "-")
    return None if text.casefold() in _MISSING else text


def clean_column(column: NDArray) -> NDArray:
    """Strip whitespace, and convert blanks, "NA" and nodata sentinels to missing values."""
    if not is_text(column):
        return np.where(np.isin(column, NODATA_SENTINELS), np.nan, column)
    cleaned = {text: clean_text(text) for text in set(column)}
    names = {k: v for k, v in cleaned.items() if v and parse_number(v) not in NODATA_SENTINELS}
    return np.array([names.get(text) for text in column], object)


def parse_values(column: NDArray) -> NDArray:
    """Return numbers if every value is numeric, else text."""
    return _convert_if_numeric(clean_column(column))


def parse_categories(column: NDArray) -> NDArray:
    """Parse like `parse_values`, but keep text if numbers would merge codes like 1.1 and 1.10."""
    values = _convert_if_numeric(names := merge_spellings(clean_column(column)))
    return values if len(list_distinct(values)) == len(list_distinct(names)) else names


def _convert_if_numeric(column: NDArray) -> NDArray:
    if is_text(column):
        numbers = {text: parse_number(text) if text else np.nan for text in set(column)}
        if None not in numbers.values():
            return np.array([numbers[text] for text in column], float)
    return column


def merge_spellings(categories: NDArray) -> NDArray:
    """Return the column with each word in its most common spelling, as "Clay" for "clay."."""
    if not is_text(categories):
        return categories
    counts = Counter(filter(None, categories))
    by_frequency = sorted(counts, key=lambda text: (counts[text], text))
    spellings = {normalize_text(text): text for text in by_frequency}
    merged = {text: spellings[normalize_text(text)] for text in counts}
    return np.array([merged.get(text) for text in categories], object)


def concatenate_columns(first: NDArray, second: NDArray) -> NDArray:
    """Concatenate two columns. If either is text, the other's numbers are converted to text."""
    if is_text(first) == is_text(second):
        return np.concatenate([first, second])
    cells = [*first.tolist(), *second.tolist()]
    texts = [clean_text(normalize_value(c)) if isinstance(c, float) else c for c in cells]
    return np.array(texts, object)


def is_missing(column: NDArray) -> NDArray:
    return np.equal(column, np.array(None)) if is_text(column) else np.isnan(column)


def list_distinct(column: NDArray) -> list[float | str]:
    return sorted(set(column[~is_missing(column)].tolist()))


def normalize_value(value: float | str) -> str:
    """Return a comparison key that is equal for all spellings of `value`."""
    number = parse_number(value) if isinstance(value, str) else value
    return str(value).casefold() if number is None else format_category(number)


def find_similar_categories(categories: Sequence[float | str]) -> list[float | str]:
    """Return the categories that may be alternative spellings of one another."""
    normalized = map(normalize_value, categories)
    keys = [unicodedata.normalize("NFKC", text).rstrip(".") for text in normalized]
    return [value for value, key in zip(categories, keys, strict=True) if keys.count(key) > 1]


def match_values(categories: NDArray, predicate: Callable[[float | str], bool]) -> NDArray:
    matches = [value for value in list_distinct(categories) if predicate(value)]
    if is_text(categories):
        return np.fromiter(map(set(matches).__contains__, categories), bool, len(categories))
    return np.isin(categories, matches)


def parse_numbers(
    column: NDArray, layer: Layer, field: str, keep_infinity: bool = False
) -> NDArray:
    """Return floats, with NaN for blanks, "NA" and nodata sentinels such as -9999.

    The decimal separator is inferred from the whole column.
    """
    if is_text(column):
        try:
            column = np.where(column == "", None, column).astype(float)  # type: ignore[call-overload]
        except ValueError:
            column = _parse_formatted_numbers(column, layer, field)
    is_extreme = (np.abs(column) >= MAX_VALID_MAGNITUDE) & ~(keep_infinity & np.isinf(column))
    return np.where(np.isin(column, NODATA_SENTINELS) | is_extreme, np.nan, column)


def parse_amounts(column: NDArray, layer: Layer, field: str) -> NDArray:
    """Parse sums of money, where round ones like 250.000 may have a thousands separator."""
    texts: list[str | None] = column.tolist() if is_text(column) else []
    dotted = [text.strip() for text in texts if text and "." in text]
    if dotted and all(re.fullmatch(r"[1-9]\d{0,2}\.\d\d0", text) for text in dotted):
        raise layer.make_error(
            f'has "{dotted[0]}" in field "{field}": the point could mark decimals or thousands. '
            "Save the numbers without thousands separators, and without trailing zeros."
        )
    return parse_numbers(column, layer, field)


def _parse_formatted_numbers(column: NDArray, layer: Layer, field: str) -> NDArray:
    texts = {text: clean_text(text) for text in set(column)}
    digits = {text: re.sub(r"[\s'’]", "", clean).lower() for text, clean in texts.items() if clean}  # noqa: RUF001
    decimal, grouping = _detect_separators(digits.values(), layer, field)
    numbers = dict.fromkeys(texts, np.nan)
    for text, number in digits.items():
        if re.fullmatch(_GROUPED_NUMBER.format(grouping, decimal), number):
            number = number.replace(grouping, "")
        number = number.replace(decimal, ".")
        if not re.fullmatch(NUMBER_PATTERN + r"|[+-]?inf(inity)?", number):
            row = column.tolist().index(text) + 1
            message = f'has "{text}" in row {row} of field "{field}", where a number is needed.'
            raise layer.make_error(message)
        numbers[text] = float(number)
    return np.array([numbers[text] for text in column], float)


def _detect_separators(numbers: Iterable[str], layer: Layer, field: str) -> tuple[str, str]:
    """Return the decimal separator and the thousands separator."""
    separated = sorted(number for number in numbers if "," in number or "." in number)
    commas = [number for number in separated if "," in number]
    if any(not re.fullmatch(_GROUPED_NUMBER.format(",", "."), number) for number in commas):
        return ",", "."
    if commas and all("." not in number and number.count(",") == 1 for number in separated):
        raise layer.make_error(
            f'has "{commas[0]}" in field "{field}": the comma could mark decimals or thousands. '
            "Save the numbers with a decimal point and without thousands separators."
        )
    return ".", ","
