"""Conda environments for the other scripts, created on first use. Needs only Python 3.

They are stored in FLOOD_SUSCEPTIBILITY_CACHE (default: ~/.cache/flood-susceptibility), keyed by the
hash of the environment file. FLOOD_SUSCEPTIBILITY_ENVIRONMENT names another file for QGIS.

`python3 scripts/environments.py COMMAND` runs any command inside the QGIS environment.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

SCRIPTS = Path(__file__).resolve().parent
ROOT = SCRIPTS.parent
PLUGIN = "flood_susceptibility"
CACHE = Path(
    os.environ.get("FLOOD_SUSCEPTIBILITY_CACHE", Path.home() / ".cache" / "flood-susceptibility")
).resolve()
QGIS_ENVIRONMENT = Path(
    os.environ.get("FLOOD_SUSCEPTIBILITY_ENVIRONMENT", SCRIPTS / "environment.yml")
)


def get_environ(environment_file: Path = QGIS_ENVIRONMENT) -> dict[str, str]:
    """Return the variables that activate the environment, creating it if necessary."""
    digest = hashlib.sha256(environment_file.read_bytes()).hexdigest()[:10]
    prefix = CACHE / f"{environment_file.stem}-{digest}"
    activation_file = prefix / "activation.json"  # written last, so it marks a finished environment
    if not activation_file.exists():
        _create_environment(environment_file, prefix)
    changes = json.loads(activation_file.read_text(encoding="utf-8"))
    changes["PATH"] += os.pathsep + os.environ.get("PATH", "")
    isolation = {"PYTHONNOUSERSITE": "1", "PROJ_NETWORK": "OFF"}
    return {"QT_QPA_PLATFORM": "offscreen", **os.environ, **changes, **isolation}


def _create_environment(environment_file: Path, prefix: Path) -> None:
    print(f"Creating {prefix} from {environment_file.name} (first use only)", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    with tempfile.TemporaryDirectory() as venv_directory:
        venv.create(venv_directory, with_pip=True)
        python = Path(venv_directory, "Scripts" if os.name == "nt" else "bin", "python")
        for command in (
            [python, "-m", "pip", "install", "--quiet", "py-rattler>=0.30,<0.31", "pyyaml"],
            [python, SCRIPTS / "install_environment.py", environment_file, prefix],
        ):
            subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)


def resolve_command(command: Sequence[str | Path], variables: dict[str, str]) -> list[str]:
    """Return `command` with its program resolved against the PATH in `variables`."""
    program = shutil.which(str(command[0]), path=variables["PATH"])
    if program is None:
        raise SystemExit(f"{command[0]} is not in the environment.")
    return [program, *map(str, command[1:])]


def exec_command(command: Sequence[str | Path], variables: dict[str, str]) -> NoReturn:
    """Replace this process with `command`, which then receives signals and sets the exit code."""
    arguments = resolve_command(command, variables)
    if os.name == "nt":  # Windows cannot replace a process
        sys.exit(subprocess.run(arguments, env=variables).returncode)
    os.execve(arguments[0], arguments, variables)


def restart_in_environment() -> None:
    """Restart the calling script with the QGIS environment's Python, unless it already runs it."""
    variables = get_environ()
    if Path(sys.prefix) != Path(variables["CONDA_PREFIX"]):
        exec_command(["python", *sys.argv], variables)
    sys.path.append(str(ROOT))


def add_plugin_profile(variables: dict[str, str]) -> dict[str, str]:
    """Return `variables` plus a QGIS profile for this checkout, with its plugin enabled."""
    digest = hashlib.sha256(f"{ROOT} {variables['CONDA_PREFIX']}".encode()).hexdigest()[:10]
    config_root = CACHE / f"profile-{digest}"
    profile_directory = config_root / "profiles" / "default"
    # QGIS requires metadata.txt inside the package, so a stub points to the checkout's modules.
    plugin_directory = profile_directory / "python" / "plugins" / PLUGIN
    init_source = (ROOT / PLUGIN / "__init__.py").read_text(encoding="utf-8")
    _ensure_file_contains(
        plugin_directory / "__init__.py", f"{init_source}\n__path__ = [{str(ROOT / PLUGIN)!r}]\n"
    )
    _ensure_file_contains(
        plugin_directory / "metadata.txt", (ROOT / "metadata.txt").read_text(encoding="utf-8")
    )
    _ensure_file_contains(
        profile_directory / "QGIS" / "QGIS3.ini", f"[PythonPlugins]\n{PLUGIN}=true\n"
    )
    return {**variables, "QGIS_CUSTOM_CONFIG_PATH": str(config_root)}


def _ensure_file_contains(path: Path, text: str) -> None:
    """Write `text` to `path` unless the file contains it, atomically for concurrent runs."""
    if not path.exists() or text not in path.read_text(encoding="utf-8"):
        path.parent.mkdir(parents=True, exist_ok=True)
        temp_path = path.with_suffix(f".{os.getpid()}")
        temp_path.write_text(text, encoding="utf-8")
        temp_path.replace(path)


if __name__ == "__main__":
    exec_command(sys.argv[1:], get_environ())
