"""Summarise the samples' locations as a coarse grid of distances."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..models.label_distance import LabelDistance
from .folds import choose_block_size

_MIN_SAMPLES_PER_NODE = 10  # on average over the occupied nodes


def fit_label_distance(locations: NDArray) -> LabelDistance:
    """Return the distances to the nodes that samples round to.

    The spacing and the origin are rounded too, so that no stored number derives from one sample.
    """
    block_size = float(np.exp2(np.round(4 * np.log2(choose_block_size(locations))) / 4))
    for spacing in block_size / 2 * 2.0 ** np.arange(6):
        nodes = np.rint(locations / spacing)
        first_node = nodes.min(axis=0) - 2
        nodes = (nodes - first_node).astype(np.intp)
        is_empty = np.ones(nodes.max(axis=0) + 3, bool)
        is_empty[tuple(nodes.T)] = False
        if np.count_nonzero(~is_empty) * _MIN_SAMPLES_PER_NODE <= len(locations):
            break
    distances = ndimage.distance_transform_edt(is_empty) * spacing / block_size
    origin = first_node * spacing
    return LabelDistance(origin, float(spacing), block_size, distances.astype(np.float32))
