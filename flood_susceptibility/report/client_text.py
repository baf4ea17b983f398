"""Shorten warnings for a report's first page, whose reader does not run the tool."""

import re

_KEY = re.compile(
    r"\b(?:[A-Z]+(?:_[A-Z]+)+|BACKGROUND|COVERAGE|EXCLUDE|FOLDS|INFLOWS|PREVALENCE|RIVERS)\b"
)
_COORDINATES = re.compile(r" at (?:x \S+, y [-+\d.e]*\d(?:; )?)+(?: and \d+ more)?")
_QUOTED = re.compile(r'("[^"]*")')


def simplify_warning(warning: str) -> str:
    """Drop coordinates, and the advice that names a parameter. Quoted names stay as they are."""
    first, *others = re.split(r"(?<=\.) (?=[A-Z])", _COORDINATES.sub("", warning))
    if _KEY.match(first):  # it is about a parameter, and so for the operator only
        return ""
    parts = _QUOTED.split(first)
    parts[::2] = [_KEY.sub(lambda key: key[0].lower().replace("_", " "), p) for p in parts[::2]]
    statements = [text for text in others if not _KEY.search(_QUOTED.sub("", text))]
    return " ".join(["".join(parts), *statements])
