"""The QGIS Processing provider. Only this package imports QGIS."""
