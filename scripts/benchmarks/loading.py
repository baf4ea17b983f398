"""Prints, as JSON, the time that the plugin adds to QGIS's start."""

import json
import time

from qgis.core import QgsApplication

if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    start_time = time.perf_counter()
    from flood_susceptibility import classFactory

    plugin = classFactory(None)
    plugin.initProcessing()
    seconds = time.perf_counter() - start_time
    plugin.unload()
    print("\n" + json.dumps({"seconds": seconds}))
