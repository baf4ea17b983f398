"""Small files for tests, written and read with GDAL alone."""

import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, gdal_array, ogr, osr
from scipy import ndimage

from flood_susceptibility.core import SILENT, Job
from flood_susceptibility.core.tiled_array import NAN, TiledArray
from flood_susceptibility.core.tiling import make_tiles
from flood_susceptibility.features.terrain import Terrain
from flood_susceptibility.hydrology.boundary import build_routing_surface
from flood_susceptibility.hydrology.distance import CellSizes
from flood_susceptibility.hydrology.drainage import route_flow

ROOT = Path(__file__).resolve().parents[1]
SAMPLE_DIRECTORY = ROOT / "resources" / "sample"
SHARED_DATA_DIRECTORY = ROOT.parent / "shared" / "data"
UTM = "EPSG:32632"
WEST, NORTH, CELL_SIZE = 500_000, 5_000_000, 30
TRANSFORM = (WEST, CELL_SIZE, 0, NORTH, 0, -CELL_SIZE)

for module in (gdal, ogr, osr):
    module.UseExceptions()

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and /proc")


def resolve_path(name):
    return str(Path(name).resolve())  # QGIS pools open files by the name given


def make_spatial_reference(crs):
    spatial_reference = osr.SpatialReference()
    spatial_reference.SetFromUserInput(crs)
    spatial_reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return spatial_reference


def write_raster(path, values, crs=UTM, transform=TRANSFORM, nodata=None, names=(), unit=None):
    values = np.asarray(values)
    bands = values.reshape(-1, *values.shape[-2:])
    data_type = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    with gdal.GetDriverByName("GTiff").Create(str(path), *bands.shape[::-1], data_type) as dataset:
        dataset.SetGeoTransform(transform)
        if crs:
            dataset.SetSpatialRef(make_spatial_reference(crs))
        for band_number, band_values in enumerate(bands, start=1):
            band = dataset.GetRasterBand(band_number)
            if nodata is not None:
                band.SetNoDataValue(nodata)
            band.WriteArray(band_values)
            if names:
                band.SetDescription(names[band_number - 1])
            if unit:
                band.SetUnitType(unit)
    return str(path)


def read_raster(path):
    with gdal.Open(str(path)) as dataset:
        return dataset.ReadAsArray()


def read_bands(path):
    with gdal.Open(str(path)) as dataset:
        bands = map(dataset.GetRasterBand, range(1, dataset.RasterCount + 1))
        return {band.GetDescription(): band.ReadAsArray() for band in bands}


def read_metadata(path):
    with gdal.Open(str(path)) as dataset:
        return dataset.GetMetadata()


def to_xy(row, column):
    return WEST + column * CELL_SIZE, NORTH - row * CELL_SIZE


def make_box(top, left, bottom, right):
    """Return the WKT polygon around the cells [top:bottom, left:right] of the default grid."""
    corners = [(top, left), (top, right), (bottom, right), (bottom, left), (top, left)]
    return "POLYGON (({}))".format(", ".join("{} {}".format(*to_xy(*corner)) for corner in corners))


def make_point(row, column):
    return "POINT ({} {})".format(*to_xy(row + 0.5, column + 0.5))


def make_line(*cells):
    vertices = ("{} {}".format(*to_xy(row + 0.5, column + 0.5)) for row, column in cells)
    return f"LINESTRING ({', '.join(vertices)})"


def write_vector(path, geometries, crs=UTM, **fields):
    """Write a GeoPackage. `geometries` is a list of WKT strings, or None for a table."""
    fields = {name: np.asarray(values).tolist() for name, values in fields.items()}
    with gdal.GetDriverByName("GPKG").Create(str(path), 0, 0, 0, gdal.GDT_Unknown) as dataset:
        geometry_types = {
            ogr.CreateGeometryFromWkt(wkt).GetGeometryType() for wkt in geometries or () if wkt
        }
        geometry_type = (
            geometry_types.pop()
            if len(geometry_types) == 1
            else ogr.wkbNone
            if geometries is None
            else ogr.wkbUnknown
        )
        layer = dataset.CreateLayer(
            Path(path).stem, crs and make_spatial_reference(crs), geometry_type, ["FID=row"]
        )
        for name, values in fields.items():
            first_value = next(value for value in values if value is not None)
            types = {
                str: ogr.OFTString,
                float: ogr.OFTReal,
                int: ogr.OFTInteger64,
                bool: ogr.OFTInteger,
            }
            field = ogr.FieldDefn(name, types[type(first_value)])
            field.SetSubType(ogr.OFSTBoolean if isinstance(first_value, bool) else ogr.OFSTNone)
            layer.CreateField(field)
        layer.StartTransaction()
        for index in range(len(geometries or next(iter(fields.values()), ()))):
            feature = ogr.Feature(layer.GetLayerDefn())
            if geometries and geometries[index]:
                feature.SetGeometry(ogr.CreateGeometryFromWkt(geometries[index]))
            for name, values in fields.items():
                if values[index] is not None:
                    feature.SetField(name, values[index])
            layer.CreateFeature(feature)
        layer.CommitTransaction()
    return str(path)


