"""Tiled arrays against NumPy, in memory and in files."""

import os
from pathlib import Path

import numpy as np
import pytest

from builders import to_tiled
from flood_susceptibility.core import Job, tiling
from flood_susceptibility.core.workspace import Workspace


@pytest.fixture(params=[0, 2000, np.inf])
def job(request, monkeypatch):
    monkeypatch.setattr(tiling, "TILE_SIDE", 8)
    with Workspace(Path(), request.param) as workspace:
        yield Job(2, workspace=workspace)


def make_values():
    values = np.random.default_rng(0).normal(size=(37, 29)).astype("f4")
    values[:17, 5:], values[24:, :16] = np.nan, 3
    return values


def test_windows_operators_and_reductions_match_numpy(job):
    tiled = to_tiled(values := make_values(), job)
    np.testing.assert_array_equal(
        tiled[-2:40, -2:32], np.pad(values, (2, 3), constant_values=np.nan)
    )
    np.testing.assert_array_equal((2 * tiled - 1).to_numpy(), 2 * values - 1)
    np.testing.assert_array_equal(tiled.flip_axes(np.s_[::-1, ::1]).to_numpy(), values[::-1])
    np.testing.assert_array_equal(tiled.read_lattice(np.arange(0, 37, 5), 3), values[::5, ::3])
    assert tiled.get_range() == (np.nanmin(values), np.nanmax(values))
    assert tiled.compute_sum() == pytest.approx(np.nansum(values, dtype=float))


@pytest.mark.parametrize("is_inverted", [False, True])
def test_cells_of_mask_match_numpy(job, is_inverted):
    mask, tiled = (
        (make_values() > 0) ^ is_inverted,
        (to_tiled(make_values(), job) > 0) ^ is_inverted,
    )
    cells = np.flatnonzero(mask)
    np.testing.assert_array_equal(tiled.count_by_row(), mask.sum(axis=1))
    np.testing.assert_array_equal(tiled.find_cells(), cells)
    np.testing.assert_array_equal(tiled.find_ranked_cells(np.arange(1, len(cells), 7)), cells[1::7])
    assert tiled.take(cells[::-1]).all()
    assert not tiled.replace_cells(cells, False).any()


def test_empty_and_constant_tiles_take_no_file_and_files_go_with_their_array(monkeypatch):
    monkeypatch.setattr(tiling, "TILE_SIDE", 8)
    values = np.full((80, 80), np.nan, "f4")
    values[:16], values[20, 20] = 5, 1
    with Workspace(Path(), 0) as workspace:
        tiled = to_tiled(values, Job(workspace=workspace))
        assert (len(tiled.tiles), len(os.listdir(workspace.directory))) == (21, 1)
        del tiled
        assert os.listdir(workspace.directory) == []
    assert os.listdir() == []
