"""What an edge list's other columns, or a graph's edge attributes, say of its ties."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from jlsm.inputs.labels import clean, counted, distinct, fold, listing, plain, tidy
from jlsm.inputs.networks.nominations import Nominations, pair_labels, pair_matrix
from jlsm.inputs.tables.columns import read_numbers
from jlsm.inputs.tables.missing import MissingCodes, blank_out
from jlsm.inputs.tables.polarity import YES

WEIGHTS = ("weight", "weights", "value", "tie", "strength")
# SIENA's codes for missing, impossible and forced ties, and those of questionnaires.
CODES = (9, 10, 11, 77, 88, 97, 98, 99, 888, 998, 999, 9999)
_SIGNS = [{"+", "-"}, {"pos", "neg"}, {"positive", "negative"}, {"like", "dislike"}]
# A column with more values than this dates events, and does not name waves or relations.
_MOST_LAYERS = 20
_AS_RATINGS = "To model ratings, have them in a column weight and pass tie_family='ordinal'."


def read_edge_values(
    listed: Nominations, columns: pd.DataFrame, missing: MissingCodes, insist: str
) -> Nominations:
    """Sort the ``listed`` pairs, one a row of ``columns``, into ties, non-ties and unknown pairs.

    ``insist`` is the sentence that tells how to make every row a tie.
    """
    names = [tidy(label).casefold() for label in columns.columns]
    place = next((names.index(name) for name in WEIGHTS if name in names), None)
    loops = listed.ties[0] == listed.ties[1]
    weight = np.ones(len(columns))
    notes: list[str] = []
    if place is not None:
        weight[~loops], notes = _read_weight(
            columns.iloc[~loops, place], listed, ~loops, missing, insist
        )
    rows = _Rows(listed.ties[:, ~loops], int(listed.ties.max(initial=0)) + 1, weight[~loops] > 0)
    unused: list[Hashable] = []
    for at, (label, column) in enumerate(columns[~loops].items()):
        try:
            values = _Values(column, missing.of(label))
        except TypeError:  # Lists and dicts say nothing of ties.
            unused.append(label)
            continue
        doubt = None if at == place else rows.stacked(values) or _signed(values, rows.tied)
        doubt = doubt or rows.all_pairs(values) or (_tie_like(values) if place is None else None)
        if doubt:
            raise ValueError(f"The network's {plain(label)!r} {doubt} {insist}")
        if at != place and values.found:
            unused.append(label)
    if unused:
        notes.append(f"These columns of the edge list are not used: {listing(unused)}.")
    if (torn := rows.contradicted(weight[~loops] == 0)).size:
        raise ValueError(
            f"The network lists {listing(pair_labels(listed.ids, torn))} both as a tie and with a "
            f"weight of 0. Keep one row a pair. {insist}"
        )
    pairs = listed.ties
    return replace(
        listed,
        ties=pairs[:, weight > 0],
        absent=pairs[:, weight == 0],
        unknown=pairs[:, np.isnan(weight)],
        columns=tuple(columns.columns),
        notes=(*listed.notes, *notes),
    )


def _read_weight(
    column: pd.Series, listed: Nominations, rows: np.ndarray, missing: MissingCodes, insist: str
) -> tuple[np.ndarray, list[str]]:
    """The weights, with NaN for a declared code, and notes."""
    name, codes = plain(column.name), missing.of(column.name)
    kept = blank_out(column, codes)
    coded = (kept.isna() & column.notna()).to_numpy()
    try:
        values, _ = read_numbers(kept)
    except ValueError:
        raise ValueError(
            f"The network's {name!r} must hold finite numbers, with 0 for no tie, but has "
            f"{listing(kept.unique())}. Recode it; a decimal comma needs decimal=','. {insist}"
        ) from None
    if (unclear := ~(values >= 0) & ~coded).any():
        raise ValueError(
            f"The network's {name!r} is blank or negative for "
            f"{listing(pair_labels(listed.ids, listed.ties[:, rows][:, unclear]))}. Set it to 1 "
            "for a tie, to 0 for none, or to a code in missing_values if the pair is unknown. If "
            f"it came from a matrix with NaN, pass that matrix. {_AS_RATINGS} {insist}"
        )
    refuse_doubtful_codes(column, values, missing)
    notes = []
    if zeros := int((values == 0).sum()):
        notes.append(f"A weight of 0 is read as no tie ({counted(zeros, 'row')}).")
    if coded.any():
        notes.append(f"A code in {name!r} is read as unobserved ({counted(coded.sum(), 'row')}).")
    if not np.isin(values[~coded], (0, 1)).all():
        notes.append(
            f"Weights (up to {np.nanmax(values):g}) are not used: any weight above 0 is one tie. "
            "tie_family= can model them."
        )
    return values, notes


def refuse_doubtful_codes(
    column: pd.Series, values: np.ndarray, missing: MissingCodes, apart: Sequence[int] = ()
) -> None:
    """``values`` are the column's numbers, with NaN for a blank or a declared code.

    The caller may know of more that stand ``apart``.
    """
    name, known, doubtful = plain(column.name), values[~np.isnan(values)], []
    if missing.of(name) is None or missing.everywhere:
        below = np.where(known < 0, -known, np.where(np.isin(known, CODES), 0, known))
        doubtful = _stray_codes(known) + [-code for code in _stray_codes(below) if -code in known]
        doubtful = list(dict.fromkeys([*doubtful, *apart]))
    if missing.everywhere:  # A code meant for the answers may be a real weight.
        low, high = known.min(initial=0), known.max(initial=0) + 1
        used = map(clean, column[np.isnan(values) & column.notna().to_numpy()].unique())
        doubtful += [code for code in used if isinstance(code, Real) and low <= code <= high]
    if doubtful:
        key = name if missing.relation is None else missing.relation
        raise ValueError(
            f"The network's {name!r} has {listing(doubtful)}, which may be weights or codes for "
            "unknown or impossible ties. Give missing_values as a dict by column, with "
            f"{key!r}: {doubtful} if they are codes, or {key!r}: [] if they are weights."
        )


def _stray_codes(numbers: np.ndarray) -> list[Any]:
    """Customary codes that stand apart, above all other values, as the tail of counts does not."""
    suspect = np.isin(numbers, CODES)
    top = numbers[~suspect & ~np.isnan(numbers)].max(initial=0)
    above = numbers[suspect & (numbers > top)]
    if not top or not above.size:
        return []
    apart = above.min() > 4 * top or (above.min() >= top + 3 and above.size >= 5)
    return [clean(code) for code in np.unique(above)] if apart else []


class _Values:
    """A column as places among the values ``found``, with -1 for a blank or a declared code."""

    def __init__(self, column: pd.Series, codes: list[Any] | None) -> None:
        kept = blank_out(column, codes)
        self.name = plain(column.name)
        self.coded = bool((kept.isna() & column.notna()).any())
        self.places, self.found = distinct(kept)
        if column.dtype.kind in "biuf":
            self.numbers = kept.to_numpy(dtype=float, na_value=np.nan)
            return
        if len(self.found) > 1000:  # Dates or free text, too many to read one by one.
            self.numbers = np.full(len(column), np.nan)
            return
        merged, keys = pd.factorize(pd.Series([*map(fold, self.found), None], dtype=object))
        self.places, self.found = merged[self.places], keys.tolist()
        numbers = [np.nan if isinstance(key, str) else key for key in self.found]
        self.numbers = np.array([*numbers, np.nan], dtype=float)[self.places]


def _signed(values: _Values, tied: np.ndarray) -> str | None:
    few = set(values.found) if len(values.found) <= 3 else set()
    if (values.numbers[tied] < 0).any() or any(signs <= few for signs in _SIGNS):
        return (
            "has negative values, which may mean dislike. Keep only the rows that are ties, or "
            "give likes and dislikes apart, as network={'like': ..., 'dislike': ...}. "
            + _AS_RATINGS
        )
    return None


def _tie_like(values: _Values) -> str | None:
    """Why a column that is not called weight may yet tell which rows are ties."""
    few = set(values.found) if len(values.found) <= 5 else set()
    words = {value for value in few if isinstance(value, str)}
    if (values.numbers == 0).any() or "no" in few or (words & YES and len(words) in (2, 3)):
        return (
            "has zeros or noes, which may mean no tie. If so, call it weight, with 1 for a tie "
            "and 0 for none."
        )
    if few and few <= {1, 2, *CODES} and 1 in few:
        blanks = (values.places < 0).any() and few == {1} and values.found[0] is not True
        if values.coded or blanks or _stray_codes(values.numbers):
            return (
                "has ones beside blanks or codes, which may mean no tie or an unknown one. If so, "
                "call it weight."
            )
    return None


class _Rows:
    """The pair that each row lists, and whether its weight makes it a tie."""

    def __init__(self, pairs: np.ndarray, size: int, tied: np.ndarray) -> None:
        self.pairs, self.size, self.tied = pairs, size, tied

    @cached_property
    def _pair(self) -> np.ndarray:
        return pd.factorize(self.pairs[0] * self.size + self.pairs[1])[0]

    @cached_property
    def _density(self) -> float:
        """The share of pairs that are ties, within groups such as classes that ties connect."""
        ties = pair_matrix(self.pairs[:, self.tied], self.size)
        group = connected_components(pair_matrix(self.pairs, self.size), directed=False)[1]
        partners = np.bincount(group)[group] - 1
        sent = ties.sum(axis=1)
        if 2 * sent[partners >= 3].sum() <= ties.nnz:  # Couples and triples are often complete.
            return 0
        if ties.multiply(ties.T).nnz:  # Those who were absent have no rows.
            return float(ties.nnz / partners[np.unique(self.pairs[0])].sum())
        return float(2 * ties.nnz / partners.sum())

    def contradicted(self, untied: np.ndarray) -> np.ndarray:
        """The pairs that are ties in one row and not in another."""
        if not untied.any():
            return self.pairs[:, :0]
        return self.pairs[:, untied & np.isin(self._pair, self._pair[self.tied])]

    def all_pairs(self, values: _Values) -> str | None:
        """Why a column may pick the ties out of a roster of all pairs."""
        kinds = np.count_nonzero(np.bincount(values.places[self.tied] + 1))
        if kinds < 2 or self._density < (0.8 if kinds == 2 else 0.95):
            return None
        return (
            f"has the values {listing(values.found, 4)} on a list of nearly all pairs, so it may "
            f"tell which are ties. If so, keep only those rows. {_AS_RATINGS}"
        )

    def stacked(self, values: _Values) -> str | None:
        """Why a column may tell waves or relations apart."""
        layers, rows = len(values.found), len(self.tied)
        if not 2 <= layers <= min(_MOST_LAYERS, rows / 2) or self._pair.max() + 1 == rows:
            return None

        def combinations(key: np.ndarray) -> int:
            return len(pd.unique(key * (layers + 1) + values.places))

        told_apart = combinations(self._pair) - self._pair.max() - 1
        beyond_largest = rows - np.bincount(values.places + 1).max()
        is_slot = layers > 2 and combinations(self.pairs[0]) == rows
        if is_slot or told_apart < max(0.05 * beyond_largest, 1):
            return None
        return (
            f"tells repeated pairs apart, as if waves or relations ({listing(values.found, 4)}) "
            "were stacked. Keep the rows of one, or model them all, as "
            f"network=dict(list(edges.groupby({values.name!r})))."
        )
