"""Pass layers between QGIS and the workflows."""
