"""Edge lists and graphs become nominations."""

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from jlsm.inputs.columns import read_numbers
from jlsm.inputs.ids import as_index, group_ids
from jlsm.inputs.labels import clean, counted, is_blank, listing, tidy
from jlsm.inputs.nominations import Nominations

_ENDS = [("source", "target"), ("from", "to"), ("sender", "receiver"), ("ego", "alter")]
_SENDS = re.compile(r"(?<![a-z])(source|sender|nominator|respondent|(ego|from)(id)?(?![a-z]))")
_RECEIVES = re.compile(
    r"(?<![a-z])(target|receiver|recipient|nominee|(alter|friend|to)(id)?(?![a-z]))"
)
_WEIGHTS = ("weight", "weights", "value", "tie", "strength")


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
        misplaced = (
            "source" in names[ends[1] :] or "target" in names[: ends[1]] + names[ends[1] + 1 :]
        )
        if misplaced or any(names[at] in _WEIGHTS for at in ends):
            raise ValueError(
                f"Cannot tell which columns of {argument} hold the ids: {listing(frame.columns)}. "
                "Call them source and target."
            )
        if _sending(names[ends[0]]) < 0 < _sending(names[ends[1]]):
            ends.reverse()
    return frame.iloc[:, ends], frame.iloc[:, [at for at in places if at not in ends]]


def read_edge_list(frame: pd.DataFrame) -> Nominations:
    """Read one row a tie, with a weight of 0 for no tie."""
    ends, others = split_ends(frame, "network")
    _refuse_nomination_columns(ends, others)
    # As objects, so that integers beside floats keep all their digits.
    both = [ends.iloc[:, side] for side in (0, 1)]
    if both[0].dtype != both[1].dtype:
        both = [column.astype(object) for column in both]
    codes, ids = group_ids(pd.concat(both, ignore_index=True).rename(None))
    pairs = codes.reshape(2, -1)
    if (lost := (pairs[0] < 0) & (pairs[1] >= 0)).any():
        raise ValueError(
            f"The edge list has a target but no source in rows {listing(frame.index[lost])}. "
            "Fill in the source, or drop the rows."
        )
    notes = [f"Ties run from column {ends.columns[0]!r} to {ends.columns[1]!r}."]
    if named_ends(frame):
        notes = []
    if lone := int(((pairs[0] >= 0) & (pairs[1] < 0)).sum()):
        notes.append(f"The edge list has no target in {counted(lone, 'row')}, read as no tie.")
    complete = (pairs >= 0).all(axis=0)
    weight = _find_weight(others[complete], notes)
    nominations = _weighted(ids, pairs[:, complete], weight, notes)
    header = () if named_ends(frame) else [c for c in ends.columns if isinstance(c, str)]
    return replace(nominations, header=tuple(header))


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


def read_graph(graph: Any) -> Nominations:
    """Read a networkx graph or multigraph."""
    codes, ids = group_ids(as_index(graph.nodes))
    if (codes < 0).any():
        raise ValueError(
            "The graph has a node with a blank or NaN id, as empty rows of an edge list give. "
            "Remove that node."
        )
    place = dict(zip(graph.nodes, codes, strict=True))
    edges = list(graph.edges(data="weight", default=1))
    pairs = np.array([[place[edge[side]] for edge in edges] for side in (0, 1)], dtype=np.int64)
    weight = pd.Series([edge[2] for edge in edges], name="weight")
    form: Any = "directed graph" if graph.is_directed() else "graph"
    return replace(_weighted(ids, pairs, weight, []), form=form)


def _sending(name: str) -> int:
    """1 if a column's name suggests those who nominate, -1 if the nominated, and otherwise 0."""
    return bool(_SENDS.search(name)) - bool(_RECEIVES.search(name))


def _lowered(frame: pd.DataFrame) -> list[str]:
    return [tidy(label).casefold() for label in frame.columns]


def _refuse_nomination_columns(ends: pd.DataFrame, others: pd.DataFrame) -> None:
    """Refuse a questionnaire's friend1, friend2, ..., of which only the first would be read."""
    source, target, *stems = (re.sub(r"\d+", "#", n) for n in _lowered(ends) + _lowered(others))
    if target != source and target in stems:
        raise ValueError(
            f"network seems to have one column a nomination, from {ends.columns[1]!r} on. Give one "
            f"row a tie: network.melt({ends.columns[0]!r}).drop(columns='variable')"
            ".set_axis(['source', 'target'], axis=1)."
        )


def _find_weight(others: pd.DataFrame, notes: list[str]) -> pd.Series | None:
    names = _lowered(others)
    weight = next((names.index(name) for name in _WEIGHTS if name in names), None)
    unused: list[Hashable] = []
    for at, (label, column) in enumerate(others.items()):
        if at == weight or is_blank(column).all():
            continue
        if weight is None and any(clean(value) in (0, "no") for value in column.unique()):
            raise ValueError(
                f"Column {label!r} of the edge list has zeros, which may mean no tie. If so, call "
                "it weight. If every row is a tie, drop the column."
            )
        unused.append(label)
    if unused:
        notes.append(f"These columns of the edge list are not used: {listing(unused)}.")
    return None if weight is None else others.iloc[:, weight]


def _weighted(
    ids: pd.Index, pairs: np.ndarray, weight: pd.Series | None, notes: list[str]
) -> Nominations:
    if weight is None:
        return Nominations("edge list", ids, pairs, notes=tuple(notes))
    try:
        values, _ = read_numbers(weight)
    except ValueError:
        raise ValueError(
            f"The network's {weight.name!r} must hold finite numbers, with 0 for no tie, but has "
            f"{listing(weight.unique())}. Recode or drop it; a decimal comma needs decimal=','."
        ) from None
    if (unclear := ~(values >= 0)).any():
        raise ValueError(
            f"The network's {weight.name!r} is blank or negative for "
            f"{listing(pair_labels(ids, pairs[:, unclear]))}. Set it to 1 for a tie or to 0 for "
            "none, or move the pair to missing_ties."
        )
    if zeros := int((values == 0).sum()):
        notes.append(f"A weight of 0 is read as no tie ({counted(zeros, 'row')}).")
    if not np.isin(values, (0, 1)).all():
        notes.append(
            f"Weights (up to {values.max():g}) are not used: any weight above 0 is one tie."
        )
    return Nominations(
        "edge list", ids, pairs[:, values > 0], pairs[:, values == 0], notes=tuple(notes)
    )


def pair_labels(ids: pd.Index, pairs: np.ndarray) -> list[tuple[Any, Any]]:
    """Pairs of places as pairs of ids."""
    return list(zip(ids[pairs[0]].tolist(), ids[pairs[1]].tolist(), strict=True))
