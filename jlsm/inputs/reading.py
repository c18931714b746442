"""A model's arguments become a checked dataset."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import pandas as pd

from jlsm.core.dataset import Covariate, Dataset, Item, TieTerm
from jlsm.core.limits import require_within
from jlsm.families.items import FAMILIES
from jlsm.inputs.allowances import read_allowances
from jlsm.inputs.answers.items import read_items, refuse_misleading, stack_answers
from jlsm.inputs.covariates.collinearity import refuse_collinear_covariates, refuse_collinear_terms
from jlsm.inputs.covariates.of_nodes import read_covariate, read_tie_term
from jlsm.inputs.covariates.of_pairs import by_name, read_pair_covariates
from jlsm.inputs.formula import Term, parse_attributes, parse_tie_covariates
from jlsm.inputs.labels import counted, listing, tidy
from jlsm.inputs.names import Names, refuse_repeats
from jlsm.inputs.networks.edge_lists import graph_table, is_graph
from jlsm.inputs.networks.forms import (
    is_cut_from,
    names_columns,
    nomination_columns,
    nominees,
    read_form_in,
)
from jlsm.inputs.networks.matching import (
    CHOOSE_A_RULE,
    RULES,
    own_nodes,
    read_network,
    read_nominations,
)
from jlsm.inputs.networks.nominations import Nominations
from jlsm.inputs.tables.ids import find_id_column, infer_id_column, require_table
from jlsm.inputs.tables.missing import MissingCodes
from jlsm.inputs.tables.table import LongTable, Table, reopen


def check_specification(
    attributes: str | None,
    tie_covariates: str | None = None,
    ties: str | None = None,
    *,
    network: Any,
    id: Hashable = None,
    missing_ties: Any = None,
    missing_values: Any = None,
    pair_covariates: Any = None,
    item: Hashable = None,
    answer: Hashable = None,
    allow: Any = None,
) -> bool:
    """Raise the errors that need no ``data``, and say whether the model can be read without it.

    It can if the formulas need no columns, or if the network is a graph whose nodes have them.
    """
    item_terms, tie_terms = _parse(attributes, tie_covariates)
    MissingCodes.declared(missing_values)
    read_allowances(allow)
    if ties is not None and (not isinstance(ties, str) or ties not in RULES):
        raise ValueError(f"ties={ties!r} is not a rule. {CHOOSE_A_RULE}")
    if network is None:
        if attributes is None:
            raise ValueError("There is nothing to model. Give a network, attributes or both.")
        needs_network = {
            "ties": ties,
            "missing_ties": missing_ties,
            "tie_covariates": tie_covariates,
            "pair_covariates": pair_covariates,
        }
        if given := [name for name, value in needs_network.items() if value is not None]:
            raise ValueError(f"{given[0]} needs a network. Give one, or leave {given[0]} out.")
    if item is not None or answer is not None:
        if id is None or item is None or answer is None or attributes is None:
            raise ValueError(
                "Long-format data needs id=, item= and answer=, which name its columns, and "
                "attributes, which names its items."
            )
        return False
    if names_columns(network):
        return False
    terms = item_terms + tie_terms
    if not terms or not is_graph(network):
        return not terms
    names = Names(graph_table(network).columns)
    try:
        return all(names.match(term, "attributes", ()) for term in terms)
    except ValueError:
        return False


def read_dataset(
    network: Any,
    attributes: str | None,
    data: pd.DataFrame | None,
    *,
    id: Hashable = None,
    ties: str | None = None,
    missing_ties: Any = None,
    missing_values: Any = None,
    tie_covariates: str | None = None,
    pair_covariates: Any = None,
    item: Hashable = None,
    answer: Hashable = None,
    allow: Any = None,
) -> Dataset:
    """Check and code everything that a model is given. The arguments are those of ``JLSM``."""
    needs_no_data = check_specification(
        attributes,
        tie_covariates,
        ties,
        network=network,
        id=id,
        missing_ties=missing_ties,
        missing_values=missing_values,
        pair_covariates=pair_covariates,
        item=item,
        answer=answer,
    )
    item_terms, tie_terms = _parse(attributes, tie_covariates)
    allowed = read_allowances(allow)
    if is_cut_from(data, network) and item is None:
        network = list(network.columns)
    missing, in_data = MissingCodes.declared(missing_values), names_columns(network)
    given = None if network is None or in_data else read_nominations(network, missing, allowed)
    if data is None and given is not None:
        nodes = own_nodes(given)
        if is_graph(network) and not (attached := graph_table(network)).empty:
            data, id, needs_no_data = attached, None, True
        elif needs_no_data:
            data, id = pd.DataFrame(index=nodes), None
    if data is None:
        needy = f"network={network!r} names columns, so it" if in_data else "The formula"
        raise ValueError(f"{needy} needs data. Pass data=, a DataFrame, to JLSM or to fit.")
    require_table(data)
    slots = nomination_columns(network, data, id) if in_data else []
    table, notes = _open(data, given, slots, id, item, answer, missing)
    if slots:
        given = read_form_in(table, network)
    matrices = {} if pair_covariates is None else by_name(pair_covariates)
    elsewhere = {*map(tidy, matrices), *map(tidy, given.columns if given else ())}
    for name in table.missing.by_column:
        if name not in table.columns and name not in elsewhere:
            table.items.find(name, "missing_values")
    if len(table.nodes) < 2:
        raise ValueError(f"A model needs at least two nodes, and this one has {len(table.nodes)}.")

    wanted, covariates = _resolve(table, item_terms, slots)
    items: tuple[Item, ...] = ()
    answers = stack_answers([])
    if wanted:
        items, answers = read_items(table, wanted)
    if item is not None and len(items) < len(table.items.labels):
        used = {name for name, _, _ in wanted}
        left = [name for name in table.items.labels if name not in used]
        notes.append(f"Items that the formula does not name are left out: {listing(left)}.")

    checked = None
    if given is not None:
        checked, network_notes = read_network(given, table, answers, ties, missing_ties, allowed)
        terms = _read_tie_terms(table, tie_terms)
        terms += read_pair_covariates(matrices, table, checked.directed)
        refuse_repeats([term.label for term in terms], "tie_covariates")
        refuse_collinear_terms(terms, len(table.nodes))
        checked = replace(checked, terms=tuple(terms))
        notes += network_notes
    refuse_misleading(items, answers, checked, table.nodes, allowed)
    reading = table.record() | {
        "attributes": attributes,
        "tie_covariates": tie_covariates,
        "ties": ties,
        "allow": sorted(allowed),
    }
    copy = table.frame.copy() if len(table.frame.columns) else None
    return Dataset(table.nodes, items, answers, checked, covariates, copy, reading, tuple(notes))


def node_column(dataset: Dataset, name: Hashable) -> pd.Series:
    """A column of the user's table, wide or long, with one value for each of ``dataset.nodes``."""
    if dataset.table is None or dataset.reading is None:
        raise ValueError(f"The model was given no data, so it has no column {name!r}.")
    table = reopen(dataset.table, dataset.reading)
    return table.person_column(table.columns.find(name, "The call")).set_axis(dataset.nodes)


