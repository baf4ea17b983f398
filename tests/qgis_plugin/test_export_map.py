"""Printed pages, read back as pictures."""

import numpy as np
import pytest
from matplotlib.image import imread
from qgis.core import QgsProcessingException, QgsRasterLayer

from builders import resolve_path, write_raster
from flood_susceptibility import api
from flood_susceptibility.io.palettes import ZONE_CLASSES
from flood_susceptibility.qgis_plugin.styles.detection import apply_default_style


def test_page_of_zones_has_each_colour_in_map_and_legend(run_algorithm):
    scores = np.float32(np.indices((40, 60))[1] / 60)
    api.classify_zones(write_raster("p.tif", scores), "z.tif", rule="Probability breaks")
    run_algorithm("exportmap", INPUT=resolve_path("z.tif"), OUTPUT=resolve_path("page.png"))
    page = np.rint(255 * imread("page.png")[..., :3])
    assert page.shape[:2] == pytest.approx((2480, 3508), abs=2)
    for _, colour in ZONE_CLASSES.values():
        has_colour = (page == colour[:3]).all(axis=2)
        assert has_colour[:, :2500].mean() > 0.08 and has_colour[:, 2600:].sum() > 1000


def test_default_style_gives_title_and_meaning(processing, sample):
    api.classify_zones(sample.probability, "z.tif")
    for path, expected_title in (
        (sample.probability, "Flood probability"),
        ("z.tif", "Flood zones"),
    ):
        title, meaning = apply_default_style(QgsRasterLayer(resolve_path(path)))
        assert title == expected_title and "not an annual probability" in meaning


def test_page_in_another_format_raises_error(run_algorithm, sample):
    with pytest.raises(QgsProcessingException, match=r"must end in \.pdf"):
        run_algorithm("exportmap", INPUT=sample.probability, OUTPUT=resolve_path("page.docx"))
