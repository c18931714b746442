"""Where each parameter lives in the state's one flat vector.

A short head holds the numbers that belong to no node or item predictor. A table follows, with a
column for each node and then one for each predictor::

    row                 nodes          predictors     couplings
    0 .. roles          sociality
    ones_row            1              intercept
    ..                  covariate      its effects
    offset_row          offset         1              (matrix factorisation only)
    first_trait ..      trait          loading
    first_factor ..     position       loading        slope on each trait, and at last variances

So an item's predictor is the product of two columns from ``ones_row`` down, and a factor is one
row, which is born or dies at the table's end. A spike column, if any, is the first factor.

Groups have a column each, after the couplings. There a trait or factor has its means, and the first
row what the groups add to the mean sociality. The variance of these is near the row's end.
"""

from itertools import accumulate
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from jlsm.numerics.compiling import inlined
from jlsm.numerics.lanes import LANES, Lanes, cast, load, padded

SOCIALITY_MEAN = 0
# Three entries: the sender's, the receiver's, and the one between them.
SOCIALITY_PRECISION = 1
RECIPROCITY = 4
TIE_EFFECTS = 5

# Counted back from the end of a factor's row.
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
    ``item_scales`` for all predictors, or for none.
    """

    nodes: int
    predictors: int
    roles: int
    terms: int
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
            "own": count.own_size,
            "similarity": count.couplings,
            "popularity": count.roles * count.traits,
            "curvature": count.roles * count.traits,
            "trait_effect": count.traits * count.regressors,
            "trait_precision": count.traits**2,
            "between_precision": count.traits**2 * bool(count.groups),
            "size_effect": bool(count.groups),
            "coupling_share": bool(count.groups),
            "item_precision": padded(count.item_scales),
        }
        *starts, end = accumulate(head.values(), initial=TIE_EFFECTS + count.terms)
        first_predictor = node_width(count.nodes, bool(count.groups))
        first_coupling = first_predictor + padded(count.predictors)
        first_group = first_coupling + padded(count.couplings)
        offset_row = count.roles + 1 + count.covariates
        return cls(
            **counts,
            **dict(zip(head, starts, strict=True)),
            head=padded(end),
            first_predictor=first_predictor,
            first_coupling=first_coupling,
            first_group=first_group,
            stride=first_group + padded(count.groups) + LANES,
            ones_row=count.roles,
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
        return {"node": nodes, "predictor": predictors, "coupling": couplings, "group": groups}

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
def item_precision(layout: Layout, values: np.ndarray, predictor: int) -> float:
    """What multiplies the prior precision of a predictor's loadings on the factors."""
    return values[layout.item_precision + predictor] if layout.item_scales else 1.0


@inlined
def item_precisions(layout: Layout, values: np.ndarray, first: int) -> Lanes:
    return load(values, layout.item_precision + first) if layout.item_scales else cast(1.0, values)
