"""Codes such as 99 that mean no answer."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jlsm.inputs.labels import as_numbers, clean, distinct, fold, listing, plain, tidy

_NINES = [10**digits - 1 for digits in range(2, 10)]
_OTHER_CODES = [66, 77, 88, 96, 97, 98, 666, 777, 888, 996, 997, 998, 7777, 8888, 9997, 9998]
_CODES = np.array([*_NINES, *_OTHER_CODES, *(-c for c in [7, 8, 9, *_NINES, *_OTHER_CODES])])


@dataclass(frozen=True)
class MissingCodes:
    """The declared codes: those of every column, and those of single columns by name.

    While a ``relation`` is read, the codes under its name hold for all its columns.
    """

    everywhere: list[Any] | None
    by_column: dict[str, list[Any]]
    relation: Hashable = None

    @classmethod
    def declared(cls, missing_values: Any) -> MissingCodes:
        """Read the ``missing_values`` argument."""
        if isinstance(missing_values, Mapping):
            return cls(None, {tidy(name): _as_list(c) for name, c in missing_values.items()})
        return cls(None if missing_values is None else _as_list(missing_values), {})

    @classmethod
    def recorded(cls, reading: dict[str, Any]) -> MissingCodes:
        """The codes that ``record`` put in a dataset's ``reading``."""
        return cls(reading["missing_values"], dict(reading["missing_by_column"]))

    def record(self) -> dict[str, Any]:
        """The codes in a form that JSON keeps."""
        pairs = [[name, codes] for name, codes in self.by_column.items()]
        return {"missing_values": self.everywhere, "missing_by_column": pairs}

    def of(self, name: Hashable, parent: Hashable = None) -> list[Any] | None:
        """A column's codes, with those of the long-format column that holds it."""
        lists = [
            self.by_column.get(tidy(n)) for n in (name, parent, self.relation) if n is not None
        ]
        found = [codes for codes in (self.everywhere, *lists) if codes is not None]
        return [code for codes in found for code in codes] if found else None


def _as_list(codes: Any) -> list[Any]:
    codes = list(codes) if pd.api.types.is_list_like(codes) else [codes]
    if not all(map(pd.api.types.is_scalar, codes)):
        raise TypeError("missing_values must be a list of codes, or a dict of lists by column.")
    return [plain(code) for code in codes if clean(code) is not None]


def blank_out(column: pd.Series, codes: list[Any] | None) -> pd.Series:
    """A column with its codes for no answer made missing."""
    if not codes:
        return column
    keys = {fold(code) for code in codes}
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_categories([c for c in column.cat.categories if fold(c) in keys])
    if column.dtype.kind in "iuf":
        return column.mask(column.isin([key for key in keys if not isinstance(key, str)]))
    places, found = distinct(column)
    return column.astype(object).mask(np.array([*(fold(v) in keys for v in found), False])[places])


def refuse_undeclared_codes(
    name: Hashable,
    values: np.ndarray,
    levels: tuple[Any, ...],
    way_out: str = "",
    noun: str = "Column",
) -> None:
    """Refuse a customary code for no answer that lies far outside the other values."""
    if any(isinstance(level, str) for level in levels):
        return
    numbers = np.array(levels, dtype=float) if levels else values[~np.isnan(values)]
    suspect = np.isin(numbers, _CODES)
    rest = numbers[~suspect]
    if not rest.size:
        return
    codes = np.unique(numbers[suspect])
    # Real measurements hit 88 by chance, so such a code must lie further out than 99.
    margin = np.where(np.isin(abs(codes), [9, *_NINES]), 3, 7)
    far = (abs(codes) >= margin * max(abs(rest).max(), 1)) | (
        (codes < 0) & (rest.min() >= 0) & (bool(levels) | (margin == 3))
    )
    if far.any():
        _refuse_codes(name, codes[far], rest, way_out, noun)


def refuse_codes_beside_a_scale(
    name: Hashable, values: np.ndarray, levels: tuple[Any, ...], groups: bool = False
) -> None:
    """Refuse a 7, 8 or 9 that a gap parts from a short scale, or small negatives before a 1."""
    if any(isinstance(level, str) for level in levels):
        return
    values = as_numbers(values[~np.isnan(values)], levels)
    if not values.size or abs(values).max() > 9 or (values % 1).any():
        return
    uses = np.bincount(values.astype(int) + 9)
    found = np.flatnonzero(uses) - 9
    runs = np.split(found, np.flatnonzero(np.diff(found) > 1) + 1)
    scale = max(runs, key=lambda run: (run[-1] >= 0 and run[0] < 7, len(run)))
    below, above = found[found < scale[0]], found[found > scale[-1]]
    if len(scale) < 2 or (below >= 0).any() or (above < 7).any():
        return
    whole = bool(levels) and len(scale) >= 3 and scale[0] in (0, 1)
    for codes, end in ((below[::-1], scale[0]), (above, scale[-1])):
        # A scale such as -2, -1, 1, 2 only lacks a midpoint.
        if not codes.size or (codes[0] < 0 and (end < 0 or len(codes) > len(scale) - 2)):
            continue
        customary = whole and (
            codes.tolist() == [-1] or (codes.tolist() in ([9], [8, 9]) and end <= 5)
        )
        # About how many answers the gap would hold if the values ran on. Tails thin out fast.
        lacking = min(abs(codes[0] - end) - 1, 3) * np.sqrt(uses[end + 9] * uses[codes + 9].sum())
        # Values from 0 are often counts, whose tails have gaps.
        if customary or (lacking >= (14 if scale[0] == 0 else 9) and not groups):
            _refuse_codes(name, np.sort(codes), scale)


def _refuse_codes(
    name: Hashable, codes: np.ndarray, rest: np.ndarray, way_out: str = "", noun: str = "Column"
) -> None:
    found = [clean(code) for code in codes]
    way_out = way_out or (
        f"If that means no answer, pass missing_values={found}. If it is real, pass "
        f"missing_values={{{plain(name)!r}: []}}."
    )
    raise ValueError(
        f"{noun} {name!r} has {listing(found)}, far outside its other values "
        f"({rest.min():g} to {rest.max():g}). {way_out}"
    )
