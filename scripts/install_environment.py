"""Install a conda environment file into a prefix. environments.py runs this in a small venv."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import rattler
import yaml
from rattler.shell import ActivationVariables, Shell, activate

PRINT_VARIABLES = "import json, os; print(json.dumps(dict(os.environ)))"
SHELL_INTERNAL_VARIABLES = {"_", "PWD", "OLDPWD", "SHLVL"}


async def install_conda_packages(channels: list[str], specs: list[str], prefix: Path) -> None:
    records = await rattler.solve(channels, specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False, execute_link_scripts=True)


def get_activation_changes(prefix: Path) -> dict[str, str]:
    """Return the variables that activation sets; PATH holds only directories under `prefix`."""
    is_windows = os.name == "nt"
    script = prefix / ("activation.bat" if is_windows else "activation.sh")
    shell = Shell.cmd_exe if is_windows else Shell.bash
    script.write_text(activate(prefix, ActivationVariables(), shell).script)
    launcher = (
        ["cmd", "/c", str(script), "&&"]
        if is_windows
        else ["bash", "-c", 'source "$0"; exec "$@"', str(script)]
    )
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "CONDA_PREFIX")}
    output = subprocess.check_output(
        [*launcher, sys.executable, "-c", PRINT_VARIABLES], env=inherited, text=True
    )
    variables = json.loads(output.splitlines()[-1])  # some activation scripts print
    changes = {
        name: value
        for name, value in variables.items()
        if inherited.get(name) != value and name not in SHELL_INTERNAL_VARIABLES
    }
    directories = variables["PATH"].split(os.pathsep)
    changes["PATH"] = os.pathsep.join(
        entry for entry in directories if entry.startswith(str(prefix))
    )
    return changes


def main(environment_file: Path, prefix: Path) -> None:
    environment = yaml.safe_load(environment_file.read_text(encoding="utf-8"))
    specs = [entry for entry in environment["dependencies"] if isinstance(entry, str)]
    asyncio.run(install_conda_packages(environment["channels"], specs, prefix))
    python = prefix / ("python.exe" if os.name == "nt" else "bin/python")
    for entry in environment["dependencies"]:
        if isinstance(entry, dict):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *entry["pip"]], check=True)
    (prefix / "activation.json").write_text(json.dumps(get_activation_changes(prefix), indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
