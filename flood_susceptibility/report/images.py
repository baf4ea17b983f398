"""Embed a Matplotlib figure in a page, or save it with its data."""

import base64
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import FontProperties, findfont, get_font
from numpy.typing import NDArray

from ..core import SILENT
from ..io.output_transaction import OutputTransaction
from ..io.vector.writer import stage_vector, write_features

REFERENCE_ID = "reference"  # the gid of a guide line, which is no data
_PAGE_DPI, _PRINT_DPI, _MAX_STEM_LENGTH = 150, 300, 60
_NO_METADATA = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "png": {"Software": None},
}


def can_draw_text(text: str) -> bool:
    """Return whether Matplotlib's font has all its characters. It lacks many scripts."""
    font = get_font(findfont(FontProperties()))
    return all(font.get_char_index(ord(character)) for character in text)


@dataclass(frozen=True)
class Image:
    name: str  # for its files
    canvas: Canvas
    page_format: str = "svg"
    columns: Mapping[str, NDArray] | None = None  # its data; by default, that of its lines and dots
    file_x_label: str = ""  # for its files only; on a page, the caption says it

    def encode_data_uri(self) -> str:
        self._save_as(buffer := io.BytesIO(), self.page_format, _PAGE_DPI)
        media_type = "image/svg+xml" if self.page_format == "svg" else "image/png"
        return f"data:{media_type};base64,{base64.b64encode(buffer.getvalue()).decode()}"

    def save_files(self, outputs: OutputTransaction, directory: Path, number: int) -> None:
        """Stage it as SVG and PNG, and its data as CSV."""
        stem = f"{number:02}_{re.sub(r'[^a-z0-9]+', '_', self.name.lower())}"[:_MAX_STEM_LENGTH]
        if self.file_x_label and can_draw_text(self.file_x_label):
            self.canvas.axes[0].set_xlabel(self.file_x_label, fontsize=9, parse_math=False)
        for image_format in ("svg", "png"):
            path = outputs.stage_file(directory / f"{stem}.{image_format}")
            self._save_as(path, image_format, _PRINT_DPI)
        table = stage_vector(outputs, directory / f"{stem}.csv")
        write_features(table, self.columns or self._collect_series(), SILENT)

    def _save_as(self, target: Path | BinaryIO, image_format: str, dpi: int) -> None:
        self.canvas.savefig(
            target, format=image_format, dpi=dpi, metadata=_NO_METADATA[image_format]
        )

    def _collect_series(self) -> dict[str, NDArray]:
        axes = self.canvas.axes[0]
        series = [
            (line, line.get_xydata()) for line in axes.lines if line.get_gid() != REFERENCE_ID
        ]
        dots = [(c, c.get_offsets()) for c in axes.collections if isinstance(c, PathCollection)]
        labels = [str(artist.get_label()) for artist, _ in (*series, *dots)]
        points = [np.asarray(xy, float) for _, xy in (*series, *dots)]
        names = np.array(["" if text.startswith("_child") else text for text in labels], object)
        x, y = np.concatenate(points).T
        x_name, y_name = axes.get_xlabel() or "value", axes.get_ylabel() or "response"
        return {"series": names.repeat(list(map(len, points))), x_name: x, y_name: y}
