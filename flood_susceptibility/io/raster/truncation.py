"""Detect truncated rasters in the formats whose missing part GDAL reads as zeros."""

import math

from osgeo import gdal

from ..sources import Layer


def check_file_size(dataset: gdal.Dataset, layer: Layer) -> None:
    driver = dataset.GetDriver().ShortName
    if driver not in ("ENVI", "netCDF") or not (paths := dataset.GetFileList()):
        return
    compute_size = _compute_envi_size if driver == "ENVI" else _compute_netcdf_size
    actual_size, expected_size = gdal.VSIStatL(paths[0]).size, compute_size(dataset, paths[0])
    if actual_size < expected_size:
        raise layer.make_error(
            f"is truncated: its file has {actual_size:,} bytes, but its values need "
            f"{expected_size:,}. Download or copy it again."
        )


def _compute_envi_size(dataset: gdal.Dataset, _path: str) -> int:
    header = dataset.GetMetadata("ENVI")
    if header.get("file_compression", "0") != "0":
        return 0
    value_count = dataset.RasterCount * dataset.RasterXSize * dataset.RasterYSize
    value_size = gdal.GetDataTypeSize(dataset.GetRasterBand(1).DataType) // 8
    return int(header.get("header_offset", 0)) + value_count * value_size


def _compute_netcdf_size(_dataset: gdal.Dataset, path: str) -> int:
    """Return the size of a classic file's variables. HDF5 files detect truncation themselves."""
    with gdal.OpenEx(path, gdal.OF_MULTIDIM_RASTER, ["netCDF"]) as dataset:
        group = dataset.GetRootGroup()
        if "NETCDF4" in group.GetStructuralInfo().get("NC_FORMAT", "NETCDF4"):
            return 0
        return sum(
            math.prod(array.GetShape() or ()) * array.GetDataType().GetSize()
            for array in map(group.OpenMDArray, group.GetMDArrayNames())
            if array.GetDataType().GetClass() == gdal.GEDTC_NUMERIC
        )
