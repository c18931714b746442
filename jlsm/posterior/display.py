"""Sentences and a table, as text when printed and as HTML in a notebook."""

from dataclasses import dataclass
from html import escape

import pandas as pd

_MOST_ROWS = 40


@dataclass(frozen=True)
class Section:
    """A heading, which may be empty, sentences and perhaps a table."""

    title: str
    lines: tuple[str, ...]
    table: pd.DataFrame | None = None

    def text(self) -> str:
        parts = (
            [self.title, "-" * len(self.title), *self.lines] if self.title else [*self.lines, ""]
        )
        if self.table is not None:
            parts.append(as_text(self.table).to_string(max_rows=_MOST_ROWS))
        return "\n".join(parts)

    def html(self) -> str:
        parts = [f"<h4>{escape(self.title)}</h4>"] if self.title else []
        parts += [f"<p>{escape(line)}</p>" for line in self.lines]
        if self.table is not None:
            parts.append(as_text(self.table).to_html(max_rows=_MOST_ROWS, border=0))
        return "\n".join(parts)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Numbers with three decimals, unless a unit such as the euro makes an estimate vanish."""
    numbers = table.select_dtypes("float")
    largest = numbers.abs().max(axis=1).to_numpy()
    smallest = 0.005 if "sd" in table else 0
    forms = [".1e" if 0 < size < smallest else "z.3f" for size in largest]
    text = table.astype(object)
    for name, column in numbers.items():
        text[name] = ["" if x != x else format(x, f) for x, f in zip(column, forms, strict=True)]
    return text
