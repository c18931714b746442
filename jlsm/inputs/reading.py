"""A model's arguments become a checked dataset."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import pandas as pd

from jlsm.core.dataset import Covariate, Dataset
from jlsm.core.limits import require_within
from jlsm.inputs.answers.items import read_items, refuse_misleading
from jlsm.inputs.covariates.collinearity import refuse_collinear_covariates
from jlsm.inputs.covariates.of_nodes import read_covariate
from jlsm.inputs.covariates.of_pairs import by_name
from jlsm.inputs.formula import Term
from jlsm.inputs.groups import (
    find_group_column,
    read_group_column,
    refuse_effects_of_groups,
    refuse_items_of_groups,
    refuse_shared_ids,
)
from jlsm.inputs.labels import counted, listing, tidy
from jlsm.inputs.names import refuse_repeats
from jlsm.inputs.networks import forms
from jlsm.inputs.networks.edge_lists import graph_table, is_graph
from jlsm.inputs.networks.layouts import nominees
from jlsm.inputs.networks.matching import all_ids, own_nodes, read_nominations
from jlsm.inputs.networks.nominations import Nominations
from jlsm.inputs.networks.parts import without_group_column
from jlsm.inputs.networks.relations import Asked, naming
from jlsm.inputs.options import Options
from jlsm.inputs.tables.ids import find_id_column, infer_id_column, require_table
from jlsm.inputs.tables.table import LongTable, Table, reopen
from jlsm.inputs.ties import any_ties, read_relations
from jlsm.inputs.traits.coherence import refuse_unrelated_items
from jlsm.inputs.traits.identification import refuse_unidentified
from jlsm.inputs.traits.matching import read_traits


def read_dataset(
    network: Any, attributes: str | None, data: pd.DataFrame | None, **others: Any
) -> Dataset:
    """Check and code everything that a model is given. The arguments are those of ``Options``."""
    options = Options(network, attributes, **others)
    table, givens, slots, notes = _open(options, data)
    matrices = {} if options.pair_covariates is None else by_name(options.pair_covariates)
    elsewhere = {*map(tidy, matrices), *(tidy(name) for given in givens for name in given.columns)}
    elsewhere |= {tidy(asked.name) for asked in options.relations if asked.name is not None}
    for name in table.missing.by_column:
        if name not in table.columns and name not in elsewhere:
            table.items.find(name, "missing_values")
    if len(table.nodes) < 2:
        raise ValueError(f"A model needs at least two nodes, and this one has {len(table.nodes)}.")

    groups = None if table.group is None else read_group_column(table)
    reserved = table.reserved() | set(slots)
    wanted, covariates = _resolve(table, options.item_terms, reserved)
    items, answers = read_items(table, wanted)
    traits, regressors = read_traits(table, options.trait_terms, items, covariates, reserved)
    if table.item is not None and len(items) < len(table.items.labels):
        used = {name for name, _, _ in wanted}
        left = [name for name in table.items.labels if name not in used]
        notes.append(f"Items that the formula does not name are left out: {listing(left)}.")

    relations, network_notes = read_relations(options, givens, table, answers, groups, matrices)
    notes += network_notes
    if groups:
        refuse_effects_of_groups([*covariates, *regressors], groups)
        if "redundant" not in options.allowed:
            refuse_items_of_groups(items, answers, groups)
    refuse_misleading(items, answers, any_ties(relations), table.nodes, options.allowed)
    rules = {asked.name: asked.ties for asked in options.relations}
    reading = table.record() | {
        "attributes": attributes,
        "tie_covariates": options.tie_covariates,
        "ties": rules if len(rules) > 1 else next(iter(rules.values()), None),
        "allow": sorted(options.allowed),
    }
    copy = table.frame.copy() if len(table.frame.columns) else None
    dataset = Dataset(
        table.nodes,
        items,
        answers,
        relations,
        covariates,
        copy,
        reading,
        tuple(notes),
        traits,
        regressors,
        groups,
    )
    if traits:
        refuse_unidentified(dataset, options.allowed)
        if "unrelated" not in options.allowed:
            refuse_unrelated_items(dataset)
    return dataset


def node_column(dataset: Dataset, name: Hashable) -> pd.Series:
    """A column of the user's table, wide or long, with one value for each of ``dataset.nodes``."""
    if dataset.table is None or dataset.reading is None:
        raise ValueError(f"The model was given no data, so it has no column {name!r}.")
    table = reopen(dataset.table, dataset.reading)
    return table.person_column(table.columns.find(name, "The call")).set_axis(dataset.nodes)


