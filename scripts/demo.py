"""Map the sample area through qgis_process, into a directory (default: a new temporary one)."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from environments import ROOT, SCRIPTS, restart_in_environment

SAMPLE_DIRECTORY = ROOT / "resources" / "sample"


def map_sample_area(output_directory: Path) -> None:
    parameters = {
        "DEM": output_directory / "dem.tif",
        "FLOODS": output_directory / "floods.gpkg",
        "STUDY_AREA": output_directory / "study_area.gpkg",
        "OUTPUT": output_directory / "probability.tif",
        "OUTPUT_ZONES": output_directory / "zones.tif",
        "OUTPUT_REPORT": output_directory / "report.html",
        "OUTPUT_MODEL": output_directory / "model.floodmodel",
    }
    command = [
        sys.executable,
        SCRIPTS / "qgis_process.py",
        "run",
        "floodsusceptibility:mapsusceptibility",
        "--",
    ]
    if status := subprocess.call(
        [*command, *(f"{key}={value}" for key, value in parameters.items())]
    ):
        sys.exit(status)


def save_project(output_directory: Path, profile_directory: str) -> None:
    from qgis.core import (
        QgsApplication,
        QgsProject,
        QgsRasterLayer,
        QgsReferencedRectangle,
        QgsVectorLayer,
    )

    from flood_susceptibility.qgis_plugin.styles.raster import style_hillshade
    from flood_susceptibility.qgis_plugin.styles.vector import style_floods

    application = QgsApplication([], False, profile_directory)
    application.initQgis()
    hillshade = QgsRasterLayer(str(output_directory / "dem.tif"), "Terrain")
    style_hillshade(hillshade)
    floods = QgsVectorLayer(str(output_directory / "floods.gpkg"), "Simulated flood")
    style_floods(floods)
    project = QgsProject.instance()
    project.setCrs(hillshade.crs())
    project.viewSettings().setDefaultViewExtent(
        QgsReferencedRectangle(hillshade.extent(), hillshade.crs())
    )
    zones = QgsRasterLayer(str(output_directory / "zones.tif"), "Flood zones")
    probability = QgsRasterLayer(str(output_directory / "probability.tif"), "Flood probability")
    for layer in (hillshade, probability, zones, floods):
        node = project.layerTreeRoot().insertLayer(0, project.addMapLayer(layer, False))
        node.setItemVisibilityChecked(layer is not zones)
    project.write(str(output_directory / "demo.qgz"))
    project.clear()
    application.exitQgis()


def main() -> None:
    output_directory = Path(
        sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp(prefix="flood-demo-")
    ).resolve()
    output_directory.mkdir(parents=True, exist_ok=True)
    for name in ("dem.tif", "floods.gpkg", "study_area.gpkg"):
        shutil.copyfile(SAMPLE_DIRECTORY / name, output_directory / name)
    map_sample_area(output_directory)
    with tempfile.TemporaryDirectory() as profile_directory:
        save_project(output_directory, profile_directory)
    print(
        f"\nThe results are in {output_directory}\n"
        "Open demo.qgz there in QGIS, and report.html in a browser."
    )


if __name__ == "__main__":
    restart_in_environment()
    main()
