"""Registers the provider with QGIS."""

import sys
from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from ..core.resources import RESOURCES
from .algorithm import ICON
from .algorithms.start.map_susceptibility import MapSusceptibility
from .parameters.factories import tr
from .provider import Provider

_MENU_NAME = "Flood Susceptibility"


def _open_main_dialog() -> None:
    from qgis import processing

    processing.execAlgorithmDialog(f"floodsusceptibility:{MapSusceptibility.identifier}")


class Plugin:
    def __init__(self, iface: Any) -> None:  # noqa: QGS105 (None in qgis_process)
        self._iface = iface
        self._menu_action: QAction | None = None
        self._provider: Provider | None = None
        self._actions: list[Any] = []
        self._translator = QTranslator()

    def initProcessing(self) -> None:
        if self._provider is None:
            locale = QLocale(QgsApplication.locale())
            if self._translator.load(locale, "flood_susceptibility", "_", str(RESOURCES / "i18n")):
                QCoreApplication.installTranslator(self._translator)
            provider = Provider()
            if QgsApplication.processingRegistry().addProvider(provider):
                self._provider = provider
                provider.load_chains()

    def initGui(self) -> None:
        self.initProcessing()
        if self._iface is not None:
            self._add_menu_action()
        try:
            from processing.gui.ProviderActions import ProviderContextMenuActions

            from .chain_editing import EditChain
        except ImportError:  # no stable API: QGIS 4 moves these modules to C++
            return
        self._actions = [EditChain()]
        ProviderContextMenuActions.registerProviderContextMenuActions(self._actions)

    def _add_menu_action(self) -> None:
        action = QAction(
            QIcon(str(ICON)), f"{tr(MapSusceptibility.title)}…", self._iface.mainWindow()
        )
        action.triggered.connect(_open_main_dialog)
        self._iface.addPluginToRasterMenu(_MENU_NAME, action)
        self._menu_action = action

    def unload(self) -> None:
        if self._menu_action:
            self._iface.removePluginRasterMenu(_MENU_NAME, self._menu_action)
            self._menu_action.deleteLater()
            self._menu_action = None
        if self._actions:
            from processing.gui.ProviderActions import ProviderContextMenuActions

            ProviderContextMenuActions.deregisterProviderContextMenuActions(self._actions)
        if self._provider and QgsApplication.processingRegistry().removeProvider(self._provider):
            self._provider = None
        QCoreApplication.removeTranslator(self._translator)
        self._actions = []
        # QGIS unloads only the modules that an import statement named. The others would stay in
        # sys.modules after a plugin upgrade.
        package = __name__.partition(".")[0]
        for name in [name for name in sys.modules if name.startswith(f"{package}.")]:
            del sys.modules[name]
