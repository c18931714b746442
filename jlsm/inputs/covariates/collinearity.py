"""Covariates that repeat others, so that no data could tell their effects apart."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Covariate, Groups, TieTerm
from jlsm.core.pairs import PairSet
from jlsm.families.ties.terms import term_values
from jlsm.inputs.labels import listing

# The share of a column's spread that single precision could account for.
_ROUNDING = 1e-6


def refuse_collinear_covariates(
    covariates: Sequence[Covariate], nodes: int, kind: str = "covariate"
) -> None:
    parts = (
        [covariate.values[rows] for covariate in covariates]
        for rows in blocks(nodes, len(covariates) + 1)
    )
    _refuse_collinear(kind, [covariate.label for covariate in covariates], parts)


def refuse_collinear_terms(terms: Sequence[TieTerm], pairs: PairSet, groups: Groups | None) -> None:
    where = f" within the groups of {groups.column!r}" if groups else ""
    for term in terms if groups else ():
        if not any(part[0].any() for part in _differences([term], pairs)):
            raise ValueError(
                f"{term.label} is the same for every pair{where}, and there are no other pairs. So "
                "it has no effect to estimate: leave it out. A number that describes a group can "
                "explain its density, as sum(x)."
            )
    labels = [term.label for term in terms]
    _refuse_collinear("tie covariate", labels, _differences(terms, pairs), where)


def _differences(terms: Sequence[TieTerm], pairs: PairSet) -> Iterator[list[np.ndarray]]:
    """The terms less their values at one pair, so that a constant is 0 without rounding."""
    first = pairs.start[pairs.sizes.argmax()]
    origins = [term_values(term, *pairs.order[first : first + 2]) for term in terms]
    for rows, columns in pairs.rectangles(len(terms) + 1):
        some = rows[:, None]
        yield [
            term_values(term, some, columns)[some != columns] - origin
            for term, origin in zip(terms, origins, strict=True)
        ]


def _refuse_collinear(
    kind: str, labels: list[str], parts: Iterable[list[np.ndarray]], where: str = ""
) -> None:
    """``parts`` has the columns for one block of rows after another. The first often settles it."""
    if len(labels) < 2:
        return
    root = np.zeros((len(labels) + 1,) * 2)
    for columns in parts:
        rows = np.column_stack([np.ones(len(columns[0])), *columns])
        root = np.asarray(np.linalg.qr(np.vstack([root, rows]), mode="r"))
        centred = root[1:, 1:]
        spread = np.linalg.norm(centred, axis=0)
        repeats = np.abs(centred.diagonal()) <= _ROUNDING * spread
        if not repeats.any():
            return
    first = repeats.argmax()
    weights = np.linalg.solve(centred[:first, :first], centred[:first, first])
    sources = np.flatnonzero(np.abs(weights) * spread[:first] > _ROUNDING * spread[first])
    raise ValueError(
        f"The {kind} {labels[first]!r} follows exactly from "
        f"{listing(labels[source] for source in sources)}{where}, so their effects cannot be told "
        "apart. Leave one of them out."
    )
