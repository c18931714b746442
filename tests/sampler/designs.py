"""Small designs that between them reach every branch of the likelihood."""

from dataclasses import replace

import numpy as np

from jlsm.core.dataset import Covariate, TieTerm, Trait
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
    traits = map(Trait, "abc", items, [(0, 1), (1,), ()])
    if (network := dataset.network) and network.directed:
        terms = (TieTerm("sender(age)", "sender", age), TieTerm("receiver(sex)", "receiver", sex))
        dataset = replace(dataset, network=replace(network, terms=network.terms + terms))
    return replace(dataset, traits=tuple(traits), regressors=regressors)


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
    **dict.fromkeys(FACTORISATIONS, lambda: small_dataset(8, 5, network=False)),
} | {name: lambda name=name: small_dataset(10, {name: 2}, network=False) for name in EVERY_FAMILY}