def _parse(attributes: str | None, tie_covariates: str | None) -> tuple[list[Term], list[Term]]:
    return (
        [] if attributes is None else parse_attributes(attributes, FAMILIES),
        [] if tie_covariates is None else parse_tie_covariates(tie_covariates),
    )


def _open(
    data: pd.DataFrame,
    given: Nominations | None,
    slots: list[Hashable],
    id: Hashable,
    item: Hashable,
    answer: Hashable,
    missing: MissingCodes,
) -> tuple[Table, list[str]]:
    notes = []
    table: Table
    if item is not None:
        if given is not None and given.ids is None:
            raise ValueError(
                "With long-format data, a matrix needs labels. Give it as a DataFrame with the "
                "ids as its index and columns."
            )
        table = LongTable(data, {"id": id, "item": item, "answer": answer}, missing)
    else:
        ids = nominees(data[slots], missing) if slots else given.ids if given else None
        if id is None and ids is not None and len(data.columns):
            id = infer_id_column(data.drop(columns=slots), ids)
            if id is not None:
                notes.append(f"The ids are taken from column {id!r}.")
        table = Table(data, find_id_column(data, id), missing)
    if dropped := len(data) - len(table.frame):
        notes.append(f"data has {counted(dropped, 'empty row')}, left out.")
    return table, notes


def _resolve(
    table: Table, terms: list[Term], slots: list[Hashable]
) -> tuple[list[tuple[Hashable, str, Any]], tuple[Covariate, ...]]:
    """Each item's name, family and declared levels, and the covariates."""
    reserved = table.reserved() | set(slots)
    wanted, predictors = [], []
    for term in terms:
        if term.function == "covariate":
            names = table.columns.match(term, "attributes", reserved)
            predictors += [(name, term.levels) for name in names]
        else:
            names = table.items.match(term, "attributes", reserved if table.item is None else ())
            wanted += [(name, term.function, term.levels) for name in names]
    require_within(len(wanted), "items", "attributes", "Leave out the rarest.")
    refuse_repeats([entry[0] for entry in (*wanted, *predictors)], "attributes")
    covariates = [c for name, levels in predictors for c in read_covariate(table, name, levels)]
    refuse_collinear_covariates(covariates, len(table.nodes))
    return wanted, tuple(covariates)


def _read_tie_terms(table: Table, terms: list[Term]) -> list[TieTerm]:
    reserved = table.reserved()
    return [
        read_tie_term(table, term.function, name)
        for term in terms
        for name in table.columns.match(term, "tie_covariates", reserved)
    ]
