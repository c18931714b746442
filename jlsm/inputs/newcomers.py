"""New people's answers and ties, coded as the fitted ones were."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Answers, Covariate, Dataset, Groups, Item, TieTerm
from jlsm.core.memory import require_memory
from jlsm.core.pairs import PairSet
from jlsm.families.items import FAMILIES
from jlsm.families.ties import family_of
from jlsm.inputs.answers.items import answered, stack_answers
from jlsm.inputs.covariates.of_nodes import level_of, refuse_gaps
from jlsm.inputs.covariates.of_pairs import extend_pair_term
from jlsm.inputs.groups import code_groups, group_key
from jlsm.inputs.labels import listing
from jlsm.inputs.networks.doubts import refuse_codes_that_are_ids, refuse_ids_as_header
from jlsm.inputs.networks.forms import names_columns, read_form_in
from jlsm.inputs.networks.matching import apply_rule, read_nominations, require_no_direction
from jlsm.inputs.networks.matrices import read_labelled_matrix
from jlsm.inputs.networks.nominations import Nominations, pair_labels, pair_matrix
from jlsm.inputs.tables.columns import READERS, code_levels, level_key, read_groups, read_numbers
from jlsm.inputs.tables.ids import Roster, as_index, infer_id_column, is_among, require_table
from jlsm.inputs.tables.missing import blank_out, refuse_undeclared_codes
from jlsm.inputs.tables.table import LongTable, Table, reopen


@dataclass(frozen=True)
class NewcomerTies:
    """The ties between the new ``people`` of one fitted ``group`` and its ``members``, by number.

    ``sent`` and ``received`` are (person, member), hold 0, 1 or NaN, and are equal unless ties are
    directed. The tie ``terms`` cover the members and then the people.
    """

    group: int
    people: np.ndarray
    members: np.ndarray
    sent: np.ndarray
    received: np.ndarray
    terms: tuple[TieTerm, ...] = ()


@dataclass(frozen=True)
class Newcomers:
    """People who were not in the fit, in the order of ``nodes``.

    ``covariates`` is (new, covariate) and ``regressors`` (new, regressor). ``group`` numbers new
    groups after the fitted ones, and is 0 without groups.
    """

    nodes: pd.Index
    answers: Answers
    covariates: np.ndarray
    regressors: np.ndarray
    group: np.ndarray
    ties: tuple[NewcomerTies, ...] = ()


def read_newcomers(
    dataset: Dataset, data: pd.DataFrame, network: Any = None, pair_covariates: Any = None
) -> Newcomers:
    """Read new people's answers and, if given, their ties with the fitted nodes."""
    require_table(data)
    assert dataset.reading is not None
    table = reopen(data, dataset.reading)
    if table.nodes.empty:
        raise ValueError("data has no rows, so there is nobody to score.")
    if network is not None and (
        len(dataset.relations) > 1 or any(family_of(x).kernel for x in dataset.relations)
    ):
        raise ValueError(
            "New people's ties cannot be scored in a fit with several relations, a tie_family "
            "other than binary, or max_nominations. Leave network out to score their answers, or "
            "fit the model again with them in it."
        )
    fitted_terms = dataset.network.terms if network is not None and dataset.network else ()
    if pair_covariates and not any(term.kind == "matrix" for term in fitted_terms):
        raise ValueError(
            "pair_covariates are used only with network, and only if the fit has them. Leave them "
            "out."
        )
    if network is None:
        if not dataset.items:
            raise ValueError("The model has no items, so new people need their ties: pass network.")
        return _without_ties(dataset, table, False)
    if dataset.network is None:
        raise ValueError("The model was fitted without a network, so leave network out.")
    known, new = dataset.nodes, table.nodes
    width = int(dataset.pairs.sizes.max())
    require_memory(16 * len(new) * width, "The new people's ties", "Score fewer at a time.")
    if isinstance(network, np.ndarray) or sparse.issparse(network):
        if network.shape != (len(new), len(known)):
            raise ValueError(
                "A matrix without labels needs one row a new person and one column a fitted node: "
                f"shape {len(new), len(known)}, not {network.shape}."
            )
        known, new = pd.RangeIndex(len(known)), pd.RangeIndex(len(new)) + len(known)
        require_memory(16 * len(new) * len(known), "The matrix of ties", "Give an edge list.")
        cells = network.toarray() if sparse.issparse(network) else network
        given = read_labelled_matrix(pd.DataFrame(cells, new, known), square=False)
    elif names_columns(network):
        if table.id is None and dataset.nodes.name in table.columns:
            table = Table(data, table.columns.find(dataset.nodes.name, "id"), table.missing)
        given, new = read_form_in(table, network, known), table.nodes
    else:
        allowed = frozenset(dataset.reading.get("allow", ()))
        given = read_nominations(network, table.missing, allowed, known)
        if table.id is None and given.ids is not None:
            strangers = given.ids[Roster(known).locate(given.ids) < 0]
            table = Table(data, infer_id_column(data, strangers), table.missing)
            new = table.nodes
    found = _without_ties(dataset, table, True)
    own = [None if term.kind == "matrix" else _person_values(table, term) for term in fitted_terms]
    ties = []
    for block in _ties(dataset, given, known, new, found.group):
        members, terms = block.members, []
        for term, values in zip(fitted_terms, own, strict=True):
            if values is None:
                everyone = _everyone(dataset.nodes[members], table.nodes[block.people])
                seen = ~(np.isnan(block.sent) & np.isnan(block.received))
                matrices, codes = pair_covariates or {}, table.missing.of(term.label)
                among = replace(term, values=term.values[members, : len(members)], place=None)
                directed = dataset.network.directed
                terms.append(extend_pair_term(among, matrices, everyone, seen, directed, codes))
            else:
                values = np.append(term.values[members], values[block.people])
                terms.append(replace(term, values=values))
        ties.append(replace(block, terms=tuple(terms)))
    return replace(found, ties=tuple(ties))


