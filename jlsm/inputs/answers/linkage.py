"""Groups of items that nothing puts on one scale."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from jlsm.core.dataset import Answers, Item
from jlsm.inputs.allowances import insisting
from jlsm.inputs.labels import listing

# Sparse data have stray people with an item of their own. These are not booklets.
_FEWEST_PEOPLE, _FEWEST_ITEMS = 5, 2


def refuse_unlinked(
    items: Sequence[Item], answers: Answers, any_ties: sparse.csr_array | None, people: int
) -> None:
    """Refuse booklets that no person, item or tie joins."""
    if np.diff(answers.start).max() == people:
        return
    # People come first in the graph, and then the items, each pointing to those who answered it.
    ties = sparse.csr_array((people, people)) if any_ties is None else any_ties
    ends = np.concatenate([ties.indices, answers.node])
    start = np.concatenate([ties.indptr, ties.indptr[-1] + answers.start[1:]])
    graph = sparse.csr_array((np.ones(len(ends)), ends, start), shape=(people + len(items),) * 2)
    count, group = connected_components(graph, directed=False)
    booklets = np.flatnonzero(
        (np.bincount(group[:people], minlength=count) >= _FEWEST_PEOPLE)
        & (np.bincount(group[people:], minlength=count) >= _FEWEST_ITEMS)
    )
    if len(booklets) > 1:
        first, second = (
            listing(
                (items[int(at)].name for at in np.flatnonzero(group[people:] == booklet)), most=4
            )
            for booklet in booklets[:2]
        )
        linking = "person" if any_ties is None else "person or tie"
        raise ValueError(
            f"The items fall into {len(booklets):,} sets that no {linking} links: one has {first}, "
            f"and another {second}. Nothing puts their loadings and scores "
            "on one scale, or gives them one sign. Fit each set alone, or give an item that they "
            f"share one name. {insisting('unlinked')}"
        )
