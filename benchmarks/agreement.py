"""Do both node updates and NumPyro find one posterior, and do its intervals cover the truth?

python benchmarks/agreement.py [--designs WORD] [--draws 20000]     (needs numpyro)

Differences are in Monte Carlo standard errors, so their RMS is near 1 if the samplers agree.
"""

import argparse
from itertools import combinations

import numpy as np
from numpyro_run import run_nuts
from speed import COVARIATES, DIRECTED, slab_scales, tracked
from trait_data import simulate_traits

import jlsm
from jlsm.posterior.diagnostics.chain_statistics import standard_error
from jlsm.posterior.likeness import correlation_across
from jlsm.posterior.linear import pair_logits

ITEMS = {"gaussian": 3, "binary": 3, "ordinal": 3}
TRAIT_ITEMS = ("gaussian", "ordinal", "binary", "gaussian", "ordinal")


def without_traits(items, **design):
    return jlsm.simulate(30, items, dimension=2, seed=1, **design).model(dimension=2)


def directed_traits():
    """Both traits name a4, and neither names b5."""
    effects = {"similarity": 0.5, "popularity": -0.3, "activity": 0.3, "curvature": -0.1}
    design = {"factor_correlation": 0.4, "slope": 0.5, "loading": 0.75, "sociality": -0.9}
    arguments, _ = simulate_traits(50, TRAIT_ITEMS, directed=True, seed=1, **effects, **design)
    # Away from mean 0 and sd 1, a slip in the units shows.
    arguments["data"]["age"] = 15 + 2 * arguments["data"]["age"]
    arguments["traits"] = "a =~ a1 + a2 + a3 + a4 + a5; b =~ b1 + b2 + b3 + b4 + a4; a ~ age"
    return jlsm.JLSM(**arguments, tie_covariates="sender(age) + receiver(sex)", dimension=1)


def traits_alone():
    arguments, _ = simulate_traits(60, TRAIT_ITEMS, 3, network=False, loading=0.75, seed=1)
    arguments["traits"] += "; b ~ sex"
    return jlsm.JLSM(**arguments, dimension=0)


def small_groups():
    """NUTS cannot reflect a group's factor, so groups are small enough to turn through zero."""
    sizes = [3, 3, 4, 4, 5, 5, 6, 6, 7, 9]
    traits = {
        "a": {"items": 3, "loadings": 1.2, "similarity": 0.4, "regressors": {"age": 0.3}},
        "b": {"items": {"gaussian": 2, "ordinal": 1}, "loadings": 1.2, "couplings": [0.4]},
    }
    groups = {"groups": sizes, "intraclass": 0.3, "group_sociality_sd": 0.5}
    ties = {"directed": True, "reciprocity": 1, "tie_effects": {"same(sex)": 0.5}}
    made = jlsm.simulate(sum(sizes), {"binary": 1}, 1, traits=traits, seed=1, **groups, **ties)
    return made.model(dimension=1)


DESIGNS = {
    "The paper's model": (lambda: without_traits(ITEMS), ("hmc", "gibbs")),
    "With every extension": (
        lambda: without_traits(ITEMS | {"nominal": 3, "count": 3}, **DIRECTED, **COVARIATES),
        ("hmc",),
    ),
    "Two traits, directed ties": (directed_traits, ("hmc",)),
    "Three traits, no network": (traits_alone, ("hmc",)),
    "Ten small groups": (small_groups, ("hmc",)),
}


def trait_quantities(draws, dataset):
    count = len(dataset.traits)
    covariance, slope = draws["position_covariance"], draws["position_slope"]
    found = {
        "loadings": draws["loading"][..., :count],
        "trait scores": draws["position"][..., :count],
        "trait correlations": covariance[:, *np.triu_indices(count, 1)],
        "residual variances": covariance.diagonal(axis1=1, axis2=2),
        "regressor effects": np.dstack([slope, draws["position_mean"]])[:, :count],
    }
    if network := dataset.network:
        found |= {
            "similarity": draws["similarity"],
            "popularity": draws["popularity"][:, -1],
            "activity": draws["popularity"][:, :-1],
            "curvature": draws["curvature"],
            "mean sociality": draws["sociality_mean"].mean(axis=1),
            "factor with traits": covariance[:, count:, :count] ** 2,  # A factor has no sign.
            "likeness": correlation_across(network.ties, found["trait scores"]),
        }
    return found


def group_quantities(draws, dataset):
    count, between = len(dataset.traits), draws["between_covariance"]
    mean = draws["group_mean"]
    within = (draws["position"] - mean[:, dataset.groups.code])[..., count:]
    return {
        "group means": mean[..., :count],
        "intraclass": between.diagonal(axis1=1, axis2=2)[:, :count],
        "between covariances": between[:, *np.triu_indices(count, 1)],
        "factor mean sizes": abs(mean[..., count:]),
        "factor sizes within": abs(within),
        "group socialities": draws["group_sociality"],
        "their sd and slope": np.column_stack(
            [draws["group_sociality_variance"] ** 0.5, draws["size_effect"]]
        ),
    }


def quantities(draws, dataset):
    """What is compared, by kind, with the draws first."""
    found = {"item predictors": tracked(draws, dataset, of_ties=False).T}
    if dataset.network:
        found["tie logits"] = tracked(draws, dataset, of_ties=True).T
    if dataset.network and dataset.network.directed:
        found["tie effects"] = np.column_stack([draws["tie_effect"], draws["reciprocity"]])
    if dataset.groups:
        found |= group_quantities(draws, dataset)
    return found | (trait_quantities(draws, dataset) if dataset.traits else {})


def moments(values):
    """The means and then the variances of all that is not fixed, and their errors."""
    values = values.reshape(len(values), -1).T.astype(float)
    values = values[values.std(axis=1) > 1e-5]
    values = np.vstack([values, (values - values.mean(axis=1, keepdims=True)) ** 2])
    return values.mean(axis=1), standard_error(values[:, None])


def agreement(title, model, updates, draws):
    dataset = model.dataset
    sites = {"nuts": run_nuts(dataset, model.dimension, *slab_scales(model), 1000, draws)[0]}
    for update in updates:
        fit = model.fit(chains=1, draws=draws, seed=1, network_update=update, progress=False)
        sites[update] = vars(fit.sample())
    found = {
        name: {kind: moments(part) for kind, part in quantities(sample, dataset).items()}
        for name, sample in sites.items()
    }
    print(f"{title}: {sites['nuts']['diverging'].sum()} of NUTS's {draws} draws diverged")
    for first, second in combinations(found, 2):
        gaps = {}
        for kind, (one, error) in found[first].items():
            other, other_error = found[second][kind]
            gaps[kind] = (one - other) / np.hypot(error, other_error)
        print(f"  {first} - {second}, means and variances")
        for kind, z in (gaps | {"all": np.concatenate(list(gaps.values()))}).items():
            rms, largest = np.sqrt(np.mean(z**2)), abs(z).max()
            print(f"    {kind:20}{len(z):5}  RMS {rms:.2f}, largest {largest:.2f}", flush=True)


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", default="", help="a part of their titles, or 'coverage'")
    parser.add_argument("--draws", type=int, default=20_000)
    options = parser.parse_args()
    for title, (build, updates) in DESIGNS.items():
        if options.designs in title:
            agreement(title, build(), updates, options.draws)
    if options.designs in ("", "coverage"):
        coverage()
