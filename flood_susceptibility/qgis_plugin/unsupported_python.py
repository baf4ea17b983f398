"""The fallback plugin for an unsupported Python version. This module must run on Python 3.9."""

import sys

from qgis import utils
from qgis.core import Qgis, QgsMessageLog

_TITLE = "Flood Susceptibility"


class UnsupportedPythonPlugin:
    def __init__(self, min_version: tuple[int, int]) -> None:
        self._message = (
            "This plugin needs Python {}.{} or later, but QGIS runs on Python {}.{}. "
            "Install a current release of QGIS."
        ).format(*min_version, *sys.version_info[:2])

    def initProcessing(self) -> None:
        QgsMessageLog.logMessage(self._message, _TITLE, Qgis.MessageLevel.Critical)

    def initGui(self) -> None:
        utils.iface.messageBar().pushCritical(_TITLE, self._message)

    def unload(self) -> None:
        """Do nothing, because nothing was registered."""
