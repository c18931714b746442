"""Adjacency matrices, labelled or not, become nominations."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.limits import require_within
from jlsm.inputs.labels import clean, is_blank, listing, tidy
from jlsm.inputs.networks.edge_lists import named_ends
from jlsm.inputs.networks.nominations import Nominations
from jlsm.inputs.networks.valued import with_values
from jlsm.inputs.tables.columns import read_numbers
from jlsm.inputs.tables.ids import Roster, as_index, group_ids, is_among
from jlsm.inputs.tables.missing import MissingCodes

_AS_EDGE_LIST = "If it is an edge list, give a DataFrame with columns source and target."
# The declared codes, and what the cells hold.
Valued = tuple[MissingCodes, str]


def is_matrix(frame: pd.DataFrame) -> bool:
    """Whether a DataFrame is an adjacency matrix rather than an edge list."""
    if named_ends(frame) or frame.empty:
        return False
    rows, columns = frame.shape
    numbered = _is_numbered(frame.index)
    if columns >= 4 and _only_ties(frame.iloc[:, 1:]):
        return True
    if _only_ties(frame.iloc[:, :2]) and (rows > 2 or not numbered or rows == columns):
        return True
    if numbered and _is_numbered(frame.columns) and columns <= 3:
        return False
    first = frame.iloc[:, 0]
    return (
        (rows >= 5 and columns in (rows, rows + 1))
        or _mostly_among(frame.columns, frame.index)
        or (columns > 2 and first.dropna().is_unique and _mostly_among(frame.columns[1:], first))
    )


def label_rows(frame: pd.DataFrame, square: bool = True) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A matrix with its row labels in the index, without empty rows and columns, and notes."""
    padding = [
        tidy(label).startswith("Unnamed: ") and is_blank(column).all()
        for label, column in frame.items()
    ]
    frame = frame.loc[:, ~np.array(padding, dtype=bool)]
    notes: tuple[str, ...] = ()
    if _is_numbered(frame.index) and frame.shape[1] > 1:
        first, is_square = frame.iloc[:, 0], square and len(frame) == frame.shape[1]
        called_id = tidy(first.name).casefold() in ("unnamed: 0", "id")
        if called_id or (
            not _only_ties(first.to_frame()) and _mostly_among(frame.columns[1:], first)
        ):
            frame = frame.iloc[:, 1:].set_axis(pd.Index(first).rename(None))
        elif is_square and not is_among(frame.columns, frame.index).all():
            frame = frame.set_axis(frame.columns)
            notes = ("The matrix has no row labels, so its rows follow its columns.",)
    blank = is_blank(frame.index.to_flat_index())
    if not all(is_blank(column).all() for _, column in frame[blank].items()):
        raise ValueError("A row of the matrix has values but no label. Label it or drop it.")
    return frame[~blank] if blank.any() else frame, notes


def numbers_of(matrix: Any, argument: str) -> np.ndarray:
    """The cells of a DataFrame or array as numbers, with NaN for blanks."""
    if isinstance(matrix, np.ma.MaskedArray):
        return np.ma.filled(matrix.astype(float), np.nan)
    values = np.asarray(matrix)
    if values.dtype.kind in "biuf":
        return values
    try:
        cells, _ = read_numbers(pd.Series(values.ravel(), dtype=object))
    except ValueError:
        text = [v for v in pd.unique(values.ravel()) if isinstance(clean(v), str)]
        raise ValueError(
            f"{argument} is read as a matrix, so it must hold finite numbers, but has "
            f"{listing(text) or 'infinities'}. Row labels go in the index, as with index_col=0 in "
            f"pandas.read_csv. {_AS_EDGE_LIST}"
        ) from None
    return cells.reshape(values.shape)


