"""How often the verdict finds a lost trait, in short chains: python -m benchmarks.lost_traits"""

import warnings

import numpy as np
import pandas as pd

from benchmarks.trait_data import simulate_traits
from jlsm import JLSM
from jlsm.posterior.diagnostics.lost_traits import lost_traits

FIRST_SEED, REPLICATES = 200, 20
# A chain is wrong if a trait's similarity is this far from the truth, and sure of it.
FAR, SURE = 0.5, 3
SKEWED = {"gaussian": None, "ordinal": (0.4, 1.0, 1.6), "binary": (1.3,)}
WEAK = {"people": 60, "traits": 1, "families": ("gaussian",) * 3}
DESIGNS = {
    "no factor for the cliques": (0, "gaussian", {}),
    "the same, cliques go with the trait": (0, "gaussian", {"factor_correlation": 0.6}),
    "sound, strong rare answers": (
        "auto",
        "binary",
        WEAK | {"people": 200, "loading": 0.9, "similarity": 0.4},
    ),
} | {
    f"sound, weak {family}, similarity {similarity}": (
        "auto",
        family,
        WEAK | {"loading": loading, "similarity": similarity},
    )
    for family in SKEWED
    for loading, similarity in [(0.4, 0.0), (0.5, 0.8)]
}


def one_chain(dimension, family, design, seed):
    """Whether the chain truly lost a trait, and whether the verdict says so."""
    arguments, truth = simulate_traits(seed=seed, **design)
    data = arguments["data"]
    items = data.filter(regex=r"\d").columns
    if cuts := SKEWED[family]:
        data[items] = np.digitize(data[items], cuts)
        arguments["attributes"] = arguments["attributes"].replace("gaussian", family)
    model = JLSM(**arguments, dimension=dimension, allow="unrelated")
    fit = model.fit(seed=seed, chains=1, warmup=200, draws=80, n_jobs=1, progress=False)
    error = fit.draws.similarity[0] - truth.similarity
    lost = any(np.abs(error.mean(axis=0)) > np.maximum(FAR, SURE * error.std(axis=0)))
    return {"lost": lost, "reported": any(lost_traits(fit.dataset, fit.draws, True))}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, design in DESIGNS.items():
        chains = [one_chain(*design, FIRST_SEED + k) for k in range(REPLICATES)]
        print(name, "(lost, reported):", pd.DataFrame(chains).value_counts().to_dict(), flush=True)
