"""Stream burning: lower the DEM along mapped rivers so that flow follows them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .boundary import RoutingSurface
from .d8 import D8_OFFSETS
from .regions import label_components

INLET_HEIGHT_M = 10  # more than the noise along a river in a global DEM


def burn_streams(
    surface: RoutingSurface, cells: NDArray, beds: NDArray, inlet_height: float
) -> tuple[RoutingSurface, NDArray]:
    """Lower the river `cells` from `beds` to below all other terrain. Return the inlet cells too.

    A network exits at its lowest crossing of the boundary. Its other crossings are inlets, raised
    by `inlet_height` so that flat or noisy reaches do not drain back out through them.
    """
    lowest, highest = surface.elevation.get_range()
    depth, width = highest - lowest + 2 * inlet_height, surface.elevation.shape[1]
    is_sea = surface.sea.take(cells)
    on_edge, network = is_sea | surface.boundary.take(cells), _label_cells(cells, width)
    crossing, network_ids = np.zeros(len(cells), np.intp), np.arange(network.max() + 1)
    crossing[on_edge] = _label_cells(cells[on_edge], width) + 1
    min_bed = np.full(crossing.max() + 1, np.inf)
    np.minimum.at(min_bed, crossing[on_edge], beds[on_edge])
    exit_level = ndimage.minimum(min_bed[crossing], network, network_ids)
    # A network that crosses the edge only in its upper half ends inland: it has no exit.
    has_exit = (exit_level <= ndimage.median(beds, network, network_ids))[network]
    is_above_exit = min_bed[crossing] > exit_level[network]
    is_inlet = on_edge & ~is_sea & (~has_exit | is_above_exit)
    burned = beds + inlet_height * is_inlet - depth * (has_exit | ~is_inlet)
    return replace(surface, elevation=surface.elevation.replace_cells(cells, burned)), cells[
        is_inlet
    ]


def _label_cells(cells: NDArray, width: int) -> NDArray:
    """Return the 8-connected region of each of the sorted flat indices `cells`."""
    keys, links = cells + cells // width, []  # with an empty column, so that no row wraps around
    for row_step, column_step in D8_OFFSETS[:4]:
        neighbours = keys + row_step * (width + 1) + column_step
        index = np.minimum(np.searchsorted(keys, neighbours), len(keys) - 1)
        is_linked = keys[index] == neighbours
        links.append((np.flatnonzero(is_linked), index[is_linked]))
    return label_components(len(cells), *map(np.concatenate, zip(*links, strict=True)))
