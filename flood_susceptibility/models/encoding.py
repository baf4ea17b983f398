"""Encode bands as the columns of a predictor's design matrix."""

from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from ..core.categories import format_category, normalize_text, parse_number
from .band import Band
from .checks import require_valid

UNSEEN = -1
MAX_CATEGORY_COUNT = 200
MAX_COLUMN_COUNT = 500


@dataclass(frozen=True)
class Encoding:
    """A numeric band is one column. A categorical band is one-hot encoded.

    In a matrix of `values`, a categorical band holds its category's index, or UNSEEN.
    """

    bands: tuple[Band, ...]
    categories: dict[str, tuple[float | str, ...]]

    def __post_init__(self) -> None:
        names = self.names
        require_valid(len(set(names)) == len(names) > 0, "bands", names, "1 or more distinct names")
        categorical = {band.name for band in self.bands if band.categorical}
        is_valid = set(self.categories) == categorical and all(self.categories.values())
        require_valid(is_valid, "categories", self.categories, f"values for {sorted(categorical)}")
        count = self.column_count
        require_valid(count <= MAX_COLUMN_COUNT, "column_count", count, f"<= {MAX_COLUMN_COUNT}")

    @property
    def names(self) -> list[str]:
        return [band.name for band in self.bands]

    @property
    def column_slices(self) -> list[slice]:
        """The design matrix columns of each band."""
        widths = (len(self.categories.get(band.name, [0])) for band in self.bands)
        return [slice(*bounds) for bounds in pairwise(accumulate(widths, initial=0))]

    @property
    def column_count(self) -> int:
        return self.column_slices[-1].stop

    @property
    def column_names(self) -> list[str]:
        return [
            band.name if value is None else f"{band.name}={format_category(value)}"
            for band in self.bands
            for value in self.categories.get(band.name, [None])
        ]

    @property
    def column_bands(self) -> list[str]:
        return [band.name for band in self.bands for _ in self.categories.get(band.name, [0])]

    def encode_categories(self, name: str, column: NDArray) -> NDArray:
        """Return category indices, matched by text or else by number. Missing values give NaN."""
        categories, is_text = self.categories[name], column.dtype == object
        number_type = float if is_text else column.dtype.type

        def to_number(value: float | str) -> float | None:
            number = parse_number(value) if isinstance(value, str) else value
            return None if number is None else float(number_type(number))

        by_name = {format_category(value): code for code, value in enumerate(categories)}
        by_spelling = {normalize_text(name): code for name, code in by_name.items()}
        by_number: dict[float | None, int] = {
            n: code for code, value in enumerate(categories) if (n := to_number(value)) is not None
        }

        def find_code(value: float | str | None) -> float:
            if value is None or value != value:
                return np.nan
            name = format_category(value)
            fallback = by_number.get(to_number(value), UNSEEN)
            return by_name.get(name, by_spelling.get(normalize_text(name), fallback))

        if is_text:
            return np.fromiter(map(cache(find_code), column), float, len(column))
        distinct, inverse = np.unique(column, return_inverse=True)
        return np.array([find_code(value) for value in distinct.tolist()], float).take(inverse)

    def expand_categories(self, values: NDArray) -> NDArray:
        """Return the one-hot design matrix. An UNSEEN category is 0 in all its band's columns."""
        if not self.categories:
            return values
        design = np.empty((len(values), self.column_count), np.float32, order="F")
        for band, columns, column in zip(self.bands, self.column_slices, values.T, strict=True):
            codes = np.arange(columns.stop - columns.start, dtype=np.float32)[:, None]
            design[:, columns] = (column == codes).T if band.categorical else column[:, None]
        return design
