"""Match field names, and make them unique."""

import re
import unicodedata
from collections.abc import Sequence

from ...core import format_list
from ..sources import Layer

_SHAPEFILE_NAME_BYTES = 10


def find_name_index(name: str, available: Sequence[str]) -> int | None:
    """Return the index of `name`, ignoring case, padding and Shapefile truncation, or None."""
    if name in available:
        return available.index(name)

    def normalize_name(text: str) -> str:
        return unicodedata.normalize("NFC", text).strip("\ufeff \t").casefold()

    key, keys = normalize_name(name), [normalize_name(other) for other in available]
    matches = [index for index, other in enumerate(keys) if other == key]
    if not matches:
        short_key = truncate_name(key)
        matches = [
            i for i, other in enumerate(keys) if key == truncate_name(other) or other == short_key
        ]
        # GDAL numbers all but the first of names that truncate equally, so a match is ambiguous.
        numbered = re.compile(re.escape(key[: _SHAPEFILE_NAME_BYTES - 2]) + r"[_\d]\d")
        if any(numbered.fullmatch(other) for other in keys if other != short_key):
            return None
    return matches[0] if len(matches) == 1 else None


def reserve_name(base_name: str, used_names: set[str], template: str = "{name}_{number}") -> str:
    """Return `base_name` or its first unused variant, and add it case-folded to `used_names`."""
    name, number = base_name, 1
    while name.casefold() in used_names:
        number += 1
        name = template.format(name=base_name, previous=name, number=number)
    used_names.add(name.casefold())
    return name


def truncate_name(name: str) -> str:
    """Truncate `name` to a Shapefile's limit of 10 bytes."""
    return name.encode()[:_SHAPEFILE_NAME_BYTES].decode(errors="ignore").strip()


def match_names(
    requested: Sequence[str], available: Sequence[str], layer: Layer, noun: str
) -> list[int]:
    indices = [find_name_index(name, available) for name in requested]
    missing = [
        name
        for name, index in zip(requested, indices, strict=True)
        if index is None or (indices.count(index) > 1 and available[index] != name)
    ]
    if missing:
        hint = ""
        long_names = [name for name in missing if truncate_name(name) != name]
        if any(truncate_name(name) in available for name in long_names):
            hint = " A Shapefile keeps too few letters to tell them apart: use a GeoPackage."
        raise layer.make_error(
            f"lacks the {noun} {format_list(missing, 40)}. "
            f"It has {format_list(available, 40)}.{hint}"
        )
    return [index for index in indices if index is not None]
