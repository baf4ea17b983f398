"""The Processing provider and its list of algorithms."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..core.resources import RESOURCES
from ..estimators.registry import METHODS
from .algorithm import ICON
from .algorithms.check.compare_models import CompareModels
from .algorithms.check.evaluate_map import EvaluateMap
from .algorithms.check.learning_curve import LearningCurve
from .algorithms.check.screen_factors import ScreenFactors
from .algorithms.deliver.classify_zones import ClassifyZones
from .algorithms.deliver.export_map import ExportMap
from .algorithms.deliver.exposure import Exposure
from .algorithms.depth.annual_probability import AnnualProbability
from .algorithms.depth.expected_loss import ExpectedLoss
from .algorithms.depth.flood_depth import FloodDepth
from .algorithms.features.add_factors import AddFactors
from .algorithms.features.catchment_factors import CatchmentFactors
from .algorithms.features.drainage import Drainage
from .algorithms.features.terrain_features import TerrainFeatures
from .algorithms.predict.explain_raster import ExplainRaster
from .algorithms.predict.predict_features import PredictFeatures
from .algorithms.predict.predict_raster import PredictRaster
from .algorithms.samples.sample_catchments import SampleCatchments
from .algorithms.samples.sample_labeled import SampleLabeled
from .algorithms.samples.sample_unlabeled import SampleUnlabeled
from .algorithms.start.load_sample_data import LoadSampleData
from .algorithms.start.map_susceptibility import MapSusceptibility
from .algorithms.start.screen_dem import ScreenDem
from .algorithms.train.train import Train
from .chain import Chain

_RASTER_EXTENSIONS = ("tif", "tiff")
_ALGORITHMS = (
    MapSusceptibility,
    ScreenDem,
    LoadSampleData,
    Drainage,
    TerrainFeatures,
    AddFactors,
    CatchmentFactors,
    SampleLabeled,
    SampleUnlabeled,
    SampleCatchments,
    ScreenFactors,
    CompareModels,
    LearningCurve,
    EvaluateMap,
    PredictRaster,
    PredictFeatures,
    ExplainRaster,
    ClassifyZones,
    Exposure,
    ExportMap,
    FloodDepth,
    AnnualProbability,
    ExpectedLoss,
)


class Provider(QgsProcessingProvider):
    _include_chains = False

    def id(self) -> str:
        return "floodsusceptibility"

    def name(self) -> str:
        return "Flood Susceptibility"

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def svgIconPath(self) -> str:
        return str(ICON)

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return list(_RASTER_EXTENSIONS)

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """QGIS 4 calls this instead of `supportedOutputRasterLayerExtensions`."""
        return [("GTiff", extension) for extension in _RASTER_EXTENSIONS]

    def loadAlgorithms(self) -> None:
        for algorithm in _ALGORITHMS:
            self.addAlgorithm(algorithm())
        for method in METHODS.values():
            self.addAlgorithm(Train(method))
        for path in sorted(RESOURCES.glob("chains/*.model3")) if self._include_chains else ():
            chain = Chain()
            chain.fromFile(str(path))
            self.addAlgorithm(chain)

    def load_chains(self) -> None:
        """Load the chains. Register the provider first, or their child algorithms are not found."""
        self._include_chains = True
        self.refreshAlgorithms()
