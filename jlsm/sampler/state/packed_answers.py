"""The answers as the item kernels read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jlsm.core.dataset import Dataset
from jlsm.families.items import FAMILIES, own_slices, predictor_slices
from jlsm.families.items.base import Start
from jlsm.numerics.lanes import padded
from jlsm.sampler.state.layout import node_width

# Below this share of filled cells, following the answers beats sweeping the whole table.
SPARSE_BELOW = 0.15


class PackedAnswers(NamedTuple):
    """Item j has ``cells[j]`` cells from ``cell[j]`` on, NaN where there is no answer.

    In a full table these are the nodes in order; otherwise ``cell_node`` names them. Each of an
    item's predictors has one slot for each cell, from ``slot[j]`` on. The ``node_*`` arrays list,
    node by node, the predictor and the slot of everything that was observed.
    """

    is_sparse: bool
    answers: np.ndarray
    cell_node: np.ndarray
    cell: np.ndarray
    cells: np.ndarray
    slot: np.ndarray
    predictor: np.ndarray
    own: np.ndarray
    size: np.ndarray
    settings: np.ndarray
    family: np.ndarray
    node_start: np.ndarray
    node_predictor: np.ndarray
    node_slot: np.ndarray


def answer_cells(dataset: Dataset, cell: np.ndarray, is_sparse: bool) -> np.ndarray:
    """The cell of each of the dataset's answers."""
    answers = dataset.answers
    counts = np.diff(answers.start)
    if is_sparse:
        return np.arange(len(answers.node)) + np.repeat(cell[:-1] - answers.start[:-1], counts)
    return answers.node + np.repeat(cell[:-1], counts)


def _starts(slices: list[slice]) -> np.ndarray:
    return np.array([0, *(part.stop for part in slices)], np.int64)


def pack_items(
    dataset: Dataset, starts: Sequence[Start], is_sparse: bool | None = None
) -> PackedAnswers:
    answers, nodes = dataset.answers, len(dataset.nodes)
    observed = np.diff(answers.start).astype(np.int64)
    if is_sparse is None:
        is_sparse = bool(observed.sum() < SPARSE_BELOW * nodes * len(observed))
    columns = node_width(nodes, dataset.groups is not None)
    count = padded(observed if is_sparse else np.full_like(observed, columns))
    cell = np.append(0, count.cumsum())
    predictor = _starts(predictor_slices(dataset.items))
    width = np.diff(predictor)
    slot = np.append(0, (count * width).cumsum())

    place = answer_cells(dataset, cell, is_sparse)
    values = np.full(cell[-1], np.nan, np.float32)
    cell_node = np.zeros(cell[-1] if is_sparse else 0, np.int32)
    if is_sparse:
        cell_node[place] = answers.node
    empty = np.zeros(0, np.int32)
    owners, slots = [empty], [empty]
    for item, (column, start) in enumerate(zip(dataset.items, starts, strict=True)):
        entries = slice(answers.start[item], answers.start[item + 1])
        coded = FAMILIES[column.family].coded(column, answers.value[entries])
        values[place[entries]] = (coded - start.centre) / start.unit
        for first in range(slot[item], slot[item + 1], count[item] or 1):
            owners.append(answers.node[entries])
            slots.append((first - cell[item] + place[entries]).astype(np.int32))
    owner = np.concatenate(owners)
    order = np.argsort(owner, kind="stable")
    predictors = np.repeat(np.arange(predictor[-1], dtype=np.int32), np.repeat(observed, width))
    names = list(FAMILIES)
    return PackedAnswers(
        is_sparse=is_sparse,
        answers=values,
        cell_node=cell_node,
        cell=cell,
        cells=count,
        slot=slot,
        predictor=predictor,
        own=_starts(own_slices(dataset.items)),
        size=np.array([FAMILIES[item.family].size(item) for item in dataset.items], np.int64),
        settings=np.array([start.settings for start in starts], float).reshape(-1, 2),
        family=np.array([names.index(item.family) for item in dataset.items], np.int64),
        node_start=np.append(0, np.bincount(owner, minlength=nodes).cumsum()),
        node_predictor=predictors[order],
        node_slot=np.concatenate(slots)[order],
    )
