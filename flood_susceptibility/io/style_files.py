"""Tells a generated QML style from one that the user wrote or edited, by a checksum comment."""

import hashlib
from pathlib import Path

_MARKER = b"<!-- Flood Susceptibility replaces this file unless it is edited. SHA-256: "


def append_checksum(path: Path) -> None:
    """Mark the style as generated. QGIS drops the comment when the user saves over the file."""
    path.write_bytes(_add_checksum(path.read_bytes()))


def is_user_edited(path: Path) -> bool:
    """Return whether the style exists without a checksum that matches its content."""
    if not path.exists():
        return False
    content = path.read_bytes()
    return content != _add_checksum(content.rpartition(_MARKER)[0])


def _add_checksum(style: bytes) -> bytes:
    return style + _MARKER + hashlib.sha256(style).hexdigest().encode() + b" -->\n"
