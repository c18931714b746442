"""Fit indices of true models beside classical estimates: python -m benchmarks.fit_index_study

The classical SRMR is that of maximum likelihood for Gaussian items, and for the others that of
least squares on polychoric correlations, which are estimated here by two-step maximum likelihood.
"""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import optimize, stats

from benchmarks.trait_data import simulate_traits
from jlsm import JLSM

PEOPLE, EACH, REPLICATES = 300, 4, 8
POINTS, WEIGHTS = np.polynomial.legendre.leggauss(20)


def polychoric(one, other):
    table = pd.crosstab(one, other).to_numpy()
    x, y = (stats.norm.ppf(np.r_[0, table.sum(k).cumsum()] / len(one)).clip(-8, 8) for k in (1, 0))
    x, y = np.meshgrid(x, y, indexing="ij")

    def loss(correlation):
        # Plackett: the distribution function's slope in the correlation is the density.
        r = (correlation * (POINTS + 1) / 2)[:, None, None]
        density = np.exp((2 * r * x * y - x**2 - y**2) / (2 - 2 * r**2)) / np.sqrt(1 - r**2)
        below = stats.norm.cdf(x) * stats.norm.cdf(y)
        below += np.tensordot(WEIGHTS, density, 1) * correlation / (4 * np.pi)
        return -np.sum(table * np.log(np.diff(np.diff(below, axis=0)).clip(1e-12)))

    return optimize.minimize_scalar(loss, bounds=(-0.95, 0.95)).x


def classical_srmr(answers, family):
    observed, size = np.corrcoef(answers.T), 2 * EACH
    for j, k in combinations(range(size), 2) if family != "gaussian" else ():
        observed[j, k] = observed[k, j] = polychoric(answers[:, j], answers[:, k])

    def implied(x):
        between = np.kron([[1, x[-1]], [x[-1], 1]], np.ones((EACH, EACH)))
        return np.where(np.eye(size), 1, np.outer(x[:-1], x[:-1]) * between)

    def loss(x):
        if family != "gaussian":
            return np.sum((observed - implied(x)) ** 2)
        return np.linalg.slogdet(implied(x))[1] + np.trace(np.linalg.solve(implied(x), observed))

    best = optimize.minimize(loss, np.full(size + 1, 0.5), bounds=[(-0.99, 0.99)] * (size + 1)).x
    return np.sqrt(np.mean((observed - implied(best))[np.triu_indices(size)] ** 2))


def one_fit(family, network, seed):
    arguments, _ = simulate_traits(
        PEOPLE, (family,) * EACH, loading=0.65, network=network, similarity=0.4, seed=seed
    )
    fit = JLSM(**arguments).fit(seed=seed, chains=2, draws=200, n_jobs=1, progress=False)
    answers = arguments["data"].filter(regex=r"\d").to_numpy()
    return {**fit.fit_indices()["mean"], "classical SRMR": classical_srmr(answers, family)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for design in [("gaussian", False), ("ordinal", False), ("binary", False), ("gaussian", True)]:
        table = pd.DataFrame([one_fit(*design, seed) for seed in range(REPLICATES)])
        table["gap"] = (table["SRMR"] - table["classical SRMR"]).abs()
        print(design, table.agg(["mean", "max"]).round(3), sep="\n", flush=True)
