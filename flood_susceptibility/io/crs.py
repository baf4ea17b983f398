"""Coordinate transformations and distances on the ground. A CRS is a WKT string."""

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, gdal_array, osr

from .gdal_errors import enable_gdal_exceptions

# The relative scale error up to which projected metres are treated as ground metres.
SCALE_TOLERANCE = 0.005


@enable_gdal_exceptions()
def create_spatial_reference(crs: str) -> osr.SpatialReference:
    """Return `crs` with x east and y north, as in files, whatever the authority's axis order."""
    srs = osr.SpatialReference()
    srs.SetFromUserInput(crs)
    srs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return srs


def export_wkt(srs: osr.SpatialReference | None) -> str:
    return srs.ExportToWkt(["FORMAT=WKT2"]) if srs else ""


@enable_gdal_exceptions()
def strip_vertical_crs(crs: str) -> str:
    """Return the horizontal CRS. GDAL's warper rescales any values that have a vertical one."""
    srs = create_spatial_reference(crs)
    if srs.GetAxesCount() < 3:
        return crs
    srs.DemoteTo2D(None)
    return export_wkt(srs)


def is_same_crs(first: str, second: str) -> bool:
    return first == second or bool(
        create_spatial_reference(first).IsSame(create_spatial_reference(second))
    )


@enable_gdal_exceptions()
def transform_points(points: NDArray, source: str, target: str) -> NDArray:
    """Return (n, 2) `points` in the `target` CRS, with NaN where the transformation fails."""
    if len(points) == 0 or is_same_crs(source, target):
        return points
    transformer = gdal.Transformer(None, None, [f"SRC_SRS={source}", f"DST_SRS={target}"])
    # As three bands of one row, they are transformed in place, without a Python list of points.
    coordinates = np.zeros((3, 1, len(points)))
    transformed = coordinates[:2, 0].T
    transformed[...] = points
    with (
        gdal_array.OpenArray(coordinates) as bands,
        gdal.ExceptionMgr(useExceptions=False),
        gdal.quiet_errors(),
    ):
        transformer.TransformGeolocations(*map(bands.GetRasterBand, (1, 2, 3)))
    transformed[~np.isfinite(transformed).all(axis=1)] = np.nan
    return transformed


def convert_to_degrees(points: NDArray, crs: str) -> NDArray:
    """Return longitudes and latitudes in degrees, on the ellipsoid of `crs`."""
    geographic = create_spatial_reference(crs).CloneGeogCS()
    radians = transform_points(points, crs, export_wkt(geographic)) * geographic.GetAngularUnits()
    return np.degrees(radians)


def compute_ground_distances(start: NDArray, end: NDArray, crs: str) -> NDArray:
    """Return the metres between nearby points, from the ellipsoid's radii of curvature."""
    srs = create_spatial_reference(crs)
    if srs.IsLocal():
        return np.hypot(*(end - start).T) * srs.GetLinearUnits()
    first, second = (np.radians(convert_to_degrees(points, crs)) for points in (start, end))
    delta_longitude = (second[:, 0] - first[:, 0] + np.pi) % (2 * np.pi) - np.pi
    latitude = (first[:, 1] + second[:, 1]) / 2
    ratio_squared = (srs.GetSemiMinor() / srs.GetSemiMajor()) ** 2  # of the ellipsoid's axes
    w_squared = 1 - (1 - ratio_squared) * np.sin(latitude) ** 2
    normal_radius = srs.GetSemiMajor() / np.sqrt(w_squared)  # the prime vertical radius
    meridional = normal_radius * ratio_squared / w_squared
    east = delta_longitude * normal_radius * np.cos(latitude)
    return np.hypot(east, (second[:, 1] - first[:, 1]) * meridional)


def choose_metric_crs(points: NDArray, crs: str) -> str:
    """Return `crs` if it is true to scale at `points`, else a local azimuthal equidistant CRS."""
    srs = create_spatial_reference(crs)
    if not srs.IsGeographic():
        extremes = points[[*points.argmin(axis=0), *points.argmax(axis=0)]]
        scales = [compute_ground_distances(extremes, extremes + step, crs) for step in np.eye(2)]
        if np.allclose(scales, srs.GetLinearUnits(), rtol=SCALE_TOLERANCE, atol=0):
            return crs
    longitude, latitude = convert_to_degrees(points, crs).T
    mean_longitude = np.degrees(np.angle(np.nanmean(np.exp(1j * np.radians(longitude)))))
    local_srs = osr.SpatialReference()
    local_srs.SetProjCS("Local azimuthal equidistant")
    local_srs.CopyGeogCSFrom(srs)
    local_srs.SetAE(round(float(np.nanmean(latitude)), 4), round(float(mean_longitude), 4), 0, 0)
    return export_wkt(local_srs)


def project_to_metres(points: NDArray, crs: str, target: str) -> NDArray:
    return transform_points(points, crs, target) * create_spatial_reference(target).GetLinearUnits()


def describe_extent(points: NDArray, crs: str) -> str:
    """Format the extent, in degrees where possible so that different CRSs are comparable."""
    units = ""
    degrees = None if create_spatial_reference(crs).IsLocal() else convert_to_degrees(points, crs)
    if degrees is not None and np.isfinite(degrees).all() and (abs(degrees[:, 1]) <= 90).all():
        points, units = degrees, "°"
    (west, south), (east, north) = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    return (
        f"x {west:.3f}{units} to {east:.3f}{units}, y {south:.3f}{units} to {north:.3f}{units}"
        f" (its CRS is {create_spatial_reference(crs).GetName()})"
    )
