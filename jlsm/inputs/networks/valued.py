"""Ratings and counts: a value for each pair, from a weight column or the cells of a matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Network
from jlsm.inputs.allowances import insisting
from jlsm.inputs.labels import clean, counted, listing, plain, tidy
from jlsm.inputs.networks.edge_values import WEIGHTS, refuse_doubtful_codes
from jlsm.inputs.networks.nominations import Nominations, pair_labels, pair_matrix
from jlsm.inputs.networks.relations import CHOOSE_A_RULE
from jlsm.inputs.tables.columns import read_numbers
from jlsm.inputs.tables.missing import MissingCodes, blank_out

# A list of ratings with this share of all pairs is a roster, in which a gap is no rating of 0.
_ROSTER = 0.8
_LARGEST = 2**24


def read_value_column(
    listed: Nominations, columns: pd.DataFrame, missing: MissingCodes, holds: str
) -> Nominations:
    """``columns`` has a row for each listed pair. What the family ``holds`` names a column too."""
    names, wanted = [tidy(label).casefold() for label in columns.columns], (holds, *WEIGHTS)
    place = next((names.index(name) for name in wanted if name in names), None)
    if place is None:
        raise ValueError(
            f"The network needs each pair's {holds} in a column called weight or {holds}, but "
            f"beside its ends has {listing(columns.columns) or 'none'}. Rename that column. If "
            "each row is one event, pass edges.value_counts(['source', 'target']).reset_index()."
        )
    unused = [label for at, label in enumerate(columns.columns) if at != place]
    notes = [f"These columns of the edge list are not used: {listing(unused)}."] * bool(unused)
    listed = replace(listed, notes=(*listed.notes, *notes))
    return replace(
        with_values(listed, columns.iloc[:, place], missing), columns=tuple(columns.columns)
    )


def with_values(listed: Nominations, column: pd.Series, missing: MissingCodes) -> Nominations:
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
    refuse_doubtful_codes(column, values, missing)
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
        notes=(*listed.notes, *notes * bool(unknown.any())),
    )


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


def refuse_unlisted(
    given: Nominations, place: np.ndarray, nodes: pd.Index, network: Network
) -> None:
    """Refuse to read the gaps in a list of all pairs as zeros."""
    listed = pair_matrix(place[np.hstack([given.ties, given.absent])], len(nodes))
    listed = listed if network.directed else listed + listed.T
    sent, possible = listed.sum(axis=1), network.pairs
    appears = sent + listed.sum(axis=0) > 0
    among = (np.bincount(possible.group, appears)[possible.group] - 1)[sent > 0].sum()
    is_roster = given.absent.size or (network.levels and listed.nnz >= _ROSTER * among)
    first, second = (listed + network.missing).nonzero()
    gaps = possible.others - np.bincount(
        first[possible.contains(first, second)], minlength=len(nodes)
    )
    if given.form == "matrix" or not is_roster or not gaps.any():
        return
    ways_out = {
        "absent": nodes[~appears & (gaps > 0)],
        "missing_ties": nodes[appears & (sent == 0) & (gaps > 0)],
    }
    named = [f"{x}=[{listing(ids, 200)}]" for x, ids in ways_out.items() if len(ids)]
    raise ValueError(
        f"The network lists {'zeros' if given.absent.size else 'most pairs'}, yet leaves out "
        f"{counted(int(gaps.sum()) // (2 - network.directed), 'pair')}, which would count as 0. If "
        "they were not asked about, list them with a blank weight or in missing_ties"
        f"{'; for people without rows, pass ' * bool(named)}{' and '.join(named)}. "
        + insisting("unlisted")
    )
