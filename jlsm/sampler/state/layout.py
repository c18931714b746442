"""Where each parameter lives in the state's one flat vector.

A short head holds the numbers that belong to no node or item predictor. A table follows, with a
column for each node and then one for each predictor::

    row                 nodes          predictors     couplings
    0 .. roles          sociality
    ..                  cutoff, last named            (two rows for each relation with a cap)
    ones_row            1              intercept
    ..                  covariate      its effects
    offset_row          offset         1              (matrix factorisation only)
    first_trait ..      trait          loading
    first_factor ..     position       loading        slope on each trait, and at last variances

So an item's predictor is the product of two columns from ``ones_row`` down, and a factor is one
row, which is born or dies at the table's end. A spike column, if any, is the first factor.

Groups have a column each, after the couplings. There a trait or factor has its means, and row r
what the groups add to the mean sociality of relation r. The variance of these is near the row's
end.

With several relations, a factor's last lanes begin with the direction of its weights. Under a cap,
a sender's row holds its sociality less its cutoff, which is what ties see.
"""

from itertools import accumulate
from math import comb
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from jlsm.numerics.compiling import inlined
from jlsm.numerics.lanes import LANES, Lanes, cast, load, padded

# Counted back from the end of a factor's row.
DIRECTION = -LANES
GROUP_RATIO = -3
POSITION_VARIANCE = -2
LOADING_VARIANCE = -1


def node_width(nodes: int, grouped: bool) -> int:
    """The columns for nodes. A group's lanes start at its first node, and may pass the last."""
    return padded(nodes + (LANES - 1) * grouped)


class Layout(NamedTuple):
    """The model's counts, and then the places that ``of`` works out from them.

    ``open_predictors`` are those that may load on factors. Factors have ``couplings`` to the
    traits only if there are ties, as items alone could not tell them from loadings. There are
    ``item_scales`` for all predictors, or for none. ``roles`` and ``terms`` are those of all
    ``relations`` together, of which ``caps`` have a cap.
    """

    nodes: int
    predictors: int
    relations: int
    roles: int
    caps: int
    terms: int
    tie_own_size: int
    covariates: int
    offsets: int
    spikes: int
    own_size: int
    traits: int
    regressors: int
    couplings: int
    open_predictors: int
    groups: int
    item_scales: int
    sociality_mean: int
    sociality_precision: int
    reciprocity: int
    tie_effect: int
    tie_own: int
    own: int
    similarity: int
    popularity: int
    curvature: int
    trait_effect: int
    trait_precision: int
    between_precision: int
    size_effect: int
    coupling_share: int
    item_precision: int
    head: int
    first_predictor: int
    first_coupling: int
    first_group: int
    stride: int
    ones_row: int
    offset_row: int
    first_trait: int
    first_factor: int

    @classmethod
    def of(cls, **counts: int) -> Layout:
        count = SimpleNamespace(**counts)
        head = {
            "sociality_mean": count.relations,
            "sociality_precision": count.roles and comb(max(count.roles, 2) + 1, 2),
            "reciprocity": count.relations,
            "tie_effect": count.terms,
            "tie_own": count.tie_own_size,
            "own": count.own_size,
            "similarity": count.relations * count.traits,
            "popularity": count.roles * count.traits,
            "curvature": count.roles * count.traits,
            "trait_effect": count.traits * count.regressors,
            "trait_precision": count.traits**2,
            "between_precision": count.traits**2 * bool(count.groups),
            "size_effect": count.relations * bool(count.groups),
            "coupling_share": bool(count.groups),
            "item_precision": padded(count.item_scales),
        }
        *starts, end = accumulate(head.values(), initial=0)
        first_predictor = node_width(count.nodes, bool(count.groups))
        first_coupling = first_predictor + padded(count.predictors)
        first_group = first_coupling + padded(count.couplings)
        ones_row = count.roles + 2 * count.caps
        offset_row = ones_row + 1 + count.covariates
        return cls(
            **counts,
            **dict(zip(head, starts, strict=True)),
            head=padded(end),
            first_predictor=first_predictor,
            first_coupling=first_coupling,
            first_group=first_group,
            stride=first_group + padded(count.groups) + LANES,
            ones_row=ones_row,
            offset_row=offset_row,
            first_trait=offset_row + count.offsets,
            first_factor=offset_row + count.offsets + count.traits,
        )

    @property
    def columns(self) -> dict[str, slice]:
        predictors = slice(self.first_predictor, self.first_predictor + self.predictors)
        couplings = slice(self.first_coupling, self.first_coupling + self.couplings)
        groups = slice(self.first_group, self.first_group + self.groups)
        nodes = slice(self.nodes)
        first = self.stride + DIRECTION
        return {
            "node": nodes,
            "predictor": predictors,
            "coupling": couplings,
            "group": groups,
            "direction": slice(first, first + self.relations * (self.relations > 1)),
        }

    def rows(self, dimension: int) -> int:
        return self.first_factor + self.spikes + dimension

    def length(self, dimension: int) -> int:
        """How much of the vector is in use."""
        return self.head + self.rows(dimension) * self.stride


@inlined
def row_start(layout: Layout, row: int) -> int:
    return layout.head + row * layout.stride


@inlined
def trait_start(layout: Layout, trait: int) -> int:
    return row_start(layout, layout.first_trait + trait)


@inlined
def factor_start(layout: Layout, factor: int) -> int:
    """Where a factor's row starts, which is also where the factors before it end."""
    return layout.head + (layout.first_factor + factor) * layout.stride


@inlined
def precision_entry(layout: Layout, role: int, other: int) -> int:
    """The socialities' precision has its diagonal, of two entries at least, and then a triangle."""
    high, low = max(role, other), min(role, other)
    beyond = max(layout.roles, 2) + high * (high - 1) // 2
    return layout.sociality_precision + low + (beyond if high > low else 0)


def precision_entries(layout: Layout) -> np.ndarray:
    """The matrix of those places, counted from the first."""
    roles = range(layout.roles)
    places = [precision_entry.py_func(layout, one, other) for one in roles for other in roles]
    return np.array(places, int).reshape(len(roles), len(roles)) - layout.sociality_precision


@inlined
def item_precision(layout: Layout, values: np.ndarray, predictor: int) -> float:
    """What multiplies the prior precision of a predictor's loadings on the factors."""
    return values[layout.item_precision + predictor] if layout.item_scales else 1.0


@inlined
def item_precisions(layout: Layout, values: np.ndarray, first: int) -> Lanes:
    return load(values, layout.item_precision + first) if layout.item_scales else cast(1.0, values)
