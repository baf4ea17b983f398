"""CSV files and workbooks as floods, samples and assets."""

import csv
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr, osr

from builders import (
    UTM,
    make_spatial_reference,
    make_valley_dem,
    read_raster,
    read_table,
    resolve_path,
    to_xy,
    write_raster,
    write_vector,
)
from flood_susceptibility import api

CELLS = [(row, 14 + row % 13) for row in range(0, 60, 2)]
PROJECTED = np.array([to_xy(row + 0.5, column + 0.5) for row, column in CELLS])
DEGREES = np.array(
    osr.CoordinateTransformation(
        make_spatial_reference(UTM), make_spatial_reference("EPSG:4326")
    ).TransformPoints(PROJECTED)
)
ROWS = [
    [f"site {i}", f"{x:.7f}", f"{y:.7f}", f"{1000 + i}.5"] for i, (x, y, _) in enumerate(DEGREES)
]
HEADER = ["name", "lon", "lat", "worth"]
TOTAL_WORTH = sum(float(row[3]) for row in ROWS)
LAYOUTS = {
    "plain": [HEADER, *ROWS],
    "other names": [["name", "Longitude (°)", "LATITUDE ", "Worth"], *ROWS],
    "axis prefixes": [["name", "X_Long", "Y_Lat", "worth"], *ROWS],
    "title with field names": [["Reports by lon", " lat and worth"], HEADER, *ROWS],
    "neutral names": [["name", "POINT_X", "POINT_Y", "worth"], *ROWS],
    "title": [["Flood reports"], [], HEADER, *ROWS],
    "title with a comma": [
        ["Reports", " spring 2024"],
        ["source", "agency", "", ""],
        HEADER,
        *ROWS,
    ],
    "units": [HEADER, ["", "degrees", "degrees", "EUR"], *ROWS],
    "empty and repeated rows": [HEADER, *ROWS[:9], [""] * 4, HEADER, *ROWS[9:], [""] * 4],
    "total and note": [HEADER, *ROWS, ["Total", "", "", str(TOTAL_WORTH)], ["Source: agency"]],
    "decimal commas": [HEADER, *([cell.replace(".", ",") for cell in row] for row in ROWS)],
    "offset": [[], *(["", *row] for row in [HEADER, *ROWS])],
}


