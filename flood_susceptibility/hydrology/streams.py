"""The stream network as a graph, and its links with Strahler's (1957) order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.chunking import split_runs
from ..core.tiled_array import TiledArray
from .drainage import Drainage, find_receivers
from .flow_paths import find_roots, sum_upstream


@dataclass(frozen=True)
class StreamLink:
    """A stream segment from a source or confluence to the next confluence or its mouth."""

    cells: NDArray  # flat indices, in downstream order
    order: int
    area_km2: float
    length_m: float


def build_stream_graph(direction: TiledArray, streams: TiledArray) -> tuple[NDArray, NDArray]:
    """Return the stream cells' flat indices and each one's downstream node (itself at a mouth)."""
    cells = streams.find_cells()
    downstream = find_receivers(direction, cells)
    return cells, np.searchsorted(cells, np.where(streams.take(downstream), downstream, cells))


def count_inflows(downstream: NDArray, upstream_mask: NDArray | bool = True) -> NDArray:
    is_inflow = upstream_mask & (downstream != np.arange(len(downstream)))
    return np.bincount(downstream[is_inflow], minlength=len(downstream))


def compute_strahler_order(downstream: NDArray) -> NDArray:
    """Return each node's order. It exceeds k from where two streams of order >= k join."""
    order, active = np.zeros(len(downstream), int), np.ones(len(downstream), bool)
    while active.any():
        order += active
        active = sum_upstream(downstream, count_inflows(downstream, active) > 1) > 0
    return order


def extract_stream_links(drainage: Drainage, streams: TiledArray) -> list[StreamLink]:
    cells, downstream = build_stream_graph(drainage.direction, streams)
    indices, order = np.arange(len(cells)), compute_strahler_order(downstream)
    has_next, area = downstream != indices, drainage.area.take(cells)
    step_lengths = drainage.sizes.compute_step_lengths()
    node_length = step_lengths[cells // drainage.filled.shape[1], drainage.direction.take(cells)]
    is_mid_link = has_next & has_next[downstream] & (count_inflows(downstream)[downstream] == 1)
    steps_left = is_mid_link.astype(int)
    link_end = find_roots(np.where(is_mid_link, downstream, indices), steps_left)
    nodes = indices[has_next][np.lexsort([-steps_left[has_next], link_end[has_next]])]
    return [
        StreamLink(
            cells[np.append(run, downstream[run[-1]])],
            int(order[run[0]]),
            float(area[run[-1]]),
            float(node_length[run].sum()),
        )
        for run in split_runs(nodes, link_end[nodes])
    ]
