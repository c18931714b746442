"""The pieces of the report's HTML. Every text passes through one of these and is escaped there."""

import base64
import io
from collections.abc import Iterable
from html import escape
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from jlsm.posterior.display import as_text

_ROWS_IN_VIEW, _MOST_ROWS = 60, 1000
# The browser may fetch nothing and run nothing, whatever the page holds.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_SVG: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "jlsm",
    "svg.image_inline": True,
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
}
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #202124; background: white;
  max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { border-bottom: 1px solid #dadce0; margin-top: 2.5rem }
h3 { margin: 1.8rem 0 .4rem }
nav { margin-top: 1rem }
nav a { margin-right: 1rem; color: #0072b2 }
img { display: block; max-width: 100%; height: auto; margin: 1rem 0 }
pre { background: #f6f8fa; padding: .8rem; font-size: 13px; overflow-x: auto }
.table { overflow: auto; margin: .8rem 0; width: fit-content; max-width: 100% }
.long { max-height: 32rem; border: 1px solid #dadce0 }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .12rem .7rem; text-align: left; vertical-align: top }
th { position: sticky; top: 0; background: #e8ecf0 }
tr:nth-child(odd) td { background: #f6f8fa }
.number { text-align: right; white-space: nowrap }
.warning { border-left: 5px solid #c1272d; background: #fdf0f0; padding: .1rem 1rem }
.warning h2 { border: 0; margin-top: .8rem; color: #c1272d }
@media print { nav { display: none } .long { max-height: none } pre { white-space: pre-wrap } }
"""


def document(title: str, subtitle: str, warning: str, sections: dict[str, Iterable[str]]) -> str:
    """The whole page, from the HTML of a warning, if any, and of each section's parts."""
    links = " ".join(f'<a href="#{name.lower()}">{name}</a>' for name in sections)
    body = [
        f'<section id="{name.lower()}"><h2>{name}</h2>\n' + "\n".join(parts) + "\n</section>"
        for name, parts in sections.items()
    ]
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>",
            f"<h1>{escape(title)}</h1>{paragraph(subtitle)}{warning}\n<nav>{links}</nav>",
            *body,
            "</body>\n</html>\n",
        ]
    )


def warning(title: str, sentences: Iterable[str]) -> str:
    """A box that cannot be overlooked."""
    lines = "".join(map(paragraph, sentences))
    return f'<div class="warning" role="alert"><h2>{escape(title)}</h2>{lines}</div>'


def heading(text: str) -> str:
    return f"<h3>{escape(text)}</h3>"


def paragraph(*sentences: str) -> str:
    return f"<p>{escape(' '.join(sentences))}</p>"


def preformatted(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def table(frame: pd.DataFrame) -> str:
    """A table that says so if it is cut. Its index is shown as columns, in one header row."""
    first = frame.head(_MOST_ROWS)
    shown, text = (part.reset_index(allow_duplicates=True) for part in (first, as_text(first)))
    rows = [shown.columns, *text.to_numpy()]
    kinds = [' class="number"' if dtype.kind in "iuf" else "" for dtype in shown.dtypes]
    lines = [
        "".join(
            f"<{tag}{kind}>{escape(str(value))}</{tag}>"
            for kind, value in zip(kinds, row, strict=True)
        )
        for tag, row in zip(["th"] + ["td"] * len(shown), rows, strict=True)
    ]
    html = "<table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"
    if len(frame) <= _ROWS_IN_VIEW:
        return f'<div class="table">{html}</div>'
    # Many browsers hide scroll bars, and the rows in view would pass for the whole table.
    cut = f"The first {_MOST_ROWS:,} of " if len(frame) > _MOST_ROWS else ""
    note = paragraph(f"{cut}{len(frame):,} rows, in a box that scrolls:")
    return f'{note}<div class="table long">{html}</div>'


def picture(figure: Figure, description: str) -> str:
    """A figure as an embedded SVG image, whose text the browser sets in its own fonts."""
    stream = io.BytesIO()
    with mpl.rc_context(_SVG):
        # Left to lay the figure out, savefig would draw it twice.
        FigureCanvasSVG(figure)
        figure.set_dpi(72)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(stream, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    data = base64.b64encode(stream.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{data}">'
