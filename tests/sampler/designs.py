"""Small designs that between them reach every branch of the likelihood."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Covariate, Groups, TieTerm, Trait
from jlsm.core.pairs import PairSet
from jlsm.core.specification import Factorisation
from tests.sampler.joint import small_dataset

CONJUGATE = {"gaussian": 1, "binary": 2, "ordinal": 1}
EVERY_FAMILY = CONJUGATE | {"nominal": 1, "count": 1}
TERMS = {"same(group)": 0.5, "absdiff(age)": 0.5, "sum(age)": 0.5}


def with_terms(dataset, terms_of):
    relations = tuple(replace(x, terms=x.terms + terms_of(x)) for x in dataset.relations)
    return replace(dataset, relations=relations)


def with_pair_matrices(dataset):
    def terms_of(network):
        both = np.random.default_rng(0).normal(3, 2, (2, *network.ties.shape))
        distance, contact = both if network.directed else both + both.mT
        return TieTerm("distance", "matrix", distance), TieTerm("contact", "matrix", contact)

    return with_terms(dataset, terms_of)


def with_traits(dataset, *items):
    """A trait for each tuple of items. The first has two regressors, and the second one."""
    age, sex = np.random.default_rng(1).normal(3, 2, (2, len(dataset.nodes)))
    regressors = (Covariate("age", age, "age"), Covariate("sex", 1.0 * (sex > 3), "sex"))
    traits = map(Trait, "abc", items, [(0, 1), (1,), ()], strict=False)
    terms = (TieTerm("sender(age)", "sender", age), TieTerm("receiver(sex)", "receiver", sex))
    dataset = with_terms(dataset, lambda network: terms * network.directed)
    return replace(dataset, traits=tuple(traits), regressors=regressors)


def with_groups(dataset, *sizes):
    """Groups of these sizes, whose nodes are shuffled together."""
    code = np.random.default_rng(2).permutation(np.arange(len(sizes)).repeat(sizes))
    pairs, inside = PairSet(code), code[:, None] == code
    columns = np.array([np.resize(members, max(sizes)) for members in pairs.members()])[code]

    def grouped(network):
        terms = tuple(
            replace(term, values=np.take_along_axis(term.values, columns, 1), place=pairs.place)
            if term.kind == "matrix"
            else term
            for term in network.terms
        )
        outcomes, missing = (
            sparse.csr_array(x.toarray() * inside) for x in (network.outcomes, network.missing)
        )
        return replace(network.with_outcomes(outcomes), missing=missing, terms=terms, group=code)

    groups = Groups("class", pd.RangeIndex(len(sizes)), code)
    return replace(dataset, groups=groups, relations=tuple(map(grouped, dataset.relations)))


TWO = {"relations": {"a": 1, "b": -1}, "directed": {"a": True}}
# One relation of each kind.
EVERY_KIND = {
    "relations": {"plain": 1, "rated": 1, "counted": 0.5, "capped": -1},
    "directed": {"rated": True, "capped": True},
    "tie_family": {"rated": "ordinal", "counted": "count"},
    "max_nominations": {"capped": 3},
}
FACTORISATIONS = {"ratings": Factorisation(), "published ratings": Factorisation(False, 1.5)}
DESIGNS = {
    "joint": lambda: small_dataset(8, CONJUGATE),
    "two lanes": lambda: small_dataset(19, EVERY_FAMILY),
    "network": lambda: small_dataset(8),
    "items": lambda: small_dataset(8, CONJUGATE, network=False, covariate_effects={"age": 0.3}),
    "covariates": lambda: with_pair_matrices(
        small_dataset(8, CONJUGATE, tie_effects=TERMS, covariate_effects={"income": 0.3})
    ),
    "directed": lambda: with_pair_matrices(
        small_dataset(8, {"binary": 2}, directed=True, tie_effects=TERMS)
    ),
    "directed, two lanes": lambda: small_dataset(19, directed=True, tie_effects=TERMS),
    "continuous": lambda: small_dataset(19, {"continuous": 2, "ordinal": 1}, network=False),
    "traits": lambda: with_traits(small_dataset(8, CONJUGATE), (0, 1), (1, 3)),
    "directed traits": lambda: with_traits(
        small_dataset(19, EVERY_FAMILY, directed=True), (4, 0), (1, 5)
    ),
    "named items": lambda: with_traits(small_dataset(8, {"binary": 3}), (0, 1, 2)),
    "traits alone": lambda: with_traits(
        small_dataset(8, CONJUGATE | {"gaussian": 2}, network=False), (0,), (1,), (2, 4)
    ),
    "groups": lambda: with_groups(small_dataset(12, CONJUGATE), 5, 1, 6),
    "groups with traits": lambda: with_groups(
        with_traits(small_dataset(12, CONJUGATE), (0, 1), (1, 3)), 5, 3, 4
    ),
    "groups with named items": lambda: with_groups(
        with_traits(small_dataset(12, {"binary": 3}), (0, 1, 2)), 5, 3, 4
    ),
    "directed groups": lambda: with_groups(
        with_traits(
            with_pair_matrices(small_dataset(32, EVERY_FAMILY, directed=True, tie_effects=TERMS)),
            (4, 0),
        ),
        *(6, 18, 1, 7),
    ),
    "networks of groups": lambda: with_groups(small_dataset(12, tie_effects=TERMS), 7, 5),
    "groups without ties": lambda: with_groups(
        with_traits(small_dataset(12, CONJUGATE, network=False), (0,), (1, 3)), 5, 3, 4
    ),
    "relations": lambda: small_dataset(8, {"binary": 2}, tie_effects=TERMS, **TWO),
    "relations in groups": lambda: with_groups(small_dataset(12, **TWO), 7, 5),
    "ratings of pairs": lambda: small_dataset(8, tie_family="ordinal"),
    "directed ratings": lambda: with_pair_matrices(
        small_dataset(8, tie_family="ordinal", directed=True)
    ),
    "counts of pairs": lambda: small_dataset(8, tie_family="count"),
    "directed counts": lambda: small_dataset(8, tie_family="count", directed=True),
    "large counts": lambda: small_dataset(8, tie_family="count", directed=True, sociality=(0, 2)),
    "cap": lambda: with_pair_matrices(small_dataset(8, directed=True, max_nominations=3)),
    "cap, two lanes": lambda: small_dataset(19, directed=True, max_nominations=5),
    "every kind of tie": lambda: with_groups(
        with_traits(small_dataset(14, {"binary": 3}, **EVERY_KIND), (0, 1)), 8, 6
    ),
    **dict.fromkeys(FACTORISATIONS, lambda: small_dataset(8, 5, network=False)),
} | {name: lambda name=name: small_dataset(10, {name: 2}, network=False) for name in EVERY_FAMILY}
