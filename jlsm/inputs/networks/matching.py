"""Nominations are matched to the nodes and become ties, by the rule in ``ties``."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Answers, Groups, Network
from jlsm.core.limits import require_within
from jlsm.core.pairs import PairSet
from jlsm.families.ties import family_of
from jlsm.inputs.labels import counted, listing
from jlsm.inputs.networks import caps, doubts, edge_lists, matrices, parts, valued
from jlsm.inputs.networks.forms import read_form
from jlsm.inputs.networks.layouts import as_form
from jlsm.inputs.networks.nominations import (
    CHOOSE_A_RULE,
    RULES,
    Nominations,
    pair_labels,
    pair_matrix,
)
from jlsm.inputs.networks.pair_lists import read_absent, read_missing_ties
from jlsm.inputs.networks.relations import Asked
from jlsm.inputs.tables.ids import Roster, as_index, group_ids, id_key
from jlsm.inputs.tables.missing import MissingCodes
from jlsm.inputs.tables.table import Table


def read_nominations(
    network: Any,
    missing: MissingCodes,
    allowed: frozenset[str],
    fitted: pd.Index | None = None,
    holds: str | None = None,
) -> Nominations:
    """Read any form of network, or with ``fitted`` the ties of new people to those nodes.

    Its weights are kept if its family ``holds`` ratings or counts.
    """
    codes = (missing, holds) if holds else None
    if isinstance(network, pd.DataFrame):
        if matrices.is_matrix(network):
            return matrices.read_labelled_matrix(network, fitted is None, codes)
        if not holds and (form := as_form(network, missing, fitted)) is not None:
            return read_form(form, missing)
        return edge_lists.read_edge_list(network, missing, holds)
    if edge_lists.is_graph(network):
        return edge_lists.read_graph(network, missing, allowed, holds)
    if isinstance(network, np.ndarray) or sparse.issparse(network):
        return matrices.read_array(network, codes)
    raise TypeError(
        "network must be an edge-list or adjacency DataFrame, a NumPy or SciPy matrix, a networkx "
        f"graph or a pattern of columns of data, not {type(network).__name__}. Read a file with "
        "pandas.read_csv, or put pairs in "
        "pandas.DataFrame(pairs, columns=['source', 'target'])."
    )


def all_ids(relations: Iterable[Nominations]) -> pd.Index | None:
    """The ids of those that have any."""
    found = [given.ids for given in relations if given.ids is not None]
    if len(found) < 2:
        return found[0] if found else None
    return group_ids(as_index([label for ids in found for label in ids]))[1]


def own_nodes(given: Nominations, *others: Nominations) -> pd.Index:
    """The nodes of relations that come without a table."""
    if len({each.ids is None for each in (given, *others)}) > 1:
        raise ValueError(
            "Some relations have ids, and a matrix has none, so nothing says who its rows are. "
            "Give it as a DataFrame with the ids as its index and columns, or pass data in its "
            "order."
        )
    if others and given.ids is not None:
        given = replace(given, form="edge list", ids=all_ids([given, *others]))
    if given.ids is None:
        return pd.RangeIndex(given.rows)
    if given.form == "matrix":
        return group_ids(given.ids[: given.rows])[1]
    if alike := Roster(given.ids).look_alikes():
        raise ValueError(
            f"The network has ids that differ only in case or leading zeros: {listing(alike)}. "
            "Spell each node one way or, if they are different nodes, list them all in data."
        )
    if given.form in ("graph", "directed graph"):
        return given.ids
    keys = [id_key(label) for label in given.ids]
    order: Any = [(0, key) if isinstance(key, int) else (1, str(key)) for key in keys]
    return given.ids[sorted(range(len(keys)), key=order.__getitem__)]


def read_network(
    given: Nominations,
    table: Table,
    answers: Answers,
    asked: Asked,
    allowed: frozenset[str],
    groups: Groups | None,
) -> tuple[Network, list[str]]:
    """The network among the table's nodes, and notes on how it was read."""
    nodes, size, rule = table.nodes, len(table.nodes), asked.ties
    possible = PairSet(groups.code if groups else np.zeros(size, int))
    roster = Roster(nodes)
    doubts.refuse_shifted_ids(given, table)
    doubts.refuse_codes_that_are_ids(given, roster)
    place = _match(given, roster, asked.max_nominations is not None)
    doubts.refuse_form_without_ids(given, size)
    hidden_pairs, silent = read_missing_ties(roster, asked.missing_ties)
    away = read_absent(roster, asked.absent, place[given.ties])
    silent = np.union1d(silent, away)
    notes = [*given.notes, *doubts.account_for_absentees(given, nodes, place, silent)]
    pairs = place[given.ties]
    named = every_name = pair_matrix(pairs, size)
    listed = pair_matrix(hidden_pairs, size)
    counting = named > (listed if rule == "directed" else listed + listed.T)
    if groups:
        parts.refuse_ties_across(counting, table, groups)
        if "all-edges" not in allowed and not asked.holds:
            parts.refuse_rosters(given, named, groups)
    if "two-mode" not in allowed:
        doubts.refuse_two_modes(given, named, nodes)
    if "disconnected" not in allowed:
        parts.refuse_disconnected(counting, table, possible, groups)
    _require_few_enough(possible, groups)
    loops = int((pairs[0] == pairs[1]).sum())
    if loops:
        notes.append(f"Ties of a node to itself are left out ({loops:,}).")
    if repeats := pairs.shape[1] - loops - named.nnz:
        notes.append(f"Repeated ties count once ({counted(repeats, 'repeat')}).")

    # A pair across groups does not exist, so it is not unobserved either.
    given = replace(given, unknown=given.unknown[:, possible.contains(*place[given.unknown])])
    hidden_pairs = hidden_pairs[:, possible.contains(*hidden_pairs)]
    named = pair_matrix(pairs[:, possible.contains(*pairs)], size)
    if across := pairs.shape[1] - loops - repeats - named.nnz:
        notes.append(f"Nominations across groups, in missing_ties, are left out ({across:,}).")
    unknown = pair_matrix(place[given.unknown], size)
    hidden = pair_matrix(hidden_pairs, size) + possible.sent_by(silent)
    hidden = hidden + possible.sent_by(away).T
    if given.form == "matrix":  # A node without a column has no known nominations of it either.
        hidden = hidden + possible.sent_by(np.setdiff1d(silent, place)).T
    if rule != "directed":
        hidden = hidden + hidden.T
        if given.form == "matrix" and _is_one_triangle(given, place, unknown, possible):
            named, unknown = named + named.T, unknown.multiply(unknown.T)
            given = given if given.values is None else valued.mirrored(given)
            notes.append("One triangle of the matrix is blank, and mirrors the other.")
    absent = pair_matrix(place[given.absent], size)
    missing = hidden + (unknown if rule == "directed" else unknown + unknown.T)
    if rule is None:
        require_no_direction(given, nodes, named > missing, absent > missing, unknown > hidden)
    if asked.missing_ties is None:
        one_way = rule is not None and given.form != "graph"
        excused = (possible.others == 0) | np.isin(np.arange(size), away)
        doubts.refuse_absent_people(given, place, nodes, answers, one_way, excused)
    # Keeping a half-seen pair only when the seen half settles it would keep ties and lose
    # non-ties (or the reverse), which biases socialities. So the whole pair is unobserved.
    if overruled := named.multiply(missing).nnz:
        notes.append(
            f"Nominations in unobserved pairs are set aside ({overruled:,})."
            + (" ties='directed' can use half-observed pairs." if rule in RULES[:2] else "")
        )
    ties = apply_rule(given, named > missing, rule)
    if rule == "both" and not ties.nnz and named.nnz > overruled:
        raise ValueError(
            "ties='both' leaves no ties, since no pair is listed both ways. If each tie is listed "
            "once, use ties='either'."
        )
    if missing.nnz == 2 * possible.count:
        raise ValueError("Every pair of the network is unobserved. Check missing_ties.")
    group = groups.code if groups else None
    network = Network(_canonical(ties), _canonical(missing), rule == "directed", group=group)
    cap = asked.max_nominations and int(asked.max_nominations)
    network = replace(network, name=asked.name, family=asked.tie_family, cap=cap)
    if cap:
        caps.require_within_cap(network, every_name, nodes)
    if asked.holds:
        values = valued.pair_values(given, place, nodes, network.ties, rule)
        network = replace(network, values=_canonical(values, np.int32))
        network = family_of(network).adapted(network, "The network")
        if "unlisted" not in allowed:
            valued.refuse_blank_matrix(given, network)
        notes += valued.account_for_unlisted(given, place, nodes, network, "unlisted" in allowed)
    outcomes = network.outcomes
    if rule == "directed" and outcomes.nnz and not (outcomes != outcomes.T).nnz:
        notes.append("Every nomination is returned. An undirected model may suit better.")
    return network, notes


