"""The report of a portfolio's expected annual loss."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ...analysis.depth.choices import SCREENING_NOTE
from ...analysis.depth.rasters import MODELLED_BAND, format_period
from ...analysis.loss.jrc_curves import JRC_DAMAGES
from ...analysis.loss.losses import Portfolio, describe_unassessed_assets
from ...core import Job
from ...io.report_target import ReportTarget
from ..charts import plot_loss_exceedance
from ..document import Bullets, Figure, Figures, Heading, Section, Table, write_report
from .provenance import build_provenance_section

_MAX_DISTRICT_COUNT, _MAX_CURVE_COUNT = 100, 50
_JRC_REFERENCE = (
    "Huizinga, de Moel and Szewczyk (2017). Global flood depth-damage functions. Joint Research "
    "Centre, doi:10.2760/16510."
)


def write_loss_report(
    target: ReportTarget,
    portfolio: Portfolio,
    totals: dict[str, NDArray],
    summary: Mapping[str, NDArray],
    metadata: Mapping[str, str],
    job: Job,
) -> None:
    """`totals` has one row for all assets, and `summary` one for each district, if any."""
    annual_loss, value = totals["annual_loss"][0], totals["assessed_value"][0]
    findings = [
        f"The expected annual loss is {_format_amount(annual_loss)}, or "
        f"{annual_loss / (value or np.inf):.3%} of the value of {_format_amount(value)} in "
        f"{totals['assessed'][0]:,} assets. It is a long-run mean, not the loss of a typical year.",
        f"Damage curve: {totals['curve'][0]}.",
    ]
    limits = Bullets(_describe_limits(portfolio, totals))
    overview = Bullets(findings), Heading("What limits this"), limits
    curves = portfolio.used_curves
    curve_rows = [
        [curve.name, "; ".join(map("{:g} m: {:.0%}".format, curve.depths, curve.damages))]
        for curve in curves[:_MAX_CURVE_COUNT]
    ]
    references = [_JRC_REFERENCE] * any(curve.name in JRC_DAMAGES for curve in curves)
    sections = [
        Section("Summary", overview),
        _build_period_section(portfolio),
        _build_district_section(summary),
        Section("Damage by depth above the floor", [Table([], curve_rows, "text")]),
        build_provenance_section(metadata, {}, job.provenance, references),
    ]
    subject = f'"{metadata["Assets"]}" under the floods of "{metadata["Depths"]}"'
    write_report(target, "Expected annual flood loss", subject, sections, job)


def _format_amount(amount: float) -> str:
    if np.isnan(amount):
        return "not assessed"
    return f"{amount:,.0f}" if amount >= 100 else f"{amount:.3g}"


def _describe_limits(portfolio: Portfolio, totals: dict[str, NDArray]) -> list[str]:
    limits = [
        describe_unassessed_assets(totals),
        f"The loss is taken as 0 at {format_period(portfolio.no_loss_period)} years, and as no "
        f"greater beyond {format_period(portfolio.periods[-1])} years than there.",
        "A general curve suits many assets together, and can be far off for one.",
        SCREENING_NOTE,
    ]
    if portfolio.is_modelled is not None and totals[MODELLED_BAND][0]:
        loss = np.nansum(portfolio.annual_losses[portfolio.is_modelled])
        limits.append(
            f"{totals[MODELLED_BAND][0]:,} assets, with an annual loss of {_format_amount(loss)}, "
            "lie on ground that no flood map studied. Their depths come from a model."
        )
    return list(filter(None, limits))


def _build_period_section(portfolio: Portfolio) -> Section:
    is_assessed = ~np.isnan(portfolio.annual_losses)
    losses = portfolio.losses[is_assessed].sum(axis=0)
    flooded_counts = np.count_nonzero(portfolio.depths[is_assessed] > 0, axis=0)
    rows = [
        [format_period(period), f"{100 / period:.3g}%", f"{count:,}", _format_amount(loss)]
        for period, count, loss in zip(portfolio.periods, flooded_counts, losses, strict=True)
    ]
    chart = plot_loss_exceedance(1 / portfolio.periods, losses, 1 / portfolio.no_loss_period)
    caption = (
        "The loss-exceedance curve. Dots are the flood maps, and dashes are assumed. The "
        "probability axis is logarithmic."
    )
    header = "Return period (years)", "Annual probability", "Flooded assets", "Loss"
    note = "Each total takes that period's flood to happen everywhere at once."
    blocks = Figures([Figure(chart, caption)]), Table(header, rows), note
    return Section("Loss by return period", blocks)


def _build_district_section(summary: Mapping[str, NDArray]) -> Section:
    if "district" not in summary:
        return Section("Districts", [])
    order = np.argsort(-summary["annual_loss"], kind="stable")
    rows = [
        [
            summary["district"][index],
            *(f"{summary[name][index]:,}" for name in ("count", "assessed")),
            *(_format_amount(summary[name][index]) for name in ("assessed_value", "annual_loss")),
        ]
        for index in order[:_MAX_DISTRICT_COUNT]
    ]
    table = Table(("District", "Assets", "Assessed", "Their value", "Annual loss"), rows)
    note = f"These are the {len(rows)} of {len(order):,} districts with the greatest loss."
    return Section("Districts", [table, note] if len(rows) < len(order) else [table])
