"""Maps, drawn on a decimated grid with the aspect ratio of the ground."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LightSource, LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar
from numpy.typing import NDArray

from ..io.crs import create_spatial_reference
from ..io.grid import Grid
from ..io.palettes import PROBABILITY_RAMP, ClassPalette
from .images import Image

_MAX_TABLE_SIDE = 300
_RAMP = LinearSegmentedColormap.from_list(
    "flood", [(value, np.divide(colour, 255).tolist()) for value, colour in PROBABILITY_RAMP]
)
_OPAQUE_RAMP = LinearSegmentedColormap.from_list(
    "flood", [(value, np.divide(colour[:3], 255).tolist()) for value, colour in PROBABILITY_RAMP]
)


@dataclass(frozen=True)
class MapRenderer:
    """Renders arrays on `grid` north-up, over a hillshade if `elevation` is set."""

    grid: Grid
    elevation: NDArray | None = None

    def render_values(self, values: NDArray, title: str, low: float = 0, high: float = 1) -> Image:
        canvas, axes = self._create_basemap(7.5)
        ramp = _OPAQUE_RAMP if self.elevation is None else _RAMP
        image = self._draw_array(axes, values, cmap=ramp, vmin=low, vmax=high)
        _add_colour_bar(canvas, axes, image, title)
        return Image("map", canvas, "png", self._tabulate_cells(values))

    def render_classes(
        self, name: str, values: NDArray, classes: ClassPalette, width: float = 4
    ) -> Image:
        canvas, axes = self._create_basemap(width)
        palette = np.zeros((256, 4), np.uint8)
        for value, (_, colour) in classes.items():
            palette[value] = colour
        self._draw_array(axes, palette[values])
        items = [
            Patch(facecolor=np.divide(colour, 255).tolist(), edgecolor="#777777", label=label)
            for label, colour in classes.values()
        ]
        canvas.legend(handles=items, loc="outside lower center", ncols=5, fontsize=8, frameon=False)
        values = np.where(np.isin(values, list(classes)), values, np.nan)
        return Image(name, canvas, "png", self._tabulate_cells(values))

    def _tabulate_cells(self, values: NDArray) -> dict[str, NDArray]:
        """Return the coordinates and values of evenly spaced cells, for the figure's data file."""
        step = max(self.grid.shape) // _MAX_TABLE_SIDE + 1
        cells = np.arange(self.grid.cell_count).reshape(self.grid.shape)[::step, ::step].ravel()
        x, y = self.grid.get_centres(cells).T
        return {"x": x, "y": y, "value": values.take(cells).astype(float)}

    def _add_coordinates(self, axes: Axes) -> None:
        """Label the axes in the grid's CRS, unless the grid is rotated."""
        grid = self.grid.orient_north_up()
        _add_north_arrow(axes, grid.top_azimuth)
        if grid.transform[2] or grid.transform[4]:
            return
        corners = grid.to_coordinates(np.array([grid.shape[0], 0]), np.array([0, grid.shape[1]]))
        suffix = "°" if create_spatial_reference(grid.crs).IsGeographic() else ""
        for axis, ends, extent in zip(
            (axes.xaxis, axes.yaxis), corners.T, self._ground_size, strict=True
        ):
            ticks = np.asarray(MaxNLocator(4).tick_values(*ends))
            ticks = ticks[(ticks >= ends[0]) & (ticks <= ends[1])]
            labels = [f"{tick:,.9g}{suffix}" for tick in ticks]
            axis.set_ticks(np.interp(ticks, ends, (0, extent)), labels)

    def _create_basemap(self, width: float) -> tuple[Canvas, Axes]:
        x_extent, y_extent = self._ground_size
        canvas, axes = _create_map_axes(width, x_extent, y_extent)
        axes.set(xlim=(0, x_extent), ylim=(0, y_extent))
        self._add_coordinates(axes)
        if self.elevation is not None and min(self.elevation.shape) > 1:
            elevation = self.elevation[self.grid.north_up_slices]
            slopes = np.hypot(*np.gradient(elevation, self.grid.sizes.mean_side_m))
            # Normalise the vertical exaggeration, so that relief is visible on plains too.
            z_factor = 0.5 / max(np.quantile(np.nan_to_num(slopes), 0.95), 0.02)
            light = LightSource().direction * [-1, 1, 1]
            dz_dy, dz_dx = np.gradient(elevation * z_factor, self.grid.sizes.mean_side_m)
            shade = dz_dx * light[0] + dz_dy * light[1] + light[2]
            shade = (shade / np.hypot(1, slopes * z_factor))[self.grid.north_up_slices]
            self._draw_array(axes, shade, cmap="gray", vmin=-0.9, vmax=0.95)
        return canvas, axes

    @property
    def _ground_size(self) -> tuple[float, float]:
        sizes = self.grid.sizes
        return float(sizes.width.mean() * self.grid.shape[1]), float(sizes.height.sum())

    def _draw_array(self, axes: Axes, values: NDArray, **style: Any) -> ScalarMappable:
        extent = (0, self._ground_size[0], 0, self._ground_size[1])
        north_up = values[self.grid.north_up_slices]
        return axes.imshow(north_up, extent=extent, interpolation_stage="rgba", **style)