def apply_rule(given: Nominations, named: sparse.csr_array, rule: str | None) -> sparse.csr_array:
    """The ties that nominations make."""
    if rule == "directed":
        if given.form == "graph":
            raise ValueError(
                "ties='directed' needs directions, but the graph is undirected. Give a DiGraph, "
                "or leave ties out."
            )
        edge_lists.refuse_backward_names(given)
        return named
    return named.multiply(named.T) if rule == "both" and given.form != "graph" else named + named.T


def require_no_direction(
    given: Nominations,
    nodes: pd.Index,
    named: sparse.csr_array,
    absent: sparse.csr_array,
    unknown: sparse.csr_array,
    advice: str = CHOOSE_A_RULE,
) -> None:
    """Refuse one-way nominations, for which the user must choose a rule."""
    if given.form == "directed graph":
        raise ValueError(f"The graph is directed. {advice}")
    one_way = named > named.T
    if given.form == "matrix":
        one_way = one_way + (unknown > unknown.T)
        problem = "The matrix is not symmetric"
        if named.nnz and not named.multiply(named.T).nnz:
            problem += " (if only one triangle is filled in, use ties='either')"
    elif given.form == "nomination form":
        problem = "Not every nomination is returned"
    else:
        problem = "The edge list has some pairs both ways and others one way"
        if one_way.nnz == named.nnz:
            one_way = one_way.multiply(absent.T)
    if one_way.nnz and given.form != "graph":
        example = pair_labels(nodes, np.array(one_way.nonzero())[:, :3])
        raise ValueError(
            f"{problem}: the two directions differ in {counted(one_way.nnz, 'pair')}, such as "
            f"{listing(example)}. {advice}"
        )


