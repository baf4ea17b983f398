"""The .floodmodel file: a ZIP of a JSON manifest and NumPy arrays. Loading executes no code.

schema.py maps the manifest's records to the dataclasses under `Model`.
"""

import dataclasses
import io
import json
import math
import os
import types
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ..core import InputError
from .checks import require_valid
from .model import Model
from .schema import SCHEMA

MODEL_SUFFIX = ".floodmodel"
FORMAT, VERSION = "floodmodel", 2
MAX_BYTE_COUNT = 512 << 20
_MAX_MANIFEST_BYTES = 8 << 20
_MANIFEST_NAME = "manifest.json"
_CORRUPT_FILE_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, LookupError, OverflowError, SyntaxError, TokenError),
)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    members: dict[str, bytes] = {}
    model_record = _to_manifest(model, "model", members)
    manifest = {"format": FORMAT, "version": VERSION, "model": model_record}
    text = json.dumps(manifest, indent=1, ensure_ascii=False, allow_nan=False)
    members = {_MANIFEST_NAME: text.encode(), **members}
    if sum(map(len, members.values())) > MAX_BYTE_COUNT:
        limit_mb = MAX_BYTE_COUNT >> 20
        raise InputError(f"The model exceeds {limit_mb} MB. Use fewer trees or samples.")
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            # ZipInfo's fixed timestamp makes the files of equal models byte-identical.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def _to_manifest(value: Any, name: str, members: dict[str, bytes]) -> Any:
    if isinstance(value, np.ndarray):
        buffer = io.BytesIO()
        npy.write_array(buffer, np.ascontiguousarray(value), version=(1, 0), allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
        return f"{name}.npy"
    if record := SCHEMA.get(type(value)):
        fields = {key: getattr(value, attribute) for key, attribute in record.attributes.items()}
        return {"kind": record.kind, **_to_manifest(fields, name, members)}
    if isinstance(value, dict):
        return {key: _to_manifest(item, f"{name}.{key}", members) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_to_manifest(item, f"{name}.{index}", members) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read and validate a model file.

    Parameters
    ----------
    path : str or path-like
        A .floodmodel file of this or an earlier format version, at most 512 MiB uncompressed.

    Returns
    -------
    Model
        The trained model. `encoding.bands` lists its features and their units. Its locations
        are in metres, in `crs`.

    Raises
    ------
    InputError
        If the file is missing or corrupt, or has a newer format version.
    """
    name = Path(path).name
    if not Path(path).is_file():
        raise InputError(f'The model file "{path}" does not exist.')
    try:
        with zipfile.ZipFile(path) as archive:
            unread = {member.filename: member for member in archive.infolist()}
            size = sum(member.file_size for member in unread.values())
            require_valid(size <= MAX_BYTE_COUNT, "total byte count", size, f"<= {MAX_BYTE_COUNT}")
            size, limit = unread[_MANIFEST_NAME].file_size, _MAX_MANIFEST_BYTES
            require_valid(size <= limit, "manifest size", size, f"<= {limit} bytes")
            reader = _ArchiveReader(archive, unread)
            manifest = json.loads(reader.read_member(_MANIFEST_NAME))
            require_valid(manifest["format"] == FORMAT, "format", manifest["format"], repr(FORMAT))
            require_valid(manifest["version"] >= 1, "version", manifest["version"], ">= 1")
            if manifest["version"] <= VERSION:
                return reader.deserialize_value(Model, manifest["model"], "model")
    except _CORRUPT_FILE_ERRORS as error:
        message = f'The model file "{name}" is damaged, or is no flood model: {error}'
        raise InputError(message) from error
    raise InputError(
        f'The model file "{name}" has the newer format {manifest["version"]}; this release reads '
        f"up to {VERSION}. Update the Flood Susceptibility plugin."
    )


@dataclasses.dataclass
class _ArchiveReader:
    archive: zipfile.ZipFile
    unread: dict[str, zipfile.ZipInfo]

    def read_member(self, name: str) -> bytes:
        """Read a member at most once, and at most its declared size, so memory is bounded."""
        member = self.unread.pop(name)
        method, supported = member.compress_type, (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        require_valid(method in supported, f"{name} compression", method, f"one of {supported}")
        with self.archive.open(member) as file:
            return file.read(member.file_size)

    def read_array(self, name: str) -> NDArray:
        content = self.read_member(name)
        header = io.BytesIO(content)
        version = npy.read_magic(header)
        require_valid(version == (1, 0), f"{name} version", version, (1, 0))
        shape, is_fortran, dtype = npy.read_array_header_1_0(header)
        is_numeric = dtype.kind in "iuf" and dtype.isnative
        require_valid(is_numeric, f"{name} dtype", dtype.str, "a native-endian integer or float")
        require_valid(not is_fortran, f"{name} fortran_order", is_fortran, False)
        return np.frombuffer(content, dtype, offset=header.tell()).reshape(shape)

    def deserialize_value(self, annotation: Any, value: Any, field: str) -> Any:
        """Convert `value` to the type `annotation`. Only classes in SCHEMA are instantiated."""
        origin, arguments = get_origin(annotation), get_args(annotation)
        if annotation is Any:
            return value
        if annotation == NDArray:
            return self.read_array(value)
        if origin in (Union, types.UnionType):
            kind = value.get("kind") if isinstance(value, dict) else type(value).__name__
            types_by_kind = {SCHEMA[t].kind if t in SCHEMA else t.__name__: t for t in arguments}
            return self.deserialize_value(types_by_kind.get(kind, arguments[0]), value, field)
        if origin is tuple:
            require_valid(isinstance(value, list), field, value, "a list")
            return tuple(self.deserialize_value(arguments[0], item, field) for item in value)
        if origin is dict:
            require_valid(isinstance(value, dict), field, value, "an object")
            return {key: self.deserialize_value(arguments[1], value[key], field) for key in value}
        if record := SCHEMA.get(annotation):
            require_valid(isinstance(value, dict), field, value, "an object")
            kind = value.pop("kind")
            require_valid(kind == record.kind, f"{field}.kind", kind, repr(record.kind))
            hints = get_type_hints(annotation)
            keys = {record.attributes[key]: key for key in value}
            fields = {
                name: self.deserialize_value(hints[name], value[key], f"{field}.{key}")
                for name, key in keys.items()
            }
            return annotation(**fields)
        if annotation is float:
            is_finite = type(value) in (int, float) and math.isfinite(value)
            require_valid(is_finite, field, value, "a finite number")
            return float(value)
        require_valid(type(value) is annotation, field, value, annotation)
        return value
