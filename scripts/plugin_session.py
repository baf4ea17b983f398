"""QGIS with the plugin's provider, for the scripts that read or build on its algorithms."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def load_provider() -> Iterator[Any]:
    from qgis.core import QgsApplication

    from flood_susceptibility import classFactory

    with tempfile.TemporaryDirectory() as profile:
        application = QgsApplication([], False, profile)
        application.initQgis()
        plugin = classFactory(None)
        plugin.initProcessing()
        yield QgsApplication.processingRegistry().providerById("floodsusceptibility")
        plugin.unload()
        application.exitQgis()
