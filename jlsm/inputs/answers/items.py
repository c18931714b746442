"""The modelled columns become items and answers."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Answers, Item
from jlsm.families.items import FAMILIES
from jlsm.inputs.answers import linkage, nonanswers, normality, redundancy
from jlsm.inputs.answers.sample import Sample
from jlsm.inputs.labels import listing, plain
from jlsm.inputs.tables import missing
from jlsm.inputs.tables.columns import READERS, Coded, read_groups
from jlsm.inputs.tables.polarity import is_arbitrary, refuse_unkeyed_scales
from jlsm.inputs.tables.table import Table


def read_column(column: pd.Series, codes: list[Any] | None, read: Any, levels: Any) -> Coded:
    """Read a column without its missing codes, and refuse codes that were not declared."""
    values, labels = read(missing.blank_out(column, codes), levels)
    if levels is None and codes != []:
        missing.refuse_undeclared_codes(column.name, values, labels)
        missing.refuse_codes_beside_a_scale(column.name, values, labels, read is read_groups)
    return values, labels


def read_items(
    table: Table, wanted: Sequence[tuple[Hashable, str, Any]]
) -> tuple[tuple[Item, ...], Answers]:
    """Read each wanted (name, family, declared levels)."""
    items: list[Item] = []
    observed, empty, constant = [], [], []
    arbitrary, labelled, unchecked = {}, [], []
    columns = table.item_columns([name for name, _, _ in wanted])
    for (name, family, declared), (nodes, column) in zip(wanted, columns, strict=True):
        holds, codes = FAMILIES[family].holds, table.item_codes(name)
        values, levels = read_column(column, codes, READERS[holds], declared)
        if declared is None and any(isinstance(level, str) for level in levels):
            if holds == "two levels" and is_arbitrary(column, levels):
                arbitrary[name] = levels
            elif holds == "ordered levels" and codes != []:
                labelled.append(len(items))
        elif declared is None and codes != [] and holds in ("numbers", "ordered levels"):
            unchecked.append(len(items))
        observed.append(answered(nodes, values))
        values = observed[-1][1]
        if not values.size:
            empty.append(name)
        elif len(levels) < 2 and np.ptp(values) == 0:
            constant.append(name)
        items.append(FAMILIES[family].adapted(Item(plain(name), family, levels), values))
    _refuse_uninformative(empty, constant, table.item is not None)
    refuse_unkeyed_scales(arbitrary)
    answers = stack_answers(observed)
    nonanswers.refuse_shared_codes(items, unchecked, answers)
    if labelled:
        nonanswers.refuse_nonanswers(items, labelled, Sample(items, answers))
    return tuple(items), answers


def refuse_misleading(
    items: Sequence[Item],
    answers: Answers,
    ties: sparse.csr_array | None,
    nodes: pd.Index,
    allowed: frozenset[str],
) -> None:
    """Refuse answers that can be read, but whose fit would mislead."""
    if not items:
        return
    sample = Sample(items, answers)
    if "non-normal" not in allowed:
        normality.refuse_wild_values(items, answers, nodes)
        normality.refuse_skewed_scales(items, answers, sample)
    if "redundant" not in allowed:
        redundancy.refuse_copies(items, answers)
        redundancy.refuse_totals(items, sample)
    if "unlinked" not in allowed:
        linkage.refuse_unlinked(items, answers, ties, len(nodes))


def answered(nodes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that gave an answer, and their answers."""
    present = ~np.isnan(values)
    return (nodes, values) if present.all() else (nodes[present], values[present])


def stack_answers(observed: Iterable[tuple[np.ndarray, np.ndarray]]) -> Answers:
    """Join each item's nodes and values."""
    nodes, values = zip((np.empty(0, dtype=np.int64), np.empty(0)), *observed, strict=True)
    start = np.cumsum([len(part) for part in nodes], dtype=np.int64)
    return Answers(start, np.concatenate(nodes), np.concatenate(values))


def _refuse_uninformative(empty: list[Hashable], constant: list[Hashable], long: bool) -> None:
    kinds = {"empty": empty, "constant": constant}.items()
    problems = [f"These columns are {kind}: {listing(some, 200)}." for kind, some in kinds if some]
    if problems:
        drop = (
            "data[data.groupby(item)[answer].transform('nunique') > 1]"
            if long
            else "data.loc[:, data.nunique() > 1]"
        )
        raise ValueError(
            f"{' '.join(problems)} They cannot tell people apart, so leave them out of the "
            f"formula or, with a pattern, pass {drop}. A constant column of categories can stay if "
            "you declare its levels, as in binary(x, levels=[0, 1])."
        )


def is_unordered(item: Item) -> bool:
    """Whether an item's answers can neither rise nor be added up."""
    return FAMILIES[item.family].holds == "unordered levels"
