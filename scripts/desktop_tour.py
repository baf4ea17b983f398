"""Drive the QGIS desktop from inside it, and save screenshots. screenshots.py starts this script.

After `install`, the parts are `tutorial`, `losses`, `dialogs` (every tool and chain) and `reload`.
"""

import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

import processing
import qgis.utils
from processing.gui.ProviderActions import ProviderContextMenuActions
from qgis.core import QgsApplication, QgsMapLayer, QgsProcessingModelAlgorithm, QgsProject
from qgis.gui import QgsProcessingToolboxTreeView
from qgis.PyQt.QtCore import QEventLoop, QTimer
from qgis.PyQt.QtWidgets import QAction, QApplication, QWidget
from qgis.utils import iface

OUTPUT_DIRECTORY = Path(os.environ["TOUR_OUTPUT_DIRECTORY"])
PLUGIN, PROVIDER = "flood_susceptibility", "floodsusceptibility"


def process_events(interval_ms: int = 700, condition: Callable[[], bool] = lambda: True) -> None:
    while True:
        loop = QEventLoop()
        QTimer.singleShot(interval_ms, loop.quit)
        loop.exec()
        if condition():
            return


def save_screenshot(widget: QWidget, name: str) -> None:
    process_events(condition=lambda: not iface.mapCanvas().isDrawing())
    widget.grab().save(str(OUTPUT_DIRECTORY / f"{name}.png"))


def open_dialog(algorithm: str, parameters: dict[str, object]) -> QWidget:
    dialog = processing.createAlgorithmDialog(f"{PROVIDER}:{algorithm}", parameters)
    dialog.resize(1000, 800)
    dialog.show()
    return dialog


def run_dialog(algorithm: str, parameters: dict[str, object], name: str | None = None) -> dict:
    dialog = open_dialog(algorithm, parameters)
    if name:
        save_screenshot(dialog, name)
    dialog.runButton().click()
    process_events(condition=dialog.runButton().isEnabled)
    if not dialog.wasExecuted():
        save_screenshot(dialog, "failure")
        raise RuntimeError(f"{algorithm} failed")
    results = dialog.results()
    dialog.close()
    return results


def get_layer(name: str) -> QgsMapLayer:
    layers = {layer.name(): layer for layer in QgsProject.instance().mapLayers().values()}
    assert name in layers, f"{name} is not among {list(layers)}"
    return layers[name]


def show_layers(*names: str) -> None:
    """Show only the layers in `names`, with the first on top."""
    root = QgsProject.instance().layerTreeRoot()
    iface.messageBar().clearWidgets()
    qgis.utils.plugins["processing"].resultsDock.hide()
    for node in root.findLayers():
        node.setItemVisibilityChecked(node.name() in names)
        node.setExpanded(node.name() in names and node.name() != "Sample DEM")
    root.setHasCustomLayerOrder(True)
    root.setCustomLayerOrder([get_layer(name) for name in names])
    process_events()
    iface.mapCanvas().zoomToFullExtent()


def capture_designer(chain: QgsProcessingModelAlgorithm, name: str) -> None:
    (action,) = (
        entry for entry in ProviderContextMenuActions.actions if PLUGIN in entry.__module__
    )
    action.setData(chain, None)
    assert action.isEnabled()
    action.execute()
    (designer,) = (
        w
        for w in QApplication.topLevelWidgets()
        if w.inherits("QgsModelDesignerDialog") and w.isVisible()
    )
    designer.resize(1400, 860)
    process_events()
    designer.findChild(QAction, "mActionZoomToItems").trigger()
    save_screenshot(designer, name)
    designer.hide()


