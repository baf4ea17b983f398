"""A pytest plugin for environments without QGIS: it skips a test when the test first uses QGIS.

That is when it requests a fixture of pytest-qgis, uses a name imported from `qgis`, or starts a
process that runs QGIS. The other tests of the same module still run.
"""

import re
import sys
from types import ModuleType

import pytest


def skip_test(*_, **__):
    pytest.skip("QGIS is not installed.")


class QgisPlaceholder:
    __call__ = skip_test

    def __getattr__(self, name):
        if name.startswith(("_", "pytest")):  # pytest inspects the globals of each test module
            raise AttributeError(name)
        return self


class QgisModule(ModuleType):
    def __getattr__(self, name):
        return getattr(QgisPlaceholder(), name)


def skip_qgis_subprocess(event, arguments):
    if event == "subprocess.Popen" and re.search(r"qgis_process|from qgis\b", str(arguments[1])):
        skip_test()


def pytest_configure():
    qt_modules = ("qgis.PyQt", "qgis.PyQt.QtCore", "qgis.PyQt.QtGui")
    for name in ("qgis", "qgis.core", "qgis.gui", *qt_modules):
        sys.modules[name] = QgisModule(name)
    sys.addaudithook(skip_qgis_subprocess)


@pytest.fixture(scope="session")
def qgis_app():
    skip_test()


@pytest.fixture(scope="session")
def qgis_processing():
    skip_test()


@pytest.fixture
def qgis_new_project():
    skip_test()
