"""Statistics of each factor before modelling: collinearity, information and frequency ratios."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import orth
from scipy.special import xlogy
from scipy.stats import rankdata

from ..core import Job
from ..core.categories import format_category
from ..models.band import Band
from ..training.calibration import compute_weighted_percentiles
from ..training.dataset import TrainingDataset

_CLASS_PERCENTILES = [20, 40, 60, 80]
_MAX_ROW_COUNT, _MAX_VIF = 20_000, 1e9


@dataclass(frozen=True)
class FactorClasses:
    names: list[str]
    sample_counts: NDArray
    weights: NDArray  # (classes, 2): the dry and the flooded fraction of all land

    @property
    def area_fractions(self) -> NDArray:
        return self.weights.sum(axis=1)

    @property
    def flood_fractions(self) -> NDArray:
        return self.weights[:, 1] / self.weights[:, 1].sum()

    @property
    def frequency_ratios(self) -> NDArray:
        return self.flood_fractions / self.area_fractions

    @property
    def mutual_information(self) -> float:
        """Between the class and the label, in bits."""
        independent = np.outer(self.area_fractions, self.weights.sum(axis=0))
        return max(float(xlogy(self.weights, self.weights / independent).sum() / np.log(2)), 0)


@dataclass(frozen=True)
class FactorStatistics:
    band: Band
    classes: FactorClasses
    vif: float  # infinite for an exact combination of the others; NaN for a constant
    correlations: NDArray  # with each factor; NaN with itself or a constant


def compute_factor_statistics(dataset: TrainingDataset, job: Job) -> list[FactorStatistics]:
    bands = dataset.encoding.bands
    rows = dataset.select_rows(
        np.arange(0, len(dataset.labels), len(dataset.labels) // _MAX_ROW_COUNT + 1)
    )
    design = rows.design_matrix.astype(float)
    blocks = [design[:, columns] for columns in dataset.encoding.column_slices]
    vifs = _compute_vifs([_orthonormalize(block) for block in blocks])
    job.raise_if_cancelled()
    correlations = _correlate_blocks([rankdata(block, axis=0) for block in blocks], bands)
    return [
        FactorStatistics(band, _classify_values(dataset, index), vifs[index], correlations[index])
        for index, band in enumerate(job.iter_cancellable(bands))
    ]


def _orthonormalize(block: NDArray) -> NDArray:
    centred = block - block.mean(axis=0)
    return orth(centred, 1e-9) if np.ptp(block, axis=0).any() else centred[:, :0]


def _compute_vifs(bases: list[NDArray]) -> list[float]:
    """Return the generalized VIF (Fox and Monette, 1992) to the power 1 / degrees of freedom."""
    design = np.hstack(bases)
    precision = np.linalg.inv(design.T @ design + 1e-12 * np.eye(design.shape[1]))
    stops, vifs = np.cumsum([basis.shape[1] for basis in bases]), []
    for stop, basis in zip(stops, bases, strict=True):
        columns = slice(stop - basis.shape[1], stop)
        factors = np.linalg.eigvalsh(precision[columns, columns])
        if len(factors) == 0 or factors.max() > _MAX_VIF:
            vifs.append(np.inf if len(factors) else np.nan)
        else:
            vifs.append(float(np.exp(np.log(factors).mean())))
    return vifs


def _correlate_blocks(ranks: list[NDArray], bands: tuple[Band, ...]) -> NDArray:
    """Return Spearman's correlations or, with a categorical factor, the first canonical ones."""
    bases, matrix = [_orthonormalize(block) for block in ranks], np.full((len(ranks),) * 2, np.nan)
    for first, second in combinations([i for i, basis in enumerate(bases) if basis.size], 2):
        value = min(float(np.linalg.norm(bases[first].T @ bases[second], 2)), 1)
        if not (bands[first].categorical or bands[second].categorical):
            value *= np.sign((ranks[first] - ranks[first].mean())[:, 0] @ ranks[second][:, 0])
        matrix[first, second] = matrix[second, first] = value
    return matrix


def _classify_values(dataset: TrainingDataset, index: int) -> FactorClasses:
    """Group by category, or by fifths of the land. A class holds its upper limit."""
    band, values = dataset.encoding.bands[index], dataset.values[:, index]
    if band.categorical:
        codes = values.astype(np.intp)
        names = list(map(format_category, dataset.encoding.categories[band.name]))
    else:
        limits = compute_weighted_percentiles(values, dataset.weights)[_CLASS_PERCENTILES]
        limits = np.unique([*limits, values.max()])
        codes = np.searchsorted(limits, values)
        ranges = [(values[codes == code].min(), limit) for code, limit in enumerate(limits)]
        names = _format_ranges(np.array(ranges))
    weights = np.bincount(2 * codes + dataset.labels, dataset.weights, 2 * len(names)).reshape(
        -1, 2
    )
    used = np.flatnonzero(weights.any(axis=1))
    counts = np.bincount(codes, minlength=len(names))[used]
    return FactorClasses([names[code] for code in used], counts, weights[used] / weights.sum())


def _format_ranges(ranges: NDArray) -> list[str]:
    """Format rows of (lowest, highest) with the fewest digits, from four, that keep them apart."""
    ends = np.unique(ranges).tolist()
    digits = next((n for n in range(4, 9) if len({f"{x:.{n}g}" for x in ends}) == len(ends)), 9)
    texts = {x: np.format_float_positional(x, digits, fractional=False, trim="-") for x in ends}
    return [
        texts[low] if low == high else f"[{texts[low]}, {texts[high]}]"
        for low, high in ranges.tolist()
    ]
