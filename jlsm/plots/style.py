"""What all figures share: colours, fonts, panels, and users' labels made fit to draw."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.font_manager import fontManager

from jlsm.inputs.labels import tidy
from jlsm.posterior.posterior import Posterior

# Makes a figure from matplotlib's options: pyplot.figure for users, and Figure for the report.
NewFigure = Callable[..., Figure]

BLUE, RED, GREY, INK = "#0072b2", "#c1272d", "#9aa0a6", "#202124"
# The first seven are Okabe and Ito's, which stay distinct for colour-blind readers.
PALETTE = (
    *(BLUE, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#882255", "#999933"),
)
# matplotlib's own font has Latin, Greek and Cyrillic. These add other scripts where installed.
_WIDER_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Noto Sans Devanagari", "Noto Sans Thai"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
    "Arial Unicode MS",
)


@contextmanager
def styled() -> Iterator[None]:
    """The settings under which figures are made. The user's own come back afterwards."""
    installed = {font.name for font in fontManager.ttflist}
    wider = [name for name in _WIDER_FONTS if name in installed]
    settings: dict[Any, Any] = {
        "font.family": [*mpl.rcParams["font.family"], *wider],
        "font.size": 9,
        "axes.titlesize": 9.5,
        "axes.labelsize": 9,
        "xtick.labelsize": 8,
        "ytick.labelsize": 8,
        "legend.fontsize": 8,
        "legend.frameon": False,
        "axes.grid": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.titlesize": 9,
        "figure.constrained_layout.use": True,
        # Labels are escaped for these two.
        "text.parse_math": True,
        "text.usetex": False,
    }
    # rc_context also undoes what a back end sets as it starts, and Jupyter's then shows nothing.
    before = {name: mpl.rcParams[name] for name in settings}
    mpl.rcParams.update(settings)
    try:
        yield
    finally:
        mpl.rcParams.update(before)


def label(value: Any, width: int = 32) -> str:
    """A user's label as literal text, cut in the middle if it is wider than ``width`` letters."""
    text = "".join(filter(str.isprintable, tidy(value)))
    widths = [1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text]
    if sum(widths) > width:
        head = sum(total <= 0.6 * width for total in accumulate(widths))
        tail = sum(total <= 0.4 * width - 1 for total in accumulate(reversed(widths)))
        text = f"{text[:head]}…{text[len(text) - tail :]}"
    # A dollar sign would start mathematics, and a legend drops what starts with an underscore.
    return " " * text.startswith("_") + text.replace("$", r"\$")


def labels(values: Iterable[Any], width: int = 32) -> list[str]:
    """Labels as from ``label``. Those that cutting made alike get their place in the list."""
    texts = [label(value, width) for value in values]
    uses = Counter(texts)
    return [text if uses[text] == 1 else f"{text} #{n}" for n, text in enumerate(texts, start=1)]


def colors(count: int, ordered: bool) -> list[Any]:
    """One colour a level: dark to light if they have an order, and otherwise contrasting."""
    if (ordered and count > 2) or count > len(PALETTE):
        return list(mpl.colormaps["viridis"](np.linspace(0, 0.92, count)))
    return list(PALETTE[:count])


def panels(figure: FigureBase, count: int, columns: int) -> list[Axes]:
    """``count`` axes, in rows of ``columns``."""
    grid = figure.add_gridspec(rows_for(count, columns), columns)
    return [figure.add_subplot(grid[divmod(place, columns)]) for place in range(count)]


def rows_for(count: int, columns: int) -> int:
    """The rows that ``count`` things take."""
    return -(-count // columns)


def footnote(figure: FigureBase, *sentences: str) -> None:
    """Say under a figure how to read it, and what it leaves out."""
    figure.supxlabel(" ".join(filter(None, sentences)), color="#5f6368", fontsize=8, wrap=True)


def drawn(draw: Callable, fit: Posterior, new_figure: NewFigure, *arguments: Any) -> Figure:
    """The figure, marked if the fit has not converged, so that it cannot pass for a result."""
    with styled():
        place = draw(fit, new_figure, *arguments)
        if not fit.verdict.converged:
            mark: dict[str, Any] = {"color": RED, "fontweight": "bold"}
            if isinstance(place, Axes):
                place.set_title("Not converged", loc="right", **mark)
            else:
                place.suptitle("Not converged", x=0.99, ha="right", **mark)
    return place.figure.figure
