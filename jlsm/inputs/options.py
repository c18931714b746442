"""The arguments of a model that say how its data are read."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from jlsm.families.items import FAMILIES
from jlsm.inputs.allowances import read_allowances
from jlsm.inputs.formula import parse_attributes, parse_tie_covariates
from jlsm.inputs.groups import require_one_name
from jlsm.inputs.names import Names
from jlsm.inputs.networks.edge_lists import graph_table, is_graph
from jlsm.inputs.networks.forms import names_columns
from jlsm.inputs.networks.relations import split_relations
from jlsm.inputs.tables.missing import MissingCodes
from jlsm.inputs.traits.syntax import parse_traits

_OF_RELATIONS = ("ties", "missing_ties", "absent", "tie_family", "max_nominations")


@dataclass(eq=False)
class Options:
    """The arguments as ``JLSM`` takes them. Errors that need no ``data`` are raised at once."""

    network: Any
    attributes: str | None
    id: Hashable = None
    traits: str | None = None
    groups: Hashable = None
    ties: Any = None
    missing_ties: Any = None
    missing_values: Any = None
    tie_covariates: str | None = None
    pair_covariates: Any = None
    item: Hashable = None
    answer: Hashable = None
    allow: Any = None
    absent: Any = None
    tie_family: Any = None
    max_nominations: Any = None

    def __post_init__(self) -> None:
        attributes, on_ties = self.attributes, self.tie_covariates
        self.item_terms = [] if attributes is None else parse_attributes(attributes, FAMILIES)
        self.tie_terms = [] if on_ties is None else parse_tie_covariates(on_ties)
        self.trait_terms = {} if self.traits is None else parse_traits(self.traits)
        if self.trait_terms and attributes is None:
            raise ValueError(
                "traits needs attributes, which gives each item's family, as in "
                "attributes=\"ordinal('dep*')\"."
            )
        require_one_name(self.groups)
        self.missing = MissingCodes.declared(self.missing_values)
        self.allowed = read_allowances(self.allow)
        self.relations = split_relations(
            self.network, **{x: getattr(self, x) for x in _OF_RELATIONS}
        )
        if self.network is None and attributes is None:
            raise ValueError("There is nothing to model. Give a network, attributes or both.")
        for name in (*_OF_RELATIONS, "tie_covariates", "pair_covariates"):
            if self.network is None and getattr(self, name) is not None:
                raise ValueError(f"{name} needs a network. Give one, or leave {name} out.")
        is_long = self.item is not None or self.answer is not None
        if is_long and None in (self.id, self.item, self.answer, attributes):
            raise ValueError(
                "Long-format data needs id=, item= and answer=, which name its columns, and "
                "attributes, which names its items."
            )

    def needs_data(self) -> bool:
        """Whether any argument names columns, other than the attributes of a graph's nodes."""
        terms = self.item_terms + self.tie_terms
        terms += [term for trait in self.trait_terms.values() for term in trait.regressors]
        in_data = any(names_columns(asked.network) for asked in self.relations)
        if self.item is not None or not is_graph(self.network):
            return bool(terms) or self.groups is not None or in_data
        names = Names(graph_table(self.network).columns)
        if self.groups is not None and self.groups not in names:
            return True
        try:
            return not all(names.match(term, "attributes", ()) for term in terms)
        except ValueError:
            return True
