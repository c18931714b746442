"""Networks whose ties disagree with their groups, or with having none, are refused."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from jlsm.core.dataset import Groups
from jlsm.core.pairs import PairSet
from jlsm.inputs.allowances import insisting
from jlsm.inputs.groups import code_groups, combining, group_key
from jlsm.inputs.labels import counted, listing, plain, tidy
from jlsm.inputs.networks.edge_lists import split_ends
from jlsm.inputs.networks.nominations import Nominations, pair_labels
from jlsm.inputs.tables.ids import Roster
from jlsm.inputs.tables.table import Table

# The fragments of a sparse network are small, or nearly trees.
_FEWEST_NODES, _FEWEST_TIES_A_NODE = 5, 1.2
# One class often splits into girls and boys, and a large network has a few islands.
_HALF_A_CLASS, _ISLANDS = 15, 0.1
# Where stray ties link most classes, some stay apart, but no column has one value a part.
_UNEXPLAINED_ISLANDS = 1 / 3
# A column still matches the parts if a few people are filed under the wrong group, or none.
_MISFILED = 0.02


def without_group_column(network: Any, name: Hashable) -> tuple[Any, pd.Series | None]:
    """A network without a column that repeats the groups, and that column."""
    if name is not None and isinstance(network, pd.DataFrame):
        found = np.array([tidy(label) == tidy(name) for label in network.columns], dtype=bool)
        if found.any():
            return network.loc[:, ~found], network.iloc[:, found.argmax()]
    return network, None


def refuse_other_groups(edges: pd.DataFrame, table: Table, groups: Groups) -> None:
    """Refuse an edge list whose own column of groups disagrees with that of the table."""
    edges, stated = without_group_column(edges, groups.column)
    if stated is None:
        return
    sources = split_ends(edges, "network")[0].iloc[:, 0]
    node, (code, labels) = Roster(table.nodes).locate(sources), code_groups(stated)
    place = {group_key(label): at for at, label in enumerate(groups.labels)}
    meant = np.array([*(place.get(group_key(label), -1) for label in labels), -1])[code]
    if (differs := (node >= 0) & (code >= 0) & (meant != groups.code[node])).any():
        row = differs.argmax()
        raise ValueError(
            f"The edge list and data disagree on {groups.column!r} in "
            f"{counted(int(differs.sum()), 'row')}: {plain(sources.iloc[row])!r} is in "
            f"{listing(labels[code[[row]]])} there, but in "
            f"{listing(groups.labels[groups.code[node[[row]]]])} in data. If each group numbers "
            "its own members, give the edge list the ids of data. Otherwise correct the column, or "
            "drop it from the edge list."
        )


def refuse_ties_across(named: sparse.csr_array, table: Table, groups: Groups) -> None:
    ends = np.array(named.nonzero())
    across = ends[:, groups.code[ends[0]] != groups.code[ends[1]]]
    if not across.size:
        return
    across = np.unique(np.sort(across, axis=0), axis=1)
    examples = zip(
        pair_labels(table.nodes, across[:, :3]),
        pair_labels(groups.labels, groups.code[across[:, :3]]),
        strict=True,
    )
    shown = ", ".join(
        f"{listing([pair])} in {one!r} and {other!r}" for pair, (one, other) in examples
    )
    raise ValueError(
        f"The network has ties across the groups of {groups.column!r} in "
        f"{counted(across.shape[1], 'pair')}, such as {shown}. Ties can exist only within a group. "
        "Correct the ids or the groups, pass wider groups such as schools, or leave those ties "
        "out: list them in missing_ties or, with each id's group in a Series, keep "
        "edges[edges.source.map(group) == edges.target.map(group)]."
    )


def refuse_rosters(given: Nominations, named: sparse.csr_array, groups: Groups) -> None:
    """Refuse a list of all the pairs within groups, whose ratings were left behind."""
    sends = named.sum(axis=1) > 0
    present = sends | (named.sum(axis=0) > 0)
    others = np.bincount(groups.code, present)[groups.code] - 1
    # Small teams are often complete.
    large = present & (others >= _FEWEST_NODES)
    if given.form in ("matrix", "nomination form") or 2 * large.sum() <= present.sum():
        return
    both_ways = named.multiply(named.T).nnz
    possible = others[large & sends].sum() if both_ways else others[large].sum() / 2
    if (share := named[large].nnz / max(possible, 1)) >= 0.95:
        raise ValueError(
            f"The network lists {share:.0%} of the pairs within the groups of {groups.column!r}, "
            "among the people in it. So it may be a roster of all pairs, whose ratings tell which "
            "are ties. If so, keep only those rows, or model the ratings with "
            f"tie_family='ordinal'. {insisting('all-edges')}"
        )


def refuse_disconnected(
    named: sparse.csr_array, table: Table, pairs: PairSet, groups: Groups | None
) -> None:
    """Refuse several networks that were given as one, or as one group."""
    ties = named + named.T
    count, part = connected_components(ties, directed=False)
    sizes, ends = np.bincount(part), np.bincount(part, np.diff(ties.indptr))
    sizes[(sizes < _FEWEST_NODES) | (ends < 2 * _FEWEST_TIES_A_NODE * sizes)] = 0
    home, largest = np.zeros(count, int), np.zeros(len(pairs.sizes), int)
    home[part] = pairs.group
    np.maximum.at(largest, home, sizes)
    apart = np.bincount(home, sizes, len(largest)) - largest
    is_split = apart > _HALF_A_CLASS
    share = apart[is_split].sum() / max(int(sizes.sum()), 1)
    if share <= _ISLANDS:
        return
    sizeable = (sizes > 0) & is_split[home]
    column = _matching_column(table, part, sizeable, home)
    if column is None and (groups or share <= _UNEXPLAINED_ISLANDS):
        return
    found = (
        f"{sizeable.sum():,} sizeable parts, of {sizes[sizeable].min():,} to "
        f"{sizes[sizeable].max():,} nodes, with no tie between them"
    )
    if groups is None:
        way_out = (
            "Put each node's class or team in a column of data, and name it with groups="
            if column is None
            else f"They follow the column {column!r}, so pass groups={column!r}"
        )
        raise ValueError(
            f"The network falls into {found}. Fitted as one network, they would take factors of "
            "their own and distort the others. If ties between them were impossible, they are "
            f"groups. {way_out}. {insisting('disconnected')}"
        )
    raise ValueError(
        f"The groups of {groups.column!r} fall into {found}. They follow the column "
        f"{column!r}, as when classes in different schools have one name. If ties between them "
        f"were impossible, set {combining(groups.column, column, 'part')} and pass "
        f"groups='part'. {insisting('disconnected')}"
    )


def _matching_column(
    table: Table, part: np.ndarray, sizeable: np.ndarray, home: np.ndarray
) -> Hashable:
    """The column with one value a part that tells most parts of a group apart, if any does."""
    nodes = np.flatnonzero(sizeable[part])
    row, home = (sizeable.cumsum() - 1)[part[nodes]], home[sizeable]
    best, most = None, (len(np.unique(home)), True)
    for name in table.columns.labels:
        # Columns of lists, and those that vary within a person, are not groups.
        with suppress(TypeError, ValueError):
            column = table.person_column(name)
            if column.nunique() > len(part) / 2:
                continue
            code = code_groups(column)[0][nodes] + 1
            usual = sparse.csr_array((np.sign(code), (row, code))).argmax(axis=1)
            if ((code != usual[row]) | (code == 0)).mean() > _MISFILED:
                continue
            # A class's mean score matches too, but its name is the better answer.
            is_name = column.dtype.kind != "f" or not (column % 1 > 0).any()
            if (merit := (np.unique([home, usual], axis=1).shape[1], is_name)) > most:
                best, most = plain(name), merit
    return best
