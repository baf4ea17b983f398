"""Sources lose their secrets and directories, in every syntax of GDAL and QGIS."""

import pytest

from flood_susceptibility.io.redaction import (
    derive_layer_name,
    redact_layer_name,
    redact_secrets,
    redact_source,
)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"postgres://dbname='a' password='s\'ecret one' t", "postgres://dbname='a'  t"),
        ("PG:dbname=a password=secret table=t", "PG:dbname=a  table=t"),
        ("MSSQL:server=a;PWD={se;cret};tables=t", "MSSQL:server=a;;tables=t"),
        ("OCI:me/secret@db:t", "OCI:db:t"),
        (
            "/vsicurl/https://me:se@cret@example.org/d.tif?sig=a/b",
            "/vsicurl/https://example.org/d.tif",
        ),
        (
            "/vsicurl/https://example.org/d.tif authcfg='abc1234'",
            "/vsicurl/https://example.org/d.tif ",
        ),
        (
            "/vsizip/{/vsicurl/http://h/a.zip?sig=x}/d.tif",
            "/vsizip/{/vsicurl/http://h/a.zip}/d.tif",
        ),
        ("/vsicurl?cookie=a b&url=http%3A%2F%2Fme%3Ax%40h%2Fd.tif&a=b", "/vsicurl/http://h/d.tif"),
        (
            "/vsis3/b/d.tif|credential:A=x y/z|credential:B=x|option:C=1",
            "/vsis3/b/d.tif|option:C=1",
        ),
        ("a.gpkg|option:USERPWD=me:x|layername=a", "a.gpkg|option:|layername=a"),
        ("file:///a/b.csv?delimiter=;", "file:///a/b.csv?delimiter=;"),
        ("/home/me@work/secret/a.tif", "/home/me@work/secret/a.tif"),
    ],
)
def test_redact_secrets_each_syntax_keeps_only_the_location(source, expected):
    assert redact_secrets(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("/home/o'neil/my data/m.floodmodel", "m.floodmodel"),
        ("../client/a?.tif", "a?.tif"),
        ("/home/me/a.gdb/", "a.gdb"),
        (r"C:\Users\me\a.tif", "a.tif"),
        ("C:/Users/me/a.tif", "a.tif"),
        (r"\\server\share\a.tif", "a.tif"),
        ("/home/me/a.gpkg|layername=b/c|subset=x/2 > 1", "a.gpkg|layername=b/c|subset=x/2 > 1"),
        ("/home/me/a.gml|option:XSD=/home/me/a.xsd", "a.gml|option:XSD=a.xsd"),
        (r'NETCDF:"C:\Users\me\a.nc":/group/depth', 'NETCDF:"a.nc":/group/depth'),
        ("NETCDF:/home/me/a.nc:depth", "NETCDF:a.nc:depth"),
        ("GPKG:C:/Users/me/a.gpkg:dem", "GPKG:a.gpkg:dem"),
        ("GTIFF_DIR:2:/home/me/a.tif", "GTIFF_DIR:2:a.tif"),
        ("delimitedtext://file:///C:/me/a.csv?quote=/", "delimitedtext://file:a.csv?quote=/"),
        (r"ogr:dbname='/o\'neil/it\'s.gpkg' table=t", r"ogr:dbname='it\'s.gpkg' table=t"),
        (r"spatialite://dbname='C:\\me\\a.db' table=t", "spatialite://dbname='a.db' table=t"),
        (
            "postgres://host=h sslcert='/home/me/a.crt' table=t",
            "postgres://host=h sslcert='a.crt' table=t",
        ),
        ("/vsizip//home/me/a.zip/b/c.shp", "/vsizip/a.zip/b/c.shp"),
        ("virtual://?layer=ogr:%2Fhome%2Fme%2Fa.gpkg:a", "virtual://"),
        ("/vsicurl/https://me:x@example.org/client/d.tif?sig=a/b", "d.tif"),
        ("/vsis3/client/d.tif|credential:A=x/y", "d.tif"),
        ("TEMPORARY_OUTPUT", "TEMPORARY_OUTPUT"),
    ],
)
def test_redact_source_each_syntax_keeps_only_the_file_name(source, expected):
    assert redact_source(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        "/a/dem.tif",
        'NETCDF:"/a/dem.nc":/b/c',
        "http://h/dem.tif?sig=a/b.c",
        "/a/dem.gpkg|layerid=1",
    ],
)
def test_derive_layer_name_any_source_returns_file_stem(source):
    assert derive_layer_name(source) == "dem"


@pytest.mark.parametrize(
    ("name", "expected"),
    [("dem.tif?sig=a", "dem"), ("xyz", "dem"), ("h/client", "dem"), ("client",) * 2, ("a/b",) * 2],
)
def test_redact_layer_name_replaces_only_secrets_and_paths(name, expected):
    assert redact_layer_name(name, "http://h/client/dem.tif?sig=a&b=/xyz") == expected
