"""Networks that can be read, but that likely mean something else, are refused."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from jlsm.core.dataset import Answers
from jlsm.inputs.allowances import insisting
from jlsm.inputs.labels import clean, counted, listing, plain, tidy
from jlsm.inputs.networks.nominations import Nominations
from jlsm.inputs.tables.ids import Roster, id_key
from jlsm.inputs.tables.table import Table


def refuse_shifted_ids(given: Nominations, table: Table) -> None:
    """Refuse ids that may count from 1 against pandas' row numbers, which count from 0."""
    rows = table.nodes
    if given.ids is None or table.id is not None or rows.name is not None:
        return
    if rows.dtype.kind not in "iu" or rows.min() != 0:
        return
    if any(
        tidy(name).casefold() == "id" and np.array_equal(column.to_numpy(na_value=-1), rows)
        for name, column in table.frame.items()
        if column.dtype.kind in "iuf"
    ):
        return
    # A form that stands in data takes its senders from these very row numbers.
    in_data = given.form == "nomination form" and np.array_equal(given.ids[: len(rows)], rows)
    keys: list[Any] = [*map(id_key, given.ids[np.unique(given.ties[1])] if in_data else given.ids)]
    if not keys or not all(isinstance(key, int) and key > 0 for key in keys):
        return
    if np.isin(np.array(keys) - 1, rows).mean() > 0.5:
        raise ValueError(
            f"The network's ids run from {min(keys)} to {max(keys)}, but data has no ids, only row "
            f"numbers from 0 to {rows.max()}, so each tie could go to the wrong person. Name the "
            "column of ids with id=. If the first row is person 1, pass "
            "data.set_axis(data.index + 1). If it is person 0, pass data.rename_axis('node')."
        )


def refuse_ids_as_header(given: Nominations, roster: Roster) -> None:
    """Refuse an edge list whose first tie was read as its column names."""
    if len(given.header) < 2 or given.header == ("0", "1"):
        return
    numbers = all(isinstance(clean(name), int) for name in given.header)
    if numbers or (roster.locate(pd.Index(given.header)) >= 0).any():
        raise ValueError(
            f"The edge list's columns are called {listing(given.header)}, which look like ids. If "
            "the file has no header, read it with header=None. Otherwise call them source and "
            "target."
        )


def refuse_form_without_ids(given: Nominations, size: int) -> None:
    """Refuse two columns of nominations, one row a person, that were taken for an edge list."""
    senders = given.ties[0]
    in_runs = np.count_nonzero(np.diff(senders)) < len(np.unique(senders))
    if given.form == "edge list" and given.rows == size >= 12 and not in_runs:
        raise ValueError(
            f"network has {size:,} rows, one for each node, so its columns may all be nominations. "
            "If so, put the nominators' ids before them. If each row is a tie, call its ends "
            "source and target."
        )


def refuse_codes_that_are_ids(given: Nominations, roster: Roster) -> None:
    """Refuse to drop nominations of person 99 because 99 means no answer elsewhere."""
    codes = pd.Index(given.codes, dtype=object)
    if len(both := codes[roster.locate(codes) >= 0]):
        raise ValueError(
            f"The nominations have {listing(map(id_key, both))}, both in missing_values and among "
            "the ids. Give missing_values as a dict by column, which names "
            f"{listing(given.columns)} only if it means no answer there."
        )


def refuse_two_modes(given: Nominations, named: sparse.csr_array, nodes: pd.Index) -> None:
    """Refuse ties that all run between two kinds of node, such as people and clubs."""
    sends, receives = named.sum(axis=1) > 0, named.sum(axis=0) > 0
    fewer = min(sends.sum(), receives.sum())
    if fewer < 3 or named.nnz < max(20, 2 * fewer):
        return
    if not (sends & receives).any():
        sign = f"none of {listing(nodes[receives], 3)} names anyone, and nobody else is named"
    elif given.form == "edge list" and _numbered_apart(nodes, sends, receives):
        sign = f"only the {receives.sum():,} lowest ids are ever named"
    elif _is_bipartite(named + named.T):
        sign = "every tie runs between two sets of nodes, and none within either"
    else:
        return
    raise ValueError(
        f"The network seems to join two kinds of node, such as people and clubs: {sign}. The "
        "model has one kind, and would count each pair of people as not tied. Put memberships in "
        f"data as binary() items, as pandas.crosstab gives them. {insisting('two-mode')}"
    )


def _numbered_apart(nodes: pd.Index, sends: np.ndarray, receives: np.ndarray) -> bool:
    """Whether the targets seem to have a shorter numbering of their own."""
    if nodes.dtype.kind not in "iu" or 2 * receives.sum() > sends.sum():
        return False
    return bool(nodes[receives].max() < nodes[~receives].min())


def _is_bipartite(ties: sparse.csr_array) -> bool:
    """Whether there are many cycles, all even. Trees and sparse networks have none by chance."""
    hubs = ties[np.argsort(np.diff(ties.indptr))[-20:]]
    if (hubs @ ties).multiply(hubs).nnz:  # A triangle settles it quickly.
        return False
    groups = connected_components(ties, directed=False)[0]
    if ties.nnz // 2 - ties.shape[0] + groups < 10:
        return False
    doubled = sparse.block_array([[None, ties], [ties, None]], format="csr")
    return bool(connected_components(doubled, directed=False)[0] == 2 * groups)


def refuse_absent_people(
    given: Nominations,
    place: np.ndarray,
    nodes: pd.Index,
    answers: Answers,
    one_way: bool,
    excused: np.ndarray,
) -> None:
    """Refuse to count people as naming nobody if they seem not to have taken part.

    The ``excused`` are alone in their group, or were declared absent.
    """
    count = np.bincount(answers.node, minlength=len(nodes))
    # A register still gives an absent pupil's sex and age.
    absent = 5 * count <= np.median(count[count > 0]) if count.any() else np.zeros_like(count, bool)
    if given.form == "nomination form":
        absent[np.setdiff1d(np.flatnonzero(count == 0), place[given.respondents])] = True
        absent[place[given.declined]] = True
    for pairs in (given.ties, given.unknown):
        pairs = place[pairs]
        pairs = pairs[:, pairs[0] != pairs[1]]
        absent[pairs[0] if one_way else pairs] = False
    absent[excused] = False
    if absent.any():
        ids = [plain(node) for node in nodes[absent]]
        raise ValueError(
            f"{counted(len(ids), 'node')} named nobody and left the questions, or the nomination "
            "form, unanswered, as if absent. If their nominations are unknown, pass "
            f"missing_ties=[{listing(ids, 200)}]. If they truly named nobody, pass missing_ties=[]."
        )


def account_for_absentees(
    given: Nominations, nodes: pd.Index, place: np.ndarray, silent: np.ndarray
) -> list[str]:
    """A note on nodes that the network does not mention. A matrix must have them all."""
    absent = nodes[np.setdiff1d(np.arange(len(nodes)), np.union1d(place, silent))]
    if absent.empty:
        return []
    if given.form == "matrix":
        raise ValueError(
            f"data has {counted(len(absent), 'node')} that the matrix lacks: {listing(absent)}. "
            "List them in missing_ties if their ties are unknown, add rows and columns of 0 if "
            "they have none, or drop them from data."
        )
    return [
        f"Nodes of data that are not in the {given.form} are kept as isolates: {listing(absent)}. "
        "If their ties are unknown, list them in missing_ties."
    ]
