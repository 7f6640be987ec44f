"""The numbers that a figure shows, read back from what matplotlib drew."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import (
    Collection,
    LineCollection,
    PolyQuadMesh,
    QuadMesh,
)
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import AxLine, Line2D
from matplotlib.patches import Patch, StepPatch
from matplotlib.ticker import LogFormatter, NullFormatter, ScalarFormatter
from matplotlib.transforms import IdentityTransform

from rmtlib.publish.authoring import formats

# In their order in the file. One that is empty throughout is left out.
COLUMNS = (
    *("frame", "panel", "title", "series", "kind", "label", "colour"),
    *("x", "x_low", "x_high", "x_tick", "y", "y_low", "y_high", "y_tick", "value"),
)
_CHANNELS = ("red", "green", "blue", "alpha")  # of a colour image, in the place of "value"
Series = dict[str, Any]  # some of the columns, each a scalar or an array


def as_csv(frames: Mapping[str, Figure]) -> str:
    """Return one row for each point of each frame. A figure without a slider is the frame ""."""
    parts = []
    for frame, figure in frames.items():
        for panel, axes in enumerate(_panels(figure), 1):
            place = {"frame": str(frame), "panel": panel, "title": axes.get_title()}
            for number, series in enumerate(_all_series(axes), 1):
                part = pd.DataFrame(place | {"series": number} | series)
                if len(part):
                    parts.append(_with_ticks(part, axes))
    if not parts:
        return formats.csv_table([["x", "y"]])
    table = pd.concat(parts).reindex(columns=[*COLUMNS, *_CHANNELS])
    table = table.mask(table == "").dropna(axis="columns", how="all")
    cells = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    return formats.csv_table([table.columns, *cells])


def _panels(figure: Figure) -> list[Any]:
    panels: list[Any] = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    children = [child for axes in panels for child in axes.child_axes]
    return panels + [child for child in children if isinstance(child, Axes)]  # not a second scale


def _all_series(axes: Axes) -> Iterator[Series]:
    """Yield what a panel shows. A container makes one series of several artists."""
    if axes.name == "3d":  # its artists hold places on the paper, not the data
        return
    contained: set[Artist] = set()
    for container in axes.containers:
        if isinstance(container, BarContainer):
            contained.update(container.patches)
            yield _bars(container)
        elif isinstance(container, ErrorbarContainer):
            contained.update(container.get_children())
            yield from _with_intervals(container)
    for artist in [*axes.lines, *axes.collections, *axes.patches, *axes.images]:
        if artist.get_visible() and artist not in contained:
            for series in _read(artist, axes):
                yield {"label": _label(artist), "colour": _colour(artist)} | series


def _read(artist: Artist, axes: Axes) -> Iterator[Series]:
    if isinstance(artist, Line2D):
        yield _line(artist, axes)
    elif isinstance(artist, AxesImage):
        yield _image(artist)
    elif isinstance(artist, QuadMesh):
        yield _mesh(artist)
    elif isinstance(artist, ContourSet):
        # Matplotlib keeps the curves, not the grid. A filled region starts at its level.
        for level, path in zip(artist.levels, artist.get_paths(), strict=False):
            for curve in path.to_polygons(closed_only=False):
                yield {"kind": "contour", "value": level} | _xy(curve)
    elif isinstance(artist, Collection) and _has_markers(artist):
        yield {"kind": "points", "value": artist.get_array()} | _xy(artist.get_offsets())
    elif isinstance(artist, LineCollection):
        for segment in artist.get_segments():
            yield {"kind": "line"} | _xy(segment)
    elif isinstance(artist, Collection):
        yield from _shapes(artist)
    elif isinstance(artist, StepPatch):
        heights, edges, _ = artist.get_data()
        yield {"kind": "bars", "y": heights} | _span("x", edges[:-1], edges[1:])
    elif isinstance(artist, Patch):
        corners = artist.get_patch_transform().transform(artist.get_path().vertices)
        yield {"kind": "outline"} | _in_data(corners, artist.get_data_transform(), axes)


def _has_markers(collection: Collection) -> bool:
    """Tell whether it puts a shape at each of its points, as ``scatter`` and ``hexbin`` do."""
    return not isinstance(collection.get_offset_transform(), IdentityTransform)


def _shapes(collection: Collection) -> Iterator[Series]:
    """Yield each shape, with the number behind its colour if it has one."""
    given = collection.get_array()
    values = _numbers([np.nan] if given is None else given).ravel()
    if isinstance(collection, PolyQuadMesh):  # `pcolor` makes no shape for a masked cell
        values = values[np.isfinite(values)]
    for path, value in zip(collection.get_paths(), cycle(values)):
        yield _band_or_outline(np.asarray(path.vertices)) | {"value": value}


def _xy(points: Any) -> Series:
    x, y = _numbers(points).reshape(-1, 2).T
    return {"x": x, "y": y}


def _numbers(values: Any) -> np.ndarray:
    """Return floats, with NaN for what is masked and so not drawn."""
    return np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)


def _in_data(points: Any, transform: Any, axes: Axes) -> Series:
    """Leave out a coordinate that is a share of the panel, such as the x of ``axhline``."""
    is_data = transform.contains_branch_seperately(axes.transData)
    coordinates = zip(_xy(points).items(), is_data, strict=True)
    return {name: values if keep else values * np.nan for (name, values), keep in coordinates}


def _span(name: str, low: Any, high: Any) -> Series:
    return {name: (low + high) / 2, f"{name}_low": low, f"{name}_high": high}


def _line(line: Line2D, axes: Axes) -> Series:
    if isinstance(line, AxLine):  # it has no ends of its own
        axes.autoscale_view()
        ends = (line.get_transform() - axes.transData).transform(line.get_xydata())
        return {"kind": "line"} | _xy(ends)
    kind = "points" if line.get_linestyle() == "None" else "line"
    return {"kind": kind} | _in_data(line.get_xydata(), line.get_transform(), axes)


def _with_intervals(container: ErrorbarContainer) -> Iterator[Series]:
    """Yield points with their intervals, or the two apart if only some points have one."""
    line, _, whiskers = container.lines
    intervals = _intervals(container)
    if line is None:  # as in a bar chart
        yield intervals
        return
    points = {"kind": "points", "label": _label(container), "colour": _colour(line)}
    points |= _xy(line.get_xydata())
    if all(len(collection.get_paths()) == len(points["x"]) for collection in whiskers):
        yield intervals | points
    else:
        yield from (points, intervals)


def _intervals(container: ErrorbarContainer) -> Series:
    *_, whiskers = container.lines
    series = {"kind": "intervals", "label": _label(container)}
    names = ["x"] * container.has_xerr + ["y"] * container.has_yerr
    for name, collection in zip(names, whiskers, strict=True):
        ends = np.array([path.vertices for path in collection.get_paths()])  # (point, end, x or y)
        ends = ends.reshape(-1, 2, 2)
        low = _xy(ends[:, 0])
        high = _xy(ends[:, 1])
        across = "y" if name == "x" else "x"
        series.setdefault(across, low[across])
        series |= {f"{name}_low": low[name], f"{name}_high": high[name]}
    return series


def _bars(container: BarContainer) -> Series:
    """Return each bar's place and length. A stacked bar's length is its own, not the stack's."""
    bars = container.patches
    x, y, width, height = np.reshape([bar.get_bbox().bounds for bar in bars], (-1, 4)).T
    # `hist` gives its label to the first bar.
    label = _label(container) or "".join(map(_label, bars[:1]))
    series = {"kind": "bars", "label": label, "colour": [_colour(bar) for bar in bars]}
    if container.orientation == "horizontal":
        return series | {"x": width} | _span("y", y, y + height)
    return series | {"y": height} | _span("x", x, x + width)


