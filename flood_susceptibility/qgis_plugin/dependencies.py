"""Detect missing or broken libraries, and explain how to install them without breaking QGIS."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

BASE_LIBRARIES = ("numpy", "scipy", "osgeo")
TRAINING_LIBRARIES = (*BASE_LIBRARIES, "sklearn")
REPORT_LIBRARIES = ("matplotlib", "jinja2")
_PACKAGE_NAMES = {"sklearn": "scikit-learn", "osgeo": "gdal"}
# `import osgeo` alone succeeds where the bindings do not match NumPy.
_IMPORT_NAMES = {"osgeo": "osgeo.gdal_array"}
_MIN_GDAL_VERSION = (3, 8)


def check_libraries(modules: Sequence[str]) -> str:
    """Return an error message for the user, or "" if all `modules` can be imported."""
    missing_modules = [module for module in modules if find_spec(module) is None]
    for module in modules:  # each precedes those that depend on it
        if module in missing_modules:
            package_names = [_PACKAGE_NAMES.get(name, name) for name in missing_modules]
            return (
                f"This tool needs {' and '.join(package_names)}. "
                f"{_describe_installation(missing_modules, package_names)} Then restart QGIS."
            )
        try:
            import_module(_IMPORT_NAMES.get(module, module))
        except Exception as error:  # a binary mismatch also raises ValueError or AttributeError
            return describe_import_failure(_PACKAGE_NAMES.get(module, module), error)
    from osgeo import __version__ as gdal_version

    if tuple(map(int, gdal_version.split(".")[:2])) < _MIN_GDAL_VERSION:
        return f"This tool needs GDAL 3.8 or later, but QGIS runs on {gdal_version}."
    return ""


def describe_import_failure(library: str, error: Exception) -> str:
    return (
        f"This tool needs {library}, which fails on import ({type(error).__name__}: {error}). "
        "Reinstall that library without changing the version of NumPy, or update QGIS. Then "
        "restart QGIS."
    )


def _describe_installation(modules: list[str], package_names: list[str]) -> str:
    if Path(sys.prefix, "conda-meta").is_dir():
        return f"Run: conda install -c conda-forge --freeze-installed {' '.join(package_names)}."
    # A newer NumPy would break GDAL's bindings, and can stop QGIS from starting.
    numpy_pin = "" if "numpy" in modules else f' "numpy=={import_module("numpy").__version__}"'
    arguments = f"install --user {' '.join(package_names)}{numpy_pin}"
    if sys.platform == "win32":
        return f"In the OSGeo4W Shell, run: python -m pip {arguments}."
    if sys.platform == "darwin":
        return f"In a terminal, run the Python inside QGIS.app with: -m pip {arguments}."
    if "FLATPAK_ID" in os.environ:
        return f"Run: flatpak run --command=pip3 org.qgis.qgis {arguments}."
    packages = " ".join(f"python3-{module}" for module in modules)
    return f"Install it with your package manager, for example: sudo apt install {packages}."
