"""Covariates that repeat others, so that no data could tell their effects apart."""

from collections.abc import Iterable, Sequence

import numpy as np

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Covariate, TieTerm
from jlsm.families.ties.binary import term_values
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


def refuse_collinear_terms(terms: Sequence[TieTerm], nodes: int) -> None:
    everyone = np.arange(nodes)
    senders = (everyone[rows, None] for rows in blocks(nodes, nodes * (len(terms) + 1)))
    parts = (
        [term_values(term, some, everyone)[some != everyone] for term in terms] for some in senders
    )
    _refuse_collinear("tie covariate", [term.label for term in terms], parts)


def _refuse_collinear(kind: str, labels: list[str], parts: Iterable[list[np.ndarray]]) -> None:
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
        f"{listing(labels[source] for source in sources)}, so their effects cannot be told apart. "
        "Leave one of them out."
    )
