"""Explain a model's prediction for each cell of a feature stack."""

from collections.abc import Sequence

from ...core import SILENT, Job
from ...explanation.shap_values import Explainer
from ...features.stack import Stack
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import GEOTIFF_SUFFIXES, OutputTransaction
from ...io.resource_limits import check_disk_space
from ...io.sources import PathLike, Source
from ...prediction.explanation import write_explanation
from ...prediction.raster import find_extent_window
from ...prediction.rows import load_for_prediction


@enable_gdal_exceptions()
def explain_raster(
    model: PathLike,
    stack: Source,
    output: PathLike,
    *,
    extent: Sequence[float] | None = None,
    output_driver: PathLike | None = None,
    job: Job = SILENT,
) -> None:
    """Write SHAP values, which add up to the log-odds of `predict_raster`'s map.

    They are exact for boosting, the ensemble and linear models, and sampled for other methods.

    Parameters
    ----------
    model : PathLike
        Trained model (.floodmodel).
    stack : Source
        Feature stack. Its bands are matched to the model's features by name.
    output : PathLike
        GeoTIFF in log-odds: a band for each feature, "location" if the model uses it, and
        "base_value".
    extent : sequence of float, optional
        (xmin, ymin, xmax, ymax) in the CRS of `stack`. Selects the cells whose centres lie in it.
    output_driver : PathLike, optional
        GeoTIFF of the group of features with the largest absolute sum of values.
    job : Job
        Progress, cancellation, logging and threads.

    Raises
    ------
    InputError
        If the values are sampled and there are over 100,000 cells, or an input is invalid.
    """
    with OutputTransaction(model, stack) as outputs, Stack(stack) as features:
        path = outputs.stage_file(output, *GEOTIFF_SUFFIXES)
        driver_path = outputs.stage_raster(output_driver)
        explainer = Explainer(load_for_prediction(model, job))
        area = features.grid.full_window if extent is None else find_extent_window(features, extent)
        cell_count = features.grid.crop_to(area).cell_count
        explainer.check_row_count(cell_count, "Choose a smaller EXTENT, or the method Ensemble.")
        check_disk_space({path.parent: 4 * cell_count * len(explainer.names)})
        kind = "exact" if explainer.is_exact else "sampled from permutations"
        job.log(
            f"The SHAP values are {kind}. They show what the model does, not what causes floods."
        )
        write_explanation(explainer, features, path, driver_path, area, job)
