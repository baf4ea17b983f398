"""Where a report and its figures go. Staging it loads no plotting library."""

from dataclasses import dataclass
from pathlib import Path

from ..core import InputError
from .output_transaction import HTML_SUFFIXES, OutputTransaction
from .sources import PathLike


@dataclass(frozen=True)
class ReportTarget:
    outputs: OutputTransaction
    page_path: Path | None  # staged
    figure_directory: Path | None  # the final one; its files are staged as they are written
    title: str | None


def stage_report(
    outputs: OutputTransaction, report: PathLike | None, figures: PathLike | None, title: str | None
) -> ReportTarget | None:
    """Return None if neither the report nor its figures are requested."""
    if report is None and figures is None:
        return None
    directory = None if figures is None else Path(figures)
    if directory and directory.exists() and not directory.is_dir():
        raise InputError(f'OUTPUT_FIGURES is the file "{figures}", but must be a folder.')
    page_path = outputs.stage_file(report, *HTML_SUFFIXES)
    return ReportTarget(outputs, page_path, directory, (title or "").strip() or None)
