"""Edge lists and graphs become nominations."""

import re
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from jlsm.inputs.allowances import insisting
from jlsm.inputs.labels import counted, listing, plain, tidy
from jlsm.inputs.networks.edge_values import WEIGHTS, read_edge_values
from jlsm.inputs.networks.nominations import Nominations
from jlsm.inputs.networks.valued import read_value_column, refuse_values_without_pairs
from jlsm.inputs.tables.ids import as_index, group_ids, id_key, stack_ids
from jlsm.inputs.tables.missing import MissingCodes

_ENDS = [
    ("source", "target"),
    ("from", "to"),
    ("sender", "receiver"),
    ("ego", "alter"),
    ("rater", "ratee"),
]
_SENDS = re.compile(
    r"(?<![a-z])(source|sender|rater|nominator|respondent|(ego|from)(id)?(?![a-z]))"
)
_RECEIVES = re.compile(
    r"(?<![a-z])(target|receiver|recipient|ratee|rated|nominee|(alter|friend|to)(id)?(?![a-z]))"
)


def named_ends(frame: pd.DataFrame) -> list[int] | None:
    """The places of the columns called source and target, or the like."""
    names = _lowered(frame)
    for ends in _ENDS:
        if all(end in names for end in ends):
            return [names.index(end) for end in ends]
    return None


def split_ends(frame: pd.DataFrame, argument: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """An edge list's source and target columns, and the others."""
    ends = named_ends(frame)
    names = _lowered(frame)
    # pandas calls a saved index "Unnamed: 0".
    places = [at for at, name in enumerate(names) if not name.startswith("unnamed: ")]
    if ends is None:
        ends = places[:2]
        if len(ends) < 2:
            raise ValueError(
                f"{argument} needs two columns of ids, but has {listing(frame.columns) or 'none'}. "
                "Check sep= and the header row in pandas.read_csv."
            )
        before, after = names[: ends[1]], names[ends[1] :]
        misplaced = "source" in after or "target" in before + after[1:]
        if (
            misplaced
            or {before[ends[0]], after[0]} & {*WEIGHTS}
            or _has_rival(frame.iloc[:, places])
        ):
            raise ValueError(
                f"Cannot tell which columns of {argument} hold the ids: {listing(frame.columns)}. "
                "Call them source and target."
            )
        if _sending(names[ends[0]]) < 0 < _sending(names[ends[1]]):
            ends.reverse()
    return frame.iloc[:, ends], frame.iloc[:, [at for at in places if at not in ends]]


def read_edge_list(frame: pd.DataFrame, missing: MissingCodes, holds: str | None) -> Nominations:
    """Read one row a tie, with a weight of 0 for no tie. Weights count if it ``holds`` some."""
    ends, others = split_ends(frame, "network")
    pairs, ids = stack_ids([ends.iloc[:, 0], ends.iloc[:, 1]])
    if (lost := (pairs[0] < 0) & (pairs[1] >= 0)).any():
        raise ValueError(
            f"The edge list has a target but no source in rows {listing(frame.index[lost])}. "
            "Fill in the source, or drop the rows."
        )
    header: tuple[str, ...] = ()
    notes, rows = [], 0
    if not named_ends(frame):
        notes.append(f"Ties run from column {ends.columns[0]!r} to {ends.columns[1]!r}.")
        header, rows = tuple(name for name in ends.columns if isinstance(name, str)), len(frame)
    if lone := int(((pairs[0] >= 0) & (pairs[1] < 0)).sum()):
        notes.append(f"The edge list has no target in {counted(lone, 'row')}, read as no tie.")
    complete = (pairs >= 0).all(axis=0)
    listed = Nominations(
        "edge list", ids, pairs[:, complete], rows=rows, header=header, notes=tuple(notes)
    )
    if holds:
        refuse_values_without_pairs(others[~complete], holds)
        return read_value_column(listed, others[complete], missing, holds)
    insist = f"If every row is a tie, pass network[{[*map(plain, ends.columns)]}]."
    return read_edge_values(listed, others[complete], missing, insist)


def refuse_backward_names(given: Nominations) -> None:
    """Refuse directed ties if one column's name hints that they run from the second column."""
    hints = [_sending(tidy(name).casefold()) for name in given.header]
    if len(hints) == 2 and hints[0] < hints[1]:
        raise ValueError(
            f"Cannot tell which way the ties run between the columns {listing(given.header)}. "
            "Call them source and target."
        )


def is_graph(network: Any) -> bool:
    """Whether an object is a networkx graph, without importing networkx."""
    return all(hasattr(network, name) for name in ("is_directed", "is_multigraph", "edges"))


def graph_table(graph: Any) -> pd.DataFrame:
    """A graph's node attributes, one row a node."""
    rows = [attributes for _, attributes in graph.nodes(data=True)]
    return pd.DataFrame(rows, index=as_index(graph.nodes).rename("node"))


def read_graph(
    graph: Any, missing: MissingCodes, allowed: frozenset[str], holds: str | None
) -> Nominations:
    """Read a networkx graph or multigraph."""
    codes, ids = group_ids(as_index(graph.nodes))
    if (codes < 0).any():
        raise ValueError(
            "The graph has a node with a blank or NaN id, as empty rows of an edge list give. "
            "Remove that node."
        )
    place = dict(zip(graph.nodes, codes, strict=True))
    edges = list(graph.edges(data=True))
    pairs = np.array([[place[edge[side]] for edge in edges] for side in (0, 1)], dtype=np.int64)
    form: Any = "directed graph" if graph.is_directed() else "graph"
    listed = Nominations(form, ids, pairs)
    if holds:
        columns = pd.DataFrame([edge[2] for edge in edges], index=range(len(edges)))
        return read_value_column(listed, columns, missing, holds)
    if "all-edges" in allowed:
        return listed
    # An edge that was given no weight is a tie.
    names = {name for edge in edges for name in edge[2]}
    unweighted = {name: 1 for name in names if tidy(name).casefold() in WEIGHTS}
    columns = pd.DataFrame([unweighted | edge[2] for edge in edges], index=range(len(edges)))
    return read_edge_values(listed, columns, missing, insisting("all-edges"))


def _sending(name: str) -> int:
    """1 if a column's name suggests those who nominate, -1 if the nominated, and otherwise 0."""
    return bool(_SENDS.search(name)) - bool(_RECEIVES.search(name))


def _lowered(frame: pd.DataFrame) -> list[str]:
    return [tidy(label).casefold() for label in frame.columns]


def _has_rival(frame: pd.DataFrame) -> bool:
    """Whether two other columns share more values than the first two, as two ends would."""
    if frame.shape[1] == 2:
        return False
    cells = [column for _, column in frame.iloc[:: len(frame) // 50_000 + 1].items()]
    keys = [*map(_keys, cells)]
    shared = len(keys[0] & keys[1])
    weak = shared < max(10, len(keys[0] | keys[1]) / 2)

    def loops(one: int, other: int) -> int:
        return int((cells[one].astype(str) == cells[other].astype(str)).sum())

    for one, other in combinations(range(len(keys)), 2):
        common, union = len(keys[one] & keys[other]), len(keys[one] | keys[other])
        if weak and common > max(2 * shared, 0.3 * union, 2):
            return True
        # In a small group counts pass for ids, but by chance they tie some nodes to themselves.
        if one < 2 and common > max(shared, 0.8 * union) and loops(one, other) <= loops(0, 1):
            return True
    return False


def _keys(column: pd.Series) -> set[Any]:
    try:
        return set(map(id_key, group_ids(column)[1]))
    except TypeError, ValueError:  # Lists and huge floats are not ids.
        return set()
