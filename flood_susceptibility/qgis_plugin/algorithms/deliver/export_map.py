"""Makes a print-ready page of one of the plugin's rasters."""

from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsRasterLayer

from ....io.sources import Layer
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...styles.detection import apply_default_style
from ...styles.raster import style_hillshade

_OPACITY_OVER_HILLSHADE = 0.8


class ExportMap(Algorithm):
    identifier = "exportmap"
    title = "Export map"
    group_id = "deliver"
    summary = "Makes a print-ready A4 page of a raster of this plugin, as PDF or PNG."
    details = (
        "The page has a title, the map over a hillshade, a legend with ranges, a scale bar, a "
        "north arrow, and what the values mean. A raster in degrees is drawn in its UTM zone."
    )
    keywords = "print,pdf,png,layout,page,legend,cartography"

    def flags(self) -> Qgis.ProcessingAlgorithmFlags:
        return super().flags() | Qgis.ProcessingAlgorithmFlag.NoThreading  # layouts need the GUI's

    def make_parameters(self) -> list[factories.Parameter]:
        input_help = "A probability, zone, depth or other raster of this plugin."
        file_filter = "PDF files (*.pdf);;PNG files (*.png)"
        return [
            factories.make_raster("INPUT", "Raster", input_help),
            factories.make_raster("DEM", "Elevation model (DEM)", "For the hillshade.", True),
            factories.make_text("TITLE", "Title", "Empty: the kind of raster."),
            factories.make_file_output("OUTPUT", "Page", "A4, at 300 dpi.", file_filter),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....io.gdal_errors import enable_gdal_exceptions
        from ....io.output_transaction import OutputTransaction
        from ...map_layout import export_page

        source, dem = run["INPUT"], run["DEM"]
        with enable_gdal_exceptions(), OutputTransaction(source, dem) as outputs:
            path = outputs.stage_file(run.prepare_output("OUTPUT"), ".pdf", ".png")
            layer, hillshade = _load_layer(source), dem and _load_layer(dem)
            title, meaning = apply_default_style(layer)
            if hillshade:
                style_hillshade(hillshade)
                layer.setOpacity(_OPACITY_OVER_HILLSHADE)
            export_page(layer, hillshade, run["TITLE"] or title, meaning, path)


def _load_layer(source: Layer) -> QgsRasterLayer:
    from ....io.raster.reader import Raster

    with Raster(source) as raster:  # rejects a raster without a CRS or a position
        crs = raster.grid.crs
    options = QgsRasterLayer.LayerOptions()
    options.loadDefaultStyle, options.skipCrsValidation = False, True
    layer = QgsRasterLayer(source.source, source.name, "gdal", options)
    layer.setCrs(QgsCoordinateReferenceSystem.fromWkt(crs))
    return layer