def _without_ties(dataset: Dataset, table: Table, has_ties: bool) -> Newcomers:
    group = _groups(dataset.groups, table) if dataset.groups else np.zeros(len(table.nodes), int)
    answers = _answers(dataset, table, has_ties)
    return Newcomers(table.nodes, answers, *_designs(dataset, table), group)


def _groups(fitted: Groups, table: Table) -> np.ndarray:
    way_out = "Give each the label of a fitted group, or a new label that a new group shares."
    if fitted.column not in table.columns:
        raise ValueError(f"data lacks {fitted.column!r}, the new people's groups. {way_out}")
    name = table.columns.find(fitted.column, "groups")
    code, labels = code_groups(blank_out(table.person_column(name), table.missing.of(name)))
    if (code < 0).any():
        raise ValueError(
            f"Column {name!r} gives no group for {listing(table.nodes[code < 0])}. {way_out}"
        )
    known = {group_key(label): place for place, label in enumerate(fitted.labels)}
    return np.array([known.setdefault(group_key(label), len(known)) for label in labels])[code]


def _answers(dataset: Dataset, table: Table, has_ties: bool) -> Answers:
    present = {
        place: table.items.find(item.name, "The model")
        for place, item in enumerate(dataset.items)
        if item.name in table.items
    }
    absent = [item.name for place, item in enumerate(dataset.items) if place not in present]
    if isinstance(table, LongTable):
        _refuse_new_items(dataset, table, set(present.values()))
    elif absent and (present or not has_ties):
        raise ValueError(
            f"data lacks the fitted items {listing(absent)}. If nobody was asked one, add it as "
            "an empty column."
        )
    observed = [(np.empty(0, dtype=np.int64), np.empty(0))] * len(dataset.items)
    columns = table.item_columns(list(present.values()))
    for place, (nodes, column) in zip(present, columns, strict=True):
        item, fitted = dataset.items[place], dataset.answers.of(place)[1]
        values = _code(column, table.item_codes(item.name), item, fitted)
        observed[place] = answered(nodes, values)
    return stack_answers(observed)


def _refuse_new_items(dataset: Dataset, table: LongTable, fitted: set[Any]) -> None:
    """Items that the formula left out may come again; any other is likely a misspelling."""
    others = as_index(name for name in table.items.labels if name not in fitted)
    if len(others) and dataset.table is not None and dataset.reading is not None:
        others = others[~is_among(others, dataset.table[dataset.reading["item"]])]
    if len(others):
        raise ValueError(
            f"data has items that were not fitted: {listing(others)}. Correct or drop those rows."
        )


def _code(
    column: pd.Series, codes: list[Any] | None, like: Item | Covariate | TieTerm, fitted: np.ndarray
) -> np.ndarray:
    column = blank_out(column, codes)
    if like.levels:
        otherwise = "make it NaN" if isinstance(like, Item) else "leave that person out"
        advice = f"The fit knows no others: correct the value, or {otherwise}."
        return code_levels(column, like.levels, advice)[0]
    read = READERS[FAMILIES[like.family].holds] if isinstance(like, Item) else read_numbers
    values, _ = read(column, None)
    if codes != []:
        advice = "If that means no answer, replace it with NaN."
        refuse_undeclared_codes(column.name, np.append(values, fitted), (), advice)
    return values


def _person_values(table: Table, like: Covariate | TieTerm) -> np.ndarray:
    name = table.columns.find(like.column, "The model")
    column, codes = table.person_column(name), table.missing.of(name)
    is_group = isinstance(like, TieTerm) and like.kind == "same"
    if is_group:
        # A group that no fitted node is in shares it with none of them.
        values, groups = read_groups(blank_out(column, codes))
        key = level_key(like.levels)
        known = {key(level): code for code, level in enumerate(like.levels)}
        recoded = np.array([*(known.setdefault(key(g), len(known)) for g in groups), np.nan])
        values = recoded[np.nan_to_num(values, nan=-1).astype(int)]
    else:
        values = _code(column, codes, like, like.values)
    refuse_gaps(table, name, values)
    if like.levels and not is_group:
        return 1.0 * (values == like.levels.index(level_of(like)))
    return values