def read_table(path):
    """Return the columns by name, with the geometries under "geometry"."""
    with ogr.Open(str(path)) as dataset:
        layer = dataset.GetLayer()
        features = list(layer)
        columns = {
            field.name: np.array([feature[field.name] for feature in features])
            for field in layer.schema
        }
        geometries = [feature.GetGeometryRef() for feature in features]
        return {**columns, "geometry": [geometry and geometry.Clone() for geometry in geometries]}


def make_random_dem(shape=(90, 120), seed=0):
    """Return a rough, tilted DEM with pits and without equal elevations."""
    generator = np.random.default_rng(seed)
    relief = sum(
        size**2 * ndimage.gaussian_filter(generator.normal(size=shape), size) for size in (1, 3, 9)
    )
    return (200 + 5 * relief + 0.2 * np.indices(shape).sum(axis=0)).astype(np.float32)


def make_valley_dem(row_count=60, column_count=41, channel_drop=0.3, side_drop=3.0):
    """Return a V-shaped valley whose middle column descends southward. Drops are per cell."""
    row, column = np.indices((row_count, column_count))
    return (100 - channel_drop * row + side_drop * np.abs(column - column_count // 2)).astype(
        np.float32
    )


def to_tiled(values, job=SILENT):
    return TiledArray.from_numpy(values, False if values.dtype == bool else NAN, job)


def route_array(elevation, width, height, job=SILENT):
    """Return the drainage of a NumPy DEM with cells of `width` by `height` metres."""
    tiled, sizes = to_tiled(elevation, job), CellSizes.make_uniform(len(elevation), width, height)
    return route_flow(tiled, build_routing_surface(tiled, None, job), sizes, job)


def derive_bands(elevation, drainage, bands, job=SILENT):
    terrain = Terrain(to_tiled(elevation, job), drainage, bands, job)
    values = np.empty((len(bands), *elevation.shape), np.float32)
    for tile in make_tiles(elevation.shape):
        values[:, *tile] = terrain.derive_bands(bands, tile)
    return values


def make_samples(count=400, seed=0):
    """Return WKT points and their fields: a and b determine the label, and c is noise."""
    generator = np.random.default_rng(seed)
    cells = generator.uniform(0, 300, (count, 2))
    a, b, c = generator.normal(size=(3, count))
    label = (2 * a - b + generator.logistic(size=count) > 0).astype(int)
    return [make_point(*cell) for cell in cells], {"label": label, "a": a, "b": b, "c": c}


class LogCapture:
    def __init__(self, threads=2):
        self.lines, self.warnings = [], []
        self.job = Job(threads=threads, log=self.lines.append, warn=self.record_warning)

    def record_warning(self, message):
        self.lines.append(message)
        self.warnings.append(message)

    def __contains__(self, text):
        return any(text in line for line in self.lines)


class ReportPage(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts, self._tag = set(), [], {}, ""
        self.feed(Path(path).read_text("utf-8"))
        self.text = " ".join(text for texts in self.texts.values() for text in texts)

    def handle_starttag(self, tag, attributes):
        self._tag = tag
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if data.strip():
            self.texts.setdefault(self._tag, []).append(data)


def run_in_subprocess(code, resource_name=None, limit=0):
    setup = (
        f"import resource, sys; sys.path.append({str(ROOT)!r}); from flood_susceptibility "
        "import api\n"
    )
    if resource_name:
        setup += f"resource.setrlimit(resource.{resource_name}, ({limit},) * 2)\n"
    return subprocess.run([sys.executable, "-c", setup + code], capture_output=True, text=True)


def run_qgis_process(algorithm, check=True, **parameters):
    """Return the results of qgis_process, or the CompletedProcess if `check` is False."""
    name = algorithm if ":" in algorithm or "." in algorithm else f"floodsusceptibility:{algorithm}"
    arguments = [
        f"{key}={item}"
        for key, value in parameters.items()
        for item in (value if isinstance(value, list) else [value])
    ]
    command = [sys.executable, ROOT / "scripts" / "qgis_process.py", "--json", "run", name, "--"]
    process = subprocess.run([*command, *arguments], capture_output=True, text=True)
    if not check:
        return process
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)["results"]
