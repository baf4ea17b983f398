"""Time each algorithm beside its peer, if it has one. Prints the tables of docs/performance.md.

Run it on an otherwise idle machine. All parts take over two hours on two cores.
"""

import argparse
import re
import tempfile
from pathlib import Path

from environments import (
    restart_in_environment,
)

restart_in_environment()

from benchmarks import cases, inputs, scale
from benchmarks.measure import Rows, format_row, measure_cli, measure_peer, measure_plugin
from flood_susceptibility.estimators.registry import FOREST, GW_FOREST, LAPLACIAN_SVM, SVM
from markdown_table import print_table


def compare_peers(areas: inputs.StudyAreas) -> Rows:
    yield ["Job", "Ours", "Peer", "Peer's", "Ratio"]
    for size in ("large", "huge"):
        cwd = areas.prepare_dem(size)
        plugin, cells = measure_plugin("drainage", cwd), inputs.format_cell_count(cwd)
        for name in ("TopoToolbox", "WhiteboxTools"):
            yield format_row(f"`drainage`, {cells}", plugin, name, measure_peer(name, cwd))
    cwd = areas.prepare_inputs("large")
    for case, name in (
        ("forest", "`predict_proba`"),
        ("boosted", "`decision_function`"),
        ("kernel", "`SVC.decision_function`"),
    ):
        run = measure_plugin(f"{case} prediction", cwd)
        yield format_row(
            f"{case.capitalize()} prediction, {run['rows']:,} rows",
            run,
            name,
            {"seconds": run["peer"]},
        )
    plugin, peer = measure_plugin("shap", cwd, module="explanation"), measure_peer("shap", cwd)
    yield format_row(
        "SHAP values of boosting, a million rows", plugin, "`shap.TreeExplainer`", peer
    )
    for case, native in cases.NATIVE_COMMANDS.items():
        plugin = measure_cli(cases.format_command(case), cwd)
        peer = measure_cli(f"native:{native} OUTPUT=o.gpkg", cwd)
        yield format_row(
            f"{_format_title(case)}, in `qgis_process`",
            plugin,
            f"`native:{native.split()[0]}`",
            peer,
        )
    cwd = areas.prepare_inputs("small")
    yield format_row(
        "GW logistic regression with search",
        measure_plugin("gwlr", cwd),
        "mgwr",
        measure_peer("mgwr", cwd),
    )
    plugin, peer = measure_plugin("gwrf", cwd), measure_peer("PyGRF", cwd)
    yield format_row("GW random forest with tuning", plugin, "PyGRF, untuned", peer)
    plugin, peer = ({"seconds": run["per_million"]} for run in (plugin, peer))
    yield format_row("GW random forest, a million cells", plugin, "PyGRF", peer)


def measure_whole_job(areas: inputs.StudyAreas) -> Rows:
    """Time the one-step job, alternating with the peer because machine speed drifts over time."""
    yield ["Round", "Script", "API", "Ratio", "qgis_process", "Ratio"]
    cwd, case = areas.prepare_inputs("large"), "mapsusceptibility"
    for round_number in range(1, 4):
        script_seconds, row = measure_peer("script", cwd)["seconds"], []
        for run in (measure_plugin(case, cwd), measure_cli(cases.format_command(case), cwd)):
            row += [f"{run['seconds']:.1f}", f"{script_seconds / run['seconds']:.2f}"]
        yield [str(round_number), f"{script_seconds:.1f}", *row]


def measure_algorithms(areas: inputs.StudyAreas) -> Rows:
    time_columns = ["Small: API", "qgis_process", "Large: API", "qgis_process"]
    yield ["Algorithm", *time_columns, "Growth", "Peak GB", "Longest wait for cancel"]
    directories = areas.prepare_inputs("small"), areas.prepare_inputs("large")
    for case in cases.CASES:
        small, large = (measure_plugin(case, cwd) for cwd in directories)
        cli_runs = [measure_cli(cases.format_command(case), cwd) for cwd in directories]
        yield [
            _format_title(case),
            *(f"{run['seconds']:.1f}" for run in (small, cli_runs[0], large, cli_runs[1])),
            f"{large['seconds'] / small['seconds']:.1f}",
            f"{small['gb']:.2f}, {large['gb']:.2f}",
            f"{large['latency']:.1f}",
        ]


def _format_title(case: str) -> str:
    return re.sub(r"^[a-z]+\b", r"`\g<0>`", case)


def _measure_cases(case_names: list[str], cwd: Path) -> Rows:
    yield ["Job", "Seconds", "Peak GB", "Longest wait for cancel"]
    for case in case_names:
        run = measure_plugin(case, cwd)
        yield [
            _format_title(case),
            f"{run['seconds']:.1f}",
            f"{run['gb']:.2f}",
            f"{run['latency']:.1f}",
        ]


def measure_huge_area(areas: inputs.StudyAreas) -> Rows:
    return _measure_cases([*cases.RASTER_CASES, *cases.PREDICTIONS], areas.prepare_inputs("huge"))


def measure_many_samples(areas: inputs.StudyAreas) -> Rows:
    return _measure_cases(list(cases.MANY_SAMPLES), areas.prepare_many_samples())


def measure_threads(areas: inputs.StudyAreas) -> Rows:
    yield ["Job", "One thread", "Two threads", "Ratio"]
    cwd = areas.prepare_inputs("large")
    for case in (f"predictraster, {name}" for name in (FOREST, GW_FOREST, SVM, LAPLACIAN_SVM)):
        serial, parallel = (measure_plugin(case, cwd, count)["seconds"] for count in (1, 2))
        yield [_format_title(case), f"{serial:.1f}", f"{parallel:.1f}", f"{serial / parallel:.2f}"]


def measure_loading(areas: inputs.StudyAreas) -> Rows:
    yield ["Job", "Seconds"]
    run = measure_plugin("", areas.prepare_dem("small"), module="loading")
    yield ["Loading the plugin", f"{run['seconds']:.3f}"]


if __name__ == "__main__":
    parts = {
        "whole_job": measure_whole_job,
        "peers": compare_peers,
        "algorithms": measure_algorithms,
        "threads": measure_threads,
        "huge": measure_huge_area,
        "memory": scale.measure_memory_limits,
        "billion": scale.measure_billion_cells,
        "stages": scale.measure_stages,
        "overflow": scale.compare_overflow,
        "cluster": scale.measure_cluster,
        "shapes": scale.measure_terrain_shapes,
        "samples": measure_many_samples,
        "loading": measure_loading,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument(
        "--large", type=Path, help="a DEM of about 13 M cells; default: a synthetic one"
    )
    parser.add_argument(
        "--huge", type=Path, help="a DEM of about 95 M cells; default: a synthetic one"
    )
    parser.add_argument("--directory", type=Path, help="keeps the inputs (10 GB) for later runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp_directory:
        study_areas = inputs.StudyAreas(
            options.directory or Path(temp_directory), options.large, options.huge
        )
        for part in options.parts or parts:
            print_table(part, parts[part](study_areas))
