"""Training samples as read, and their cleaning into a training dataset."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..core import Job, format_list
from ..estimators.folds import assign_blocks, choose_block_size, factorize_rows, merge_groups
from ..evidence.labels import FROM_HULL, FROM_MARGIN, FROM_POINTS
from ..features.vector_features import encode_columns
from ..io.crs import choose_metric_crs, project_to_metres
from ..io.resource_limits import check_row_count
from ..io.sources import Layer
from ..io.tables.columns import find_similar_categories, is_missing, list_distinct, parse_categories
from ..io.tables.labels import UNLABELED
from ..models.band import Band
from ..models.encoding import MAX_CATEGORY_COUNT, MAX_COLUMN_COUNT, Encoding
from ..models.model import PROBABILITY, RELATIVE
from .dataset import TrainingDataset, rescale_to_prevalence
from .validation_names import ASSUMED_PREVALENCE, BALANCED, TRUE_PREVALENCE

INFERRED_DRY_SOURCES = (FROM_HULL, FROM_MARGIN, FROM_POINTS)
_DRY_SOURCE_WARNINGS = {
    FROM_HULL: "No study area was given, so the land between the floods was taken to be dry.",
    FROM_MARGIN: (
        "The flood map covers the main rivers only. Values along tributaries are extrapolated "
        "from them."
    ),
    FROM_POINTS: (
        "The floods are points. Unless the dry samples are places that could have reported a "
        "flood, the map may partly show where reports come from."
    ),
}
_BYTES_PER_VALUE = 60  # in the copies that fitting and validation make


@dataclass(frozen=True)
class RawSamples:
    """Samples as read, including rows with missing values."""

    layer: Layer
    bands: Sequence[Band]
    columns: Sequence[NDArray]
    labels: NDArray
    weights: NDArray  # NaN where unknown
    dry_sources: Collection[str]
    points: NDArray | None
    crs: str
    groups: NDArray | None = None
    unlabeled: Sequence[NDArray] = ()  # feature columns of unlabeled points, for kernel methods
    metadata: Mapping[str, str] = field(default_factory=dict)  # listed in the report
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Samples:
    raw: RawSamples
    examples: TrainingDataset
    value_kind: str
    crs: str  # of `examples.locations`
    grouping: str  # description of the groups that folds do not split
    rows: NDArray  # the layer's row index for each row of `examples`
    drop_counts: dict[str, int]  # row counts by reason

    @property
    def weighting(self) -> str:
        """The name of the class weighting: balanced, or by true or assumed prevalence."""
        if not self.examples.has_weights:
            return BALANCED
        return TRUE_PREVALENCE if self.value_kind == PROBABILITY else ASSUMED_PREVALENCE

    @property
    def metadata(self) -> dict[str, object]:
        unlabeled = self.examples.unlabeled
        return {
            **self.raw.metadata,
            "Samples used": "{:,} flooded, {:,} dry".format(*self.examples.class_counts),
            "Unlabeled points": "" if unlabeled is None else f"{len(unlabeled):,}",
            "Rows left out": format_drop_counts(self.drop_counts) or "none",
        }


def describe_dry_sources(dry_sources: Collection[str]) -> list[str]:
    return [text for key, text in _DRY_SOURCE_WARNINGS.items() if key in dry_sources]


def format_drop_counts(drop_counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} with {reason}" for reason, count in drop_counts.items())


def clean_samples(
    raw: RawSamples, prevalence: float | None, block_size: float | None, job: Job
) -> Samples:
    """Drop incomplete rows and sort the rest, so that row and field order affect no model."""
    rows, drop_counts = _find_complete_rows(raw, job)
    band_order = sorted(range(len(raw.bands)), key=lambda index: raw.bands[index].name)
    bands = [raw.bands[index] for index in band_order]
    columns = [raw.columns[index][rows] for index in band_order]
    encoding = _build_encoding(bands, columns, raw.layer, job)
    values = encode_columns(encoding, columns)
    # Coordinates are rounded to Float32 so that a lower-precision format gives the same order.
    coordinates = [] if raw.points is None else raw.points[rows].astype(np.float32).T
    order = np.lexsort([raw.weights[rows], raw.labels[rows], *coordinates, *values.T[::-1]])
    rows, values = rows[order], values[order]
    labels = raw.labels[rows].astype(np.intp)
    weights, has_weights = _compute_weights(raw.weights[rows], labels, prevalence)
    if not has_weights and not np.isnan(raw.weights[rows]).all():
        job.warn("The weights are not used, because one class has none.")
    locations, crs = None, ""
    if raw.points is not None:
        crs = raw.crs and choose_metric_crs(raw.points[rows], raw.crs)
        locations = project_to_metres(raw.points[rows], raw.crs, crs) if crs else raw.points[rows]
        if np.isnan(locations).any():
            message = "has coordinates that are impossible in its CRS. Check the CRS."
            raise raw.layer.make_error(message)
    group_names = None if raw.groups is None else raw.groups[rows]
    groups, grouping = _assign_groups(locations, group_names, block_size)
    unlabeled = None
    if raw.unlabeled and len(raw.unlabeled[0]):
        unlabeled = encode_columns(encoding, [raw.unlabeled[index] for index in band_order])
        unlabeled = unlabeled[np.lexsort(unlabeled.T)]
        unlabeled = unlabeled[~np.isnan(unlabeled).any(axis=1)]
        job.log(f"Unlabeled points with all features: {len(unlabeled):,}.")
    dataset = TrainingDataset(
        encoding,
        values,
        labels,
        weights,
        has_weights,
        locations,
        groups,
        unlabeled,
        FROM_POINTS in raw.dry_sources,
    )
    has_true_prevalence = has_weights and set(INFERRED_DRY_SOURCES).isdisjoint(raw.dry_sources)
    value_kind = PROBABILITY if prevalence is not None or has_true_prevalence else RELATIVE
    return Samples(raw, dataset, value_kind, crs, grouping, rows, drop_counts)


def _find_complete_rows(raw: RawSamples, job: Job) -> tuple[NDArray, dict[str, int]]:
    drop_masks = {"no label": raw.labels == UNLABELED, "a weight of 0": raw.weights == 0}
    if raw.points is not None:
        drop_masks["no location"] = np.isnan(raw.points).any(axis=1)
    for band, column in zip(raw.bands, raw.columns, strict=True):
        drop_masks[f'no value for "{band.name}"'] = is_missing(column)
    is_complete, drop_counts = np.ones(len(raw.labels), bool), {}
    for reason, mask in drop_masks.items():
        if count := int(np.count_nonzero(mask & is_complete)):
            drop_counts[reason] = count
        is_complete &= ~mask
    drop_note = f" Rows left out: {format_drop_counts(drop_counts)}." if drop_counts else ""
    flooded, dry = (int(np.count_nonzero(is_complete & (raw.labels == label))) for label in (1, 0))
    if min(flooded, dry) < 2:
        raise raw.layer.make_error(
            f"has {flooded:,} flooded and {dry:,} dry samples, but one class is not enough to "
            f"learn from: at least 2 of each are needed.{drop_note}"
        )
    job.log(f"Training on {flooded:,} flooded and {dry:,} dry samples.{drop_note}")
    return np.flatnonzero(is_complete), drop_counts


def _build_encoding(
    bands: Sequence[Band], columns: Sequence[NDArray], layer: Layer, job: Job
) -> Encoding:
    categories = {
        band.name: tuple(list_distinct(parse_categories(column)))
        for band, column in zip(bands, columns, strict=True)
        if band.categorical
    }
    for name, levels in categories.items():
        if len(levels) > MAX_CATEGORY_COUNT:
            raise layer.make_error(
                f'has {len(levels):,} categories in "{name}"; the limit is {MAX_CATEGORY_COUNT}. '
                "Merge some, or use it as a number."
            )
        if similar := find_similar_categories(levels):
            job.warn(
                f'In "{name}", {format_list(similar)} count as different categories. If they are '
                "one, spell them alike."
            )
    column_count = len(bands) - len(categories) + sum(map(len, categories.values()))
    if column_count > MAX_COLUMN_COUNT:
        raise layer.make_error(
            f"has {column_count:,} features and categories; the limit is {MAX_COLUMN_COUNT}."
        )
    bytes_per_row = _BYTES_PER_VALUE * column_count
    check_row_count(layer, len(columns[0]), bytes_per_row, "Use fewer samples or features.")
    return Encoding(tuple(bands), categories)


def _compute_weights(
    raw_weights: NDArray, labels: NDArray, prevalence: float | None
) -> tuple[NDArray, bool]:
    """Return the sample weights, and whether they represent a known prevalence.

    A NaN weight becomes the mean of its class. An unknown prevalence is taken as 0.5.
    """
    valid = ~np.isnan(raw_weights)
    counts = np.bincount(labels[valid], minlength=2)
    if counts.min() == 0:
        weights = rescale_to_prevalence(np.ones(len(labels)), labels, prevalence or 0.5)
        return weights, prevalence is not None
    class_means = np.bincount(labels[valid], raw_weights[valid]) / counts
    weights = np.where(valid, raw_weights, class_means[labels])
    prevalence = prevalence or np.average(labels, weights=weights)
    return rescale_to_prevalence(weights, labels, prevalence), True


def _assign_groups(
    locations: NDArray | None, group_names: NDArray | None, block_size: float | None
) -> tuple[NDArray | None, str]:
    """Return each sample's group index, and a description of the grouping.

    Samples without a group name are grouped by spatial block. Equal locations share a group.
    """
    groups, grouping = None, ""
    if locations is not None:
        size = block_size or choose_block_size(locations)
        groups, grouping = assign_blocks(locations, size), f"spatial blocks of {size:,.0f} m"
    if group_names is not None:
        codes = {name: index for index, name in enumerate(list_distinct(group_names))}
        fallbacks = len(codes) + (np.arange(len(group_names)) if groups is None else groups)
        pairs = zip(group_names.tolist(), fallbacks, strict=True)
        groups, grouping = (np.array([codes.get(name, code) for name, code in pairs]), "groups")
        if locations is not None:
            groups = merge_groups(groups, factorize_rows(locations))
    return groups, grouping
