"""Parse and normalise numbers and category names."""

import re
import unicodedata

NUMBER_PATTERN = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"


def parse_number(text: str) -> float | None:
    text = text.lower().replace(",", ".")
    return float(text) if re.fullmatch(NUMBER_PATTERN, text) else None


def normalize_text(name: str) -> str:
    """Return a key shared by spelling variants of `name`. Short codes keep their case: Ah, AH."""
    word = unicodedata.normalize("NFKC", name).rstrip(".")
    return word.casefold() if re.search(r"[^\W\d_]{4}", word) else name


def format_category(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value + 0:.15g}"
