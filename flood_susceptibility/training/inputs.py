"""Read the training inputs, which are the same in every tool."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..core import InputError, Job
from ..estimators.registry import Method
from ..evidence.labels import DRY_SOURCES
from ..evidence.options import MAX_SAMPLE_COUNT
from ..evidence.sampling.labeled import DRY_SOURCE_FIELD, LABEL_FIELD, WEIGHT_FIELD
from ..evidence.sampling.unlabeled import draw_unlabeled
from ..features.stack import Stack
from ..features.vector_features import read_field_columns, read_locations, read_stack_columns
from ..io.sources import Source, to_layer
from ..io.tables.columns import concatenate_columns, parse_categories, parse_numbers
from ..io.tables.coordinate_fields import TableOptions
from ..io.tables.field_names import find_name_index
from ..io.tables.labels import UNLABELED, parse_labels
from ..io.tables.reader import open_vector
from ..io.vector.reader import Vector
from ..models.band import Band
from .samples import RawSamples, Samples, clean_samples, describe_dry_sources

POLYGON_ATTRIBUTE = "attribute of a polygon"


def check_prevalence(prevalence: float | None) -> None:
    if prevalence is not None and not 0 < prevalence < 1:
        raise InputError(f"PREVALENCE is {prevalence:g}; it must be a share between 0 and 1.")


@dataclass(frozen=True)
class TrainingInputs:
    """Labeled samples and exactly one source of features: `stack`, or fields of `samples`.

    Parameters
    ----------
    samples : Layer or path
        Points, polygons or table rows with a label.
    stack : Layer or path, optional
        Feature raster whose bands are read at the samples.
    feature_fields : sequence of str, optional
        Fields of `samples` to use as features instead of `stack`.
    categorical_fields : sequence of str, optional
        Fields to use as categorical features, whether or not `feature_fields` lists them.
    label_field : str, default "label"
        Field with 1 or yes for flooded, 0, -1 or no for dry, and NULL for unlabeled.
    flood_values : str, optional
        Label values that mean flooded, if they are not 1, yes or true.
    weight_field : str, optional
        Field with the area that each sample represents, in any unit, 0 or more. It weights
        calibration and scores, not fitting. Default: "area_wt", if present.
    prevalence : float, optional
        Flooded fraction of the area, strictly between 0 and 1. Default: derived from the
        weights; without weights, the classes are balanced.
    group_field : str, optional
        Field with an event or basin that folds must not split. It replaces the spatial blocks.
    block_size : float, optional
        Side of the spatial validation blocks, in metres. Default: a tenth of the square root of
        the area of the samples' bounding box.
    unlabeled : Layer or path, optional
        Unlabeled points for the kernel classifiers, in addition to samples with a NULL label.
        With neither, points are drawn from `stack`.
    x_field, y_field : str, optional
        Coordinate fields of a table without geometry, in the units of its CRS. Give both or
        neither. Default: detected from the field names.
    table_crs : str, optional
        CRS of the coordinate fields, as WKT or a code such as "EPSG:32632".
    """

    samples: Source
    stack: Source | None = None
    feature_fields: Sequence[str] = ()
    categorical_fields: Sequence[str] = ()
    label_field: str = LABEL_FIELD
    flood_values: str | None = None
    weight_field: str | None = None
    prevalence: float | None = None
    group_field: str | None = None
    block_size: float | None = None
    unlabeled: Source | None = None
    x_field: str | None = None
    y_field: str | None = None
    table_crs: str | None = None

    def __post_init__(self) -> None:
        check_prevalence(self.prevalence)

    @property
    def sources(self) -> tuple[Source | None, ...]:
        return self.samples, self.stack, self.unlabeled


def read_samples(
    inputs: TrainingInputs, job: Job, methods: Iterable[Method] = (), seed: int = 0
) -> Samples:
    """Read and clean the samples.

    Unlabeled points are included only if one of `methods` uses them. If the inputs have none, they
    are drawn from the stack with `seed`.
    """
    with_unlabeled = any(method.uses_unlabeled for method in methods)
    read_job, draw_job = job.split(1, with_unlabeled)
    vector = _open_samples(inputs.samples, inputs, job)
    label_column = vector.read_column(inputs.label_field)
    labels = parse_labels(label_column, inputs.flood_values, vector.layer, inputs.label_field)
    bands, columns = _read_features(vector, inputs, read_job)
    weights = np.full(vector.row_count, np.nan)
    if inputs.weight_field or vector.has_field(WEIGHT_FIELD):
        weight_field = inputs.weight_field or WEIGHT_FIELD
        weights = parse_numbers(vector.read_column(weight_field), vector.layer, weight_field)
        if (weights < 0).any():
            raise vector.layer.make_error(f'has negative weights in field "{weight_field}".')
    dry_sources: set[str] = set()
    if vector.has_field(DRY_SOURCE_FIELD):
        dry_sources = set(vector.read_column(DRY_SOURCE_FIELD)) & set(DRY_SOURCES)
    group_field = inputs.group_field
    groups = parse_categories(vector.read_column(group_field)) if group_field else None
    unlabeled: list[NDArray] = []
    if with_unlabeled:
        unlabeled = [column[labels == UNLABELED] for column in columns]
        unlabeled = _extend_unlabeled(unlabeled, inputs, seed, draw_job)
    metadata = {
        "Samples": f'"{vector.layer.name}", labeled by the field "{inputs.label_field}"',
        "Features from": f'"{to_layer(inputs.stack).name}"' if inputs.stack else "its fields",
        "Dry samples from": ", ".join(sorted(dry_sources)),
    }
    points, crs = read_locations(vector, job), vector.declared_crs
    raw = RawSamples(
        vector.layer, bands, columns, labels, weights, dry_sources, points, crs, groups, unlabeled
    )
    raw = replace(raw, metadata=metadata, warnings=describe_dry_sources(dry_sources))
    return clean_samples(raw, inputs.prevalence, inputs.block_size, job)


def _open_samples(source: Source, inputs: TrainingInputs, job: Job) -> Vector:
    options = TableOptions(inputs.x_field, inputs.y_field, inputs.table_crs)
    fields = [inputs.label_field, *inputs.feature_fields, *inputs.categorical_fields]
    vector = open_vector(source, job, options, fields)
    if vector.row_count > MAX_SAMPLE_COUNT:
        message = f"has {vector.row_count:,} rows; the limit is {MAX_SAMPLE_COUNT:,}."
        raise vector.layer.make_error(message)
    return vector


def _extend_unlabeled(
    columns: list[NDArray], inputs: TrainingInputs, seed: int, job: Job
) -> list[NDArray]:
    if inputs.unlabeled is not None:
        _, extra_columns = _read_features(_open_samples(inputs.unlabeled, inputs, job), inputs, job)
        return [concatenate_columns(*pair) for pair in zip(columns, extra_columns, strict=True)]
    if len(columns[0]) == 0 and inputs.stack is not None:
        with Stack(inputs.stack) as stack:
            return list(draw_unlabeled(stack, seed, job)[1].T)
    return columns


def _read_features(
    vector: Vector, inputs: TrainingInputs, job: Job
) -> tuple[list[Band], list[NDArray]]:
    fields = list(dict.fromkeys([*inputs.feature_fields, *inputs.categorical_fields]))
    if (inputs.stack is None) == (not fields):
        raise InputError(
            "Give exactly one source of features: a feature stack (STACK), or fields of "
            f'"{vector.layer.name}" (FEATURE_FIELDS).'
        )
    if inputs.stack is not None:
        with Stack(inputs.stack) as stack:
            return stack.bands, read_stack_columns(vector, stack, stack.bands, job)
    if find_name_index(inputs.label_field, fields) is not None:
        raise InputError(f'The label field "{inputs.label_field}" cannot also be a feature.')
    measure = POLYGON_ATTRIBUTE if vector.has_geometry and vector.dimension == 2 else ""
    categorical = inputs.categorical_fields
    bands = [Band(name, categorical=name in categorical, measure=measure) for name in fields]
    return bands, read_field_columns(vector, bands)
