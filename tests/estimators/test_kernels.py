"""SVM and Laplacian SVM, against a general-purpose solver and scikit-learn."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from builders import make_box, make_samples, read_bands, read_table, write_vector
from flood_susceptibility.core import SILENT, InputError
from flood_susceptibility.estimators.kernel import graph, hinge
from flood_susceptibility.estimators.kernel.svm import SVM, LaplacianSVM
from flood_susceptibility.models.predictors.linear import Linear
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.check.learning_curve import learning_curve
from flood_susceptibility.workflows.features.terrain_features import terrain_features
from flood_susceptibility.workflows.samples.sample_unlabeled import sample_unlabeled
from flood_susceptibility.workflows.train.train import train

PAPER_PARAMETERS = {"standardise": False, "balance": False}


def compute_kernel(first, second, sigma):
    if sigma is None:
        return first @ second.T
    return np.exp(-cdist(first, second, "sqeuclidean") / (2 * sigma**2))


def compute_dense_laplacian(points, neighbours, rule, t):
    squares = cdist(points, points, "sqeuclidean")
    is_neighbour = np.isin(squares.argsort(axis=1).argsort(axis=1), range(1, neighbours + 1))
    is_edge = is_neighbour & is_neighbour.T if rule == "Mutual" else is_neighbour | is_neighbour.T
    weights = is_edge * np.exp(-squares / (4 * t**2))
    return np.diag(weights.sum(axis=1)) - weights


def minimize_objective(gram, signs, penalty):
    """Solve equation 7 as a quadratic program in the coefficients, intercept and slacks."""
    count, labeled = len(gram), len(signs)
    margins = np.column_stack([signs[:, None] * gram[:labeled], signs, np.eye(labeled)])
    linear = np.append(np.zeros(count + 1), np.ones(labeled) / labeled)
    solution = minimize(
        lambda x: x[:count] @ penalty @ x[:count] + linear @ x,
        np.append(np.zeros(count + 1), np.ones(labeled)),
        jac=lambda x: linear + np.append(2 * penalty @ x[:count], np.zeros(labeled + 1)),
        bounds=[(None, None)] * (count + 1) + [(0, None)] * labeled,
        constraints={"type": "ineq", "fun": lambda x: margins @ x - 1, "jac": lambda x: margins},
        method="SLSQP",
        options={"ftol": 1e-13, "maxiter": 3000},
    )
    return solution.fun


@pytest.mark.parametrize("sigma", [None, 1.5])
@pytest.mark.parametrize(
    ("gamma_i", "rule", "t"), [(0, "Mutual", 1), (30, "Mutual", 0.4), (8, "Either way", np.inf)]
)
def test_svm_with_any_kernel_and_graph_minimizes_objective(sigma, gamma_i, rule, t):
    generator = np.random.default_rng(0)
    points = generator.normal(size=(40, 3)).astype("f4").astype(float)
    signs = np.where(points[:15, 0] + generator.normal(size=15) > 0.3, 1, -1)
    parameters = {"kernel": "Gaussian" if sigma else "Linear", "sigma": sigma, "gamma_a": 0.01}
    weights = {"graph_weights": "Binary"} if t == np.inf else {"t": t}
    estimator = (
        LaplacianSVM(gamma_i=gamma_i, neighbours=4, graph=rule, **weights) if gamma_i else SVM()
    )
    estimator.set_params(**parameters, **PAPER_PARAMETERS).fit(
        points[:15], signs, unlabeled=points[15:]
    )
    smoothing = gamma_i / 40**2 * compute_dense_laplacian(points, 4, rule, t)

    predictor, values = estimator.predictor_, estimator.decision_function(points) / estimator.gain_
    coefficients = predictor.coefficients / estimator.gain_
    norm = coefficients @ (
        coefficients
        if isinstance(predictor, Linear)
        else compute_kernel(predictor.centres, predictor.centres, sigma) @ coefficients
    )
    actual = (
        np.maximum(1 - signs * values[:15], 0).mean() + 0.01 * norm + values @ smoothing @ values
    )
    gram = compute_kernel(points, points, sigma)
    assert actual == pytest.approx(
        minimize_objective(gram, signs, 0.01 * gram + gram @ smoothing @ gram), rel=1e-4
    )


def test_svm_with_gaussian_kernel_matches_scikit_learn():
    generator = np.random.default_rng(0)
    points, probes = (generator.normal(size=(count, 5)).astype("f4") for count in (600, 5000))
    labels = points[:, 0] ** 2 + generator.normal(size=600) > 1
    estimator = SVM(sigma=2, gamma_a=1 / (2 * 600 * 3), **PAPER_PARAMETERS).fit(points, labels)
    reference = SVC(C=3, gamma=1 / 8, tol=1e-6).fit(points, labels).decision_function(probes)
    np.testing.assert_allclose(
        estimator.decision_function(probes) / estimator.gain_, reference, atol=5e-4
    )
    np.testing.assert_array_equal(
        estimator.decision_function(probes[77:90]), estimator.decision_function(probes)[77:90]
    )


def test_laplacian_svm_with_one_label_per_moon_outperforms_svm():
    points, moon = make_moons(300, noise=0.05, random_state=0)
    labeled, parameters = (
        [np.argmax(moon == 0), np.argmax(moon == 1)],
        {"sigma": 0.35, "gamma_a": 1e-4},
    )
    with_graph = LaplacianSVM(**parameters, gamma_i=1e4, neighbours=7, graph="Either way")
    assert with_graph.fit(points[labeled], [0, 1], unlabeled=points).score(points, moon) == 1
    assert (
        SVM(**parameters).fit(points[labeled], [0, 1], unlabeled=points).score(points, moon) < 0.85
    )


def test_laplacian_svm_with_landmarks_approximates_exact_solution():
    _, fields = make_samples(2200)
    points, labels = np.column_stack([fields[name] for name in "abc"]), fields["label"]
    exact, approximate = (
        LaplacianSVM(landmarks=count).fit(points[:100], labels[:100], unlabeled=points[100:1200])
        for count in (1200, 100)
    )
    assert (exact.choices_["landmarks"], approximate.choices_["landmarks"]) == (1200, 100)
    aucs = [
        roc_auc_score(labels[1200:], estimator.decision_function(points[1200:]))
        for estimator in (exact, approximate)
    ]
    assert aucs[0] == pytest.approx(aucs[1], abs=0.002)


def test_solve_primal_with_weighted_costs_matches_libsvm():
    generator = np.random.default_rng(0)
    features, costs = generator.normal(size=(800, 30)), generator.uniform(0.1, 1, 800)
    labels = (features[:, :3].sum(axis=1) + generator.normal(size=800) > 1).astype(int)

    def compute_objective(weights, intercept):
        losses = np.maximum(1 - (2 * labels - 1) * (features @ weights + intercept), 0)
        return weights @ weights / 2 + costs @ losses

    approximate, exact = (
        solve(features, labels, costs, SILENT) for solve in (hinge.solve_primal, hinge.solve_hinge)
    )
    assert compute_objective(*approximate) == pytest.approx(compute_objective(*exact), rel=3e-3)


def test_find_nearest_neighbours_with_duplicate_points_excludes_self():
    _, indices = graph.find_nearest_neighbours(np.zeros((30, 2)), 4, SILENT)
    assert indices.shape == (30, 4) and (indices != np.arange(30)[:, None]).all()


def test_laplacian_svm_with_unlabeled_layer_or_null_labels_gives_same_model(log):
    geometries, fields = make_samples(300)
    labeled_fields, unlabeled_fields = (
        {name: column[part] for name, column in fields.items()}
        for part in (slice(12), slice(12, None))
    )
    labeled, unlabeled = (
        write_vector("l.gpkg", geometries[:12], **labeled_fields),
        write_vector("u.gpkg", geometries[12:], **unlabeled_fields),
    )
    combined = write_vector(
        "b.gpkg",
        geometries,
        **{**fields, "label": [*labeled_fields["label"].tolist(), *[None] * 288]},
    )
    probes = np.column_stack([fields["a"], fields["b"]])

    def train_and_predict(samples, method="Laplacian SVM", unlabeled=None, **options):
        inputs = TrainingInputs(samples, None, ["a", "b"], unlabeled=unlabeled)
        model = train(inputs, "m.floodmodel", method=method, options=options, job=log.job).model
        return model.predict_probability(probes)

    np.testing.assert_array_equal(
        train_and_predict(labeled, unlabeled=unlabeled), train_and_predict(combined)
    )
    assert all(
        f" {name} " in log for name in ("sigma", "gamma_a", "gamma_i", "t", "unlabeled_samples")
    )
    assert np.abs(train_and_predict(combined) - train_and_predict(combined, "SVM")).max() > 1e-3
    np.testing.assert_array_equal(
        train_and_predict(combined, gamma_i=0), train_and_predict(combined, "SVM")
    )
    np.testing.assert_array_equal(
        train_and_predict(labeled, unlabeled=unlabeled, gamma_i=0),
        train_and_predict(labeled, "SVM"),
    )


@pytest.mark.parametrize("method", ["SVM", "Laplacian SVM"])
def test_svm_with_two_labels_per_class_gives_high_auc(sample, method):
    rows = read_table(sample.samples)
    row_indices = [100, 400, 600, 900]
    samples = write_vector(
        "s.gpkg",
        [rows["geometry"][i].ExportToWkt() for i in row_indices],
        "EPSG:4269",
        label=rows["label"][row_indices],
    )
    model = train(TrainingInputs(samples, sample.stack), "m.floodmodel", method=method).model
    assert model.settings["unlabeled_samples"] == 3000 and model.calibration.slope == 1
    values = np.column_stack([rows[name] for name in model.encoding.names])
    assert roc_auc_score(rows["label"], model.predict_probability(values)) > 0.85


def test_sample_unlabeled_with_feature_spread_oversamples_valley_floors(sample):
    terrain_features(sample.dem, "s.tif", feature_set="Multi-scale")
    low = np.quantile(read_bands("s.tif")["hand_river"], 0.2)
    for draw, fraction in (("Uniform", 0.2), ("Spread over the features", 0.5)):
        sample_unlabeled("s.tif", "u.gpkg", count=2000, draw=draw)
        rows = read_table("u.gpkg")
        assert len({parameters.ExportToWkt() for parameters in rows["geometry"]}) == 2000
        assert set(rows["label"]) == {None}
        assert np.mean(rows["hand_river"] <= low) == pytest.approx(fraction, abs=0.05)
    with pytest.raises(InputError, match="does not overlap"):
        sample_unlabeled(
            sample.stack, "u.gpkg", area=write_vector("far.gpkg", [make_box(0, 0, 9, 9)])
        )


def test_learning_curve_with_more_labels_increases_and_pairs_draws(log):
    geometries, fields = make_samples(600)
    labels = [*fields["label"][:400].tolist(), *[None] * 200]
    inputs = TrainingInputs(
        write_vector("s.gpkg", geometries, **{**fields, "label": labels}), None, ["a", "b", "c"]
    )
    learning_curve(inputs, "t.gpkg", label_counts=[4, 30, 5000], draws=6, job=log.job)
    rows = read_table("t.gpkg")
    auc = rows["auc"].reshape(3, 3)
    assert (np.diff(auc, axis=0) > 0).all() and 150 < rows["labels"][-1] <= 200
    np.testing.assert_allclose(rows["difference"], (auc - auc[:, :1]).ravel(), atol=1e-12)
    assert (
        rows["high_difference"] - rows["low_difference"] < rows["high_auc"] - rows["low_auc"]
    ).all()
    assert "More labels" in log and "More unlabeled points" in log and "labels only" in log


@pytest.mark.parametrize("kernel", ["Gaussian", "Linear"])
@pytest.mark.parametrize("unlabeled", [1, 300])
def test_laplacian_svm_with_sparse_graph_is_no_worse_than_svm(kernel, unlabeled):
    differences = []
    for seed in range(5):
        _, fields = make_samples(1000, seed)
        points, labels = np.column_stack([fields[name] for name in "abc"]), fields["label"]
        estimators = (
            estimator_class(kernel).fit(points[:20], labels[:20], points[-unlabeled:])
            for estimator_class in (SVM, LaplacianSVM)
        )
        differences.append(
            np.diff(
                [
                    roc_auc_score(labels[20:], estimator.decision_function(points[20:]))
                    for estimator in estimators
                ]
            )
        )
    assert np.mean(differences) > -0.01
