"""The vertices of many lines and polygons, as arrays."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from osgeo import ogr

from ...core.chunking import expand_ranges, split_runs

LINE, SHELL, HOLE = 0, 1, -1
_VERTEX_CHUNK_SIZE = 1 << 18
_unpack_header, _unpack_count = struct.Struct("<xII").unpack_from, struct.Struct("<I").unpack_from


@dataclass(frozen=True, eq=False)
class RaggedGeometryArray:
    """A path is a line or a ring. A geometry's paths are contiguous, and a point has none."""

    vertices: NDArray
    path_sizes: NDArray  # in vertices
    path_roles: NDArray
    geometry_sizes: NDArray  # in paths

    @classmethod
    def from_batch(cls, batch: ogr.Geometry) -> Self:
        """Parse a collection of valid 2D geometries."""
        wkb, offset = bytes(batch.ExportToWkb(ogr.wkbNDR)), 9
        paths: list[bytes] = []
        roles: list[int] = []
        ends = [0]
        while offset < len(wkb):
            offset = _read_paths(wkb, offset, paths, roles)
            ends.append(len(paths))
        vertices = np.frombuffer(b"".join(paths), "<f8").reshape(-1, 2)
        sizes = np.fromiter(map(len, paths), np.intp) // 16
        return cls(vertices, sizes, np.array(roles, np.int8), np.diff(ends))

    @classmethod
    def from_parts(cls, parts: Iterable[Self]) -> Self:
        arrays = [(p.vertices, p.path_sizes, p.path_roles, p.geometry_sizes) for p in parts]
        return cls(*map(np.concatenate, zip(*arrays, strict=True)))

    def __len__(self) -> int:
        return len(self.geometry_sizes)

    @cached_property
    def _first_paths(self) -> NDArray:
        return np.cumsum(np.append(0, self.geometry_sizes))

    @cached_property
    def _first_vertices(self) -> NDArray:
        return np.cumsum(np.append(0, self.path_sizes))

    @cached_property
    def _geometry_ids(self) -> NDArray:
        return np.repeat(np.arange(len(self)), self.geometry_sizes)

    @cached_property
    def dimensions(self) -> NDArray:
        dimensions = np.zeros(len(self), np.int8)
        dimensions[self._geometry_ids] = np.where(self.path_roles == LINE, 1, 2)
        return dimensions

    @property
    def boxes(self) -> NDArray:
        """The minimum and maximum coordinates of each geometry; NaN where it has no paths."""
        boxes, nonempty = np.full((2, len(self), 2), np.nan), np.flatnonzero(self.geometry_sizes)
        starts = self._first_vertices[self._first_paths[nonempty]]
        for corners, ufunc in zip(boxes, (np.minimum, np.maximum), strict=True):
            corners[nonempty] = ufunc.reduceat(self.vertices, starts)
        return boxes

    def make_batches(self, indices: NDArray) -> list[NDArray]:
        """Split geometry `indices` into batches with a bounded number of vertices."""
        sizes = np.diff(self._first_vertices[self._first_paths])[indices]
        return split_runs(indices, np.cumsum(sizes) // _VERTEX_CHUNK_SIZE)

    def select_geometries(self, indices: NDArray) -> Self:
        _, paths = expand_ranges(self._first_paths[indices], self.geometry_sizes[indices])
        _, vertices = expand_ranges(self._first_vertices[paths], self.path_sizes[paths])
        per_path = self.path_sizes[paths], self.path_roles[paths]
        return type(self)(self.vertices.take(vertices, 0), *per_path, self.geometry_sizes[indices])

    def compute_edges(self, vertices: NDArray) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """Return each edge's start, end, geometry index and sign; `vertices` can be in any CRS.

        The sign is 0 on a line. On a ring it makes the integral of y over x the polygon's area.
        """
        path = np.repeat(np.arange(len(self.path_sizes)), self.path_sizes)
        starts = np.flatnonzero(np.diff(path) == 0)
        start, end, path = vertices.take(starts, 0), vertices.take(starts + 1, 0), path[starts]
        # Relative to the ring's first vertex, to limit rounding error.
        y_sums = start[:, 1] + end[:, 1] - 2 * vertices[self._first_vertices[path], 1]
        areas = np.bincount(path, (end[:, 0] - start[:, 0]) * y_sums, len(self.path_sizes))
        return start, end, self._geometry_ids[path], (np.sign(areas) * self.path_roles)[path]

    def compute_inner_centroids(self) -> NDArray:
        """Return the centroids that lie inside their polygons, and NaN for other geometries."""
        start, end, geom_index, signs = self.compute_edges(self.vertices)
        origins = self.boxes[0]
        (x, y), (next_x, next_y) = ((ends - origins.take(geom_index, 0)).T for ends in (start, end))

        def sum_by_geometry(values: NDArray) -> NDArray:
            return np.bincount(geom_index, values, len(self))

        cross = signs * (next_x * y - x * next_y)
        with np.errstate(invalid="ignore", divide="ignore"):
            sums = [sum_by_geometry(cross * (x + next_x)), sum_by_geometry(cross * (y + next_y))]
            centroids = np.array(sums) / (3 * sum_by_geometry(cross))
            centre_x, centre_y = centroids.take(geom_index, 1)
            is_left = centre_x < x + (centre_y - y) * (next_x - x) / (next_y - y)
        is_inside = sum_by_geometry(((y > centre_y) != (next_y > centre_y)) & is_left) % 2 == 1
        return np.where(is_inside[:, None], origins + centroids.T, np.nan)


def _read_paths(wkb: bytes, offset: int, paths: list[bytes], roles: list[int]) -> int:
    """Append the paths and roles of the geometry at `offset`, and return its end offset."""
    geometry_type, count = _unpack_header(wkb, offset)
    if geometry_type == ogr.wkbPoint:
        return offset + 21
    if geometry_type == ogr.wkbLineString:
        offset, new_roles = offset + 5, [LINE]
    elif geometry_type == ogr.wkbPolygon:
        offset, new_roles = offset + 9, [SHELL] + [HOLE] * (count - 1) if count else []
    else:
        offset, new_roles = offset + 9, []
        for _ in range(count):
            offset = _read_paths(wkb, offset, paths, roles)
    for role in new_roles:
        start, offset = offset + 4, offset + 4 + 16 * _unpack_count(wkb, offset)[0]
        if offset > start:
            paths.append(wkb[start:offset])
            roles.append(role)
    return offset
