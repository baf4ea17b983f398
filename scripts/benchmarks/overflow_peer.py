"""Time overflow-hydro's fill, directions and accumulation, after a run that compiles them."""

import json
import tempfile
import time

import overflow
from osgeo import gdal


def time_routing(directory: str, **options: object) -> float:
    dem, filled, direction, area = (f"{directory}/{index}.tif" for index in range(4))
    gdal.Translate(dem, "dem.tif", outputType=gdal.GDT_Float32, noData=-9999, **options).Close()
    start_time = time.perf_counter()
    overflow.fill(dem, filled)
    overflow.flow_direction(filled, direction)
    overflow.accumulation(direction, area)
    return time.perf_counter() - start_time


if __name__ == "__main__":
    gdal.UseExceptions()
    with tempfile.TemporaryDirectory(dir=".") as temp_directory:
        time_routing(temp_directory, srcWin=[0, 0, 2500, 2500])
        print("\n" + json.dumps({"seconds": time_routing(temp_directory)}))
