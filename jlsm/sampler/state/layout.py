"""Where each parameter lives in the state's one flat vector.

A short head holds the numbers that belong to no node or item predictor. A table follows, with a
column for each node and then one for each predictor::

    row                 nodes          predictors
    0 .. roles          sociality
    ones_row            1              intercept
    ..                  covariate      its effects
    offset_row          offset         1              (matrix factorisation only)
    first_factor ..     position       loading        position variance, loading variance

So an item's predictor is the product of two columns from ``ones_row`` down, and a factor is one
row, which is born or dies at the table's end. A spike column, if any, is the first factor.
"""

from typing import NamedTuple

from jlsm.numerics.compiling import inlined
from jlsm.numerics.lanes import LANES, padded

SOCIALITY_MEAN = 0
# Three entries: the sender's, the receiver's, and the one between them.
SOCIALITY_PRECISION = 1
RECIPROCITY = 4
TIE_EFFECTS = 5

# Counted back from the end of a factor's row.
POSITION_VARIANCE = -2
LOADING_VARIANCE = -1


class Layout(NamedTuple):
    """The model's counts, and then the places that ``of`` works out from them."""

    nodes: int
    predictors: int
    roles: int
    terms: int
    covariates: int
    offsets: int
    spikes: int
    own_size: int
    own: int
    head: int
    first_predictor: int
    stride: int
    ones_row: int
    offset_row: int
    first_factor: int

    @classmethod
    def of(cls, **counts: int) -> "Layout":
        own, offset_row = TIE_EFFECTS + counts["terms"], counts["roles"] + 1 + counts["covariates"]
        return cls(
            **counts,
            own=own,
            head=padded(own + counts["own_size"]),
            first_predictor=padded(counts["nodes"]),
            stride=padded(counts["nodes"]) + padded(counts["predictors"]) + LANES,
            ones_row=counts["roles"],
            offset_row=offset_row,
            first_factor=offset_row + counts["offsets"],
        )

    @property
    def columns(self) -> dict[str, slice]:
        predictors = slice(self.first_predictor, self.first_predictor + self.predictors)
        return {"node": slice(self.nodes), "predictor": predictors}

    def rows(self, dimension: int) -> int:
        return self.first_factor + self.spikes + dimension

    def length(self, dimension: int) -> int:
        """How much of the vector is in use."""
        return self.head + self.rows(dimension) * self.stride


@inlined
def row_start(layout: Layout, row: int) -> int:
    return layout.head + row * layout.stride


@inlined
def factor_start(layout: Layout, factor: int) -> int:
    """Where a factor's row starts, which is also where the factors before it end."""
    return layout.head + (layout.first_factor + factor) * layout.stride