def render_point_map(locations: NDArray, values: NDArray, title: str) -> Image:
    canvas, axes = _create_map_axes(7.5, *np.maximum(np.ptp(locations, axis=0), 1))
    order = np.argsort(values)[:: len(values) // 50_000 + 1]
    size = float(np.clip(20_000 / len(order), 3, 40))
    outline = {"edgecolors": "#777777", "linewidths": 0.15}
    markers = axes.scatter(
        *locations[order].T, size, values[order], cmap=_OPAQUE_RAMP, norm=Normalize(0, 1), **outline
    )
    _add_colour_bar(canvas, axes, markers, title)
    _add_north_arrow(axes, 0)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4))
        axis.set_major_formatter(lambda metres, _: f"{metres / 1000:,.9g} km")
    columns = {"x": locations[order, 0], "y": locations[order, 1], "value": values[order]}
    return Image("map", canvas, "png", columns)


def _add_north_arrow(axes: Axes, top_azimuth: float) -> None:
    """Point to the north of the CRS. `top_azimuth` is in radians, clockwise from there."""
    offset = 18 * math.sin(top_azimuth), -18 * math.cos(top_azimuth)
    arrow = {"arrowstyle": "-|>", "color": "black", "shrinkA": 0}
    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 8, "arrowprops": arrow}
    axes.annotate("N", (0.95, 0.96), offset, "axes fraction", "offset points", **style)


def _create_map_axes(width: float, x_extent: float, y_extent: float) -> tuple[Canvas, Axes]:
    height = width * float(np.clip(y_extent / x_extent, 0.25, 1)) + 0.5
    canvas = Canvas((width, height), layout="constrained")
    axes = canvas.subplots()
    axes.set(xticks=[], yticks=[], aspect="equal")
    axes.tick_params(labelsize=6.5, colors="#556070")
    axes.spines[:].set_color("#bbbbbb")
    power = 10 ** math.floor(math.log10(x_extent / 4))
    length = max(step * power for step in (1, 2, 5) if step * power <= x_extent / 4)
    text = f"{length / 1000:,g} km" if length >= 1000 else f"{length:g} m"
    font = {"size": 7}
    bar = AnchoredSizeBar(axes.transData, length, text, "lower left", 0.3, fontproperties=font)
    bar.patch.set(alpha=0.8, linewidth=0)
    axes.add_artist(bar)
    return canvas, axes


def _add_colour_bar(canvas: Canvas, axes: Axes, image: ScalarMappable, title: str) -> None:
    bar = canvas.colorbar(image, ax=axes, location="bottom", shrink=0.5, aspect=35, pad=0.02)
    bar.set_label(title, fontsize=8)
    bar.ax.tick_params(labelsize=8)
