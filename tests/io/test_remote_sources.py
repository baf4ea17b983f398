"""Sources with credentials open, and the credentials reach no report, log or message."""

import base64
import os
import subprocess
import sys
import traceback
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsApplication,
    QgsAuthMethodConfig,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
)

from builders import make_box, make_random_dem, read_raster, write_raster, write_vector
from flood_susceptibility import api

SECRET = "DUMMYVALUE"
BASIC_TOKEN = base64.b64encode(f"user:{SECRET}".encode()).decode()
# Runs in a subprocess, because QGIS holds the GIL while it waits for a response.
SERVER = f"""
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        credentials = self.path + self.headers.get("Authorization", "")
        path = Path(*Path(self.path.partition("?")[0]).parts[-2:])
        if {SECRET!r} not in credentials and {BASIC_TOKEN!r} not in credentials:
            return self.send_error(401)
        if not path.is_file():
            return self.send_error(404)
        content = path.read_bytes()
        first, last = self.headers.get("Range", "=0-").partition("=")[2].split("-")
        body = content[int(first) : int(last or len(content)) + 1]
        self.send_response(206 if "Range" in self.headers else 200)
        self.send_header("Content-Length", len(body))
        end = int(first) + len(body) - 1
        self.send_header("Content-Range", f"bytes {{first}}-{{end}}/{{len(content)}}")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    """Serve each test's working directory to requests that carry the secret."""
    with subprocess.Popen(
        [sys.executable, "-c", SERVER],
        cwd=tmp_path_factory.getbasetemp(),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as server:
        address = f"127.0.0.1:{int(server.stdout.readline())}"
        # Never restored: QGIS closes layers after their test, and GDAL then sends more requests.
        # These must go to this server, and not to the default endpoint or a metadata service.
        os.environ.update(
            AWS_S3_ENDPOINT=address,
            AWS_VIRTUAL_HOSTING="FALSE",
            AWS_HTTPS="NO",
            AWS_ACCESS_KEY_ID="unauthorized",
            AWS_SECRET_ACCESS_KEY="unauthorized",
            CPL_AWS_EC2_API_ROOT_URL=f"http://{address}",
            no_proxy=f"127.0.0.1,{os.environ.get('no_proxy', '')}",
        )
        yield address
        server.terminate()


def make_source(kind, host, file_name):
    path = f"{Path.cwd().name}/{file_name}"
    if kind == "authcfg":
        manager, config = QgsApplication.authManager(), QgsAuthMethodConfig("Basic")
        assert manager.setMasterPassword("test", True)
        config.setName("test")
        config.setConfigMap({"username": "user", "password": SECRET})
        assert manager.storeAuthenticationConfig(config)[0]
        return f"/vsicurl/http://{host}/{path} authcfg='{config.id()}'"
    return {
        "password": f"/vsicurl/http://user:{SECRET}@{host}/{path}",
        "query": f"/vsicurl/http://{host}/{path}?signature={SECRET}/{SECRET}.1",
        "credential": f"/vsis3/{path}|credential:AWS_ACCESS_KEY_ID={SECRET}"
        f"|credential:AWS_S3_ENDPOINT={host}"
        f"|credential:AWS_SECRET_ACCESS_KEY={SECRET}/{SECRET}|option:NUM_THREADS=1",
    }[kind]


def write_inputs():
    write_raster("map.tif", make_random_dem((12, 12)))
    write_raster("no_crs.tif", make_random_dem((12, 12)), crs=None)
    write_vector("floods.gpkg", [make_box(2, 2, 6, 6)])
    return write_vector("area.gpkg", [make_box(0, 0, 12, 12)])


@pytest.mark.parametrize("is_in_project", [False, True])
@pytest.mark.parametrize("kind", ["password", "query", "credential", "authcfg"])
def test_processing_source_with_credentials_opens_without_leak(
    run_algorithm, host, kind, is_in_project
):
    area, feedback = write_inputs(), QgsProcessingFeedback()
    expected = run_algorithm("evaluatemap", INPUT="map.tif", FLOODS="floods.gpkg", STUDY_AREA=area)[
        "AUC"
    ]
    source = make_source(kind, host, "map.tif")
    if is_in_project:
        source = QgsProject.instance().addMapLayer(QgsRasterLayer(source, Path(source).stem)).id()
    floods = make_source(kind, host, "floods.gpkg").partition("|option:")[0]
    inputs = {"INPUT": source, "FLOODS": floods, "STUDY_AREA": area}
    assert (
        run_algorithm("evaluatemap", feedback, **inputs, OUTPUT_REPORT="r.html")["AUC"] == expected
    )
    report = Path("r.html").read_text("utf-8")
    assert "INPUT=map.tif" in report and SECRET not in report + feedback.textLog()


@pytest.mark.parametrize("algorithm", ["drainage", "Few labels to map"])
@pytest.mark.parametrize("file_name", ["absent.tif", "no_crs.tif"])
@pytest.mark.parametrize("kind", ["password", "query", "credential"])
def test_processing_invalid_source_error_has_no_secret(
    run_algorithm, host, kind, file_name, algorithm
):
    area, feedback = write_inputs(), QgsProcessingFeedback()
    outputs = dict.fromkeys(["OUTPUT_AREA", "susceptibility", "labels"], "TEMPORARY_OUTPUT")
    with pytest.raises(QgsProcessingException, match=Path(file_name).stem) as error:
        run_algorithm(
            algorithm, feedback, DEM=make_source(kind, host, file_name), FLOODS=area, **outputs
        )
    assert SECRET not in str(error.value) + feedback.textLog()


@pytest.mark.parametrize("kind", ["password", "query"])
def test_api_source_with_credentials_opens_without_leak(host, kind, log):
    floods = api.FloodInputs(make_source(kind, host, "floods.gpkg"), study_area=write_inputs())
    source = make_source(kind, host, "map.tif")
    api.evaluate_map(source, floods, output="o.tif", output_report="r.html", job=log.job)
    assert np.count_nonzero(read_raster("o.tif") <= 2) == 16
    assert SECRET not in Path("r.html").read_text("utf-8") and SECRET not in log


@pytest.mark.parametrize("file_name", ["absent.tif", "no_crs.tif", "area.gpkg"])
@pytest.mark.parametrize("kind", ["password", "query"])
def test_api_invalid_source_traceback_has_no_secret(host, kind, file_name, capfd):
    write_inputs()
    with pytest.raises(api.InputError, match=f'Layer "{Path(file_name).stem}"') as error:
        api.terrain_features(make_source(kind, host, file_name), "s.tif")
    assert SECRET not in "".join([*traceback.format_exception(error.value), *capfd.readouterr()])
