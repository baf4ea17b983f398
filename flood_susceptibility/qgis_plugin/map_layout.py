"""Lay out a raster of this plugin as a printable A4 page, with QGIS's layout engine."""

from pathlib import Path

from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsLayoutExporter,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemPage,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsLegendStyle,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QRectF, QSizeF

from ..core import InputError
from .parameters.factories import tr

_MARGIN, _MAP_TOP, _DPI = 12, 26, 300  # millimetres, and dots per inch
_LEGEND_WIDTH, _FOOTER_HEIGHT, _PORTRAIT_FOOTER_HEIGHT = 68, 26, 62


def export_page(
    layer: QgsRasterLayer, hillshade: QgsRasterLayer | None, title: str, note: str, path: Path
) -> None:
    """Write a PDF or a PNG, by the suffix of `path`. The page takes ownership of the layers."""
    project, layers = QgsProject(), [layer, *filter(None, [hillshade])]
    if len(project.addMapLayers(layers)) < len(layers):
        raise InputError("QGIS could not load INPUT or DEM. Save them as GeoTIFF files.")
    crs = _choose_crs(layer, project)
    project.setCrs(crs)
    project.setEllipsoid(crs.ellipsoidAcronym())  # noqa: QGS202 (returns nothing)
    extent = QgsCoordinateTransform(layer.crs(), crs, project).transformBoundingBox(layer.extent())
    layout, is_portrait = QgsPrintLayout(project), extent.height() > 1.2 * extent.width()
    layout.initializeDefaults()
    orientations = QgsLayoutItemPage.Orientation
    page = layout.pageCollection().page(0)
    page.setPageSize("A4", orientations.Portrait if is_portrait else orientations.Landscape)
    width, height = page.pageSize().width() - 2 * _MARGIN, page.pageSize().height() - _MARGIN
    if is_portrait:
        frame = QRectF(_MARGIN, _MAP_TOP, width, height - _MAP_TOP - _PORTRAIT_FOOTER_HEIGHT)
    else:
        frame = QRectF(_MARGIN, _MAP_TOP, width - _LEGEND_WIDTH, height - _MAP_TOP - _FOOTER_HEIGHT)
    map_item = QgsLayoutItemMap(layout)
    _add_item(map_item, frame)
    map_item.setCrs(crs)
    map_item.setLayers(layers)
    map_item.zoomToExtent(extent)
    map_item.setFrameEnabled(True)
    _add_label(layout, title, 17, QRectF(_MARGIN, 9, width, 16))
    note_width = width - _LEGEND_WIDTH
    note = f"{note}\n{tr('Coordinate system')}: {crs.description() or crs.authid()}."
    _add_label(layout, note, 8, QRectF(_MARGIN, frame.bottom() + 14, note_width, 30))
    _add_orientation(map_item, frame)
    legend_top = frame.bottom() + 2 if is_portrait else _MAP_TOP
    _add_legend(map_item, layer, QRectF(_MARGIN + note_width + 3, legend_top, _LEGEND_WIDTH, 60))
    _export_layout(layout, path)
    project.clear()


def _choose_crs(layer: QgsRasterLayer, project: QgsProject) -> QgsCoordinateReferenceSystem:
    """Return the layer's CRS or, for degrees, its UTM zone, in which a scale bar is true."""
    if not layer.crs().isGeographic():
        return layer.crs()
    wgs84 = QgsCoordinateReferenceSystem("EPSG:4326")
    centre = QgsCoordinateTransform(layer.crs(), wgs84, project).transform(layer.extent().center())
    zone = int((centre.x() + 180) % 360 // 6) + 1
    return QgsCoordinateReferenceSystem(f"EPSG:{(32600 if centre.y() >= 0 else 32700) + zone}")


def _add_item(item: QgsLayoutItem, rectangle: QRectF) -> None:
    item.layout().addLayoutItem(item)
    item.attemptSetSceneRect(rectangle)


def _make_format(size: float) -> QgsTextFormat:
    text_format = QgsTextFormat()
    text_format.setSize(size)
    return text_format


def _escape_expressions(text: str) -> str:
    """Break up "[%", which would start an expression in a label or a legend."""
    return text.replace("[%", "[\N{ZERO WIDTH SPACE}%")


def _add_label(layout: QgsPrintLayout, text: str, size: float, rectangle: QRectF) -> None:
    label = QgsLayoutItemLabel(layout)
    label.setText(_escape_expressions(text))
    label.setTextFormat(_make_format(size))
    _add_item(label, rectangle)


def _add_orientation(map_item: QgsLayoutItemMap, frame: QRectF) -> None:
    """Add a scale bar and a north arrow below the map."""
    bar = QgsLayoutItemScaleBar(map_item.layout())
    _add_item(bar, QRectF(frame.left() + 12, frame.bottom() + 2, 60, 10))
    bar.setLinkedMap(map_item)
    bar.setTextFormat(_make_format(8))
    bar.setHeight(1.5)
    bar.setLabelBarSpace(1)
    is_large = map_item.scale() > 30_000
    bar.applyDefaultSize(Qgis.DistanceUnit.Kilometers if is_large else Qgis.DistanceUnit.Meters)
    bar.setNumberOfSegmentsLeft(0)
    bar.setSegmentSizeMode(Qgis.ScaleBarSegmentSizeMode.FitWidth)
    bar.setMinimumBarWidth(35)
    bar.setMaximumBarWidth(80)
    arrow = QgsLayoutItemPicture(map_item.layout())
    arrow.setPicturePath(":/images/north_arrows/layout_default_north_arrow.svg")
    arrow.setLinkedMap(map_item)
    arrow.setNorthMode(QgsLayoutItemPicture.NorthMode.TrueNorth)
    _add_item(arrow, QRectF(frame.left(), frame.bottom() + 2, 9, 10))


def _add_legend(map_item: QgsLayoutItemMap, layer: QgsRasterLayer, rectangle: QRectF) -> None:
    legend = QgsLayoutItemLegend(map_item.layout())
    legend.setAutoUpdateModel(False)
    legend.rstyle(QgsLegendStyle.Style.SymbolLabel).setTextFormat(_make_format(8))
    root = legend.model().rootGroup()
    root.removeAllChildren()
    node = root.addLayer(layer)
    node.setCustomProperty("legend/title-style", "hidden")  # its enum differs between versions
    # The first entry only names the band.
    entry_count = len(legend.model().layerLegendNodes(node))
    QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(entry_count > 1, entry_count)))
    if entry_count <= 2 and layer.renderer().type() != "paletted":  # a colour ramp
        QgsMapLayerLegendUtils.setLegendNodeSymbolSize(node, entry_count - 1, QSizeF(6, 45))
    legend.model().refreshLayerLegend(node)
    _add_item(legend, rectangle)


def _export_layout(layout: QgsPrintLayout, path: Path) -> None:
    exporter = QgsLayoutExporter(layout)
    if path.suffix.lower() == ".pdf":
        settings, export = QgsLayoutExporter.PdfExportSettings(), exporter.exportToPdf
    else:
        settings, export = QgsLayoutExporter.ImageExportSettings(), exporter.exportToImage
    settings.dpi, settings.exportMetadata = _DPI, False
    with gdal.quiet_errors():  # QGIS tries to georeference every page, which a PNG does not allow
        result = export(str(path), settings)
    if result != QgsLayoutExporter.ExportResult.Success:
        raise InputError(f"The page could not be written. {exporter.errorMessage()}")