def _designs(dataset: Dataset, table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The covariates and the regressors."""
    columns = dataset.covariates + dataset.regressors
    design = np.empty((len(table.nodes), len(columns)))
    for place, covariate in enumerate(columns):
        design[:, place] = _person_values(table, covariate)
    return design[:, : len(dataset.covariates)], design[:, len(dataset.covariates) :]


def _everyone(fitted: pd.Index, new: pd.Index) -> pd.Index:
    if (clash := Roster(fitted).locate(new) >= 0).any():
        raise ValueError(
            f"New people need ids of their own, but {listing(new[clash])} were in the fit. Put "
            "new ids in the index of data, or in its id column."
        )
    return as_index([*fitted, *new])


def _ties(
    dataset: Dataset, given: Nominations, fitted: pd.Index, new: pd.Index, group: np.ndarray
) -> Iterator[NewcomerTies]:
    """The ties with each fitted group that has new people, as yet without terms."""
    assert dataset.reading is not None
    rule = dataset.reading["ties"]
    everyone = _everyone(fitted, new)
    known, size, directed = len(fitted), len(everyone), rule == "directed"
    roster = Roster(everyone)
    refuse_ids_as_header(given, roster)
    refuse_codes_that_are_ids(given, roster)
    place = roster.require(given.ids, "network", "the fit or in data")
    if dataset.groups:
        _refuse_unusable(dataset.groups, group, everyone, place[given.ties])

    def across(pairs: np.ndarray) -> Any:
        pairs = place[pairs]
        return pair_matrix(pairs[:, (pairs[0] < known) != (pairs[1] < known)], size)

    named, unknown = across(given.ties), across(given.unknown)
    # The input covers the direction from each ``row`` to each ``column``.
    row = column = np.ones(size, dtype=bool)
    if given.form == "matrix":
        row, column = (np.isin(np.arange(size), ids) for ids in np.split(place, [given.rows]))
    elif given.form == "nomination form":
        row = np.isin(np.arange(size), place[np.setdiff1d(given.respondents, given.declined)])
        if rule in ("either", "both") and not row[:known].any():
            raise ValueError(
                f"With ties={rule!r}, a tie also depends on whom the fitted people name, which the "
                "new people's own nominations do not show. Give an edge list of the nominations "
                "in both directions, which is taken as complete, or fit with ties='directed'."
            )
    ways = [x[known:].any() and y[:known].any() for x, y in ((row, column), (column, row))]
    if not any(ways):
        raise ValueError("The network has no pair of a new person and a fitted node.")
    if is_one_block := not directed and not all(ways):
        # One block, of new against fitted nodes, holds the undirected ties themselves.
        named, unknown = named + named.T, unknown + unknown.T
    if rule is None:
        advice = "The fit's ties are undirected, so list each tie once, or each both ways."
        require_no_direction(given, everyone, named, across(given.absent), unknown, advice)
    ties = apply_rule(given, named, rule)
    matrices, joining = (
        [sparse.csr_array(m) for m in (ties, ties.T, unknown, unknown.T)],
        PairSet(group),
    )
    for code in np.unique(group[group < len(dataset.pairs.sizes)]):
        people, members = joining.members_of(code), dataset.pairs.members_of(code)
        cells = np.array([m[known + people][:, members].toarray() for m in matrices])
        covered = np.array(
            [np.outer(x[known + people], y[members]) for x, y in ((row, column), (column, row))]
        )
        unseen = ~(covered | covered[::-1] if is_one_block else covered) | cells[2:]
        sent, received = np.where(unseen if directed else unseen | unseen[::-1], np.nan, cells[:2])
        yield NewcomerTies(int(code), people, members, sent, received)


def _refuse_unusable(fitted: Groups, group: np.ndarray, ids: pd.Index, ties: np.ndarray) -> None:
    """Refuse new people's ties across groups, and those within a new group."""
    ties = ties[:, (ties.max(axis=0) >= len(fitted.code)) & (ties[0] != ties[1])]
    first, second = np.append(fitted.code, group)[ties]
    if (across := first != second).any():
        raise ValueError(
            f"network ties new people to others who differ in {fitted.column!r}: "
            f"{listing(pair_labels(ids, ties[:, across]), most=3)}. Ties exist only within a "
            "group. Correct the groups, or remove those ties."
        )
    if (inside := first >= len(fitted.labels)).any():
        raise ValueError(
            f"network has ties within a new group of {fitted.column!r}, which scores cannot use: "
            f"{listing(pair_labels(ids, ties[:, inside]), most=3)}. Remove them to score the group "
            "from its answers, or fit the model again with that group."
        )
