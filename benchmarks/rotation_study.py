"""Whether one factor holds a scale under every rotation, on simulated data.

    python benchmarks/rotation_study.py SCRATCH [datasets at r = 0] [datasets at each other r]

The ties of 200 people follow two factors. Eight ordinal items load 0.7 on one trait, which
correlates r with the first. Fits are kept in the folder SCRATCH, and a second run reads them.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import jlsm

NODES, ITEMS, LOADING = 200, 8, 0.7
ROTATIONS = (None, "varimax", "oblimin", "promax")


def simulate(r, rng):
    position = rng.normal(size=(NODES, 2))
    trait = r * position[:, 0] + np.sqrt(1 - r**2) * rng.normal(size=NODES)
    latent = rng.normal(LOADING * trait[:, None], np.sqrt(1 - LOADING**2), (NODES, ITEMS))
    data = pd.DataFrame(np.digitize(latent, [-1.2, -0.4, 0.4, 1.2])).add_prefix("q")
    sociality = rng.normal(-1.2, 0.4, NODES)
    ties = np.triu(rng.logistic(sociality + sociality[:, None] + position @ position.T) > 0, 1)
    return jlsm.JLSM((ties | ties.T).astype(int), 'ordinal("q*")', data)


def fitted(scratch, r, seed):
    path = Path(scratch) / f"r{r}_{seed}.nc"
    if not path.exists():
        model = simulate(r, np.random.default_rng([seed, round(10 * r)]))
        model.fit(chains=2, warmup=300, draws=300, seed=seed, n_jobs=1, progress=False).save(path)
    return jlsm.load(path)


def measure(fit, rotation):
    loadings, shares = fit.loadings(rotation, standardized=True), fit.factors(rotation)
    table = fit.loadings(rotation, standardized=True, interval=0.9)
    squares = (table["mean"] ** 2 + table["sd"] ** 2).groupby(level="factor").mean()
    scale = shares["items"].idxmax()
    other = loadings.drop(columns=scale).mean().abs().max()
    return {
        "K = 3": fit.dimension == 3,
        "one factor": other < 0.1,
        "ties < 0.01": shares.loc[scale, "ties"] < 0.01,
        "loading": loadings[scale].mean(),
        "other": other,
        "ties": shares.loc[scale, "ties"],
        "gap": (shares["items"] - squares).abs().max(),
        "gap of means": (shares["items"] - (loadings**2).mean()).abs().max(),
    }


def main(scratch, uncorrelated=40, correlated=5):
    Path(scratch).mkdir(parents=True, exist_ok=True)
    rows = []
    for r, count in ((0, uncorrelated), (0.4, correlated), (0.8, correlated)):
        for seed in range(int(count)):
            fit = fitted(scratch, r, seed)
            rows += [{"r": r, "rotation": str(each)} | measure(fit, each) for each in ROTATIONS]
    groups = pd.DataFrame(rows).groupby(["r", "rotation"], sort=False)
    counts = groups[["K = 3", "one factor", "ties < 0.01"]].sum()
    means = groups[["loading", "ties"]].mean().add_prefix("mean ")
    largest = groups[["other", "ties", "gap", "gap of means"]].max().add_prefix("largest ")
    print(pd.concat([counts, means, largest], axis=1).round(4).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
