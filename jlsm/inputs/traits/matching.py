"""The names in ``traits`` are matched to the model's items and the table's columns."""

from collections.abc import Collection, Hashable, Sequence

from jlsm.core.dataset import Covariate, Item, Trait
from jlsm.inputs.answers.items import is_unordered
from jlsm.inputs.covariates.collinearity import refuse_collinear_covariates
from jlsm.inputs.covariates.of_nodes import read_covariate
from jlsm.inputs.formula import Term
from jlsm.inputs.labels import listing, plain
from jlsm.inputs.names import Names
from jlsm.inputs.tables.table import Table
from jlsm.inputs.traits.syntax import TraitTerms

_EFFECTS_ON_TIES = ("similarity", "popularity", "activity")


def read_traits(
    table: Table,
    parsed: dict[str, TraitTerms],
    items: Sequence[Item],
    covariates: Sequence[Covariate],
    reserved: Collection[Hashable],
) -> tuple[tuple[Trait, ...], tuple[Covariate, ...]]:
    """The traits, and the regressors that any of them has."""
    modelled = Names((item.name for item in items), "item", "attributes")
    place = {item.name: at for at, item in enumerate(items)}
    traits = []
    regressors: dict[str, Covariate] = {}
    for name, terms in parsed.items():
        if name in modelled:
            raise ValueError(f"The trait {name!r} has the name of an item. Rename the trait.")
        # An item may come twice, so that dep3 + 'dep*' lets dep3 sign the trait.
        named = dict.fromkeys(x for term in terms.items for x in _items(table, modelled, term))
        columns = dict.fromkeys(
            x for term in terms.regressors for x in table.columns.match(term, "traits", reserved)
        )
        own = [x for column in columns for x in _regressors(table, column, modelled, covariates)]
        refuse_collinear_covariates([*covariates, *own], len(table.nodes), "regressor")
        regressors |= {x.label: x for x in own}
        places = tuple(list(regressors).index(x.label) for x in own)
        # The first item signs the trait, and unordered levels have no direction.
        measures = sorted((place[item] for item in named), key=lambda at: is_unordered(items[at]))
        traits.append(Trait(name, tuple(measures), places))
    return tuple(traits), tuple(regressors.values())


def _items(table: Table, modelled: Names, term: Term) -> list[Hashable]:
    try:
        return modelled.match(term, "traits", ())
    except ValueError as unknown:
        try:
            left_out = table.items.match(term, "traits", ())
        except ValueError:
            raise unknown from None
    raise ValueError(
        f"traits names {listing(left_out)}, which data has but attributes does not model as an "
        f"item. Add it to attributes with its family, as in ordinal({plain(left_out[0])!r})."
    )


def _regressors(
    table: Table, name: Hashable, modelled: Names, covariates: Sequence[Covariate]
) -> list[Covariate]:
    if name in modelled or any(covariate.column == plain(name) for covariate in covariates):
        role = "an item" if name in modelled else "a covariate()"
        raise ValueError(
            f"{name!r} is a regressor in traits and {role} in attributes, and the two effects "
            "cannot be told apart. Leave it out of one."
        )
    if name in _EFFECTS_ON_TIES:
        raise ValueError(
            f"The regressor {name!r} has the name of a trait's effect on ties. Rename the column."
        )
    return read_covariate(table, name, None, f"The regressor {name!r}")