def _band_or_outline(vertices: np.ndarray) -> Series:
    """``fill_between`` goes out along one curve and back along the other, with a corner between."""
    count = (len(vertices) - 3) // 2
    out = _xy(vertices[1 : count + 1])
    back = _xy(vertices[count + 2 : -1][::-1])
    for along, across in ("xy", "yx"):
        if count > 0 and np.array_equal(out[along], back[along]):
            low, high = np.sort([out[across], back[across]], axis=0)
            return {"kind": "band", along: out[along], f"{across}_low": low, f"{across}_high": high}
    return {"kind": "outline"} | _xy(vertices)


def _image(image: AxesImage) -> Series:
    pixels = _numbers(image.get_array())
    left, right, bottom, top = image.get_extent()
    first, last = (top, bottom) if image.origin == "upper" else (bottom, top)
    rows, columns = pixels.shape[:2]
    x = left + (np.arange(columns) + 0.5) * ((right - left) / columns)
    y = first + (np.arange(rows) + 0.5) * ((last - first) / rows)
    return _cells(np.stack(np.meshgrid(x, y), axis=-1), pixels)


def _mesh(mesh: QuadMesh) -> Series:
    values = _numbers(mesh.get_array())
    places = np.asarray(mesh.get_coordinates())  # (row, column, x or y)
    if places.shape[:2] != values.shape[:2]:  # they are the cells' corners
        places = (places[:-1, :-1] + places[1:, 1:]) / 2
    return _cells(places, values)


def _cells(places: np.ndarray, values: np.ndarray) -> Series:
    channels = values.reshape(places[..., 0].size, -1).T
    names = ["value"] if len(channels) == 1 else _CHANNELS
    return {"kind": "image"} | _xy(places) | dict(zip(names, channels, strict=False))


def _label(artist: Any) -> str:
    label = str(artist.get_label() or "")
    return "" if label.startswith("_") else label  # matplotlib's mark of no label


def _colour(artist: Any) -> str:
    """Return an artist's colour, if it has just one. It tells apart curves that have no label."""
    if isinstance(artist, AxesImage | QuadMesh | ContourSet):
        return ""
    is_line = isinstance(artist, Line2D | LineCollection)
    colours = to_rgba_array(artist.get_color() if is_line else artist.get_facecolor())
    return to_hex(colours[0]) if len(colours) == 1 and colours[0, 3] > 0 else ""


def _with_ticks(part: pd.DataFrame, axes: Axes) -> pd.DataFrame:
    """Name the places on an axis of categories."""
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in part and (ticks := _named_ticks(axis)):
            part[f"{name}_tick"] = part[name].round(9).map(ticks)
    return part


def _named_ticks(axis: Axis) -> dict[float, str]:
    formatter = axis.get_major_formatter()
    if isinstance(formatter, ScalarFormatter | LogFormatter | NullFormatter):
        return {}
    places = list(axis.get_majorticklocs())
    ticks = dict(zip(places, formatter.format_ticks(places), strict=True))
    return {} if all(text == f"{place:g}" for place, text in ticks.items()) else ticks
