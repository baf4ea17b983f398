"""Divide a raster into tiles, and move between windows. A window is a pair of slices."""

from itertools import product

from .executor import make_slices

TILE_SIDE = 512  # a tile's working arrays then fit the CPU cache
Shape = tuple[int, int]
Window = tuple[slice, slice]


def get_tile_shape(shape: Shape) -> Shape:
    """Return the shape of a raster's tiles, which are longer in a narrow raster."""
    height, width = (min(size, TILE_SIDE) for size in shape)
    return TILE_SIDE * (TILE_SIDE // width), TILE_SIDE * (TILE_SIDE // height)


def make_tiles(shape: Shape, tile_counts: Shape = (1, 1)) -> list[Window]:
    """Return row-major windows that cover a raster, each of `tile_counts` rows and columns."""
    sizes = zip(shape, get_tile_shape(shape), tile_counts, strict=True)
    rows, columns = (make_slices(0, size, side * count) for size, side, count in sizes)
    return list(product(rows, columns))


def find_overlapping_tiles(shape: Shape, window: Window) -> list[Window]:
    rows, columns = (
        make_slices(
            max(span.start, 0) // side * side, min(-(-span.stop // side) * side, size), side
        )
        for span, size, side in zip(window, shape, get_tile_shape(shape), strict=True)
    )
    return list(product(rows, columns))


def get_origin(window: Window) -> tuple[int, int]:
    return window[0].start, window[1].start


def get_shape(window: Window) -> Shape:
    return window[0].stop - window[0].start, window[1].stop - window[1].start


def expand_window(window: Window, margin: int = 1, column_margin: int | None = None) -> Window:
    (rows, columns), side = window, margin if column_margin is None else column_margin
    return (
        slice(rows.start - margin, rows.stop + margin),
        slice(columns.start - side, columns.stop + side),
    )


def shift_window(window: Window, row_count: int, column_count: int) -> Window:
    rows, columns = window
    return (
        slice(rows.start + row_count, rows.stop + row_count),
        slice(columns.start + column_count, columns.stop + column_count),
    )


def to_relative_window(window: Window, area: Window) -> Window:
    return shift_window(window, -area[0].start, -area[1].start)


def intersect_windows(first: Window, second: Window) -> Window:
    rows, columns = (
        slice(max(a.start, b.start), min(a.stop, b.stop))
        for a, b in zip(first, second, strict=True)
    )
    return rows, columns


def flip_window(window: Window, shape: Shape, flips: Window) -> Window:
    """Return the window that holds the same cells after the raster is indexed with `flips`."""
    rows, columns = (
        slice(size - span.stop, size - span.start) if flip.step == -1 else span
        for span, size, flip in zip(window, shape, flips, strict=True)
    )
    return rows, columns
