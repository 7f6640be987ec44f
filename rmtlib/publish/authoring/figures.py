"""Figures as data that can travel in a notebook, and sliders over precomputed frames."""

import html
import io
import json
from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from rmtlib.plots import FONT_SIZE, PALETTE, add_legend, draw_curve
from rmtlib.publish.authoring import plotted

Curves = Mapping[str, tuple[Any, Any]]

_LOOK: dict[str, Any] = {"dpi": 160, "facecolor": "white"}
_TRUETYPE = 42  # publishers refuse matplotlib's default, Type 3
_FRAME = (6.4, 3.6)  # a slider's size, in inches
# An inline handler needs no script file, so the same markup works in JupyterLab and in the book.
_ON_INPUT = (
    "const [value, image] = JSON.parse(this.dataset.frames)[this.value];"
    "this.closest('figure').querySelector('img').src = image;"
    "this.nextElementSibling.textContent = value;"
    "this.setAttribute('aria-valuetext', value)"
)


def encode(figure: Figure, suffix: str, **options: Any) -> str:
    """Return a figure's PNG or PDF file in base 64. Equal figures give equal files."""
    buffer = io.BytesIO()
    metadata = {"CreationDate": None} if suffix == "pdf" else {}
    with matplotlib.rc_context({"pdf.fonttype": _TRUETYPE}):
        figure.savefig(buffer, format=suffix, metadata=metadata, **_LOOK, **options)
    return b64encode(buffer.getvalue()).decode()


def encode_numbers(frames: Mapping[str, Figure]) -> str:
    """Return the CSV file of what is plotted, in base 64 like a figure's other files."""
    return b64encode(plotted.as_csv(frames).encode()).decode()


def draw_frames(
    frames: Mapping[str, Curves], styles: Mapping[str, str], share: bool, **settings: Any
) -> dict[str, Figure]:
    """Draw one figure a frame. A curve keeps its colour from one frame to the next."""
    names = dict.fromkeys(name for curves in frames.values() for name in curves)
    colours = {name: PALETTE[i % len(PALETTE)] for i, name in enumerate(names)}
    figures = {value: Figure(figsize=_FRAME) for value in frames}
    # The margins grow with the text, as shares of the frame.
    scale = max(1, matplotlib.rcParams["font.size"] / FONT_SIZE)
    margins = {"left": 0.12 * scale, "right": 1 - 0.03 * scale, "bottom": 0.15 * scale}
    for value, figure in figures.items():
        figure.set_layout_engine("none")  # the axes must not move with the slider
        axes = figure.subplots(gridspec_kw=margins)
        for name, (x, y) in frames[value].items():
            draw_curve(axes, styles.get(name, "line"), x, y, label=name, color=colours[name])
        axes.set(**settings)
        add_legend(figure, 4, loc="upper center", frameon=False, columnspacing=1.2)
    under_legends = min(_under_legend(figure) for figure in figures.values())
    for figure in figures.values():
        figure.subplots_adjust(top=under_legends - 0.04)
    if share:
        limits = np.array([figure.axes[0].axis() for figure in figures.values()])
        left, right, bottom, top = limits.T
        for figure in figures.values():
            figure.axes[0].axis((left.min(), right.max(), bottom.min(), top.max()))
    return figures


def _under_legend(figure: Figure) -> float:
    """Return the share of a figure's height that lies under its legend."""
    return figure.legends[0].get_window_extent().y0 / figure.bbox.height


def slider_control(label: str, images: Mapping[str, str], start: str) -> str:
    """Return the HTML of a range input that swaps the image of the figure around it."""
    frames = [(str(value), f"data:image/png;base64,{png}") for value, png in images.items()]
    return (
        f'<label class="slider">{html.escape(label)} <input type="range" autocomplete="off" '
        f'min="0" max="{len(frames) - 1}" value="{list(images).index(start)}" '
        f'data-frames="{html.escape(json.dumps(frames))}" oninput="{_ON_INPUT}"> '
        f"<output>{html.escape(str(start))}</output></label>"
    )
