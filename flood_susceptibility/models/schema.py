"""The stored names of a model file's records and fields. docs/model-format.md describes them.

Stored names are part of the file format and never change. Python names may.
"""

from dataclasses import dataclass

from .applicability import Applicability
from .band import Band
from .calibration import Calibration
from .encoding import Encoding
from .label_distance import LabelDistance
from .model import Model
from .predictors.binning import Binning
from .predictors.boosting import BoostedTrees, Boosting
from .predictors.ensemble import Ensemble
from .predictors.forest import Forest, Trees
from .predictors.kernel import KernelExpansion
from .predictors.linear import Linear
from .predictors.local_correction import LocalCorrection
from .predictors.local_ensemble import LocalForestEnsemble, LocalLinearEnsemble
from .predictors.scaling import Scaling
from .uncertainty import Uncertainty


@dataclass(frozen=True)
class RecordSchema:
    kind: str
    attributes: dict[str, str]  # by stored name, in the stored order


def _define_record(kind: str, fields: str) -> RecordSchema:
    """`fields` lists stored names, each as `stored:attribute` where the two differ."""
    pairs = (field.split(":") for field in fields.split())
    return RecordSchema(kind, {names[0]: names[-1] for names in pairs})


_LOCAL_FIELDS = (
    "centres reach:support_radii full_weight:saturation_weight far_slope:global_slope "
    "far_shift:global_shift far:global_predictor"
)
SCHEMA: dict[type, RecordSchema] = {
    Model: _define_record(
        "Model",
        "method encoding predictor calibration applicability meaning:value_kind crs settings "
        "scores uncertainty tributaries:tributary_predictor",
    ),
    Encoding: _define_record("Encoding", "bands categories"),
    Band: _define_record(
        "Band",
        "name unit categorical measure stream_area_km2 window_m mapped_rivers "
        "reduced_stream_area_km2 inflows inflow_points",
    ),
    Calibration: _define_record("Calibration", "slope intercept threshold flood_percentiles"),
    Applicability: _define_record(
        "Applicability", "scaling weights references limit:threshold min_cluster_size radii"
    ),
    Scaling: _define_record("Scaling", "knee:asinh_scale centre spread:scale"),
    Linear: _define_record("Linear", "scaling coefficients intercept"),
    KernelExpansion: _define_record(
        "KernelExpansion", "scaling centres sigma coefficients intercept"
    ),
    Binning: _define_record("Binning", "centres edges"),
    Trees: _define_record(
        "Trees", "feature last_low_bin:bin_threshold low:left_child high:right_child roots"
    ),
    BoostedTrees: _define_record(
        "BoostedTrees", "feature bin_threshold leaf_values leaf_counts intercept"
    ),
    Boosting: _define_record("Boosting", "binning trees"),
    Ensemble: _define_record(
        "Ensemble", "binning free physical label_distance correction far_slope far_shift"
    ),
    LocalCorrection: _define_record("LocalCorrection", "means loadings coefficients"),
    LabelDistance: _define_record("LabelDistance", "origin spacing block_size distances"),
    Uncertainty: _define_record("Uncertainty", "near_deviation far_deviation label_distance"),
    Forest: _define_record("Forest", "binning trees"),
    LocalLinearEnsemble: _define_record("LinearBlend", f"{_LOCAL_FIELDS} coefficients"),
    LocalForestEnsemble: _define_record("ForestBlend", f"{_LOCAL_FIELDS} batches trees:tree_count"),
}
