"""The plugin loads, or reports the cause, on QGIS builds other than the tested ones."""

import ast
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from qgis.core import QgsApplication, QgsProcessingException

from builders import (
    ROOT,
    make_random_dem,
    run_in_subprocess,
    write_raster,
)
from flood_susceptibility import classFactory


def test_class_factory_old_python_shows_a_message(qgis_app, monkeypatch):
    iface = Mock()
    monkeypatch.setattr("qgis.utils.iface", iface)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 9, 5))
        plugin = classFactory(iface)
    plugin.initProcessing()
    plugin.initGui()
    plugin.unload()
    _, message = iface.messageBar().pushCritical.call_args.args
    assert "needs Python 3.11 or later, but QGIS runs on Python 3.9" in message
    for name in ("__init__.py", "qgis_plugin/__init__.py", "qgis_plugin/unsupported_python.py"):
        ast.parse((ROOT / "flood_susceptibility" / name).read_text(), feature_version=(3, 9))


def test_init_gui_without_modeler_dialog_registers_the_tools():
    process = run_in_subprocess("""
from qgis.core import QgsApplication
application = QgsApplication([], False)
sys.path.append(application.pkgDataPath() + "/python/plugins")
import processing
sys.modules["processing.modeler.ModelerDialog"] = None
from flood_susceptibility import classFactory
plugin = classFactory(None)
plugin.initGui()
print(application.processingRegistry().algorithmById("floodsusceptibility:drainage").name())
plugin.unload()
""")
    assert process.stdout.strip() == "drainage", process.stderr


def test_provider_raster_formats_for_qgis_4_are_geotiff(processing):
    provider = QgsApplication.processingRegistry().providerById("floodsusceptibility")
    formats = provider.supportedOutputRasterLayerFormatAndExtensions()
    assert formats == [("GTiff", "tif"), ("GTiff", "tiff")]


@pytest.mark.parametrize("error", ["ImportError", "ValueError"])
def test_can_execute_library_failing_on_import_quotes_the_error(processing, monkeypatch, error):
    Path("scipy.py").write_text(f"raise {error}('binary mismatch')")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "scipy")
    algorithm = QgsApplication.processingRegistry().algorithmById("floodsusceptibility:drainage")
    can_execute, message = algorithm.canExecute()
    assert not can_execute
    assert f"needs scipy, which fails on import ({error}: binary mismatch)" in message


def test_run_subpackage_failing_on_import_gives_a_message(run_algorithm, monkeypatch):
    monkeypatch.setattr(
        "flood_susceptibility.workflows.features.drainage.drainage",
        Mock(side_effect=ImportError("dlopen failed", name="_propack")),
    )
    with pytest.raises(QgsProcessingException, match=r"^This tool needs _propack, which fails"):
        run_algorithm(
            "drainage", DEM=write_raster("dem.tif", make_random_dem((9, 9))), OUTPUT_AREA="a.tif"
        )


def test_plugin_on_load_imports_no_heavy_library():
    code = (
        "from qgis.core import QgsApplication; application = QgsApplication([], False)\nfrom "
        "flood_susceptibility import classFactory\nplugin = classFactory(None); "
        "plugin.initProcessing()\nprint(sorted({'osgeo.gdal', 'scipy', 'sklearn', 'matplotlib', "
        "'jinja2'} & set(sys.modules))); plugin.unload()"
    )
    assert run_in_subprocess(code).stdout.strip() == "[]"
