"""The bundled Processing models, run on the sample data."""

import numpy as np
import pytest
from qgis.core import QgsApplication

from builders import read_raster, read_table, write_raster
from flood_susceptibility.io.raster.reader import Raster


def run_chain(processing, name, **parameters):
    chain = QgsApplication.processingRegistry().algorithmById(f"floodsusceptibility:{name}")
    assert chain.validate()[0]
    outputs = {p.name(): "TEMPORARY_OUTPUT" for p in chain.destinationParameterDefinitions()}
    return processing.run(chain, {**outputs, "report": None, **parameters})


def test_few_labels_chain_with_sample_data_gives_high_auc(processing, sample):
    results = run_chain(processing, "Few labels to map", DEM=sample.dem, FLOODS=sample.floods)
    assert results["labels"].featureCount() == 100
    scores = processing.run(
        "floodsusceptibility:evaluatemap",
        {
            "INPUT": results["susceptibility"],
            "FLOODS": sample.floods,
            "STUDY_AREA": sample.study_area,
        },
    )
    assert scores["AUC"] > 0.9


@pytest.mark.parametrize("factor_count", [7, 10])
def test_catchments_chain_with_events_scores_every_catchment(processing, sample, factor_count):
    inputs = {
        "DEM": sample.dem,
        "FLOODS": sample.events,
        "STUDY_AREA": sample.study_area,
        "CATCHMENT_AREA": 8,
    }
    if factor_count == 10:
        with Raster(sample.dem) as dem:
            noise = np.random.default_rng(0).random(dem.grid.shape, "f4")
            inputs |= dict.fromkeys(
                ["RAINFALL", "NDVI"], write_raster("r.tif", noise, dem.grid.crs, dem.grid.transform)
            )
    results = run_chain(processing, "Events to scored catchments", **inputs, catchments="c.gpkg")
    assert len({row["method"] for row in results["scores"].getFeatures()}) == 6
    probability = read_table("c.gpkg")["probability"].astype(float)
    assert len(probability) > 90 and np.isfinite(probability).all()
    model = results["CHILD_INPUTS"]["comparemodels"]["FEATURE_FIELDS"]
    assert len(model) == factor_count


def test_exposure_chain_with_sample_data_accounts_for_total_value(processing, sample):
    inputs = {
        "DEM": sample.dem,
        "FLOODS": sample.floods,
        "STUDY_AREA": sample.study_area,
        "COUNT": 400,
    }
    results = run_chain(
        processing, "DEM to exposure table", **inputs, ASSETS=sample.assets, VALUE_FIELD="value"
    )
    assert (
        sum(row["value"] for row in results["exposure"].getFeatures())
        == read_table(sample.assets)["value"].sum()
    )
    assert np.unique(read_raster(results["zones"])).tolist() == [1, 2, 3, 4, 5]


def test_loss_chain_with_sample_data_accounts_for_every_asset(processing, sample):
    maps = [sample.depth_10, sample.depth_100, sample.depth_500]
    inputs = {"DEM": sample.dem, "FLOOD_MAPS": maps, "RETURN_PERIODS": "10,100,500"}
    inputs |= {"ASSETS": sample.assets, "VALUE_FIELD": "value", "CURVE": "JRC Europe residential"}
    results = run_chain(processing, "Return periods to loss table", **inputs)
    (summary,) = results["summary"].getFeatures()
    assert summary["assessed"] + summary["outside_map"] == results["losses"].featureCount() == 1500
    losses = (row["annual_loss"] or 0 for row in results["losses"].getFeatures())
    assert 0 < summary["annual_loss"] == pytest.approx(sum(losses))
