"""The values of tie covariates."""

from typing import Any

import numpy as np

from jlsm.core.dataset import TieTerm

TERM_KINDS = ("same", "absdiff", "sum", "matrix", "sender", "receiver")
# The terms that socialities could absorb, and the roles whose values they add up.
NODE_TERMS = {"sum": (0, -1), "sender": (0,), "receiver": (-1,)}


def term_values(term: TieTerm, rows: Any, columns: Any) -> np.ndarray:
    """A tie covariate from the nodes ``rows`` to the nodes ``columns``, which broadcast."""
    if term.kind == "matrix":
        return term.values[rows, columns if term.place is None else term.place[columns]]
    own, other = term.values[rows], term.values[columns]
    if term.kind == "same":
        return (own == other).astype(float)
    if term.kind == "absdiff":
        return np.abs(own - other)
    roles = NODE_TERMS[term.kind]
    return own * (0 in roles) + other * (-1 in roles)
