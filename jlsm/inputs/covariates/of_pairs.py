"""Predictors of the ties that the user gives as matrices."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Network, TieTerm
from jlsm.core.memory import require_memory
from jlsm.core.pairs import PairSet
from jlsm.inputs.covariates.of_nodes import refuse_constant
from jlsm.inputs.labels import clean, listing
from jlsm.inputs.networks.matrices import label_rows, matrix_labels, numbers_of, require_square
from jlsm.inputs.networks.nominations import pair_labels
from jlsm.inputs.tables.ids import Roster
from jlsm.inputs.tables.missing import blank_out, refuse_undeclared_codes
from jlsm.inputs.tables.table import Table

# Rows of ``tie_effects()``.
_RESERVED = ("reciprocity", "sender_receiver_correlation")


def by_name(matrices: Any) -> dict[str, Any]:
    """Read the ``pair_covariates`` argument."""
    if not isinstance(matrices, Mapping):
        raise TypeError(
            "pair_covariates must be a dict of matrices by name, such as {'distance': matrix}."
        )
    return {str(label): matrix for label, matrix in matrices.items()}


def read_pair_term(label: str, matrix: Any, table: Table, network: Network) -> TieTerm:
    """One of the user's pair matrices, in the order of the table's nodes, within their groups."""
    argument, nodes, pairs = f"pair_covariates[{label!r}]", table.nodes, network.pairs
    if network.directed and label in _RESERVED:
        raise ValueError(f"{argument} has the name of a parameter of the model. Rename it.")
    width = int(pairs.sizes.max())
    require_memory(8 * len(nodes) * width, argument, "Use tie_covariates, which store no matrix.")
    among = _squares_of(matrix, table, pairs, argument)
    values = np.zeros((len(nodes), width))
    for members in pairs.members():
        if len(members) > 1:
            square = np.array(among(members), dtype=float)
            np.fill_diagonal(square, 0)
            square = _checked(square, nodes[members], network.directed, argument)
            values[members, : len(members)] = square
    column = np.arange(width)
    of_pairs = values[(column <= pairs.others[:, None]) & (column != pairs.place[:, None])]
    _refuse_codes(label, of_pairs, table.missing.of(label))
    if network.group is not None:
        return TieTerm(label, "matrix", values, place=pairs.place)
    refuse_constant(argument, of_pairs)
    return TieTerm(label, "matrix", values)


def _squares_of(
    matrix: Any, table: Table, pairs: PairSet, argument: str
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from some nodes to the cells among them. No other cell is ever read."""
    nodes = table.nodes
    if isinstance(matrix, pd.DataFrame):
        frame, _ = label_rows(matrix)
        rows, columns = (Roster(ids).locate(nodes) for ids in matrix_labels(frame, argument))
        if (absent := ((rows < 0) | (columns < 0)) & (pairs.others > 0)).any():
            raise ValueError(
                f"The model has nodes that are not in {argument}: {listing(nodes[absent])}. Give "
                "each a row and a column, labelled by its id. Its columns are "
                f"{listing(frame.columns, most=4)}; if those look wrong, check sep=, index_col= "
                "and the header row in pandas.read_csv."
            )
        return lambda some: numbers_of(frame.iloc[:, columns[some]].iloc[rows[some]], argument)
    if not (isinstance(matrix, np.ndarray) or sparse.issparse(matrix)):
        raise TypeError(f"{argument} must be a DataFrame or a matrix, not {type(matrix).__name__}.")
    if table.item is not None:
        raise ValueError(
            "With long-format data, pair_covariates need labels. Give each as a DataFrame with "
            "the ids as its index and columns."
        )
    if require_square(matrix, argument) != len(nodes):
        raise ValueError(
            f"{argument} has {matrix.shape[0]:,} rows, but there are {len(nodes):,} nodes. Without "
            "labels it follows the order of the nodes."
        )
    if sparse.issparse(matrix):
        by_row = sparse.csr_array(matrix)
        return lambda some: by_row[some][:, some].toarray()
    return lambda some: numbers_of(matrix[np.ix_(some, some)], argument)


def extend_pair_term(
    term: TieTerm,
    matrices: Any,
    everyone: pd.Index,
    needed: np.ndarray,
    directed: bool,
    codes: list[Any] | None,
) -> TieTerm:
    """The term for the fitted nodes and then the new people, whose ids are ``everyone``.

    ``needed`` marks the (new, fitted) pairs that were observed in either direction.
    """
    argument, known = f"pair_covariates[{term.label!r}]", len(term.values)
    matrix = by_name(matrices).get(term.label)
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
    values[:known, :known], wanted[:known, :known] = term.values, ~np.eye(known, dtype=bool)
    _refuse_codes(term.label, values[wanted], codes)
    return replace(term, values=values)


def _checked(values: np.ndarray, nodes: pd.Index, directed: bool, argument: str) -> np.ndarray:
    if not np.isfinite(values).all():
        gaps = pair_labels(nodes, np.argwhere(~np.isfinite(values))[:3].T)
        raise ValueError(
            f"{argument} is missing or infinite for pairs such as {listing(gaps)}. Every pair "
            "needs its real value, in both triangles."
        )
    if directed:
        return values
    if not np.allclose(values, values.T, rtol=1e-6, atol=0):
        raise ValueError(
            f"{argument} is not symmetric, but the ties are undirected. Make it symmetric, or "
            "pass ties='directed'."
        )
    return (values + values.T) / 2


def _refuse_codes(label: str, values: np.ndarray, codes: list[Any] | None) -> None:
    way_out = (
        "Every pair needs its real value. If that is one, give missing_values as a dict by column, "
        f"with {label!r}: []."
    )
    blanked = blank_out(pd.Series(values, copy=False), codes).isna()
    if found := [clean(code) for code in np.unique(values[blanked])]:
        raise ValueError(
            f"pair_covariates[{label!r}] has {listing(found)}, which means no answer. {way_out}"
        )
    if codes != []:
        refuse_undeclared_codes(label, values, (), way_out, noun="The pair covariate")
