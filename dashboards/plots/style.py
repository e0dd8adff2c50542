"""The style that all plots share. It never changes a notebook's own matplotlib settings."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from gazecue.engine.text import printable

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, *_ = COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
GREY = "#98a2b0"
MARKERS = "osD^vP"
_LONGEST_NAME = 28
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "gazecue",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Apply the style while a plot is drawn or saved. Also a decorator."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # in SVG the viewer's fonts serve
        yield


def label(name: str) -> str:
    """A user's name for something, made printable and short enough for a plot."""
    text = printable(name)
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


@styled()
def _save(figure: Figure, target: Path | io.BytesIO, **options: Any) -> None:
    """Lays the plot out for good, or each saving would do so again and draw it twice."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    with matplotlib.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        figure.savefig(target, **options)


def as_svg(figure: Figure) -> bytes:
    content = io.BytesIO()
    _save(figure, content, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return content.getvalue()


def save_picture(figure: Figure, path: Path) -> None:
    """Save a plot in the format that the path's suffix names."""
    _save(figure, path, dpi=150)
