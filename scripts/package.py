"""Build the plugin ZIP and the wheel into a directory (default: dist/)."""

import sys
import zipfile
from pathlib import Path

from environments import PLUGIN, ROOT, restart_in_environment


def main(output_directory: Path) -> None:
    from hatchling.builders.wheel import WheelBuilder

    builder = WheelBuilder(str(ROOT))
    (wheel,) = builder.build(directory=str(output_directory), versions=["standard"])
    plugin_zip = output_directory / f"{PLUGIN}-{builder.metadata.version}.zip"
    # The plugin is the wheel's package directory, so the two can never differ.
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(plugin_zip, "w") as target:
        for member in source.infolist():
            if member.filename.startswith(f"{PLUGIN}/"):
                target.writestr(member, source.read(member))
    print(plugin_zip, wheel, sep="\n")


if __name__ == "__main__":
    restart_in_environment()
    main(Path(sys.argv[1] if sys.argv[1:] else ROOT / "dist").resolve())
