"""Which of two text labels counts as 1."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from jlsm.inputs.labels import fold, listing

YES = {True, "yes", "y", "t", "ja", "oui", "si", "sí", "sim", "是"}
_NO = {False, "no", "none", "never", "wrong", "fail", "failed", "absent"}
_NEGATION = r"(not?|non|never|un|in|im|il|ir|dis|nicht|pas|não|不|没|未|无|非)[ _-]?"
# Neither sex is more of anything, so either may count as 1.
_SEXES = [{"boy", "girl"}, {"female", "male"}, {"man", "woman"}, {"f", "m"}]
_FEWEST_IN_A_SCALE = 3


def order_two_labels(column: pd.Series, labels: Sequence[Any]) -> list[Any]:
    """The labels with the affirming one last, or as they come if neither affirms."""
    first, second = labels
    if fold(second) in YES or not _affirms(first, second):
        return [first, second]
    if fold(first) not in YES and getattr(column.dtype, "ordered", False):
        raise ValueError(
            f"Column {column.name!r} is a Categorical that puts {second!r} above {first!r}, "
            f"against what the words say. {_say_which(second, first)}"
        )
    return [second, first]


def is_arbitrary(column: pd.Series, labels: Sequence[Any]) -> bool:
    """Whether nothing but the alphabet put these labels in order, though order may matter."""
    if len(labels) != 2 or not all(isinstance(label, str) for label in labels):
        return False
    keys = [fold(label) for label in labels]
    if set(keys) in _SEXES or _affirms(labels[1], labels[0]):
        return False
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return True
    return not column.cat.ordered and column.cat.categories.is_monotonic_increasing


def refuse_unkeyed_scales(arbitrary: Mapping[Hashable, Sequence[Any]]) -> None:
    """Items that share two labels form a scale, whose scores the wrong order would reverse."""
    scales: dict[frozenset, list[Hashable]] = {}
    for name, labels in arbitrary.items():
        scales.setdefault(frozenset(map(fold, labels)), []).append(name)
    for names in scales.values():
        if len(names) >= _FEWEST_IN_A_SCALE:
            first, second = arbitrary[names[0]]
            raise ValueError(
                f"Columns {listing(names)} hold {first!r} and {second!r}, and nothing says which "
                f"counts as 1. The wrong one would reverse the scores. {_say_which(first, second)}"
            )


def _affirms(label: Any, other: Any) -> bool:
    label, other = fold(label), fold(other)
    if label in YES or (other in _NO and label not in _NO):
        return True
    return re.fullmatch(_NEGATION + re.escape(str(label)), str(other)) is not None


def _say_which(zero: Any, one: Any) -> str:
    return (
        f"Name the one that counts as 1 last: binary(..., levels={[zero, one]}) or "
        f"levels={[one, zero]}."
    )
