"""The column that says who is in which class, team or village."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.dataset import Answers, Covariate, Groups, Item, TieTerm
from jlsm.inputs.allowances import insisting
from jlsm.inputs.labels import counted, distinct, fold, listing, plain, tidy
from jlsm.inputs.names import Names
from jlsm.inputs.tables import missing
from jlsm.inputs.tables.columns import MISSING_MARKS
from jlsm.inputs.tables.ids import as_index, group_ids, id_key, is_among
from jlsm.inputs.tables.table import Table

# Below this chance, it is no accident that the members of every group gave one answer.
_NO_ACCIDENT = 1e-6


def require_one_name(groups: Any) -> None:
    """Refuse a ``groups`` argument that is not the name of a column."""
    if pd.api.types.is_list_like(groups):
        raise TypeError(
            f"groups takes the name of one column of data, not a {type(groups).__name__}. Put each "
            "person's group in a column. To combine two, as for classes within schools, set "
            f"{combining('school', 'class')} and pass groups='group'."
        )


def combining(outer: Hashable, inner: Hashable, into: Hashable = "group") -> str:
    """The pandas statement that joins two columns."""
    outer, inner, into = (f"data[{plain(name)!r}]" for name in (outer, inner, into))
    return f"{into} = {outer}.astype(str) + '/' + {inner}.astype(str)"


def find_group_column(data: pd.DataFrame, name: Hashable) -> Hashable:
    """The label of the column of groups, or None if the model has none."""
    if name is None:
        return None
    names = Names(data.columns)
    if name not in names and name in data.index.names:
        raise ValueError(
            f"groups names {name!r}, which is in the index of data. Make it a column with "
            f"data.reset_index({name!r})."
        )
    return names.find(name, "groups")


def group_key(label: Any) -> Hashable:
    """A key under which 7, 7.0 and "07" are one group, and so are "1a" and "1A ".

    Other text is never read as a number: "1.1" is not "1.10", nor is "1E2" 100.
    """
    key = id_key(label)
    if not isinstance(key, str):
        return key
    return int(key) if key.isdecimal() else key.casefold()


def code_groups(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each entry's group (-1 if blank), and the groups' labels in their commonest spelling.

    They are in a Categorical's order, or else sorted.
    """
    codes, found = distinct(column)
    keys, uses = [*map(group_key, found)], np.bincount(codes + 1, minlength=len(found) + 1)[1:]
    ranked = sorted(range(len(found)), key=lambda at: (uses[at], str(found[at])))
    labels = {keys[at]: _label(found[at]) for at in ranked if keys[at] != ""}
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = [k for k in dict.fromkeys(map(group_key, column.cat.categories)) if k in labels]
    else:
        order = sorted(labels, key=lambda k: (0, k) if isinstance(k, int) else (1, str(k)))
    place = {key: at for at, key in enumerate(order)}
    code = np.array([*(place.get(key, -1) for key in keys), -1])[codes]
    return code, as_index(labels[key] for key in order).rename(plain(column.name))


def _label(value: Any) -> Any:
    if isinstance(value, str):
        return tidy(value)
    return id_key(value) if isinstance(value, float) and value.is_integer() else value


def read_group_column(table: Table) -> Groups:
    """Everyone's group."""
    name, codes = plain(table.group), table.missing.of(table.group)
    code, labels = code_groups(missing.blank_out(table.person_column(table.group), codes))
    if (without := code < 0).any():
        raise ValueError(
            f"Column {name!r} gives no group for {counted(int(without.sum()), 'node')}: "
            f"{listing(table.nodes[without], most=20)}. Fill it in, or drop those rows and their "
            "ties. Someone who belongs nowhere can be a group of one."
            + (
                f" If one of {listing(codes)} is a group, give missing_values as a dict by column."
                if codes and table.missing.everywhere
                else ""
            )
        )
    if codes != []:
        _refuse_codes(name, code, labels)
    if len(labels) == 1:
        raise ValueError(
            f"Column {name!r} has one group, {listing(labels)}, so groups cannot be compared. "
            "Leave groups out."
        )
    if len(labels) == len(code):
        raise ValueError(
            f"No two nodes share a value of {name!r}, so every group has one person. Pass the "
            "column of classes or teams as groups, or leave groups out."
        )
    return Groups(name, labels, code)


