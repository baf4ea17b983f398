"""Check that each layer imports only lower layers, and only the libraries allowed in it."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "flood_susceptibility"
LAYERS = [
    *("__init__", "api", "qgis_plugin", "workflows", "report", "analysis", "prediction"),
    *("explanation", "training", "estimators", "evidence", "features", "models", "metrics"),
    *("io", "hydrology", "core"),
]
ALLOWED_LAYERS_BY_LIBRARY = {
    "qgis": {"__init__", "qgis_plugin"},
    "processing": {"qgis_plugin"},
    "sklearn": {"estimators", "training"},
    "threadpoolctl": {"estimators"},
    "osgeo": {"qgis_plugin", "workflows", "report", "analysis", "evidence", "features", "io"},
    "scipy": set(LAYERS) - {"models", "metrics", "core"},
    "matplotlib": {"report"},
    "jinja2": {"report"},
    **{name: set() for name in ("numba", "multiprocessing", "joblib", "pickle", PACKAGE.name)},
}


def iter_imports(path: Path, package: Path) -> Iterator[tuple[int, str, bool]]:
    """Yield each import's line number, top-level name, and whether that name is a package layer."""
    directories = list(path.relative_to(package).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name.split(".")[0], False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = directories[: len(directories) + 1 - node.level] if node.level else []
            for alias in node.names:
                parts = [*base, *(node.module.split(".") if node.module else []), alias.name]
                yield node.lineno, parts[0], node.level > 0


def find_violations(package: Path = PACKAGE) -> Iterator[str]:
    for path in sorted(package.rglob("*.py")):
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        for line, name, is_layer in iter_imports(path, package):
            allowed = (
                LAYERS[: LAYERS.index(name) + 1]
                if is_layer
                else ALLOWED_LAYERS_BY_LIBRARY.get(name, LAYERS)
            )
            if layer not in allowed:
                yield f"{path.relative_to(package)}:{line}: {layer} may not import {name}"


if __name__ == "__main__":
    sys.exit("\n".join(sorted(set(find_violations()))) or 0)
