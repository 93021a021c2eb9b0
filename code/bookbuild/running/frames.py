"""A slider's frames: matplotlib panels reduced to the shapes that the book's script draws.

Points are integers, from 0 to `GRID` across a panel and up it, so the script knows nothing of
scales. A shape that several frames share is stored once.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_hex, to_rgba
from matplotlib.container import Container
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter

from markovsgd.report.text import MATHS, SUPERSCRIPT

from ..markup import rich_html

GRID = 2000
DASHES = {"--": "6 3", "dashed": "6 3", ":": "1.5 3", "dotted": "1.5 3", "-.": "7 3 1.5 3"}

Shape = dict[str, Any]


def frames_data(frames: Sequence[Sequence[Axes]]) -> dict[str, Any]:
    """What every frame shows."""
    shapes: dict[str, int] = {}

    def number(shape: Shape) -> int:
        return shapes.setdefault(json.dumps(shape), len(shapes))

    described = [
        [
            {
                "axes": number(_axes(ax)),
                "shapes": [number(shape) for shape in _panel_shapes(ax)],
                "legend": [number(entry) for entry in _legend(ax)],
            }
            for ax in frame
        ]
        for frame in frames
    ]
    return {"grid": GRID, "frames": described, "parts": [json.loads(shape) for shape in shapes]}


def _axes(ax: Axes) -> Shape:
    equal = ax.get_aspect() != "auto"
    width, height = ax.figure.bbox.size
    return {
        "title": rich_html(ax.get_title() or ax.get_title("left")),
        "xlabel": rich_html(ax.get_xlabel()),
        "ylabel": rich_html(ax.get_ylabel()),
        "framed": ax.axison,
        "x": _ticks(ax, ax.xaxis, 0) if ax.axison else [],
        "y": _ticks(ax, ax.yaxis, 1) if ax.axison else [],
        "equal": equal,
        "ratio": round(float(ax.get_data_ratio() if equal else 0.9 * height / width), 4),
    }


def _ticks(ax: Axes, axis: Axis, dimension: int) -> list[tuple[int, str]]:
    low, high = sorted(axis.get_view_interval())
    margin = 1e-9 * (min(abs(low), abs(high)) if axis.get_scale() == "log" else high - low)

    def inside(values: Any) -> list[bool]:
        return [low - margin <= value <= high + margin for value in values]

    values = list(axis.get_majorticklocs())
    formatter = axis.get_major_formatter()
    labels = formatter.format_ticks(values)
    if axis.get_scale() == "log" and sum(inside(values)) < 2:
        powers = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
        values = list(np.outer(10**powers, [1, 2, 3, 5] if high > 4 * low else range(1, 10)).flat)
        labels = [f"{value:g}" for value in values]
    elif isinstance(formatter, ScalarFormatter):
        labels = [f"{0 if abs(value) < margin else value:g}".replace("-", "−") for value in values]
    points = np.ones((len(values), 2))
    points[:, dimension] = values
    places = _place(ax, ax.transData.transform(points))[:, dimension]
    return [
        (int(place), _unicode(label))
        for place, label, shown in zip(places, labels, inside(values), strict=True)
        if shown
    ]


def _unicode(text: str) -> str:
    """Lettering inside a panel is not typeset, so only numbers and powers may be mathematics."""

    def convert(match: re.Match[str]) -> str:
        tex = re.sub(r"\\mathdefault\{(.*)\}", r"\1", match[0].strip("$")).replace(r"\times", "×")
        tex = re.sub(r"\^\{?([-−]?\d+)\}?", lambda m: m[1].translate(SUPERSCRIPT), tex)
        if re.search(r"[\\_^]", tex):
            raise ValueError(f"a slider cannot typeset {text!r} inside a panel; use plain text")
        return tex

    return MATHS.sub(convert, text).replace(r"\$", "$")


def _panel_shapes(ax: Axes) -> Iterator[Shape]:
    if ax.images or len(ax.figure.axes) > 1:
        raise ValueError("a slider takes panels from report.axes, with no image or second axes")
    artists: list[Any] = [*ax.collections, *ax.patches, *ax.lines, *ax.texts]
    for artist in sorted(artists, key=lambda artist: artist.get_zorder()):
        if artist.get_visible():
            yield from _shapes(ax, artist)


def _shapes(ax: Axes, artist: Any) -> Iterator[Shape]:
    transform = artist.get_transform()
    if isinstance(artist, Line2D):
        if pen := _line_pen(artist):
            yield pen | {"d": _path(ax, transform.transform(artist.get_path().vertices))}
        if mark := _line_mark(artist):
            every = artist.get_markevery()
            points = np.asarray(artist.get_xydata())[:: every if isinstance(every, int) else 1]
            yield mark | {"at": _points(ax, transform.transform(points))}
    elif isinstance(artist, Patch):
        polygons = artist.get_path().to_polygons(transform, closed_only=False)
        yield _patch_pen(artist) | {"d": "".join(_path(ax, polygon) for polygon in polygons)}
    elif isinstance(artist, PathCollection):
        points = artist.get_offset_transform().transform(artist.get_offsets())
        for pen, members in _groups(artist, len(points)):
            yield pen | {"at": _points(ax, points[members])}
    elif isinstance(artist, LineCollection | PolyCollection):
        paths = [transform.transform(path.vertices) for path in artist.get_paths()]
        for pen, members in _groups(artist, len(paths)):
            yield pen | {"d": "".join(_path(ax, paths[i]) for i in members)}
    elif isinstance(artist, Text) and getattr(artist, "arrow_patch", None) is None:
        if type(artist) is not Text:
            artist.update_positions(ax.figure.canvas.get_renderer())  # type: ignore[attr-defined]
        yield {
            "text": _unicode(artist.get_text()),
            "at": _points(ax, artist.get_transform().transform([artist.get_position()])),
            "fill": _color(artist.get_color()),
            "align": [artist.get_horizontalalignment(), artist.get_verticalalignment()],
        }
    else:
        raise ValueError(f"a slider cannot draw a {type(artist).__name__}; use lines and markers")


def _legend(ax: Axes) -> Iterator[Shape]:
    for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
        artist = handle[0] if isinstance(handle, Container) else handle
        if isinstance(artist, Line2D):
            pens = [pen for pen in (_line_pen(artist), _line_mark(artist)) if pen]
        elif isinstance(artist, Collection):
            pens = [_member_pen(artist, 0)]
        else:
            pens = [_patch_pen(artist)]
        yield {"label": rich_html(label), "pens": pens}


def _line_pen(line: Line2D) -> Shape:
    if line.get_linestyle() == "None" or not line.get_linewidth():
        return {}
    color = _color(line.get_color(), line.get_alpha())
    return _pen("none", color, line.get_linewidth(), DASHES.get(str(line.get_linestyle())))


def _line_mark(line: Line2D) -> Shape:
    if line.get_marker() in ("None", "none", "", " ", None):
        return {}
    marker = MarkerStyle(line.get_marker())
    fill, edge = line.get_markerfacecolor(), line.get_markeredgecolor()
    pen = _pen(_color(fill, line.get_alpha()), _color(edge, line.get_alpha()), 0.8)
    outline = marker.get_path().transformed(marker.get_transform())
    return pen | {"marker": _outline(outline, line.get_markersize())}


def _patch_pen(patch: Any) -> Shape:
    fill, edge = _color(patch.get_facecolor()), _color(patch.get_edgecolor())
    return _pen(fill, edge, patch.get_linewidth(), DASHES.get(str(patch.get_linestyle())))


def _groups(collection: Collection, count: int) -> Iterator[tuple[Shape, list[int]]]:
    """The members of a collection, gathered by their look."""
    collection.update_scalarmappable()
    looks: list[Any] = [collection.get_facecolor(), collection.get_edgecolor()]
    looks.append(collection.get_linewidth())
    looks.append(collection.get_sizes() if isinstance(collection, PathCollection) else [])
    groups: dict[bytes, list[int]] = {}
    varying = [np.asarray(look) for look in looks if len(look) > 1]
    for i in range(count):
        groups.setdefault(b"".join(look[i % len(look)].tobytes() for look in varying), []).append(i)
    for members in groups.values():
        yield _member_pen(collection, members[0]), members


def _member_pen(collection: Any, index: int) -> Shape:
    def pick(values: Any, otherwise: Any) -> Any:
        return values[index % len(values)] if len(values) else otherwise

    pen = _pen(
        _color(pick(collection.get_facecolor(), "none")),
        _color(pick(collection.get_edgecolor(), "none")),
        pick(collection.get_linewidth(), 0),
        DASHES["--"] if pick(collection.get_linestyle(), (0, None))[1] else None,
    )
    if isinstance(collection, PathCollection):
        pen["marker"] = _outline(collection.get_paths()[0], pick(collection.get_sizes(), 20) ** 0.5)
    return pen


def _pen(fill: str, stroke: str, width: float, dash: str | None = None) -> Shape:
    pen = {"fill": fill, "stroke": stroke, "width": round(1.3 * float(width), 1)}
    return pen | {"dash": dash} if dash else pen


def _color(color: Any, alpha: float | None = None) -> str:
    rgba = to_rgba(color, alpha)
    return to_hex(rgba, keep_alpha=True) if rgba[3] else "none"


def _outline(path: Any, size: float) -> str:
    """A marker as SVG moves in pixels, relative to its centre."""
    pieces = []
    pen = np.zeros(2)
    for vertices, code in path.iter_segments(simplify=False):
        if code == path.CLOSEPOLY:
            pieces.append("z")
            continue
        points = vertices.reshape(-1, 2) * [1.3 * size, -1.3 * size]
        letter = {path.MOVETO: "m", path.LINETO: "l", path.CURVE3: "q", path.CURVE4: "c"}[code]
        pieces.append(letter + " ".join(f"{step:.2f}" for step in (points - pen).flat))
        pen = points[-1]
    return "".join(pieces)


def _place(ax: Axes, pixels: Any) -> np.ndarray:
    fractions = ax.transAxes.inverted().transform(np.reshape(pixels, (-1, 2)))
    return np.round(GRID * np.clip(fractions, -500, 500))


def _points(ax: Axes, pixels: Any) -> list[int]:
    places = _place(ax, pixels)
    return places[np.isfinite(places).all(axis=1)].astype(int).ravel().tolist()


def _path(ax: Axes, pixels: Any) -> str:
    """An SVG path through the points, broken where one is missing."""
    pieces, letter = [], "M"
    for x, y in _place(ax, pixels).tolist():
        if x == x and y == y:
            pieces.append(f"{letter}{x:.0f} {y:.0f}")
            letter = "L"
        else:
            letter = "M"
    return "".join(pieces)
