"""A small 2D flood simulation: the local inertial form of the shallow-water equations.

See Bates, Horritt and Fewtrell (2010), Journal of Hydrology 387. It makes the sample flood map.
"""

import numpy as np
from numpy.typing import NDArray

GRAVITY = 9.81
MANNING_N = 0.06
MIN_FLOW_DEPTH = 1e-3  # metres


def simulate_peak_depths(
    elevation: NDArray,
    cell_width: float,
    cell_height: float,
    runoff: float,
    storm_duration: float,
    duration: float,
) -> NDArray:
    """Return each cell's peak depth for `runoff` metres of rain within `storm_duration` seconds.

    Water that reaches the edge of the grid is removed.
    """
    elevation = elevation.astype(np.float32)
    depth, peak = np.zeros_like(elevation), np.zeros_like(elevation)
    east, south = np.zeros_like(elevation[:, 1:]), np.zeros_like(elevation[1:])
    time = 0.0
    while time < duration:
        dt = min(
            0.5 * min(cell_width, cell_height) / (GRAVITY * max(float(depth.max()), 0.1)) ** 0.5, 10
        )
        east = _compute_discharge(east, elevation, depth, cell_width, dt)
        south = _compute_discharge(south.T, elevation.T, depth.T, cell_height, dt).T
        depth[:, :-1] -= east * (dt / cell_width)
        depth[:, 1:] += east * (dt / cell_width)
        depth[:-1] -= south * (dt / cell_height)
        depth[1:] += south * (dt / cell_height)
        depth += runoff * dt / storm_duration * (time < storm_duration)
        depth[[0, -1], :] = depth[:, [0, -1]] = 0
        np.maximum(peak, depth, out=peak)
        time += dt
    return peak


def _compute_discharge(
    previous: NDArray, elevation: NDArray, depth: NDArray, cell_size: float, dt: float
) -> NDArray:
    """Return the discharge per metre of width from each cell to the next in its row."""
    surface = elevation + depth
    flow_depth = np.maximum(surface[:, 1:], surface[:, :-1]) - np.maximum(
        elevation[:, 1:], elevation[:, :-1]
    )
    wet, flow_depth = flow_depth > MIN_FLOW_DEPTH, np.maximum(flow_depth, MIN_FLOW_DEPTH)
    frictionless = previous - GRAVITY * dt * flow_depth * np.diff(surface) / cell_size
    # Friction at the new discharge keeps thin flow on steep slopes from oscillating.
    drag = GRAVITY * dt * MANNING_N**2 / flow_depth ** (7 / 3)
    discharge = wet * 2 * frictionless / (1 + np.sqrt(1 + 4 * drag * np.abs(frictionless)))
    max_outflow = depth * (cell_size / dt / 4)  # per side: a quarter of the cell's volume
    return np.clip(discharge, -max_outflow[:, 1:], max_outflow[:, :-1])
