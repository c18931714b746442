"""Short fits with named traits to simulated data, made once, each with its truth."""

import warnings
from functools import cache

import numpy as np

from benchmarks.trait_data import simulate_traits
from jlsm import JLSM

OPEN = ["o1", "o2", "o3", "o4"]
FAMILIES = ("gaussian", "ordinal", "binary", "gaussian")


def short_fit(arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = JLSM(**arguments, **options)
        return model.fit(draws=200, warmup=300, chains=2, seed=1, n_jobs=1, progress=False)


@cache
def joint_fit():
    """A clique goes with trait a. The items ``OPEN`` load on a, and on a factor of their own."""
    effects = {"similarity": -0.4, "popularity": 0.4, "activity": -0.3, "slope": 0.4}
    arguments, truth = simulate_traits(
        150, FAMILIES, directed=True, factor_correlation=0.5, loading=0.7, **effects
    )
    rng, data = np.random.default_rng(1), arguments["data"]
    own = rng.normal(size=len(data))
    for item in OPEN:
        data[item] = 0.4 * truth.scores[:, 0] + 0.7 * own + 0.6 * rng.normal(size=len(data))
    data["age"] = 15 + 2 * data["age"]
    arguments["attributes"] += " + gaussian('o*') + covariate(sex)"
    return short_fit(arguments, dimension=2), truth


@cache
def confirmatory_fit():
    arguments, truth = simulate_traits(300, FAMILIES, network=False, loading=0.7)
    return short_fit(arguments), truth