def _open(
    options: Options, data: pd.DataFrame | None
) -> tuple[Table, list[Nominations], list[Hashable], list[str]]:
    """The table, each relation's nominations, the table's columns that hold some, and notes."""
    id, missing, notes = options.id, options.missing, []
    given: dict[Asked, Nominations] = {}
    in_data: dict[Asked, Any] = {}
    for asked in options.relations:
        network, _ = without_group_column(asked.network, options.groups)
        if options.item is None and not asked.holds and forms.is_cut_from(data, network):
            network = list(network.columns)
        with naming(asked.name):
            if not forms.names_columns(network):
                given[asked] = read_nominations(
                    network,
                    replace(missing, relation=asked.name),
                    options.allowed,
                    holds=asked.holds,
                )
            elif asked.holds:
                raise ValueError(
                    f"Columns of nominations have no {asked.holds}s. Give an edge list with a "
                    "column weight, or a matrix."
                )
            else:
                in_data[asked] = network
    if data is None and given:
        nodes = own_nodes(*given.values())
        if is_graph(options.network) and not (attached := graph_table(options.network)).empty:
            data, id = attached, None
        elif not options.needs_data():
            data, id = pd.DataFrame(index=nodes), None
    if data is None:
        needy = "The formula" if options.groups is None else "groups names a column, so it"
        needy = (
            f"network={next(iter(in_data.values()))!r} names columns, so it" if in_data else needy
        )
        raise ValueError(f"{needy} needs data. Pass data=, a DataFrame, to JLSM or to fit.")
    require_table(data)
    group = find_group_column(data, options.groups)
    found = (forms.nomination_columns(network, data, id, group) for network in in_data.values())
    slots = list(dict.fromkeys(column for columns in found for column in columns))
    table: Table
    if options.item is not None:
        if any(each.ids is None for each in given.values()):
            raise ValueError(
                "With long-format data, a matrix needs labels. Give it as a DataFrame with the "
                "ids as its index and columns."
            )
        table = LongTable(data, {"id": id, "item": options.item, "answer": options.answer}, missing)
        if group is not None:
            refuse_shared_ids(data, table.id, group, missing)
    else:
        ids = nominees(data[slots], missing) if slots else all_ids(given.values())
        if id is None and ids is not None and len(data.columns):
            id = infer_id_column(data.drop(columns=slots), ids)
            if id is not None:
                notes.append(f"The ids are taken from column {id!r}.")
        id = find_id_column(data, id)
        if group is not None:
            refuse_shared_ids(data, id, group, missing, ids)
        table = Table(data, id, missing)
    table.group = group
    if dropped := len(data) - len(table.frame):
        notes.append(f"data has {counted(dropped, 'empty row')}, left out.")
    for asked, network in in_data.items():
        with naming(asked.name):
            given[asked] = forms.read_form_in(table, network)
    return table, [given[asked] for asked in options.relations], slots, notes


def _resolve(
    table: Table, terms: list[Term], reserved: set[Hashable]
) -> tuple[list[tuple[Hashable, str, Any]], tuple[Covariate, ...]]:
    """Each item's name, family and declared levels, and the covariates."""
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
    covariates = [
        c
        for name, levels in predictors
        for c in read_covariate(table, name, levels, f"covariate({name})")
    ]
    refuse_collinear_covariates(covariates, len(table.nodes))
    return wanted, tuple(covariates)
