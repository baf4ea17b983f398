"""Paths of the plugin's data files: inside the built package, or beside it in a checkout."""

from configparser import ConfigParser
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "metadata.txt").exists() else _PACKAGE.parent
RESOURCES = _ROOT / "resources"


def read_version() -> str:
    metadata = ConfigParser(interpolation=None)
    metadata.read(_ROOT / "metadata.txt", "utf-8")
    return metadata["general"]["version"]
