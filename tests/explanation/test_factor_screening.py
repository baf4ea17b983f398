"""Factor statistics, against SciPy, scikit-learn and least squares."""

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import mutual_info_score

from builders import ReportPage, make_samples, read_table, write_vector
from flood_susceptibility import api


def compute_r_squared(target, *columns):
    design = np.column_stack([np.ones(len(target)), *columns])
    return 1 - np.var(target - design @ np.linalg.lstsq(design, target, rcond=None)[0]) / np.var(
        target
    )


def test_screen_factors_equals_independent_statistics():
    _, fields = make_samples(1000)
    label, a = fields["label"], fields["a"]
    b = np.exp(fields["b"] - a)
    soil = np.where(fields["c"] + a > 0, "$clay$", "<sand>")
    samples = write_vector("s.gpkg", None, label=label, a=a, b=b, soil=soil, w=np.ones(1000))
    inputs = api.TrainingInputs(samples, None, ["a", "b"], ["soil"], weight_field="w")
    api.screen_factors(inputs, "t.gpkg", output_report="r.html")
    table, is_clay = read_table("t.gpkg"), soil == "$clay$"
    row_a, row_b, row_clay = (
        np.flatnonzero(table[field] == value)[0]
        for field, value in (("factor", "a"), ("factor", "b"), ("class", "$clay$"))
    )
    expected_vifs = [
        1 / (1 - compute_r_squared(*c)) for c in ((a, b, is_clay), (1.0 * is_clay, a, b))
    ]
    assert table["vif"][[row_a, row_clay]] == pytest.approx(expected_vifs, rel=1e-4)
    assert table["correlated_with"][row_b] == "a"
    assert table["correlation"][row_b] == pytest.approx(spearmanr(a, b)[0])
    assert table["correlation"][row_clay] == pytest.approx(spearmanr(a, is_clay)[0])
    assert table["frequency_ratio"][row_clay] == pytest.approx(label[is_clay].mean() / label.mean())
    information = mutual_info_score(label, soil) / np.log(2)
    assert table["mutual_information"][row_clay] == pytest.approx(information)
    np.testing.assert_allclose(table["area_share"][table["factor"] == "a"], [0.2] * 5, atol=0.002)
    page = ReportPage("r.html")
    assert ", soil." in page.text and "<sand>" in page.text


def test_class_names_are_distinct_and_hold_only_their_values():
    _, fields = make_samples(200)
    columns = {"flag": 1.0 * (fields["a"] > 0), "north": 5e6 + np.arange(200) // 4}
    samples = write_vector("s.gpkg", None, label=fields["label"], **columns)
    flag, north = api.screen_factors(api.TrainingInputs(samples, None, [*columns]), "t.csv")
    assert flag.classes.names == ["0", "1"]
    assert len(set(north.classes.names)) == 5 and north.classes.names[-1].endswith(", 5000049]")
