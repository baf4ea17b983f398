"""Run a benchmark case in a process of its own, and measure its time and memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from environments import SCRIPTS, add_plugin_profile, get_environ, resolve_command

PEER_ENVIRONMENT = SCRIPTS / "benchmarks" / "peers-environment.yml"
REPEAT_THRESHOLD = 15  # seconds
Rows = Iterator[list[str]]


def measure_command(command: list[Any], variables: dict[str, str], cwd: Path) -> dict[str, Any]:
    """Run `command`; return its wall time, peak memory and the JSON on its last output line."""
    start_time = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            resolve_command(command, variables),
            env=variables,
            cwd=cwd,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        lines = output.read().splitlines()
    for output_path in cwd.glob("o.*"):
        output_path.unlink()
    if status:
        sys.exit("\n".join([f"{command} failed:", *lines[-20:]]))
    reported = json.loads(lines[-1]) if lines[-1].startswith("{") else {}
    return {"seconds": time.perf_counter() - start_time, "gb": usage.ru_maxrss / 1e6, **reported}


def measure_median(command: list[Any], variables: dict[str, str], cwd: Path) -> dict[str, Any]:
    """Return the median of three runs if the first is short, because short runs vary most."""
    runs = [measure_command(command, variables, cwd)]
    if runs[0]["seconds"] < REPEAT_THRESHOLD:
        runs += [measure_command(command, variables, cwd) for _ in range(2)]
    return sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2]


def get_checkout_environ() -> dict[str, str]:
    variables = add_plugin_profile(get_environ())
    paths = [variables.get("PYTHONPATH", ""), str(SCRIPTS), str(SCRIPTS.parent)]
    return variables | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def measure_plugin(
    case: str, cwd: Path, thread_count: int = 2, module: str = "cases"
) -> dict[str, Any]:
    command = ["python", "-m", f"benchmarks.{module}", case, thread_count]
    return measure_median(command, get_checkout_environ(), cwd)


def measure_peer(case: str, cwd: Path) -> dict[str, Any]:
    return measure_median(
        ["python", SCRIPTS / "benchmarks" / "peers.py", case], get_environ(PEER_ENVIRONMENT), cwd
    )


def measure_cli(command: str, cwd: Path) -> dict[str, Any]:
    algorithm, *arguments = command.split()
    argv = ["qgis_process", "run", algorithm, "--", *arguments]
    return measure_median(argv, add_plugin_profile(get_environ()), cwd)


def format_row(title: str, plugin: dict[str, Any], name: str, peer: dict[str, Any]) -> list[str]:
    seconds = [
        f"{run['seconds']:,.2f} s"
        + (f", accuracy {run['accuracy']:.3f}" if "accuracy" in run else "")
        for run in (plugin, peer)
    ]
    return [title, seconds[0], name, seconds[1], f"{peer['seconds'] / plugin['seconds']:.1f}"]
