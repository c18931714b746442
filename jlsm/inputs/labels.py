"""What a typed value means, and how values are named in messages."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

_INTEGER = re.compile(r"[+-]?\d{1,100}")
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.IGNORECASE)
# Full-width letters and digits, which East Asian keyboards type, and the minus sign.
_TO_ASCII = {0xFF01 + place: 0x21 + place for place in range(94)} | {0x2212: 0x2D}
_TRUTH = {"true": True, "false": False}


def plain(value: Any) -> Any:
    """A label as a value that JSON can hold."""
    if isinstance(value, np.generic):
        # Through text, so that float32's 0.1 stays 0.1.
        value = float(str(value)) if isinstance(value, np.floating) else value.item()
    if isinstance(value, Decimal):
        return float(value)
    return value if value is None or isinstance(value, str | int | float) else str(value)


def tidy(value: Any) -> str:
    """Text without stray spaces, with accents in one encoding."""
    return " ".join(unicodedata.normalize("NFC", str(value)).replace("\ufeff", "").split())


def clean(value: Any) -> Any:
    """A cell as a number, a truth value or tidy text, or None if it is blank."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    value = plain(value)
    if isinstance(value, str):
        value = tidy(value)
        digits = value.translate(_TO_ASCII)
        if _INTEGER.fullmatch(digits):
            return int(digits)
        if not _NUMBER.fullmatch(digits):
            return _TRUTH.get(value.casefold(), value or None)
        value = float(digits)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def fold(value: Any) -> Any:
    """A key that is equal for all spellings of one value."""
    value = clean(value)
    if not isinstance(value, str):
        return value
    return value.translate(_TO_ASCII).casefold().rstrip(".") or value


def distinct(values: pd.Series | pd.Index) -> tuple[np.ndarray, list[Any]]:
    """Each entry's index among the distinct values (-1 for NaN), and those values."""
    try:
        codes, found = pd.factorize(values)
    except (TypeError, NotImplementedError) as error:
        raise TypeError(
            f"Column {values.name!r} holds lists or other collections. Give one value a cell."
        ) from error
    return codes, [plain(v) for v in found.to_numpy()] if found.dtype == "f4" else found.tolist()


def as_numbers(values: np.ndarray, levels: Sequence[Any]) -> np.ndarray:
    """Coded answers, with levels that are numbers standing for themselves."""
    if not levels or any(isinstance(level, str) for level in levels):
        return values
    return np.array(levels, dtype=float)[values.astype(int)]


def is_blank(values: pd.Series | pd.Index) -> np.ndarray:
    """Which entries are NaN, None, ``pd.NA`` or text with nothing in it."""
    if values.dtype.kind in "biuf":
        return np.asarray(values.isna())
    codes, found = distinct(values)
    return np.array([*(isinstance(v, str) and not v.strip() for v in found), True])[codes]


def listing(values: Iterable[Any], most: int = 8) -> str:
    """The first few values, quoted for a message."""
    values = list(values)
    shown = ", ".join(repr(v if isinstance(v, tuple) else plain(v))[:80] for v in values[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 tie" and "1,200 ties"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: Any, options: Iterable[Any]) -> str:
    """A sentence that offers the nearest option, or nothing if none is near."""
    by_text = {tidy(option).casefold(): option for option in options}
    near = difflib.get_close_matches(tidy(name).casefold()[:200], by_text, n=1)
    return f" Did you mean {plain(by_text[near[0]])!r}?" if near else ""
