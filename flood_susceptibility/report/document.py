"""Report blocks, and their rendering as one self-contained HTML page. All text is escaped."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ..core import Job
from ..io.report_target import ReportTarget
from .images import Image


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # rendered in small print below `text`
    bar: float | None = None  # bar length, 0 to 1
    shade: float | None = None  # background colour scale, -1 to 1


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    style: str = "numbers"  # or "text", or "matrix"


@dataclass(frozen=True)
class Figure:
    """An image. User text belongs in `caption`, where the browser has a font for every script."""

    image: Image
    caption: str


@dataclass(frozen=True)
class Figures:
    figures: Sequence[Figure]
    column_count: int = 1


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


Block = str | Heading | Bullets | Code | Table | Figures


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def write_report(
    target: ReportTarget, default_title: str, subject: str, sections: Sequence[Section], job: Job
) -> None:
    if target.page_path:
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        environment.filters["kind"] = lambda block: type(block).__name__
        template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
        nonempty = [section for section in sections if section.blocks]
        parts = template.generate(
            title=target.title or default_title, subject=subject, sections=nonempty
        )
        target.page_path.write_text("".join(job.iter_cancellable(parts)), "utf-8")
    if target.figure_directory:
        blocks = (block for section in sections for block in section.blocks)
        figures = [f for block in blocks if isinstance(block, Figures) for f in block.figures]
        if any(target.figure_directory.glob("[0-9][0-9]_*.svg")):
            job.warn("OUTPUT_FIGURES holds earlier figures. Those of other names are not replaced.")
        for number, figure in enumerate(job.iter_cancellable(figures), start=1):
            figure.image.save_files(target.outputs, target.figure_directory, number)
