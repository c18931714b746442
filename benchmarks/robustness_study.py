"""How often the true number of factors is found when items are skewed or hold wild values.

    python benchmarks/robustness_study.py [replicates]

Each simulated dataset has 200 people, no network, and 12 Gaussian items that load 0.5 to 0.9 on
one of two factors. Every condition distorts the same datasets. A wild value lies 10 to 100 sds
out, on either side; the two in one row are both 50 sds high. A fit is two chains of 200 + 200
sweeps. The loading error is that of the root communality, averaged over items and datasets.
"""

import sys

import numpy as np
import pandas as pd

from jlsm import JLSM

PEOPLE, ITEMS, FACTORS = 200, 12, 2


def conditions(clean, rng):
    wild = rng.choice([-1, 1], clean.shape) * rng.uniform(10, 100, clean.shape)
    one_row = clean.copy()
    one_row[0, rng.choice(ITEMS, 2, replace=False)] = 50
    return {
        ("gaussian", "clean"): clean,
        ("continuous", "log-normal"): np.exp(clean),
        ("continuous", "1% wild"): np.where(rng.random(clean.shape) < 0.01, wild, clean),
        ("continuous", "two wild in one row"): one_row,
    }


def replicate(seed):
    rng = np.random.default_rng(seed)
    loading = rng.uniform(0.5, 0.9, ITEMS)
    trait = rng.standard_normal((PEOPLE, FACTORS))[:, np.arange(ITEMS) % FACTORS]
    clean = rng.normal(loading * trait, np.sqrt(1 - loading**2))
    for (family, condition), values in conditions(clean, rng).items():
        model = JLSM(None, f"{family}('y*')", pd.DataFrame(values).add_prefix("y"))
        fit = model.fit(chains=2, draws=200, warmup=200, seed=seed, n_jobs=1, progress=False)
        yield {
            "family": family,
            "items": condition,
            "true K found": fit.dimension == FACTORS,
            "P(true K)": np.mean(fit.draws.dimension == FACTORS),
            "loading error": np.mean(np.sqrt(np.asarray(fit.communalities()).ravel()) - loading),
        }


if __name__ == "__main__":
    replicates = int(sys.argv[1]) if len(sys.argv) > 1 else 40
    rows = []
    for seed in range(replicates):
        rows += replicate(seed)
        print(f"{seed + 1} of {replicates}", file=sys.stderr)
    groups = pd.DataFrame(rows).groupby(["family", "items"], sort=False)
    print(
        groups.agg({"true K found": "sum", "P(true K)": "mean", "loading error": "mean"}).round(3)
    )