def capture_tutorial() -> None:
    toolbox = QgsProcessingToolboxTreeView()
    toolbox.setFilterString(PROVIDER)
    toolbox.setHeaderHidden(True)
    toolbox.resize(360, 900)
    toolbox.show()
    save_screenshot(toolbox, "toolbox")
    toolbox.close()
    run_dialog("loadsampledata", {})
    inputs = {
        "DEM": get_layer("Sample DEM"),
        "FLOODS": get_layer("Simulated floods"),
        "STUDY_AREA": get_layer("Study area"),
    }
    report = run_dialog("mapsusceptibility", inputs, "dialog")["OUTPUT_REPORT"]
    Path(os.environ["TOUR_REPORT"]).write_bytes(Path(report).read_bytes())
    show_layers("Study area", "Simulated floods", "Flood probability", "Sample DEM")
    save_screenshot(iface.mainWindow(), "canvas")
    show_layers("Flood zones")
    save_screenshot(iface.mainWindow(), "zones")
    run_dialog(
        "exposure",
        {
            "ZONES": get_layer("Flood zones"),
            "ASSETS": get_layer("Made-up assets"),
            "VALUE_FIELD": "value",
        },
    )
    table = iface.showAttributeTable(get_layer("Exposure"))
    table.resize(620, 280)
    save_screenshot(table, "exposure")
    table.close()
    capture_designer(
        QgsApplication.processingRegistry().algorithmById(f"{PROVIDER}:Few labels to map"), "chain"
    )


def capture_losses() -> None:
    QgsProject.instance().clear()
    results = run_dialog("loadsampledata", {})
    names = [f"OUTPUT_DEPTH_{years}" for years in (10, 100, 500)]
    outputs = dict.fromkeys(
        [*(name for name in results if "DEPTH" not in name), *names], "TEMPORARY_OUTPUT"
    )
    paths = processing.run(f"{PROVIDER}:loadsampledata", outputs)
    dem, maps = get_layer("Sample DEM"), [paths[name] for name in names]
    floods = {"FLOODS": get_layer("Simulated floods"), "STUDY_AREA": get_layer("Study area")}
    run_dialog("flooddepth", {"DEM": dem, **floods})
    run_dialog(
        "annualprobability", {"DEM": dem, "FLOOD_MAPS": maps, "RETURN_PERIODS": "10,100,500"}
    )
    inputs = {
        "DEPTHS": get_layer("Flood depths (m), 500 years shown"),
        "ASSETS": get_layer("Made-up assets"),
        "VALUE_FIELD": "value",
        "CURVE": "JRC North America residential",
    }
    run_dialog("expectedloss", inputs)
    show_layers("Flood depth (m)", "Sample DEM")
    save_screenshot(iface.mainWindow(), "depth")
    show_layers("Assets with losses", "Annual probability of flooding", "Sample DEM")
    save_screenshot(iface.mainWindow(), "losses")


def capture_dialogs() -> None:
    for algorithm in QgsApplication.processingRegistry().providerById(PROVIDER).algorithms():
        dialog = open_dialog(algorithm.name(), {})
        save_screenshot(dialog, f"dialog-{algorithm.name()}")
        dialog.close()
        if isinstance(algorithm, QgsProcessingModelAlgorithm):
            capture_designer(algorithm, f"designer-{algorithm.name()}")


def check_reload() -> None:
    registry, actions = QgsApplication.processingRegistry(), ProviderContextMenuActions.actions
    initial_counts = len(registry.algorithms()), len(actions)
    qgis.utils.unloadPlugin(PLUGIN)
    assert registry.providerById(PROVIDER) is None and len(actions) == initial_counts[1] - 1
    assert not (stale_modules := [name for name in sys.modules if name.startswith(PLUGIN)]), (
        stale_modules
    )
    assert qgis.utils.loadPlugin(PLUGIN) and qgis.utils.startPlugin(PLUGIN)
    assert (len(registry.algorithms()), len(actions)) == initial_counts


def install_plugin() -> None:
    """Install the ZIP that TOUR_ZIP names into a profile that lacks the plugin."""
    import pyplugin_installer

    assert QgsApplication.processingRegistry().providerById(PROVIDER) is None
    pyplugin_installer.instance().installFromZipFile(os.environ["TOUR_ZIP"])
    assert sys.modules[PLUGIN].__path__[0].startswith(QgsApplication.qgisSettingsDirPath())


PARTS = {
    "install": install_plugin,
    "tutorial": capture_tutorial,
    "losses": capture_losses,
    "dialogs": capture_dialogs,
    "reload": check_reload,
}


def main() -> None:
    status = 0
    try:
        iface.mainWindow().resize(1200, 800)
        iface.mainWindow().findChild(QWidget, "Browser").hide()
        iface.messageBar().clearWidgets()
        for part in os.environ["TOUR_PARTS"].split():
            PARTS[part]()
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
        status = 1
    os._exit(status)  # closing the window would ask whether to save the project


QTimer.singleShot(2000, main)
