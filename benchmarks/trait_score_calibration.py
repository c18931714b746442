"""Coverage of new people's trait scores: python -m benchmarks.trait_score_calibration"""

import warnings

import pandas as pd

from benchmarks.trait_data import simulate_traits
from jlsm import JLSM

FITTED, NEW, REPLICATES = 150, 20, 50
EFFECTS = {"similarity": 0.5, "popularity": -0.4, "curvature": -0.2, "slope": 0.5}


def coverage(seed):
    """Odd seeds have directed ties, with sender and receiver terms."""
    directed = bool(seed % 2)
    arguments, truth = simulate_traits(
        FITTED + NEW, ("ordinal",) * 4, directed=directed, seed=seed, **EFFECTS
    )
    ties, data, known = arguments["network"], arguments["data"], truth.scores[:FITTED]
    arguments |= {"network": ties[:FITTED, :FITTED], "data": data[:FITTED]}
    terms = "sender(age) + receiver(sex)" if directed else None
    model = JLSM(**arguments, tie_covariates=terms, dimension=1)
    fit = model.fit(seed=seed, chains=1, warmup=200, draws=200, n_jobs=1, progress=False)
    true = (truth.scores - known.mean(axis=0)) / known.std(axis=0)

    def covered(table, scores):
        table, scores = table[table.index.get_level_values(1).isin(["a", "b"])], scores.ravel()
        return ((table["lower"] < scores) & (scores < table["upper"])).mean()

    options = {"standardized": True, "interval": 0.9}
    found = {"fitted people": covered(fit.positions(**options), true[:FITTED])}
    for name, network in ("answers", None), ("both", pd.DataFrame(ties).iloc[FITTED:, :FITTED]):
        found[name] = covered(fit.score(data[FITTED:], network, **options), true[FITTED:])
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(pd.DataFrame(map(coverage, range(REPLICATES))).agg(["mean", "sem"]).round(3))