def _refuse_codes(name: Hashable, code: np.ndarray, labels: pd.Index) -> None:
    """Refuse to make a group of the people whose group is unknown."""
    if marks := [label for label in labels if fold(label) in MISSING_MARKS]:
        raise ValueError(
            f"Column {name!r} has {listing(marks)}, which may mean that the group is unknown. If "
            f"so, fill it in or drop those rows. If it is a group, pass missing_values={{{name!r}: "
            "[]}."
        )
    keys = tuple(map(group_key, labels))
    if all(isinstance(key, int) for key in keys):
        missing.refuse_undeclared_codes(name, code, keys)
        missing.refuse_codes_beside_a_scale(name, code.astype(float), keys, groups=True)


def refuse_shared_ids(
    data: pd.DataFrame,
    id: Hashable,
    group: Hashable,
    codes: missing.MissingCodes,
    named: pd.Index | None = None,
) -> None:
    """Refuse ids that start again in each group. ``named`` are those that the network has."""
    code = code_groups(missing.blank_out(data[group], codes.of(group)))[0]
    shared = _in_several_groups(data.index if id is None else data[id], code)
    if id is None and data.index.name is None and shared.empty and named is not None:
        # Numbers within groups would pass for the row numbers of the first group.
        for name, column in data.items():
            if name != group and _numbers_members(column, code, named):
                id, shared = name, _in_several_groups(column, code)
                break
    if shared.empty:
        return
    where = "the index" if id is None else f"column {plain(id)!r}"
    first = "data = data.reset_index(names='number'), then " if id is None else ""
    raise ValueError(
        f"The ids in {where} repeat across the groups of {plain(group)!r}: {listing(shared)}. If "
        f"each group numbers its own members, make the ids unique: set {first}"
        f"{combining(group, 'number' if id is None else id, 'person')} and pass id='person'. Give "
        "the network's ids the same prefix. If these are the same people, keep each in one group."
    )


def _in_several_groups(ids: pd.Series | pd.Index, code: np.ndarray) -> pd.Index:
    person, labels = group_ids(ids)
    known = (person >= 0) & (code >= 0)
    person, code = person[known], code[known]
    last = np.zeros(len(labels), int)
    last[person] = code
    return labels[np.unique(person[code != last[person]])]


def _numbers_members(column: pd.Series, code: np.ndarray, named: pd.Index) -> bool:
    """Whether a column tells apart the members of each group, and has all the ``named`` ids."""
    if column.dtype.kind not in "iu" or not 0 < len(named) <= column.nunique() < len(column):
        return False
    repeats = pd.DataFrame({"group": code, "number": column.array}).duplicated().any()
    return not repeats and bool(is_among(named, column).all())


def refuse_items_of_groups(items: Sequence[Item], answers: Answers, groups: Groups) -> None:
    """Refuse a fact about a group that is copied to its members, and would count once for each."""
    found = []
    for place, item in enumerate(items):
        nodes, values = answers.of(place)
        code = groups.code[nodes]
        if _is_constant_within(values, code):
            sizes = np.bincount(code)
            values = values[sizes[code] > 1]
            agreeing = ((np.unique(values, return_counts=True)[1] / len(values)) ** 2).sum()
            if agreeing ** (len(code) - np.count_nonzero(sizes)) < _NO_ACCIDENT:
                found.append(item.name)
    if found:
        raise ValueError(
            f"These items never vary within a group of {groups.column!r}: {listing(found)}. They "
            "describe groups, and each would count once for every member. Leave them out, or use "
            "them as predictors: in covariate(), in a trait's regression, or in sum() for ties. "
            + insisting("redundant")
        )


def refuse_effects_of_groups(predictors: Sequence[Covariate | TieTerm], groups: Groups) -> None:
    """Refuse a category with one level for each group, whose effects the groups' own repeat."""
    indicators: dict[Hashable, list[np.ndarray]] = {}
    for predictor in predictors:
        if len(predictor.levels) == len(groups.labels):
            indicators.setdefault(predictor.column, []).append(predictor.values)
    for column, some in indicators.items():
        if all(_is_constant_within(values, groups.code) for values in some):
            raise ValueError(
                f"The predictor {column!r} has one level for each group of {groups.column!r}. "
                "Groups have their own means and densities already, so its effects cannot be told "
                "from theirs. Leave it out."
            )


def _is_constant_within(values: np.ndarray, code: np.ndarray) -> bool:
    last = np.zeros(code.max() + 1)
    last[code] = values
    return bool((values == last[code]).all())
