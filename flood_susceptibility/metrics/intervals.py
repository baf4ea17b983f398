"""Confidence intervals from resampling blocks of samples."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from ..core import Job

_RESAMPLE_COUNT = 200
_Z_SCORE = NormalDist().inv_cdf(0.975)


def iter_block_resamples(
    labels: NDArray, groups: NDArray | None, seed: int, job: Job
) -> Iterator[NDArray]:
    """Yield each sample's repeat count in bootstrap resamples of whole groups with both classes."""
    groups = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    generator, group_count, resample_count = np.random.default_rng(seed), groups.max() + 1, 0
    while resample_count < _RESAMPLE_COUNT:
        job.report_progress(resample_count / _RESAMPLE_COUNT)
        sampled_groups = generator.integers(group_count, size=group_count)
        repeats = np.bincount(sampled_groups, minlength=group_count)[groups]
        if np.bincount(labels, repeats, 2).all():
            resample_count += 1
            yield repeats


def compute_auc_lower_bound(auc: float, resampled_aucs: list[float], labels: NDArray) -> float:
    """Return the lower end of the AUC's 95% interval.

    A bootstrap of a few well-ranked samples has no variance. So the bound is at most Wilson's, for
    the sample size that gives the Mann-Whitney statistic its variance under no skill.
    """
    dry_count, flooded_count = np.bincount(labels, minlength=2).tolist()
    effective_size = 3 * dry_count * flooded_count / (dry_count + flooded_count + 2)
    shift = _Z_SCORE**2 / effective_size
    margin = np.sqrt(shift * max(auc * (1 - auc), 0) + shift**2 / 4)
    return float(min(np.percentile(resampled_aucs, 2.5), (auc + shift / 2 - margin) / (1 + shift)))
