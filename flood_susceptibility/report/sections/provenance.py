"""The Record section: the metadata, versions and command needed to reproduce a result."""

import platform
import sys
from collections.abc import Mapping, Sequence
from datetime import date

from osgeo import gdal

from ...core import format_value
from ...core.job import Provenance
from ...core.resources import read_version
from ..document import Block, Bullets, Code, Heading, Section, Table

_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "sklearn": "scikit-learn"}
_REFERENCES = (
    "Gnecco et al. (2017). Supervised and semi-supervised classifiers for the detection of "
    "flood-prone areas. For the SVM and the Laplacian SVM.",
    "Yao, Li, Zhang, Liu and Ren (2023). A comparison of global and local statistical and machine "
    "learning techniques in estimating flash flood susceptibility. GIScience 2023, "
    "doi:10.4230/LIPIcs.GIScience.2023.86. For the geographically weighted models.",
    "Meyer and Pebesma (2021). Predicting into unknown space? Estimating the area of "
    "applicability of spatial prediction models. For the area of applicability.",
)


def build_metadata_table(metadata: Mapping[str, object]) -> Table:
    rows = [[key, format_value(value)] for key, value in metadata.items() if value != ""]
    return Table([], rows, "text")


def build_provenance_section(
    metadata: Mapping[str, object],
    settings: Mapping[str, object],
    provenance: Provenance,
    references: Sequence[str] = _REFERENCES,
) -> Section:
    versions = [
        f"Flood Susceptibility {read_version()}",
        provenance.host,
        f"Python {platform.python_version()}",
        f"GDAL {gdal.__version__}",
    ]
    for key, name in _LIBRARIES.items():
        if module := sys.modules.get(key):
            versions.append(f"{name} {module.__version__}")
    context = {"Made on": date.today().isoformat(), "Versions": ", ".join(filter(None, versions))}
    blocks: list[Block] = [build_metadata_table({**metadata, **context})]
    if settings:
        blocks += [Heading("Settings of the model"), build_metadata_table(settings)]
    if provenance.command:
        blocks += [
            Heading("Parameters"),
            build_metadata_table(provenance.parameters),
            Heading("To repeat this run"),
            Code(provenance.command),
            "The command names files without their directories: run it where they are, or add "
            "their paths. It reads them as saved: without unsaved edits, selections or passwords.",
        ]
    if references:
        blocks += [Heading("References"), Bullets(references)]
    return Section("Record", blocks)
