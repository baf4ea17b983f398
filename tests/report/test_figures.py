"""A report's title, first page and saved figures."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.image import imread
from sklearn.metrics import cohen_kappa_score

from builders import ReportPage, make_samples, read_table, write_vector
from flood_susceptibility import api
from flood_susceptibility.metrics.classification import compute_class_scores
from flood_susceptibility.report.client_text import simplify_warning
from flood_susceptibility.training.splits import make_splits


def test_kappa_equals_scikit_learn():
    counts = [30, 10, 25, 135]
    expected = cohen_kappa_score(np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts))
    assert compute_class_scores(*counts)["kappa"] == pytest.approx(expected)


def test_comparison_saves_each_figure_with_its_data_and_names_a_response_against_physics():
    geometries, fields = make_samples(400)
    samples = write_vector(
        "s.gpkg", geometries, label=fields["label"], hand=fields["a"], gfi=-fields["b"]
    )
    _, results = api.compare_models(
        api.TrainingInputs(samples, None, ["hand", "gfi"]),
        "t.csv",
        methods=["Logistic regression"],
        validations=["80/20 split"],
        test_fraction=0.3,
        title="<i>Thesis</i>",
        output_report="r.html",
        output_figures="figures",
    )
    (result,), page = results["Logistic regression"], ReportPage("r.html")
    assert result.validation == "70/30 split" and page.texts["h1"] == ["<i>Thesis</i>"]
    assert result.reliability.weight.sum() == pytest.approx(0.3 * 400, rel=0.05)
    assert "Susceptibility rises with hand" in page.text and "with gfi" not in page.text
    assert len(list(Path("figures").iterdir())) == 3 * len(page.links)
    (path,) = Path("figures").glob("*_roc.csv")
    table = read_table(path)
    rows = table["series"] == f"Logistic regression (AUC {result.scores['auc']:.3f})"
    x, y = (table[name][rows].astype(float) for name in ("False-positive rate", "Recall"))
    assert np.diff(x) @ (y[1:] + y[:-1]) / 2 == pytest.approx(result.scores["auc"], abs=0.005)
    assert imread(path.with_suffix(".png")).shape[0] == 3 * 300
    assert "<svg" in path.with_suffix(".svg").read_text("utf-8")


@pytest.mark.parametrize("fraction", [0.2, 0.33, 0.35, 0.5])
def test_split_holds_out_its_fraction_of_each_class(fraction):
    labels = np.repeat([1, 0], [40, 360])
    dataset = SimpleNamespace(labels=labels, locations=None)
    (split,) = make_splits(["80/20 split"], dataset, None, 5, 0, fraction)
    test_counts = np.bincount(labels[split.folds == 0])
    np.testing.assert_allclose(test_counts / [360, 40], fraction, atol=0.03)


def test_first_page_has_zones_but_no_parameter_keys(sample):
    outputs = {"output_zones": "z.tif", "output_report": "r.html"}
    api.map_susceptibility(
        sample.dem, sample.events, "p.tif", method="Logistic regression", **outputs
    )
    first_page, rest = Path("r.html").read_text("utf-8").split("<h2>Map</h2>")
    assert "Very high" in first_page and "Flood reports come from" in first_page
    assert "BACKGROUND" not in first_page and "BACKGROUND" in rest


def test_simplify_warning_drops_coordinates_and_advice_but_keeps_names():
    warning = (
        'DEM "SRTM_N45" cuts rivers that enter it at x 7.5, y -4.25; x 1e+07, y 3 and 2 more. '
        "Their area is small. Set INFLOWS to Automatic."
    )
    assert (
        simplify_warning(warning)
        == 'DEM "SRTM_N45" cuts rivers that enter it. Their area is small.'
    )
    assert simplify_warning("BACKGROUND was not used.") == ""
    assert simplify_warning("No STUDY_AREA is given.") == "No study area is given."


def test_report_of_model_that_cannot_be_explained_says_why():
    geometries, fields = make_samples(100)
    samples = write_vector("s.gpkg", geometries, label=fields["label"], base_value=fields["a"])
    inputs = api.TrainingInputs(samples, None, ["base_value"])
    api.train(inputs, "m.floodmodel", method="Threshold", folds=2, output_report="r.html")
    assert 'A feature is named "location" or "base_value"' in ReportPage("r.html").text
