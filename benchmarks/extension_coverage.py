"""Coverage of 90% intervals for directed ties, covariates, and nominal and count items.

python benchmarks/extension_coverage.py
"""

import joblib
import numpy as np
import pandas as pd

import jlsm
from jlsm.posterior.linear import item_models, pair_logits

NODES, REPLICATES = 100, 400


def covered(draws, truth):
    lower, upper = np.quantile(draws, [0.05, 0.95], axis=0)
    return np.mean((lower < truth) & (truth < upper))


def replicate(seed):
    simulated = jlsm.simulate(
        NODES,
        {"gaussian": 4, "nominal": 4, "count": 4},
        dimension=2,
        levels=3,
        seed=seed,
        directed=True,
        reciprocity=1.5,
        sociality=(-2.5, 0),
        missing_answers=0.05,
        missing_ties=0.05,
        tie_effects={"same(group)": 0.8, "absdiff(age)": -0.4, "sum(age)": 0.2},
        pair_effects={"contact": 0.3},
        covariate_effects={"income": 0.3},
    )
    fit = simulated.model().fit(
        chains=2, warmup=400, draws=500, seed=seed, n_jobs=1, progress=False
    )
    draws, true, network = fit.sample(), simulated.truth.draw, fit.dataset.network
    pairs = np.triu_indices(NODES, 1)
    row = {
        "mode is K": fit.dimension == 2,
        "tie logit": covered(*(pair_logits(d, network, *pairs)[0] for d in (draws, true))),
        "reciprocity": covered(draws.reciprocity, true.reciprocity),
        "covariate effect": covered(draws.covariate_effect, true.covariate_effect),
    }
    covariance = draws.sociality_covariance
    correlation = covariance[:, 0, 1] / np.sqrt(covariance[:, 0, 0] * covariance[:, 1, 1])
    row["sender-receiver correlation"] = covered(correlation, 0.5)
    for index, term in enumerate(network.terms):
        row[term.label] = covered(draws.tie_effect[:, index], true.tie_effect[:, index])
    shares = {}
    for model in item_models(fit.dataset):
        (eta, own), (true_eta, true_own) = (model.parameters(d, slice(None)) for d in (draws, true))
        shares.setdefault(f"{model.item.family} predictor", []).append(covered(eta, true_eta))
        if own.size:
            shares.setdefault(f"{model.item.family} noise", []).append(covered(own, true_own))
    return row | {name: np.mean(values) for name, values in shares.items()}


if __name__ == "__main__":
    table = pd.DataFrame(joblib.Parallel(-1)(map(joblib.delayed(replicate), range(REPLICATES))))
    print(table.agg(["mean", "sem"]).T.round(3).to_string())
