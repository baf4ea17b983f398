"""Geographically weighted logistic regression, against GWR4 and against one fit at a time."""

import re

import numpy as np
import pytest
from osgeo import gdal
from scipy.optimize import root
from scipy.special import expit

from builders import make_point, make_samples, read_table, write_vector
from flood_susceptibility.core import SILENT
from flood_susceptibility.estimators.base import FitData
from flood_susceptibility.estimators.local.gw_logistic import GWLogisticRegression
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.train.train import train

CLEARWATER = ["Elev", "Slope", "SinAspct", "CosAspct", "AbsSouth", "DistStrm"]
RUNS = {
    "BS_F": ("Bisquare", "Fixed", 19642.170),
    "BS_NN": ("Bisquare", "Adaptive", 158),
    "GS_F": ("Gaussian", "Fixed", 8929.061),
    "GS_NN": ("Gaussian", "Adaptive", 64),
}


def solve_score_equations(design, labels, weights):
    """Return the weighted maximum-likelihood coefficients, from a general root finder."""
    basis, triangle = np.linalg.qr(design)  # the root finder needs well-conditioned columns
    solution = root(
        lambda terms: (weights * (labels - expit(basis @ terms))) @ basis, np.zeros(len(triangle))
    )
    assert solution.success
    return np.linalg.solve(triangle, solution.x)


def train_local_model(inputs, **options):
    trained = train(
        inputs,
        "m.floodmodel",
        method="GW logistic regression",
        options=options,
        folds=0,
        output_local="local.gpkg",
    )
    return trained.model.scores["aicc"], read_table("local.gpkg")


@pytest.mark.parametrize("run_name", RUNS)
def test_gw_logistic_with_clearwater_data_matches_gwr4_coefficients_and_aicc(shared_data, run_name):
    directory, (kernel, kind, bandwidth) = shared_data / "clearwater", RUNS[run_name]
    inputs = TrainingInputs(directory / "landslides.csv", None, CLEARWATER, label_field="Landslid")
    expected = np.genfromtxt(
        directory / f"clearwater_{run_name}_listwise.csv", delimiter=",", names=True
    )
    summary = (directory / f"clearwater_{run_name}_summary.txt").read_text()
    gwr4_aicc = float(re.findall(r"AICc: +([\d.]+)", summary)[-1])
    options = {"kernel": kernel, "bandwidth_type": kind, "penalty": 0}
    aicc, local = train_local_model(inputs, bandwidth=bandwidth, **options)
    assert aicc == pytest.approx(gwr4_aicc, abs=0.05)
    for name in ["Intercept", *CLEARWATER]:
        coefficient_field, t_field = (
            ("intercept", "t_intercept") if name == "Intercept" else (f"coef_{name}", f"t_{name}")
        )
        errors = np.abs(local[coefficient_field] - expected[f"est_{name}"]) - 5e-7
        assert (errors <= 1e-3 * expected[f"se_{name}"]).all()
        np.testing.assert_allclose(local[t_field], expected[f"t_{name}"], atol=0.01)
    assert train_local_model(inputs, **options)[0] <= min(gwr4_aicc, aicc) + 1e-4


@pytest.mark.parametrize("kernel", ["Bisquare", "Gaussian"])
def test_gw_logistic_without_penalty_matches_weighted_regression_in_feature_units(kernel):
    geometries, fields = make_samples(200)
    fields["a"] = 500 + 40 * fields["a"]
    samples = write_vector("s.gpkg", geometries, **fields)
    _, local = train_local_model(
        TrainingInputs(samples, None, ["b", "a"]), kernel=kernel, bandwidth=120, penalty=0
    )
    coordinates = np.array([geometry.GetPoint_2D() for geometry in local["geometry"]])
    for row in (0, 57, 199):
        distance = np.hypot(*(coordinates - coordinates[row]).T)
        scaled = distance / np.sort(distance)[119]
        weights = (
            np.maximum(1 - scaled**2, 0) ** 2 if kernel == "Bisquare" else np.exp(-(scaled**2) / 2)
        )
        design = np.column_stack([np.ones(200), fields["a"], fields["b"]])
        expected = solve_score_equations(design, fields["label"], weights)
        actual = [local[name][row] for name in ("intercept", "coef_a", "coef_b")]
        np.testing.assert_allclose(actual, expected, rtol=1e-4)


def test_gw_logistic_with_fixed_bandwidth_uses_ground_metres_in_any_crs():
    geometries, fields = make_samples(200)
    write_vector("s.gpkg", geometries, **fields)
    results = []
    for name, crs in (
        ("utm.gpkg", "EPSG:32632"),
        ("deg.gpkg", "EPSG:4326"),
        ("web.gpkg", "EPSG:3857"),
    ):
        gdal.VectorTranslate(name, "s.gpkg", dstSRS=crs).Close()
        inputs = TrainingInputs(name, None, ["a", "b"])
        results.append(
            train_local_model(inputs, bandwidth_type="Fixed", bandwidth=4000)[1]["coef_a"]
        )
    np.testing.assert_allclose(results[1:], [results[0]] * 2, atol=0.005)


def test_gw_logistic_with_sign_changing_coefficient_recovers_probability():
    generator = np.random.default_rng(0)
    coordinates, feature = generator.uniform(0, 1e4, (2500, 2)), generator.normal(size=2500)
    true_probability = expit(4 * np.cos(coordinates[:, 0] / 1e4 * np.pi) * feature)
    rows = np.column_stack([feature, coordinates])
    estimator = GWLogisticRegression().fit(
        rows[:1500], generator.random(1500) < true_probability[:1500]
    )
    assert (
        np.abs(estimator.predict_proba(rows[1500:])[:, 1] - true_probability[1500:]).mean() < 0.07
    )
    assert (
        np.abs(
            estimator.global_.predict_proba(rows[1500:, :1])[:, 1] - true_probability[1500:]
        ).mean()
        > 0.2
    )


def test_local_layer_with_dropped_rows_keeps_row_order():
    geometries, fields = make_samples(100)
    fields["a"] = [None, *fields["a"][1:].tolist()]
    samples = write_vector("s.gpkg", [*geometries[:-1], make_point(1, 1)], **fields)
    _, local = train_local_model(TrainingInputs(samples, None, ["a"]), bandwidth=50)
    assert [value is None for value in local["coef_a"]] == [True] + [False] * 99
    assert local["geometry"][-1].ExportToWkt() == "POINT (500045 4999955)"


def test_local_standard_errors_with_resampled_labels_match_empirical_deviation():
    """The second feature is constant within each neighbourhood, so it rests on the global fit."""
    generator = np.random.default_rng(0)
    coordinates = generator.uniform(0, 1000, (400, 2))
    features = np.column_stack([generator.normal(size=400), coordinates[:, 0] / 300 - 1.7]).astype(
        "f4"
    )
    probability = 1 / (1 + np.exp(-features @ [1, 0.8]))
    estimates = []
    for _ in range(60):
        labels = (generator.random(400) < probability).astype(int)
        fit_data = FitData(features, labels, names=["a", "b"], locations=coordinates)
        columns = (
            GWLogisticRegression(bandwidth=60, penalty=5)
            .fit_data(fit_data)
            .build_local_table(fit_data, SILENT)
            .columns
        )
        estimates.append([[columns[f"{kind}_{name}"] for name in "ab"] for kind in ("coef", "t")])
    coefficients, t_values = np.swapaxes(estimates, 0, 1)
    ratio = np.mean(coefficients / t_values, axis=0) / coefficients.std(axis=0)
    np.testing.assert_allclose(np.median(ratio, axis=1), 1, atol=0.15)
