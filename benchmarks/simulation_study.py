"""The simulations of Lv, Tang and Zhang (2025), under our priors and theirs, and harder designs.

python benchmarks/simulation_study.py paper [--replicates 60]
python benchmarks/simulation_study.py harder

Replicates of the paper's designs take Gaussian, binary, ordinal and mixed items in turn. To keep
the study short, each fit is two chains, from K = 0 and K = 15, of 500 + 1,500 sweeps.
"""

import argparse
import re
import time
import warnings

import joblib
import numpy as np
import pandas as pd

import jlsm
from jlsm.posterior.frame.alignment import align

FAMILIES = ("gaussian", "binary", "ordinal")
DESIGNS = {
    "n 50, q 10": (50, 10, {}),
    "n 100, q 20": (100, 20, {}),
    "n 150, q 30": (150, 30, {}),
    "n 300, q 60": (300, 60, {}),
    "n 100, q 20, sparse": (100, 20, {"sociality": (-3, -1)}),
}
# The designs that are also fitted from each side alone.
SPLIT = ("n 100, q 20", "n 100, q 20, sparse")
PARTS = {"joint": {}, "network": {"attributes": None}, "items": {"network": None}}
PRIORS = {"default": jlsm.Priors(), "paper": jlsm.Priors.paper()}

HARDER = {
    "K = 0": (20, 100, 21, {"dimension": 0}),
    "K = 1": (20, 100, 21, {"dimension": 1}),
    "K = 8": (5, 300, 60, {"dimension": 8}),
    "2 shared, 1 items only, 1 ties only": (
        10,
        200,
        30,
        {"dimension": 4, "item_only_factors": 1, "tie_only_factors": 1},
    ),
    "items alone, n 3,000": (3, 3000, 30, {"network": False}),
    "n 2,000, dense": (2, 2000, 21, {}),
    "n 2,000, sparse": (2, 2000, 21, {"sociality": (-4.5, -2.5)}),
}


def mixed(count):
    return {name: len(range(first, count, 3)) for first, name in enumerate(FAMILIES)}


def rmse(estimate, truth):
    return np.sqrt(np.mean((estimate - truth) ** 2))


def mean_gram(draws):
    flat = draws.swapaxes(0, 2).reshape(draws.shape[2], -1)
    return flat @ flat.T / (draws.shape[0] * draws.shape[1])


def errors(fit, truth):
    """The paper's RMSEs, with the truth centred as the fit's draws are."""
    draws, true = align(fit.draws, fit.frame), truth.draw
    centre = true.position[0].mean(axis=0)
    position, loading = true.position[0] - centre, true.loading[0]
    found = {"ZZ'": rmse(mean_gram(draws.position), position @ position.T)}
    if fit.dataset.network:
        sociality = true.sociality[0, :, 0] + position @ centre + centre @ centre / 2
        found["a"] = rmse(draws.sociality.mean(axis=(0, 1))[:, 0], sociality)
    if fit.dataset.items:
        found["g"] = rmse(draws.intercept.mean(axis=(0, 1)), true.intercept[0] + loading @ centre)
        found["BB'"] = rmse(mean_gram(draws.loading), loading @ loading.T)
    return found


def paper_replicate(design, seed, which):
    warnings.simplefilter("ignore", jlsm.ConvergenceWarning)
    nodes, count, options = DESIGNS[design]
    family = (*FAMILIES, "mixed")[seed % 4]
    items = mixed(count) if family == "mixed" else {family: count}
    simulated, rows = jlsm.simulate(nodes, items, seed=seed, **options), []
    for part in PARTS if design in SPLIT else ["joint"]:
        for name in which:
            model = simulated.model(priors=PRIORS[name], **PARTS[part])
            fit = model.fit(chains=2, warmup=500, draws=1500, seed=seed, n_jobs=1, progress=False)
            row = {"design": design, "part": part, "priors": name, "family": family}
            row |= {"mode is K": fit.dimension == 3, "P(K)": np.mean(fit.draws.dimension == 3)}
            rows.append(row | errors(fit, simulated.truth))
    return rows


def paper(replicates, which):
    jobs = [
        joblib.delayed(paper_replicate)(d, seed, which)
        for d in DESIGNS
        for seed in range(replicates)
    ]
    table = pd.DataFrame([row for rows in joblib.Parallel(-1)(jobs) for row in rows])
    joint = table[table["part"] == "joint"]
    for rows, keys in ((table, ["design", "part", "priors"]), (joint, ["family", "priors"])):
        print(rows.groupby(keys, sort=False).mean(numeric_only=True).round(3).to_string(), "\n")


def harder(word, most):
    """Default fits, from all four default starts."""
    warnings.simplefilter("ignore", jlsm.ConvergenceWarning)
    for name, (replicates, nodes, items, options) in HARDER.items():
        if not re.search(word, name):
            continue
        rows, replicates = [], min(replicates, most)
        for seed in range(replicates):
            simulated, began = (
                jlsm.simulate(nodes, mixed(items), seed=seed, **options),
                time.monotonic(),
            )
            fit, truth = simulated.model().fit(seed=seed, progress=False), simulated.truth.dimension
            chance = fit.dimension_probabilities.get(truth, 0)
            rows.append([fit.dimension == truth, chance, fit.converged, time.monotonic() - began])
        right, chance, converged, seconds = np.mean(rows, axis=0)
        print(
            f"{name}: mode right in {right * replicates:.0f} of {replicates}, mean P(K) "
            f"{chance:.2f}, converged {converged * replicates:.0f}, {seconds:.0f} s a fit",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["paper", "harder"])
    parser.add_argument("--replicates", type=int, default=60)
    parser.add_argument("--priors", nargs="+", choices=PRIORS, default=list(PRIORS))
    parser.add_argument("--designs", default="", help="a pattern in the harder designs' names")
    arguments = parser.parse_args()
    if arguments.study == "paper":
        paper(arguments.replicates, arguments.priors)
    else:
        harder(arguments.designs, arguments.replicates)
