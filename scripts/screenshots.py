"""Install the plugin ZIP into a clean QGIS desktop under Xvfb, use it, and save screenshots.

screenshots.py [OUTPUT_DIRECTORY [PART ...]]: by default the tutorials, into docs/images. Needs
xvfb-run and chromium on the PATH.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from environments import ROOT, SCRIPTS, get_environ, resolve_command

OFFLINE_SETTINGS = "[core]\nhttpsfeedqgisorg\\disabled=true\n[fonts]\ndownloadMissingFonts=false\n"


def run_tour(output_directory: Path, parts: list[str], temp_directory: Path) -> None:
    subprocess.run([sys.executable, SCRIPTS / "package.py", temp_directory], check=True)
    (temp_directory / "settings.ini").write_text(OFFLINE_SETTINGS)
    qgis_command = [
        *(
            "qgis",
            "--nologo",
            "--noversioncheck",
            "--globalsettingsfile",
            temp_directory / "settings.ini",
        ),
        *("--profiles-path", temp_directory, "--code", SCRIPTS / "desktop_tour.py"),
    ]
    variables = get_environ() | {
        "QT_QPA_PLATFORM": "xcb",
        "TOUR_OUTPUT_DIRECTORY": str(output_directory),
        "TOUR_PARTS": " ".join(["install", *(parts or ["tutorial", "losses"])]),
        "TOUR_ZIP": str(next(temp_directory.glob("*.zip"))),
        "TOUR_REPORT": str(temp_directory / "report.html"),
    }
    command = resolve_command(
        ["xvfb-run", "-a", "-s", "-screen 0 1600x1100x24", *qgis_command], variables
    )
    subprocess.run(command, env=variables, cwd=temp_directory, timeout=900, check=True)


def capture_report(report: Path, output_path: Path) -> None:
    offline_flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--no-first-run",
    ]
    root_flags = ["--no-sandbox"] if os.geteuid() == 0 else []
    window_flags = ["--window-size=1000,1400", "--hide-scrollbars", f"--screenshot={output_path}"]
    browser = ["chromium", "--headless", f"--user-data-dir={report.parent / 'browser'}"]
    subprocess.run(
        [*browser, *offline_flags, *root_flags, *window_flags, report.as_uri()],
        check=True,
        capture_output=True,
    )


if __name__ == "__main__":
    output_directory = Path(sys.argv[1] if sys.argv[1:] else ROOT / "docs" / "images").resolve()
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temp_directory:
        run_tour(output_directory, sys.argv[2:], Path(temp_directory))
        if (report_path := Path(temp_directory, "report.html")).exists():
            capture_report(report_path, output_directory / "report.png")
