"""Flood Susceptibility: from a DEM and flood evidence to a flood-probability map."""

import sys

_MIN_PYTHON_VERSION = (3, 11)


def classFactory(iface: object) -> object:
    """QGIS's entry point. QGIS is imported only here, so the workflows run without it."""
    if sys.version_info < _MIN_PYTHON_VERSION:
        from .qgis_plugin.unsupported_python import UnsupportedPythonPlugin

        return UnsupportedPythonPlugin(_MIN_PYTHON_VERSION)

    from .qgis_plugin.plugin import Plugin

    return Plugin(iface)
