"""Fits are independent of the BLAS thread count and of concurrent fits."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from flood_susceptibility.core import Job
from flood_susceptibility.estimators import blas
from flood_susceptibility.estimators.base import FitData
from flood_susceptibility.estimators.kernel.svm import SVM, LaplacianSVM
from flood_susceptibility.estimators.linear.logistic import LogisticRegression


def get_blas_thread_counts():
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


def make_fit_data(labeled_count, unlabeled_count, job):
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(labeled_count + unlabeled_count, 12)).astype(np.float32)
    features, unlabeled = np.split(rows, [labeled_count])
    labels = features[:, 0] + features[:, 1] ** 2 + generator.normal(size=labeled_count) > 1
    return FitData(features, labels.astype(int), job, unlabeled=unlabeled)


def fit_and_predict(estimator, fit_data):
    return estimator.fit_data(fit_data).predict_proba(fit_data.features)


@pytest.mark.parametrize(
    ("estimator_class", "labeled_count", "unlabeled_count"),
    [(LaplacianSVM, 600, 3000), (LaplacianSVM, 100, 700), (SVM, 3500, 0)],
)
def test_fit_with_any_thread_count_gives_identical_probabilities(
    estimator_class, labeled_count, unlabeled_count
):
    results = []
    for thread_count in (1, 2, 3):
        fit_data = make_fit_data(labeled_count, unlabeled_count, Job(threads=thread_count))
        with threadpool_limits(thread_count, "blas"):
            results.append(fit_and_predict(estimator_class(sigma=5, gamma_a=1e-4), fit_data))
    np.testing.assert_array_equal(results[1:], [results[0]] * 2)


def test_fit_during_another_fit_gives_identical_probabilities_and_restores_blas_limit():
    has_started, may_finish = threading.Event(), threading.Event()

    class BlockingEstimator(LogisticRegression):
        def _fit_predictor(self, fit_data):
            has_started.set()
            assert may_finish.wait(60)
            return super()._fit_predictor(fit_data)

    estimator, fit_data = (
        LaplacianSVM(sigma=5, gamma_a=1e-4),
        make_fit_data(600, 3000, Job(threads=2)),
    )
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        original_counts = get_blas_thread_counts()
        expected = fit_and_predict(estimator, fit_data)
        other_fit = pool.submit(BlockingEstimator().fit_data, fit_data)
        try:
            assert has_started.wait(60)
            actual = fit_and_predict(estimator, fit_data)
        finally:
            may_finish.set()
        other_fit.result()
        assert get_blas_thread_counts() == original_counts
    np.testing.assert_array_equal(actual, expected)


def test_fit_with_thread_local_blas_limit_limits_worker_threads(monkeypatch):
    """As with MKL, whose limit applies only to the thread that sets it."""
    worker_limits = []

    class ThreadLocalLibrary(threading.local):
        num_threads = 8

        def set_num_threads(self, count):
            self.num_threads = count

    class ProbingEstimator(LogisticRegression):
        def _fit_predictor(self, fit_data):
            job = fit_data.job.split(1, 1)[0]
            worker_limits.extend(job.map_items(lambda _: library.num_threads, range(4)))

    library = ThreadLocalLibrary()
    monkeypatch.setattr(blas, "_get_controller", lambda: SimpleNamespace(lib_controllers=[library]))
    ProbingEstimator().fit_data(make_fit_data(10, 0, Job(threads=2)))
    assert worker_limits == [1] * 4
    assert library.num_threads == 8
