"""Each relation's nominations become a checked network, with its tie covariates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scipy import sparse

from jlsm.core.dataset import Answers, Groups, Network, TieTerm
from jlsm.inputs.covariates.collinearity import refuse_collinear_terms
from jlsm.inputs.covariates.of_nodes import ONE_END, read_tie_terms
from jlsm.inputs.covariates.of_pairs import read_pair_term
from jlsm.inputs.groups import refuse_effects_of_groups
from jlsm.inputs.names import refuse_repeats
from jlsm.inputs.networks.caps import refuse_unstated_cap
from jlsm.inputs.networks.matching import read_network
from jlsm.inputs.networks.nominations import Nominations
from jlsm.inputs.networks.parts import refuse_disconnected, refuse_other_groups
from jlsm.inputs.networks.relations import naming
from jlsm.inputs.options import Options
from jlsm.inputs.tables.table import Table


def any_ties(relations: Sequence[Network]) -> sparse.csr_array | None:
    """The pairs with a tie or a value in any relation."""
    found = [network.outcomes.astype(bool) for network in relations]
    return sum(found[1:], found[0]) if found else None


def read_relations(
    options: Options,
    givens: list[Nominations],
    table: Table,
    answers: Answers,
    groups: Groups | None,
    matrices: dict[str, Any],
) -> tuple[tuple[Network, ...], list[str]]:
    """The networks, and notes on how they were read."""
    relations, notes, several = [], [], len(givens) > 1
    # A rare relation may fall into parts that the others join.
    allowed = options.allowed | ({"disconnected"} if several else set())
    for asked, given in zip(options.relations, givens, strict=True):
        with naming(asked.name):
            if groups and given.form == "edge list":
                refuse_other_groups(asked.network, table, groups)
            network, own = read_network(given, table, answers, asked, allowed, groups)
            network = replace(network, terms=_terms(options, table, network, groups, matrices))
            reports_sending = options.trait_terms or any(x.kind == "sender" for x in network.terms)
            if network.directed and reports_sending and not (network.cap or "uncapped" in allowed):
                refuse_unstated_cap(network)
        relations.append(network)
        notes += [f"{asked.name}: " * several + note for note in own]
    if several and "disconnected" not in options.allowed:
        refuse_disconnected(any_ties(relations), table, relations[0].pairs, groups)
    return tuple(relations), notes


def _terms(
    options: Options,
    table: Table,
    network: Network,
    groups: Groups | None,
    matrices: dict[str, Any],
) -> tuple[TieTerm, ...]:
    """Beside directed relations, an undirected one goes without the terms of one end."""
    goes_without = not network.directed and any(x.ties == "directed" for x in options.relations)
    terms = [
        made
        for term in options.tie_terms
        if not (goes_without and term.function in ONE_END)
        for name in table.columns.match(term, "tie_covariates", table.reserved())
        for made in read_tie_terms(table, term.function, name, network.directed)
    ]
    terms += [read_pair_term(*named, table, network) for named in matrices.items()]
    refuse_repeats([term.label for term in terms], "tie_covariates")
    if groups:
        refuse_effects_of_groups([term for term in terms if term.kind in ONE_END], groups)
    refuse_collinear_terms(terms, network.pairs, groups)
    return tuple(terms)
