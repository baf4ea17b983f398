import shutil
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from builders import SAMPLE_DIRECTORY, SHARED_DATA_DIRECTORY, LogCapture
from flood_susceptibility import classFactory
from flood_susceptibility.evidence.inputs import FloodInputs
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.features.terrain_features import terrain_features
from flood_susceptibility.workflows.predict.predict_raster import predict_raster
from flood_susceptibility.workflows.samples.sample_labeled import sample_labeled
from flood_susceptibility.workflows.train.train import train


def pytest_configure(config):
    if find_spec("qgis") is None:
        config.pluginmanager.import_plugin("without_qgis")


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def log():
    return LogCapture()


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA_DIRECTORY.is_dir():
        pytest.skip("The real study areas are not part of the project, and are absent here.")
    return SHARED_DATA_DIRECTORY


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """Return the paths of a copy of the sample data and of the outputs of each step."""
    directory = shutil.copytree(SAMPLE_DIRECTORY, tmp_path_factory.mktemp("sample") / "data")
    output_names = ("stack.tif", "samples.gpkg", "model.floodmodel", "probability.tif")
    paths = [*directory.iterdir(), *(directory / name for name in output_names)]
    files = SimpleNamespace(**{path.stem: str(path) for path in paths})
    files.inputs = FloodInputs(files.floods, study_area=files.study_area)
    terrain_features(files.dem, files.stack)
    sample_labeled(files.stack, files.inputs, files.samples, count=1000)
    train(TrainingInputs(files.samples, files.stack), files.model, method="Random forest")
    predict_raster(files.model, files.stack, files.probability)
    return files


@pytest.fixture
def run_algorithm(processing, qgis_new_project):
    """Return a function that runs an algorithm in this process's QGIS."""
    return lambda name, feedback=None, **parameters: processing.run(
        f"floodsusceptibility:{name}", parameters, feedback=feedback
    )


@pytest.fixture(scope="session")
def processing(qgis_processing):
    """Yield QGIS's processing module, with the plugin loaded."""
    import processing
    from processing.gui import Postprocessing

    Postprocessing.iface = None  # as in qgis_process; pytest-qgis's mock has no layer tree
    plugin = classFactory(None)
    plugin.initGui()
    yield processing
    plugin.unload()