def write_csv(path, rows, delimiter=",", encoding="utf-8"):
    with open(path, "w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return resolve_path(path)


def write_workbook(path, **sheets):
    """Write a workbook with every cell stored as text."""
    driver = gdal.GetDriverByName(Path(path).suffix[1:].upper())
    with driver.Create(path, 0, 0, 0, gdal.GDT_Unknown) as dataset:
        for name, rows in sheets.items():
            layer = dataset.CreateLayer(name, geom_type=ogr.wkbNone)
            for number in range(1, max(map(len, rows)) + 1):  # names that GDAL does not write
                layer.CreateField(ogr.FieldDefn(f"Field{number}"))
            for row in rows:
                feature = ogr.Feature(layer.GetLayerDefn())
                for index, text in enumerate(row):
                    feature.SetField(index, text or None)
                layer.CreateFeature(feature)
    return resolve_path(path)


WRITERS = {
    "csv": lambda rows: write_csv("t.csv", rows),
    "semicolons": lambda rows: write_csv("t.csv", rows, ";", "utf-8-sig"),
    "tsv": lambda rows: write_csv("t.tsv", rows, "\t"),
    "xlsx": lambda rows: write_workbook("t.xlsx", notes=[["About"], ["lat", "north"]], data=rows),
}


@pytest.fixture(autouse=True)
def rasters(temporary_working_directory):
    write_raster("dem.tif", make_valley_dem())
    write_raster("z.tif", (1 + np.indices((60, 41))[0] // 12).astype("u1"))


def read_flooded_cells(floods, **inputs):
    api.sample_labeled(
        "dem.tif", api.FloodInputs(floods, **inputs), "s.gpkg", output_labels="l.tif"
    )
    return [tuple(cell) for cell in np.argwhere(read_raster("l.tif") == 1)]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("writer", WRITERS)
def test_table_in_each_layout_gives_points_as_floods_and_assets(layout, writer):
    path = WRITERS[writer](LAYOUTS[layout])
    assert read_flooded_cells(path) == CELLS
    api.exposure("z.tif", path, "e.gpkg", value_field="worth", output_assets="a.gpkg")
    assert read_table("e.gpkg")["count"].tolist() == [6] * 5 + [0]
    assert read_table("e.gpkg")["value"].sum() == TOTAL_WORTH
    assert read_table("a.gpkg")["name"].tolist() == [row[0] for row in ROWS]
    np.testing.assert_allclose(
        [g.GetPoint_2D() for g in read_table("a.gpkg")["geometry"]], DEGREES[:, :2]
    )


@pytest.mark.parametrize("layout", ["plain", "title", "units", "decimal commas"])
@pytest.mark.parametrize("writer", WRITERS)
def test_table_in_processing_gives_points(run_algorithm, layout, writer):
    path = WRITERS[writer](LAYOUTS[layout])
    run_algorithm(
        "samplelabeled",
        STACK=resolve_path("dem.tif"),
        FLOODS=path,
        OUTPUT="s.gpkg",
        OUTPUT_LABELS="l.tif",
    )
    assert [tuple(cell) for cell in np.argwhere(read_raster("l.tif") == 1)] == CELLS


def test_workbook_with_data_on_later_sheet_gives_points():
    write_workbook("t.xlsx", notes=[["About"]])
    source = write_vector("data.gpkg", None, lon=DEGREES[:, 0], lat=DEGREES[:, 1])
    gdal.VectorTranslate("t.xlsx", source, accessMode="update").Close()
    assert read_flooded_cells("t.xlsx") == CELLS


def test_categories_with_spelling_variants_merge_except_short_codes():
    soils = ["Clay", "Clay", "clay.", "CLAY", "Ah", "AH"] * 5
    path = write_csv("t.csv", [["soil", "label"], *zip(soils, [1, 1, 1, 1, 0, 0] * 5, strict=True)])
    inputs = api.TrainingInputs(path, categorical_fields=["soil"])
    trained = api.train(inputs, "m.floodmodel", method="Logistic regression")
    assert trained.model.encoding.categories == {"soil": ("AH", "Ah", "Clay")}
    api.predict_features("m.floodmodel", path, "o.gpkg")
    assert len(set(read_table("o.gpkg")["probability"][:4])) == 1


def test_table_with_projected_coordinates_requires_table_crs(run_algorithm):
    path = write_csv("t.csv", [["Rechts", "Hoch"], *PROJECTED])
    with pytest.raises(api.InputError, match=r'"Rechts", "Hoch".*X_FIELD'):
        read_flooded_cells(path)
    with pytest.raises(api.InputError, match="TABLE_CRS"):
        read_flooded_cells(path, x_field="Rechts", y_field="Hoch")
    assert read_flooded_cells(path, x_field="rechts", y_field="hoch", table_crs=UTM) == CELLS
    options = {"X_FIELD": "Rechts", "Y_FIELD": "Hoch", "TABLE_CRS": UTM}
    run_algorithm("exposure", ZONES=resolve_path("z.tif"), ASSETS=path, OUTPUT="e.gpkg", **options)
    assert read_table("e.gpkg")["count"].tolist() == [6] * 5 + [0]


def test_table_with_tabs_or_wkt_column_gives_points():
    assert (
        read_flooded_cells(write_csv("t.txt", [row[1:] for row in LAYOUTS["plain"]], "\t")) == CELLS
    )
    path = write_csv("t.csv", [["id", "WKT"], *([1, f"POINT ({x} {y})"] for x, y in PROJECTED)])
    assert read_flooded_cells(path, table_crs=UTM) == CELLS


def test_csv_with_two_unclosed_quotes_raises_input_error():
    lines = [",".join(row) for row in [HEADER, *ROWS]]
    lines = [f"{line},note" for line in lines]
    lines[3], lines[20] = (lines[index].replace("note", '"Big flood') for index in (3, 20))
    Path("t.csv").write_text("\n".join(lines))
    with pytest.raises(api.InputError, match="quotation mark in row 3"):
        read_flooded_cells("t.csv")


def test_sample_table_with_swapped_columns_raises():
    path = write_csv(
        "t.csv", [["lon", "lat", "a", "label"], *([18.5, 99.5, i, i % 2] for i in range(9))]
    )
    with pytest.raises(api.InputError, match="swapped"):
        api.train(api.TrainingInputs(path, None, ["a"]), "m.floodmodel")


def test_database_table_with_coordinates_gives_points():
    assert (
        read_flooded_cells(
            write_vector("t.gpkg", None, gps_lon=DEGREES[:, 0], gps_lat=DEGREES[:, 1])
        )
        == CELLS
    )


def test_table_with_invalid_coordinates_logs_count_by_reason(log):
    invalid_rows = [
        ["a", "", "", ""],
        ["b", "inf", "45", ""],
        ["c", "0", "0", ""],
        ["d", "#N/A", "45", ""],
    ]
    path = write_csv("t.csv", [HEADER, *invalid_rows, *ROWS])
    api.exposure("z.tif", path, "e.gpkg", output_assets="a.gpkg", job=log.job)
    assert read_table("e.gpkg")["count"].tolist() == [6] * 5 + [4]
    assert "2 without coordinates, 1 with infinite coordinates, 1 at 0, 0" in log


def test_layer_with_infinite_point_counts_it_as_outside(run_algorithm):
    with open("f.geojson", "w", encoding="utf-8") as file:
        coordinates = [*(f"[{x}, {y}]" for x, y, _ in DEGREES), "[Infinity, 45]"]
        features = (
            f'{{"type": "Feature", "geometry": {{"type": "Point", "coordinates": {c}}}}}'
            for c in coordinates
        )
        file.write(f'{{"type": "FeatureCollection", "features": [{", ".join(features)}]}}')
    run_algorithm(
        "exposure",
        ZONES=resolve_path("z.tif"),
        ASSETS=resolve_path("f.geojson"),
        OUTPUT="e.gpkg",
        OUTPUT_ASSETS="a.gpkg",
    )
    assert read_table("e.gpkg")["count"].tolist() == [6] * 5 + [1]
    api.exposure("z.tif", "f.geojson", "e.gpkg", output_assets="b.gpkg")
    assert read_table("b.gpkg")["zone"].tolist() == read_table("a.gpkg")["zone"].tolist()


@pytest.mark.parametrize(
    ("make_file", "message"),
    [
        (
            lambda: write_workbook("t.xlsx", a=LAYOUTS["plain"], b=LAYOUTS["plain"]),
            'sheets "a", "b"',
        ),
        (
            lambda: write_csv("t.csv", [["start_lon", "start_lat", "end_lon", "end_lat"], [1] * 4]),
            "X_FIELD",
        ),
        (lambda: write_csv("t.csv", [["name", "lat", "lon", "worth"], *ROWS]), "swapped"),
        (lambda: write_csv("t.csv", [HEADER, *ROWS, ["a", "9°1'E", "45", "1"]]), "9°1'E.*row 31"),
        (lambda: write_csv("t.csv", LAYOUTS["plain"], "\t", "utf-16"), "UTF-16"),
        (lambda: write_csv("t.csv", [HEADER, ["a\0", 9, 45, 1]]), "NUL character in line 2"),
        (lambda: write_csv("t.csv", [HEADER]), "no data rows"),
        (lambda: write_csv("t.csv", []), "is empty"),
    ],
)
def test_table_ambiguous_or_malformed_raises_with_cause(make_file, message):
    with pytest.raises(api.InputError, match=message):
        read_flooded_cells(make_file())


def test_csv_with_non_utf8_text_raises_only_if_field_is_used():
    path = write_csv("t.csv", [HEADER, *(["Köln", *row[1:]] for row in ROWS)], encoding="cp1252")
    assert read_flooded_cells(path) == CELLS
    with pytest.raises(api.InputError, match='not UTF-8 in the field "name"'):
        api.exposure("z.tif", path, "e.gpkg", output_assets="a.gpkg")


def test_csv_with_decimal_commas_parses_thousands_separators():
    rows = [[row[0], *(c.replace(".", ",") for c in row[1:3]), "250.000"] for row in ROWS]
    api.exposure("z.tif", write_csv("t.csv", [HEADER, *rows], ";"), "e.gpkg", value_field="worth")
    assert read_table("e.gpkg")["value"].sum() == 30 * 250_000


def test_table_when_copied_keeps_text_codes_and_numeric_types():
    rows = [[f"00{i}", *row[1:3], str(i)] for i, row in enumerate(ROWS)]
    api.exposure("z.tif", write_csv("t.csv", [HEADER, *rows]), "e.gpkg", output_assets="a.gpkg")
    assert read_table("a.gpkg")["name"][1] == "001" and read_table("a.gpkg")["worth"].tolist() == [
        *range(30)
    ]


@pytest.mark.parametrize("writer", WRITERS)
def test_sample_table_with_coordinates_is_validated_like_points(writer):
    generator = np.random.default_rng(0)
    longitude, latitude, slope = (
        generator.uniform(start, start + 1, 200).round(5) for start in (9, 45, 0)
    )
    label = (slope + generator.normal(0, 0.2, 200) < 0.5).astype(int)
    points = [f"POINT ({x} {y})" for x, y in zip(longitude, latitude, strict=True)]
    rows = np.column_stack([longitude, latitude, slope, label]).astype(str).tolist()
    sources = (
        write_vector("s.gpkg", points, "EPSG:4326", slope=slope, label=label),
        WRITERS[writer]([["Samples"], ["lon", "lat", "slope", "label"], ["", "", "%", ""], *rows]),
    )
    expected, actual = (
        api.train(api.TrainingInputs(s, None, ["slope"]), "m.floodmodel").auc for s in sources
    )
    assert actual == expected > 0.8
    api.predict_features("m.floodmodel", sources[1], "o.gpkg")
    assert len(read_table("o.gpkg")["probability"]) == 200
