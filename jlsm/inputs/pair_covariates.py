"""Predictors of the ties that the user gives as matrices."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.inputs.checked import TieTerm
from jlsm.inputs.covariates import refuse_constant
from jlsm.inputs.edge_lists import pair_labels
from jlsm.inputs.ids import Roster
from jlsm.inputs.labels import listing
from jlsm.inputs.matrices import label_rows, matrix_labels, numbers_of, require_square
from jlsm.memory import require_memory


def read_pair_covariates(matrices: Any, nodes: pd.Index, directed: bool) -> list[TieTerm]:
    """The user's pair matrices, in the order of ``nodes``."""
    return [_pair_term(*named, nodes, directed) for named in _by_name(matrices).items()]


def _by_name(matrices: Any) -> dict[str, Any]:
    if not isinstance(matrices, Mapping):
        raise TypeError(
            "pair_covariates must be a dict of matrices by name, such as {'distance': matrix}."
        )
    return {str(label): matrix for label, matrix in matrices.items()}


def _pair_term(label: str, matrix: Any, nodes: pd.Index, directed: bool) -> TieTerm:
    argument = f"pair_covariates[{label!r}]"
    require_memory(8 * len(nodes) ** 2, argument, "Use tie_covariates, which store no matrix.")
    if isinstance(matrix, pd.DataFrame):
        frame, _ = label_rows(matrix)
        rows, columns = (
            Roster(ids).require(nodes, "The model", argument)
            for ids in matrix_labels(frame, argument)
        )
        matrix = frame.iloc[rows, columns]
    elif not (isinstance(matrix, np.ndarray) or sparse.issparse(matrix)):
        raise TypeError(f"{argument} must be a DataFrame or a matrix, not {type(matrix).__name__}.")
    elif require_square(matrix, argument) != len(nodes):
        raise ValueError(
            f"{argument} has {matrix.shape[0]:,} rows, but there are {len(nodes):,} nodes. Without "
            "labels it follows the order of the nodes."
        )
    dense = matrix.toarray() if sparse.issparse(matrix) else numbers_of(matrix, argument)
    values = np.array(dense, dtype=float, order="C")
    np.fill_diagonal(values, 0)
    values = _checked(values, nodes, directed, argument)
    refuse_constant(argument, values[~np.eye(len(nodes), dtype=bool)])
    return TieTerm(label, "matrix", values)


def extend_pair_term(
    term: TieTerm, matrices: Any, everyone: pd.Index, needed: np.ndarray, directed: bool
) -> TieTerm:
    """The term for the fitted nodes and then the new people, whose ids are ``everyone``.

    ``needed`` marks the (new, fitted) pairs that were observed in either direction.
    """
    argument, known = f"pair_covariates[{term.label!r}]", len(term.values)
    matrix = _by_name(matrices).get(term.label)
    if not isinstance(matrix, pd.DataFrame):
        raise ValueError(
            f"New people's ties need {argument}: a DataFrame labelled by id, with its values "
            "between them and the fitted nodes. Pass it, or leave network out."
        )
    require_memory(24 * len(everyone) ** 2, argument, "Score fewer at a time.")
    frame, _ = label_rows(matrix, square=False)
    rows, columns = (Roster(ids).locate(everyone) for ids in matrix_labels(frame, argument))
    values = np.full((len(everyone),) * 2, np.nan)
    cells = numbers_of(frame.iloc[rows[rows >= 0], columns[columns >= 0]], argument)
    values[np.ix_(rows >= 0, columns >= 0)] = cells
    wanted = np.zeros(values.shape, dtype=bool)
    wanted[known:, :known], wanted[:known, known:] = needed, needed.T
    if not directed:
        values = np.where(np.isnan(values), values.T, values)
    values = _checked(np.where(wanted, values, 0), everyone, directed, argument)
    values[:known, :known] = term.values
    return replace(term, values=values)


def _checked(values: np.ndarray, nodes: pd.Index, directed: bool, argument: str) -> np.ndarray:
    if not np.isfinite(values).all():
        gaps = pair_labels(nodes, np.argwhere(~np.isfinite(values))[:3].T)
        raise ValueError(
            f"{argument} is missing or infinite for pairs such as {listing(gaps)}. Every pair "
            "needs a number, in both triangles."
        )
    if not directed:
        if not np.allclose(values, values.T, rtol=1e-6, atol=0):
            raise ValueError(
                f"{argument} is not symmetric, but the ties are undirected. Make it symmetric, or "
                "pass ties='directed'."
            )
        values = (values + values.T) / 2
    return values
