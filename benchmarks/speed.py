"""Effective draws a second: our default, our Gibbs update, and NumPyro's NUTS told the dimension.

python benchmarks/speed.py [--cases WORD] [--cores 2] [--no-gibbs] [--avx2]

It needs numpyro, and Linux.
Each run is one chain in a fresh process that is held to one core. The median is that of the bulk
ESS of the logits of 300 random pairs in the first relation, or with no network the predictors of
300 random answers. The slowest is the least over those, the predictors, the variances, and K unless
it is all but certain. The time is that after warm-up. Whole-fit time leaves out our compiling, and
includes NumPyro's.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from queue import Queue

import numpy as np
import pandas as pd
from trait_data import simulate_traits

import jlsm
from jlsm.families.ties.terms import term_values
from jlsm.posterior.diagnostics.chain_statistics import r_hat_and_ess
from jlsm.posterior.linear import covariate_matrix
from jlsm.sampler.state.problem import build_problem

DIMENSION = 3
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+f16c,+popcnt,+lzcnt,+sse4.2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
SPARSE = {"sociality": (-3.3, -2.3)}
ALONE = {"network": False}
DIRECTED = {"directed": True, "reciprocity": 1.5}
COVARIATES = {
    "tie_effects": {"same(group)": 0.8, "absdiff(age)": -0.4, "sum(age)": 0.2},
    "covariate_effects": {"income": 0.3},
}


def mixed(count):
    return dict.fromkeys(["gaussian", "binary", "ordinal"], count // 3)


NETWORKS = {
    "1000 dense, 60 mixed": (1000, mixed(60), {}),
    "1000 sparse, 30 mixed": (1000, mixed(30), SPARSE),
    "300 dense, 60 gaussian": (300, {"gaussian": 60}, {}),
    "300 dense, 60 binary": (300, {"binary": 60}, {}),
    "300 sparse, 20 gaussian": (300, {"gaussian": 20}, SPARSE),
    "300 sparse, 20 ordinal": (300, {"ordinal": 20}, SPARSE),
    "100 dense, 20 gaussian": (100, {"gaussian": 20}, {}),
    "100 dense, 20 ordinal": (100, {"ordinal": 20}, {}),
    "100 sparse, 20 binary": (100, {"binary": 20}, {"sociality": (-3, -1)}),
    "100 sparse, 21 mixed": (100, mixed(21), {"sociality": (-3, -1)}),
}
ITEMS_ALONE = {
    "1000 alone, 20 gaussian": (1000, {"gaussian": 20}, ALONE),
    "1000 alone, 20 binary": (1000, {"binary": 20}, ALONE),
    "1000 alone, 20 ordinal": (1000, {"ordinal": 20}, ALONE),
}
# The Gibbs update takes neither these nor traits.
EXTENSIONS = {
    "1000 sparse directed, 30 mixed": (1000, mixed(30), SPARSE | DIRECTED),
    "300 sparse directed, 21 mixed": (300, mixed(21), SPARSE | DIRECTED),
    "100 dense directed, 21 mixed": (100, mixed(21), DIRECTED),
    "300 sparse, 21 mixed, covariates": (300, mixed(21), SPARSE | COVARIATES),
    "100 dense directed, 21 mixed, covariates": (100, mixed(21), DIRECTED | COVARIATES),
    "300 sparse, 20 nominal": (300, {"nominal": 20}, SPARSE),
    "300 sparse, 20 count": (300, {"count": 20}, SPARSE),
    "1000 alone, 20 nominal": (1000, {"nominal": 20}, ALONE),
    "1000 alone, 20 count": (1000, {"count": 20}, ALONE),
}
# Five items a trait. A network has one unnamed factor beside them.
ALIKE = {"similarity": 0.4, "popularity": -0.2, "factor_correlation": 0.3}
TRAITS = {
    "150 undirected, 2 traits, 10 gaussian": (150, ["gaussian"] * 5, ALIKE),
    "150 directed, 2 traits, 10 ordinal": (150, ["ordinal"] * 5, ALIKE | {"directed": True}),
    "300 undirected, 2 traits, 10 ordinal": (300, ["ordinal"] * 5, ALIKE),
    "1000 alone, 3 traits, 15 gaussian": (1000, ["gaussian"] * 5, ALONE | {"traits": 3}),
}
THREE = {"relations": {"a": 1, "b": [1, 0.5, 0], "c": [-1, 0, 1]}, "sociality": (-2, 0)}
CAPPED = {"directed": True, "max_nominations": 5}
RELATIONS = {
    "100 directed, 3 relations": (100, mixed(21), DIRECTED | THREE),
    "200 undirected, 3 relations": (200, mixed(21), THREE),
    "100 directed ratings": (100, mixed(21), DIRECTED | {"tie_family": "ordinal"}),
    "100 undirected counts": (100, mixed(21), {"tie_family": "count", "sociality": (-2, -1)}),
    "150 capped at 5, sparse": (150, mixed(21), CAPPED | SPARSE),
    "150 capped at 5, binding": (150, mixed(21), CAPPED | {"sociality": (-2.4, -1.4)}),
}
GROUPS = {
    "Undirected networks": NETWORKS,
    "Items alone": ITEMS_ALONE,
    "Extensions": EXTENSIONS,
    "Traits": TRAITS,
    "Relations": RELATIONS,
}
CASES = NETWORKS | ITEMS_ALONE | EXTENSIONS | TRAITS | RELATIONS
GROUP_OF = {case: name for name, group in GROUPS.items() for case in group}


def slab_scales(model):
    priors = build_problem(model.dataset, model.specification).specification.priors
    return priors.slab_scale, priors.item_scale


def tracked(sites, dataset, of_ties):
    """The logits or predictors that ESS is measured on, as (quantity, draw)."""
    rng, position = np.random.default_rng(0), sites["position"]
    nodes = position.shape[1]
    first = rng.integers(nodes, size=300)
    if of_ties:
        pairs, group = dataset.pairs, dataset.pairs.group[first]
        place = (pairs.place[first] + rng.integers(1, pairs.sizes[group])) % pairs.sizes[group]
        second = pairs.order[pairs.start[group] + place]
        if dataset.groups:
            position = position - sites["group_mean"][:, pairs.group]
        base = sites["sociality"][:, first, 0] + sites["sociality"][:, second, -1]
        for term, effect in zip(dataset.network.terms, sites["tie_effect"].T, strict=True):
            base = base + effect[:, None] * term_values(term, first, second)
        partner = position[:, second]
        if np.size(sites.get("tie_weight", ())):
            partner *= sites["tie_weight"]
        if dataset.traits:
            partner[..., : len(dataset.traits)] *= sites["similarity"][:, None]
    else:
        item = rng.integers(sites["loading"].shape[1], size=300)
        effects = sites["covariate_effect"][:, item] * covariate_matrix(dataset)[first]
        base, partner = sites["intercept"][:, item] + effects.sum(axis=2), sites["loading"][:, item]
    return (base + (position[:, first] * partner).sum(axis=2)).T


def spreads(sites):
    """The variances of socialities, of positions, and of what they add to each item."""
    position = sites["position"] - sites["position"].mean(axis=1, keepdims=True)
    covariance = position.mT @ position / position.shape[1]
    common = ((sites["loading"] @ covariance) * sites["loading"]).sum(axis=2)
    if not np.size(sites.get("sociality", ())):
        return common.T
    return np.vstack([common.T, np.einsum("dff->d", covariance), sites["sociality"].var(axis=1).T])


def build(case):
    """The model, and the true number of unnamed factors."""
    nodes, items, options = CASES[case]
    if case in TRAITS:
        arguments, _ = simulate_traits(nodes, items, seed=7, **options)
        return jlsm.JLSM(**arguments), int("network" in arguments)
    priors = jlsm.Priors(reciprocity_variance=0) if "max_nominations" in options else None
    return jlsm.simulate(nodes, items, DIMENSION, seed=7, **options).model(priors=priors), DIMENSION


def measure(case, sampler):
    warnings.simplefilter("ignore", jlsm.ConvergenceWarning)
    model, dimension = build(case)
    large = len(model.dataset.nodes) * bool(model.dataset.relations) > 500
    if sampler == "nuts":
        from numpyro_run import run_nuts

        began, lengths = time.perf_counter(), (250, 250) if large else (500, 1000)
        sites, seconds = run_nuts(model.dataset, dimension, *slab_scales(model), *lengths)
    else:
        shared = {"chains": 1, "seed": 1, "progress": False, "network_update": sampler}
        model.fit(warmup=1, draws=4, **shared)
        warmup, draws = (300, 500) if large and sampler == "gibbs" else (1000, 2000)
        began, start = time.perf_counter(), 5 if dimension else None
        fit = model.fit(warmup=warmup, draws=draws, start_dimension=start, **shared)
        sites, seconds = vars((fit.by_relation or [fit])[0].sample()), fit.run.sampling_seconds
    whole = time.perf_counter() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    first = replace(model.dataset, relations=model.dataset.relations[:1])
    quantities = tracked(sites, first, of_ties=bool(first.relations))
    rate = r_hat_and_ess(quantities[:, None])[1] / seconds
    others = [tracked(sites, model.dataset, of_ties=False), spreads(sites)]
    if sampler != "nuts" and np.mean(sites["dimension"] == fit.dimension) < 0.95:
        others.append(sites["dimension"])
    slowest = min(rate.min(), r_hat_and_ess(np.vstack(others)[:, None])[1].min() / seconds)
    return {"median": np.median(rate), "slowest": slowest, "fit s": whole, "MB": peak}


def main(cases, cores, gibbs):
    free = Queue()
    for core in sorted(os.sched_getaffinity(0))[:cores]:
        free.put(core)

    def run(job):
        core = free.get()
        command = ["taskset", "-c", str(core), sys.executable, __file__, "--one", *job]
        try:
            result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        finally:
            free.put(core)
        print(*job, result, file=sys.stderr)
        return result

    jobs = [
        (case, sampler)
        for case in cases
        for sampler in ("nuts", "hmc", "gibbs")
        if sampler != "gibbs" or (gibbs and case in NETWORKS | ITEMS_ALONE)
    ]
    with ThreadPoolExecutor(cores) as pool:
        table = pd.DataFrame(pool.map(run, jobs), pd.MultiIndex.from_tuples(jobs))
    nuts = table.xs("nuts", level=1).reindex(table.index, level=0)
    table[["median / NUTS", "slowest / NUTS"]] = (table / nuts)[["median", "slowest"]].to_numpy()
    print(table.round(1).to_string())
    ratios = table.xs("hmc", level=1)[["median / NUTS", "slowest / NUTS"]]
    for name, part in ratios.groupby(GROUP_OF):
        for column, ratio in part.items():
            mean = np.exp(np.log(ratio).mean())
            print(f"{name}, {column}: geometric mean {mean:.0f}, worst {ratio.min():.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default="", help="a group, or a pattern in the cases' names")
    parser.add_argument("--cores", type=int, default=1, help="how many runs go side by side")
    parser.add_argument("--no-gibbs", action="store_true", help="leave out the Gibbs update")
    parser.add_argument("--avx2", action="store_true", help="hold both samplers to AVX2")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        print(json.dumps(measure(*arguments.one)))
    else:
        os.environ |= AVX2 if arguments.avx2 else {}
        chosen = GROUPS.get(arguments.cases) or [c for c in CASES if re.search(arguments.cases, c)]
        main(chosen, arguments.cores, not arguments.no_gibbs)
