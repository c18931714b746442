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


def with_pair_matrices(dataset):
    network = dataset.network
    both = np.random.default_rng(0).normal(3, 2, (2, *network.ties.shape))
    distance, contact = both if network.directed else both + both.mT
    terms = (TieTerm("distance", "matrix", distance), TieTerm("contact", "matrix", contact))
    return replace(dataset, network=replace(network, terms=network.terms + terms))


def with_traits(dataset, *items):
    """A trait for each tuple of items. The first has two regressors, and the second one."""
    age, sex = np.random.default_rng(1).normal(3, 2, (2, len(dataset.nodes)))
    regressors = (Covariate("age", age, "age"), Covariate("sex", 1.0 * (sex > 3), "sex"))
    traits = map(Trait, "abc", items, [(0, 1), (1,), ()], strict=False)
    if (network := dataset.network) and network.directed:
        terms = (TieTerm("sender(age)", "sender", age), TieTerm("receiver(sex)", "receiver", sex))
        dataset = replace(dataset, network=replace(network, terms=network.terms + terms))
    return replace(dataset, traits=tuple(traits), regressors=regressors)


def with_groups(dataset, *sizes):
    """Groups of these sizes, whose nodes are shuffled together."""
    code = np.random.default_rng(2).permutation(np.arange(len(sizes)).repeat(sizes))
    dataset = replace(dataset, groups=Groups("class", pd.RangeIndex(len(sizes)), code))
    if not (network := dataset.network):
        return dataset
    pairs, inside = PairSet(code), code[:, None] == code
    columns = np.array([np.resize(members, max(sizes)) for members in pairs.members()])[code]
    terms = tuple(
        replace(term, values=np.take_along_axis(term.values, columns, 1), place=pairs.place)
        if term.kind == "matrix"
        else term
        for term in network.terms
    )
    ties, missing = (
        sparse.csr_array(x.toarray() & inside) for x in (network.ties, network.missing)
    )
    return replace(
        dataset, network=replace(network, ties=ties, missing=missing, terms=terms, group=code)
    )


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
    **dict.fromkeys(FACTORISATIONS, lambda: small_dataset(8, 5, network=False)),
} | {name: lambda name=name: small_dataset(10, {name: 2}, network=False) for name in EVERY_FAMILY}
