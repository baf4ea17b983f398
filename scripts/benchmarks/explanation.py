"""Time the SHAP values of boosted trees, and save the trees and the values for the peer."""

import json
import sys

import numpy as np

from benchmarks.cases import make_stack_inputs, time_run
from flood_susceptibility.core import SILENT, Job
from flood_susceptibility.estimators.trees.boosting import GradientBoosting
from flood_susceptibility.explanation.tree_shap import TreeShap
from flood_susceptibility.features.stack import Stack
from flood_susceptibility.training.inputs import read_samples

PEER_ROW_COUNT = 40_000

if __name__ == "__main__":
    dataset = read_samples(make_stack_inputs(), SILENT).examples
    predictor = GradientBoosting().fit_data(dataset.to_fit_data(SILENT)).predictor_
    with Stack("stack.tif") as stack:
        numbers = stack.match_bands(dataset.encoding.bands)
        windows = (stack.read_window(numbers, window) for window in stack.make_windows()[:4])
        chunks = [predictor.binning.assign_bins(w.reshape(len(numbers), -1).T) for w in windows]
    results = []

    def explain_chunks(job: Job) -> None:
        shap = TreeShap.from_trees(predictor.trees, len(numbers))
        results.extend(job.map_items(shap.compute_values, chunks))

    seconds = time_run(explain_chunks, int(sys.argv[2]))["seconds"]
    rows = {"bins": chunks[0].T[:PEER_ROW_COUNT], "shap": results[0][:PEER_ROW_COUNT]}
    np.savez("trees.npz", **rows, **vars(predictor.trees))
    print("\n" + json.dumps({"seconds": seconds * 1e6 / sum(map(len, results))}))
