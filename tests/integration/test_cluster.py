"""Tools on a Dask scheduler with two worker processes on 127.0.0.1."""

import os
import signal
import socket
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from builders import make_random_dem, read_raster, write_raster
from flood_susceptibility import api
from flood_susceptibility.core import Job, cluster, resources

distributed = pytest.importorskip("distributed")
SETTINGS = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, **SETTINGS) as local_cluster,
        distributed.Client(local_cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def dem():
    elevation = np.round(make_random_dem((600, 1100)) / 3)
    elevation[500:530, 490:540] = np.nan
    return write_raster("dem.tif", elevation)


@contextmanager
def patch_one_worker(client, module, name, value):
    def swap_attribute(module_name, value):
        import importlib

        namespace = vars(importlib.import_module(module_name))
        previous, namespace[name] = namespace[name], value
        return previous

    workers = [min(client.nthreads())]
    (previous,) = client.run(swap_attribute, module.__name__, value, workers=workers).values()
    try:
        yield
    finally:
        client.run(swap_attribute, module.__name__, previous, workers=workers)


def count_executed_tasks(client):
    return np.array([*client.run(lambda dask_worker: dask_worker.state.executed_count).values()])


def test_map_and_prediction_on_workers_equal_those_on_threads(client, dem):
    elevation = read_raster(dem)
    floods = write_raster("f.tif", (elevation < np.nanquantile(elevation, 0.2)).astype("u1"))
    settings = {"method": "Logistic regression", "count": 1000, "factors": api.Factors([dem])}
    api.map_susceptibility(dem, floods, "a.tif", output_stack="sa.tif", **settings)
    settings |= {"scheduler": client.scheduler.address, "output_model": "m.floodmodel"}
    task_counts = count_executed_tasks(client)
    api.map_susceptibility(dem, floods, "b.tif", output_stack="sb.tif", **settings)
    assert (count_executed_tasks(client) - task_counts > 10).all()
    api.predict_raster("m.floodmodel", "sb.tif", "c.tif", scheduler=client.scheduler.address)
    for actual, expected in (("sb", "sa"), ("b", "a"), ("c", "a")):
        np.testing.assert_array_equal(read_raster(f"{actual}.tif"), read_raster(f"{expected}.tif"))
    assert not [*Path().glob(".*")]


def test_flood_depth_on_workers_equals_that_on_threads(client, dem, log):
    elevation = read_raster(dem)
    floods = write_raster("f.tif", (elevation < np.nanquantile(elevation, 0.1)).astype("u1"))
    api.estimate_flood_depth(dem, floods, "a.tif")
    api.estimate_flood_depth(dem, floods, "b.tif", scheduler=client.scheduler.address, job=log.job)
    assert (cluster.WORKER_VARIABLES in log) == (sys.platform == "linux")
    np.testing.assert_array_equal(read_raster("b.tif"), read_raster("a.tif"))


def test_worker_with_other_version_raises(client, dem):
    with (
        patch_one_worker(client, resources, "read_version", lambda: "0.0.1"),
        pytest.raises(api.InputError, match=r"worker tcp://127.* has flood_susceptibility 0\.0\.1"),
    ):
        api.drainage(dem, "area.tif", scheduler=client.scheduler.address)
    assert os.listdir() == ["dem.tif"]


def test_directory_that_worker_cannot_see_raises(client, dem):
    with (
        patch_one_worker(client, cluster, "_has_access", lambda *_: False),
        pytest.raises(api.InputError, match=r"cannot read and write .*work.*WORK_DIRECTORY"),
    ):
        api.drainage(dem, "area.tif", scheduler=client.scheduler.address, work_directory="work")
    assert os.listdir("work") == []


def test_unreachable_scheduler_raises(dem, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_TIMEOUT_S", 0.5)
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed_port.getsockname()[1]}"
        with pytest.raises(api.InputError, match=f'SCHEDULER "{address}" cannot be reached'):
            api.drainage(dem, "area.tif", scheduler=address)
    assert os.listdir() == ["dem.tif"]


def test_scheduler_with_invalid_port_raises(dem):
    with pytest.raises(api.InputError, match="Port could not be cast"):
        api.drainage(dem, "area.tif", scheduler="127.0.0.1:port")


def test_drainage_with_worker_killed_midway_equals_that_on_threads(client, dem):
    process_ids = [min(client.run(os.getpid).values())]

    def kill_worker(fraction):
        if fraction > 0.3 and process_ids:
            os.kill(process_ids.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

    api.drainage(dem, "a.tif")
    api.drainage(dem, "b.tif", scheduler=client.scheduler.address, job=Job(on_progress=kill_worker))
    assert not process_ids
    np.testing.assert_array_equal(read_raster("b.tif"), read_raster("a.tif"))
