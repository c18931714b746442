"""Ratings and counts: a value for each pair, from a weight column or the cells of a matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from jlsm.core.dataset import Network
from jlsm.inputs.allowances import insisting
from jlsm.inputs.labels import clean, counted, listing, plain, tidy
from jlsm.inputs.networks.edge_values import CODES, WEIGHTS, refuse_doubtful_codes
from jlsm.inputs.networks.nominations import CHOOSE_A_RULE, Nominations, pair_labels, pair_matrix
from jlsm.inputs.tables.columns import read_numbers
from jlsm.inputs.tables.missing import MissingCodes, blank_out

# A list of ratings with this share of all pairs is a roster, in which a gap is no rating of 0.
_ROSTER, _FEWEST_RATED = 0.8, 3
_NINES = (99, 999, 9999)
_LARGEST = 2**24


def _value_column(columns: pd.DataFrame, holds: str) -> int | None:
    names = [tidy(label).casefold() for label in columns.columns]
    return next((names.index(name) for name in (holds, *WEIGHTS) if name in names), None)


def refuse_values_without_pairs(columns: pd.DataFrame, holds: str) -> None:
    """``columns`` has the rows of an edge list that lack an end, such as one of totals."""
    if (place := _value_column(columns, holds)) is None:
        return
    if rows := [
        row for row, cell in columns.iloc[:, place].items() if clean(cell) not in (None, 0)
    ]:
        raise ValueError(
            f"The edge list has a {holds} but no target in rows {listing(rows)}. Fill in the "
            "target, or drop the rows."
        )


def read_value_column(
    listed: Nominations, columns: pd.DataFrame, missing: MissingCodes, holds: str
) -> Nominations:
    """``columns`` has a row for each listed pair. What the family ``holds`` names a column too."""
    if (place := _value_column(columns, holds)) is None:
        raise ValueError(
            f"The network needs each pair's {holds} in a column called weight or {holds}, but "
            f"beside its ends has {listing(columns.columns) or 'none'}. Rename that column. If "
            "each row is one event, pass edges.value_counts(['source', 'target']).reset_index(), "
            "with a graph's edges from networkx.to_pandas_edgelist."
        )
    unused = [label for at, label in enumerate(columns.columns) if at != place]
    notes = [f"These columns of the edge list are not used: {listing(unused)}."] * bool(unused)
    listed = replace(listed, notes=(*listed.notes, *notes))
    return replace(
        with_values(listed, columns.iloc[:, place], missing, holds), columns=tuple(columns.columns)
    )


def with_values(
    listed: Nominations, column: pd.Series, missing: MissingCodes, holds: str
) -> Nominations:
    """Sort the listed pairs into those with a value, with 0, and with a blank or a code."""
    rows, name = listed.ties[0] != listed.ties[1], plain(column.name)
    pairs, column = listed.ties[:, rows], column[rows]
    kept = blank_out(column, missing.of(name))
    way_out = "Recode it: ratings need only keep their order, and 0 means no tie."
    try:
        values, _ = read_numbers(kept)
    except ValueError:
        raise ValueError(
            f"The network's {name!r} must hold numbers, but has {listing(kept.unique())}. {way_out}"
        ) from None
    if (odd := (values % 1 > 0) | (np.abs(values) > _LARGEST)).any():
        raise ValueError(
            f"The network's {name!r} must hold whole numbers up to {_LARGEST:,}, but has "
            f"{listing(map(clean, np.unique(values[odd])))}. {way_out}"
        )
    refuse_doubtful_codes(column, values, missing, _apart(values[~np.isnan(values)], holds))
    if (repeated := pd.MultiIndex.from_arrays(list(pairs)).duplicated()).any():
        raise ValueError(
            f"The network lists {listing(pair_labels(listed.ids, pairs[:, repeated][:, :3]))} more "
            "than once. Keep one row a pair, and add up any counts. If waves or relations are "
            "stacked, give them apart, as in network=dict(list(edges.groupby('wave')))."
        )
    unknown, given = np.isnan(values), np.nan_to_num(values) != 0
    notes = [
        f"A blank or a code in {name!r} is read as unobserved ({counted(unknown.sum(), 'pair')})."
    ]
    return replace(
        listed,
        ties=pairs[:, given],
        values=values[given].astype(np.int32),
        absent=pairs[:, values == 0],
        unknown=np.hstack([listed.unknown, pairs[:, unknown]]),
        columns=(name,),
        notes=(*listed.notes, *notes * bool(unknown.any() and listed.form != "matrix")),
    )


def _apart(values: np.ndarray, holds: str) -> list[int]:
    """Customary codes beyond the widest step of a scale, or repeated nines above all counts."""
    levels, counts = np.unique(values, return_counts=True)
    if holds != "rating":
        return [int(x) for x in levels[-1:] if x in _NINES and counts[-1] > 1]
    found = []
    for sign in (1, -1):
        rising = np.sort(sign * levels)
        steps = np.diff(rising)
        for cut in range(2, len(rising)):
            if (
                steps[cut - 1] > steps[: cut - 1].min()
                and np.isin(rising[cut:], (7, 8, *CODES)).all()
            ):
                found += (sign * rising[cut:]).astype(int).tolist()
    return found


def mirrored(given: Nominations) -> Nominations:
    """With each value the other way round too."""
    assert given.values is not None
    return replace(
        given, ties=np.hstack([given.ties, given.ties[::-1]]), values=np.tile(given.values, 2)
    )


def pair_values(
    given: Nominations, place: np.ndarray, nodes: pd.Index, ties: sparse.csr_array, rule: str | None
) -> sparse.csr_array:
    """The values of the pairs in ``ties``. Two ways make the larger, or for "both" the smaller."""
    values = sparse.csr_array((given.values, tuple(place[given.ties])), ties.shape).multiply(ties)
    if rule == "directed":
        return values
    both_ways = (values != 0).multiply(values.T != 0)
    if rule is None and (differ := (values != values.T).multiply(both_ways)).nnz:
        example = listing(pair_labels(nodes, np.array(differ.nonzero())[:, :3]))
        raise ValueError(f"The two directions of a pair differ, as in {example}. {CHOOSE_A_RULE}")
    if rule is None or given.form == "graph":
        return values + values.T - values.multiply(both_ways)
    if values.min() < 0:
        raise ValueError(
            f"ties={rule!r} cannot join negative ratings. Pass ties='directed' or, if each pair "
            "has one rating, leave ties out."
        )
    return values.maximum(values.T) if rule == "either" else values.minimum(values.T)


def refuse_blank_matrix(given: Nominations, network: Network) -> None:
    """Refuse blanks that may stand for zeros. A roster has no zeros either, but only a few gaps."""
    filled, blank = network.outcomes.nnz, network.missing.nnz
    if given.form == "matrix" and blank > filled == 2 * network.pairs.count - blank:
        raise ValueError(
            "The matrix is mostly blank and has no zeros, and a blank means unknown. If blanks "
            "mean 0, pass network.fillna(0) or numpy.nan_to_num(network). " + insisting("unlisted")
        )


def account_for_unlisted(
    given: Nominations, place: np.ndarray, nodes: pd.Index, network: Network, insists: bool
) -> list[str]:
    """Refuse to read the gaps in a list of all pairs as zeros, or else give a note on them."""
    listed = pair_matrix(place[np.hstack([given.ties, given.absent])], len(nodes))
    is_one_way = network.directed or bool(listed.multiply(listed.T).nnz)
    listed = listed if is_one_way else listed + listed.T
    first, second = (listed + network.missing).nonzero()
    known = np.bincount(first[network.pairs.contains(first, second)], minlength=len(nodes))
    if given.form == "matrix" or not (gaps := network.pairs.others - known).any():
        return []
    # Classes may be rated in full even where no groups were given.
    part, sent = connected_components(listed, directed=False)[1], listed.sum(axis=1)
    partners, found = (
        np.bincount(part)[part] - 1,
        counted(int(gaps.sum()) // (2 - is_one_way), "pair"),
    )
    is_full = listed.nnz >= _ROSTER * partners[sent > 0].sum() and partners.max() >= _FEWEST_RATED
    if insists or not (given.absent.size or (network.levels and is_full)):
        return [f"What is not listed counts as 0 ({found})."]
    ways_out = {
        "absent": nodes[(partners == 0) & (gaps > 0)],
        "missing_ties": nodes[(partners > 0) & (sent == 0) & (gaps > 0)],
    }
    named = [f"{x}=[{listing(ids, 200)}]" for x, ids in ways_out.items() if len(ids)]
    raise ValueError(
        f"The network lists {'zeros' if given.absent.size else 'most pairs'}, yet leaves out "
        f"{found}, which would count as 0. If they lie between classes, pass groups=. If "
        "they were not asked about, list them with a blank weight or in missing_ties"
        f"{'; for people without rows, pass ' * bool(named)}{' and '.join(named)}. "
        + insisting("unlisted")
    )
