"""Do both node updates and NumPyro find one posterior, and do its intervals cover the truth?

python benchmarks/agreement.py     (needs numpyro)
"""

from itertools import combinations

import numpy as np
from numpyro_model import run_nuts
from speed import COVARIATES, DIRECTED, slab_scales, tracked

import jlsm
from jlsm.posterior.diagnostics.chain_statistics import standard_error
from jlsm.posterior.linear import pair_logits

ITEMS = {"gaussian": 3, "binary": 3, "ordinal": 3}


def agreement(title, updates, items, **design):
    model = jlsm.simulate(30, items, dimension=2, seed=1, **design).model(dimension=2)
    sites = {"nuts": run_nuts(model.dataset, 2, *slab_scales(model), 1000, 20_000)[0]}
    for update in updates:
        fit = model.fit(chains=1, draws=20_000, seed=1, network_update=update, progress=False)
        sites[update] = vars(fit.sample())
    moments = {}
    for name, draws in sites.items():
        parts = [tracked(draws, model.dataset, of_ties) for of_ties in (True, False)]
        if model.dataset.network.directed:
            parts += [draws["tie_effect"].T, draws["reciprocity"].ravel()]
        values = np.vstack(parts)
        values = np.vstack([values, (values - values.mean(axis=1, keepdims=True)) ** 2])
        moments[name] = values.mean(axis=1), standard_error(values[:, None].astype(float))
    print(f"{title}: {len(values)} means and variances, in Monte Carlo errors")
    for first, second in combinations(moments, 2):
        (one, error), (other, other_error) = moments[first], moments[second]
        z = (one - other) / np.hypot(error, other_error)
        print(f"  {first} - {second}: RMS {np.sqrt(np.mean(z**2)):.2f}, largest {abs(z).max():.2f}")


def coverage(replicates=60):
    for name, sociality in (("dense", (-0.5, 0.5)), ("sparse", (-3, -1))):
        shares = []
        for seed in range(replicates):
            simulated = jlsm.simulate(60, ITEMS, dimension=2, seed=seed, sociality=sociality)
            fit = simulated.model(dimension=2).fit(chains=2, draws=500, seed=seed, progress=False)
            pairs = np.triu_indices(60, 1)
            logits = pair_logits(fit.sample(), fit.dataset.network, *pairs)[0]
            lower, upper = np.quantile(logits, [0.05, 0.95], axis=0)
            truth = simulated.truth.tie_logits().to_numpy()[pairs]
            shares.append(np.mean((lower < truth) & (truth < upper)))
        error = np.std(shares) / np.sqrt(replicates)
        print(f"90% intervals of tie logits, {name}: {np.mean(shares):.3f} ± {error:.3f}")


if __name__ == "__main__":
    agreement("The paper's model", ("hmc", "gibbs"), ITEMS)
    every_family = ITEMS | {"nominal": 3, "count": 3}
    agreement("With every extension", ("hmc",), every_family, **DIRECTED, **COVARIATES)
    coverage()
