"""Lists of pairs, or of nodes, are matched to a model's nodes."""

from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.dataset import Dataset
from jlsm.inputs.labels import is_blank, listing
from jlsm.inputs.networks.edge_lists import split_ends
from jlsm.inputs.networks.matrices import is_matrix
from jlsm.inputs.networks.nominations import no_pairs
from jlsm.inputs.tables.ids import Roster, as_index


def read_pairs(dataset: Dataset, pairs: Any) -> tuple[np.ndarray, np.ndarray]:
    """The source and target of each pair, as places in ``dataset.nodes``.

    ``pairs`` is an edge-list DataFrame, a MultiIndex or a list of tuples. Wholly empty rows are
    passed over.
    """
    source, target = _locate_pairs(Roster(dataset.nodes), pairs, "pairs")
    if (source == target).any():
        raise ValueError(
            f"pairs joins a node to itself: {listing(dataset.nodes[source[source == target]])}. "
            "The model has no such ties, so remove those pairs."
        )
    return source, target


def read_missing_ties(roster: Roster, missing_ties: Any) -> tuple[np.ndarray, np.ndarray]:
    """The unobserved pairs, shaped (2, pair), and the nodes whose nominations are unknown."""
    nobody = np.empty(0, dtype=np.int64)
    if missing_ties is None:
        return no_pairs(), nobody
    if not pd.api.types.is_list_like(missing_ties) or isinstance(missing_ties, dict):
        raise TypeError(
            "missing_ties must be an edge list or a list of node ids, not "
            f"{type(missing_ties).__name__}. Put a single node in a list."
        )
    if isinstance(missing_ties, pd.DataFrame) and missing_ties.shape[1] == 1:
        missing_ties = missing_ties.iloc[:, 0]
    if getattr(missing_ties, "ndim", 1) == 1:
        missing_ties = [tuple(v) if isinstance(v, list) else v for v in missing_ties]
        ids = as_index(missing_ties)
        # Node ids may themselves be tuples.
        if not any(isinstance(v, tuple) for v in ids) or (roster.locate(ids) >= 0).all():
            nodes = roster.require(ids[~is_blank(ids)], "missing_ties", "the model")
            return no_pairs(), np.unique(nodes)
    return _locate_pairs(roster, missing_ties, "missing_ties"), nobody


def read_absent(roster: Roster, absent: Any, ties: np.ndarray) -> np.ndarray:
    """The nodes that could neither name nor be named, and so are at no end of the ``ties``."""
    if absent is None:
        return no_pairs()[0]
    if not pd.api.types.is_list_like(absent) or getattr(absent, "ndim", 1) != 1:
        raise TypeError(f"absent must be a list of node ids, not {type(absent).__name__}.")
    ids = as_index(list(absent))
    if len(ids) > 2 and all(isinstance(value, bool | np.bool_) for value in ids):
        raise TypeError("absent must list ids, not True and False. Pass the ids in those rows.")
    nodes = np.unique(roster.require(ids[~is_blank(ids)], "absent", "the model"))
    if len(tied := np.intersect1d(nodes, ties[:, ties[0] != ties[1]])):
        raise ValueError(
            f"absent lists {listing(roster.ids[tied])}, who have ties. It is for those who could "
            "neither name nor be named. List those who gave no names in missing_ties, or drop the "
            "ties."
        )
    return nodes


def _locate_pairs(roster: Roster, pairs: Any, argument: str) -> np.ndarray:
    wrong_form = (
        f"{argument} must list pairs of ids: a DataFrame with columns source and target, or a "
        "list of tuples such as [('ann', 'bo')]."
    )
    if isinstance(pairs, pd.DataFrame):
        if pairs.shape[1] > 2 and is_matrix(pairs):
            raise ValueError(f"{wrong_form} It looks like a matrix.")
        frame = split_ends(pairs, argument)[0]
        ends = [frame.iloc[:, 0], frame.iloc[:, 1]]
    elif not pd.api.types.is_list_like(pairs):
        raise TypeError(wrong_form)
    else:
        pairs = list(pairs)
        if not all(pd.api.types.is_list_like(pair) and len(pair) == 2 for pair in pairs):
            raise ValueError(wrong_form)
        ends = [as_index(tuple(pair)[side] for pair in pairs) for side in (0, 1)]
    source_blank, target_blank = map(is_blank, ends)
    if (half := source_blank != target_blank).any():
        raise ValueError(
            f"{argument} has only one id in rows {listing(np.flatnonzero(half))}, counting from 0. "
            "Complete or drop them."
        )
    return np.array([roster.require(end[~source_blank], argument, "the model") for end in ends])