def require_square(matrix: Any, argument: str) -> int:
    """The number of rows of a matrix without labels."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"{argument} must be a square matrix, but has shape {matrix.shape}. {_AS_EDGE_LIST}"
        )
    return int(matrix.shape[0])


def read_array(matrix: Any, valued: Valued | None = None) -> Nominations:
    """Read a NumPy or SciPy sparse matrix. Its cells are 0 and 1, unless it is ``valued``."""
    size = require_square(matrix, "network")
    if sparse.issparse(matrix) and not _codes_zero(valued):
        cells = sparse.coo_array(matrix, copy=True)
        cells.sum_duplicates()
        pairs, values = np.array(cells.coords, dtype=np.int64), cells.data
    else:
        _require_readable(size)
        pairs, values = _nonzero(matrix.toarray() if sparse.issparse(matrix) else matrix, valued)
    if valued:
        return _of_cells(Nominations("matrix", None, pairs, rows=size), values, valued)
    ties, unknown = _classify(pairs, values, pairs[0] == pairs[1])
    _refuse_ones_and_blanks(ties, unknown, size * (size - 1))
    return Nominations("matrix", None, ties, unknown=unknown, rows=size)


def read_labelled_matrix(
    frame: pd.DataFrame, square: bool, valued: Valued | None = None
) -> Nominations:
    """Read a DataFrame whose rows and columns are labelled by id."""
    _require_readable(min(frame.shape) - 1)
    frame, notes = label_rows(frame, square)
    rows, columns = matrix_labels(frame, "network")
    own_column = Roster(columns).locate(rows)
    cells = frame.to_numpy()
    if cells.dtype == object:  # The diagonal often holds a dash or an x.
        cells = cells.copy()
        cells[own_column >= 0, own_column[own_column >= 0]] = 0
    pairs, values = _nonzero(cells, valued)
    diagonal = own_column[pairs[0]] == pairs[1]
    pairs[1] += len(rows)
    ids = as_index([*rows, *columns])
    if valued:
        listed = Nominations("matrix", ids, pairs[:, ~diagonal], rows=len(rows), notes=notes)
        return _of_cells(listed, values[~diagonal], valued)
    ties, unknown = _classify(pairs, values, diagonal)
    # A new person's few cells may well be all ties or unknown.
    if square or unknown.shape[1] > ties.shape[1]:
        _refuse_ones_and_blanks(ties, unknown, cells.size - (own_column >= 0).sum())
    return Nominations("matrix", ids, ties, unknown=unknown, rows=len(rows), notes=notes)


def matrix_labels(frame: pd.DataFrame, argument: str) -> tuple[pd.Index, pd.Index]:
    """The ids of a matrix's rows and of its columns, each without repeats."""
    found = []
    for side, labels in (("rows", frame.index), ("columns", frame.columns)):
        codes, ids = group_ids(labels)
        if len(ids) < len(labels):
            repeated = labels[pd.Index(codes).duplicated() | (codes < 0)]
            raise ValueError(
                f"The {side} of {argument} have duplicated or blank ids: {listing(repeated)}. "
                "Keep one row and one column a node. If each group numbers its own members, put "
                "the group's name before each id, here and in data."
            )
        found.append(ids)
    return found[0], found[1]


def require_same_labels(rows: pd.Index, columns: pd.Index) -> None:
    """Refuse a matrix whose rows and columns are of different nodes."""
    only_rows, only_columns = rows[~is_among(rows, columns)], columns[~is_among(columns, rows)]
    if len(only_rows) or len(only_columns):
        raise ValueError(
            "network is read as an adjacency matrix, but its rows and columns have different ids. "
            f"Only in rows: {listing(only_rows) or 'none'}. Only in columns: "
            f"{listing(only_columns) or 'none'}. Give every node a row and a column, with NaN for "
            "unknown ties. If it is an edge list, call its columns source and target."
        )


def _require_readable(size: int) -> None:
    """Every cell of a dense matrix is visited, even with groups."""
    way_out = "If ties lie within groups, pass groups=, with an edge list or a sparse matrix."
    require_within(size * (size - 1) // 2, "pairs", "The dense matrix", way_out)


def _codes_zero(valued: Valued | None) -> bool:
    return valued is not None and 0 in map(clean, valued[0].of("network") or ())


def _nonzero(matrix: Any, valued: Valued | None) -> tuple[np.ndarray, np.ndarray]:
    """All cells, if 0 is a code for unknown."""
    values = numbers_of(matrix, "network")
    where = np.nonzero((values != 0) | _codes_zero(valued))
    return np.array(where), values[where]


def _classify(
    pairs: np.ndarray, values: np.ndarray, diagonal: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The ties and the unknown pairs. The diagonal may hold anything."""
    unknown = np.isnan(values)
    if (odd := (values != 0) & (values != 1) & ~unknown & ~diagonal).any():
        raise ValueError(
            "An adjacency matrix holds 1 for a tie, 0 for none and NaN for unknown, but network "
            f"has {listing(map(clean, np.unique(values[odd])))}. Replace codes for unknown or "
            "impossible ties with NaN, and strengths with 1, or model those with "
            f"tie_family='ordinal' or 'count'. {_AS_EDGE_LIST}"
        )
    return pairs[:, (values == 1) & ~diagonal], pairs[:, unknown & ~diagonal]


def _of_cells(listed: Nominations, values: np.ndarray, valued: Valued) -> Nominations:
    """``missing_values`` knows a matrix's cells by the name "network"."""
    return with_values(listed, pd.Series(values, name="network", dtype=float), *valued)


def _refuse_ones_and_blanks(ties: np.ndarray, unknown: np.ndarray, cells: int) -> None:
    if ties.size and unknown.size and ties.shape[1] + unknown.shape[1] == cells:
        raise ValueError(
            "The matrix has ones and blanks but no zeros. A blank means unknown, so every observed "
            "pair would be a tie. If blanks mean no tie, pass network.fillna(0) or "
            "numpy.nan_to_num(network). If they are unknown, give the ties as an edge list and "
            "the blanks in missing_ties."
        )


def _is_numbered(labels: pd.Index) -> bool:
    return labels.name is None and labels.equals(pd.RangeIndex(len(labels)))


def _only_ties(frame: pd.DataFrame) -> bool:
    """Whether a frame has ties (0 or 1) and blanks, and nothing else."""
    seen: set[Any] = set()
    for _, column in frame.items():
        seen.update(map(clean, column.unique()[:20]))
        if not seen <= {0, 1, None}:
            return False
    return bool(seen - {None})


def _mostly_among(labels: pd.Index, ids: pd.Index | pd.Series) -> bool:
    return 2 * len(labels) > len(ids) and bool(is_among(labels, ids).mean() > 0.5)