def _match(given: Nominations, roster: Roster, has_cap: bool) -> np.ndarray:
    """The place among the nodes of each of the network's ids."""
    size = len(roster.ids)
    if given.ids is None:
        if given.rows != size:
            raise ValueError(
                f"The matrix has {given.rows:,} rows and data has {size:,}. A matrix without "
                "labels follows the rows of data: make them agree, or label it as a DataFrame."
            )
        return np.arange(size)
    if given.form == "matrix":
        matrices.require_same_labels(given.ids[: given.rows], given.ids[given.rows :])
    doubts.refuse_ids_as_header(given, roster)
    place = roster.locate(given.ids)
    if (place >= 0).all():
        return place
    strangers = group_ids(given.ids[place < 0])[1]
    if (place >= 0).mean() <= 0.2:
        raise ValueError(
            f"The network and data share almost no ids: the network has {listing(strangers, 4)}, "
            f"and data has {listing(roster.ids, 4)}. Name the column of ids with id=."
            + (" To match by position, pass network.to_numpy()." if given.form == "matrix" else "")
        )
    if strangers.tolist() == [0] and given.form != "nomination form":
        raise ValueError(
            "The network has a node 0, and data has none. If the network counts from 0 and data "
            "from 1, add 1 to the network's ids. If 0 means nobody, drop those ties. If it is a "
            "node, add its row to data."
        )
    way_out = "or remove them from the network"
    if has_cap:
        way_out = "and list them in missing_ties. Do not remove them, as they used up names"
    raise ValueError(
        f"The network has {counted(len(strangers), 'node')} with no row in data: "
        f"{listing(strangers)}. Add rows for them (their answers may be blank), {way_out}. "
        "If the ids are in a column of data, name it with id=."
        + (" A code for nobody goes in missing_values." if given.form == "nomination form" else "")
    )


def _require_few_enough(possible: PairSet, groups: Groups | None) -> None:
    subject = f"A network of {len(possible.group):,} nodes"
    way_out = "If ties can exist only within classes or villages, pass groups=. Or fit a part."
    if groups:
        subject += f" in the groups of {groups.column!r}"
        way_out = "Fit some of the groups, or pass smaller ones as groups=."
    require_within(possible.count, "pairs", subject, way_out)


def _is_one_triangle(
    given: Nominations, place: np.ndarray, unknown: sparse.csr_array, possible: PairSet
) -> bool:
    """Whether all cells above the diagonal, or all below it, are NaN within the groups."""
    order = place[: given.rows]
    half = PairSet(possible.group[order]).count
    if unknown.nnz < half:
        return False
    as_given = unknown[order][:, order]
    return half in (sparse.triu(as_given).nnz, sparse.tril(as_given).nnz)


def _canonical(matrix: sparse.sparray, dtype: type = bool) -> sparse.csr_array:
    matrix = sparse.csr_array(matrix, dtype=dtype)
    matrix.eliminate_zeros()
    matrix.sum_duplicates()
    return matrix
