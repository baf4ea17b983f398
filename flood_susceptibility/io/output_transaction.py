"""Transactional output: a job's files get their final names only when all are complete."""

import os
import shutil
from pathlib import Path
from typing import Self, overload
from uuid import uuid4

from osgeo import gdal

from ..core import InputError
from .gdal_errors import translate_read_errors
from .sources import Layer, PathLike, Source, to_layer

GEOTIFF_SUFFIXES, HTML_SUFFIXES = (".tif", ".tiff"), (".html", ".htm")
_STAGING_STEM = "unfinished"
_SIDECAR_SUFFIXES = (".aux.xml", ".ovr", ".msk", ".vat.dbf", "-wal", "-shm")
_COMPONENT_SUFFIXES = {".shp": (".shp", ".shx", ".qix", ".sbn", ".sbx", ".prj", ".cpg")}


class OutputTransaction:
    """Stages outputs in hidden directories beside their destinations; commits them on success."""

    def __init__(self, *inputs: Source | None) -> None:
        layers = [to_layer(source) for source in inputs if source is not None]
        self._inputs = [(layer.name, file) for layer in layers for file in _list_inputs(layer)]
        self._staged: dict[Path, Path] = {}
        self._directories: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, error: BaseException | None, *_: object) -> None:
        try:
            if error is None:
                for destination, directory in self._staged.items():
                    _commit_files(directory, destination)
        finally:
            for directory in self._directories:
                shutil.rmtree(directory, ignore_errors=True)

    @overload
    def stage_file(self, destination: PathLike, *suffixes: str) -> Path: ...
    @overload
    def stage_file(self, destination: PathLike | None, *suffixes: str) -> Path | None: ...
    def stage_file(self, destination: PathLike | None, *suffixes: str) -> Path | None:
        """Return the staging path for `destination`, whose suffix must be in any `suffixes`."""
        if destination is None:
            return None
        path = Path(destination).resolve()
        if suffixes and path.suffix.lower() not in suffixes:
            raise InputError(f'The name of the output "{destination}" must end in {suffixes[0]}.')
        if path in self._staged:
            raise InputError(f'Two outputs have the name "{destination}". Give each its own.')
        if path.is_dir():
            raise InputError(f'The output "{destination}" is a folder. Give it a file name.')
        for name, file in self._inputs:
            if has_common_file(path, file):
                message = f'The output "{destination}" is also the input "{name}".'
                raise InputError(f"{message} Choose another name.")
        if path.exists():
            _check_not_locked(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._staged[path] = self._create_directory(path.parent)
        return self._staged[path] / (_STAGING_STEM + path.suffix)

    def stage_raster(self, destination: PathLike | None) -> Path | None:
        return self.stage_file(destination, *GEOTIFF_SUFFIXES)

    def _create_directory(self, parent: Path) -> Path:
        # Not mkdtemp: on Windows, outputs would keep its owner-only permissions.
        self._directories.append(parent / f".{_STAGING_STEM}-{uuid4().hex[:12]}")
        self._directories[-1].mkdir()
        return self._directories[-1]


def has_common_file(first: PathLike, second: PathLike) -> bool:
    return any(
        _is_same_file(a, b) for a in _list_files(Path(first)) for b in _list_files(Path(second))
    )


def _is_same_file(first: Path, second: Path) -> bool:
    if first.stat().st_ino and second.stat().st_ino:
        return first.samefile(second)
    # WebDAV and sshfs drives report inode 0 for every file, and may ignore case.
    return str(first.resolve()).casefold() == str(second.resolve()).casefold()


def _list_files(path: Path) -> list[Path]:
    """Return those that exist of `path` and, for a Shapefile, its .dbf file."""
    tables = [path.with_suffix(".dbf")] if path.suffix.lower() == ".shp" else []
    return [file for file in (path, *tables) if os.path.exists(file)]


def _list_inputs(layer: Layer) -> list[str]:
    """Return the layer's source and, for a VRT, the files that it references."""
    files = [layer.source]
    if layer.source.lower().endswith(".vrt"):
        with translate_read_errors(layer), gdal.OpenEx(layer.source) as dataset:
            files += dataset.GetFileList()
    return files


def _check_not_locked(path: Path) -> None:
    """Raise if `path` is open elsewhere: Windows would fail to replace it only at the commit."""
    try:
        path.rename(path)
    except PermissionError as error:
        raise InputError(
            f'The output "{path}" cannot be replaced. Remove its layer from QGIS, close it in '
            "other programs, or choose another name."
        ) from error


def _commit_files(directory: Path, destination: Path) -> None:
    targets = {
        file: destination.with_name(destination.stem + file.name.removeprefix(_STAGING_STEM))
        for file in directory.iterdir()
    }
    if not targets:
        return
    # An earlier file's statistics, overviews or index would misdescribe the new one.
    stale = [destination.with_name(destination.name + suffix) for suffix in _SIDECAR_SUFFIXES]
    stale += map(destination.with_suffix, _COMPONENT_SUFFIXES.get(destination.suffix.lower(), ()))
    for file, target in targets.items():
        file.replace(target)
    for sidecar in set(stale) - set(targets.values()):
        sidecar.unlink(missing_ok=True)
