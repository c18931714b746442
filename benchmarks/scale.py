"""Time and memory through the calls that users make. Run each case in a process of its own.

python benchmarks/scale.py CASE [FOLDER]

kernel     the tie gradient, and a directed sweep beside an undirected one
first      importing, and the first fit with nothing compiled
paper      default fits of the paper's n = 100 design
growth     each method's time over that of a default fit, from few nodes to many
10000      a simulated sparse network of 10,000 nodes
bfi, cora, twitch_engb     public data in FOLDER/data
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from matplotlib import pyplot
from public_data import public_model

import jlsm
from jlsm.core.specification import Specification
from jlsm.sampler.density.log_posterior import fill_gradient
from jlsm.sampler.density.workspace import make_workspace
from jlsm.sampler.state.chain_state import first_state
from jlsm.sampler.state.problem import build_problem

QUIET = {"seed": 1, "progress": False}
MIXED = {"gaussian": 7, "binary": 7, "ordinal": 6}
# The large networks get one short chain for each of two cores.
SHORT = {"chains": 2, "warmup": 150, "draws": 150}


def seconds(function, *arguments, **options):
    began = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - began, result


def report(name, model, **options):
    jlsm.JLSM.from_dataset(model.dataset, 0).fit(chains=1, warmup=0, draws=4, **QUIET)
    elapsed, fit = seconds(model.fit, **QUIET, **options)
    table, run = fit.diagnostics(), fit.run
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{name}: {elapsed:.1f} s, {peak:.2f} GB, {len(run.start_dimension)} chains of "
        f"{run.warmup} + {run.sweeps} sweeps, converged {fit.converged}, R-hat median "
        f"{table.r_hat.median():.3f} and largest {table.r_hat.max():.3f}",
        flush=True,
    )
    return fit


@numba.njit
def gradients(target, work, factors, count):
    for _ in range(count):
        fill_gradient(target, work, factors)


def kernel():
    model = jlsm.simulate(3000, 0, 4, seed=1).model(dimension=4)
    problem = build_problem(model.dataset, Specification(4, model.priors))
    work = make_workspace(problem.target, 4)
    work.proposal[:] = first_state(problem, 4, np.random.default_rng(1)).values
    gradients(problem.target, work, 4, 1)
    elapsed, _ = seconds(gradients, problem.target, work, 4, 500)
    print(f"tie gradient: {elapsed / 500 / (3000 * 2999 / 2) * 1e9:.2f} ns a pair")
    for nodes in (100, 300, 1000):
        sweeps = []
        for options in ({}, {"directed": True, "reciprocity": 1.5}):
            model = jlsm.simulate(nodes, 0, sociality=(-3, -1), seed=1, **options).model()
            fit = model.fit(chains=1, warmup=500, draws=300_000 // nodes, **QUIET)
            sweeps.append(fit.run.sampling_seconds / fit.run.sweeps * 1e3)
        ratio = sweeps[1] / sweeps[0]
        print(
            f"{nodes} nodes: a sweep takes {sweeps[0]:.2f} ms, and directed {ratio:.1f} times that"
        )


def first():
    script = (
        "import time; began = time.perf_counter(); import jlsm; imported = time.perf_counter()\n"
        f"jlsm.simulate(100, {MIXED}, seed=1).model().fit(draws=4, warmup=4, progress=False)\n"
        "print(f'import {imported - began:.2f} s, then {time.perf_counter() - imported:.1f} s')"
    )
    with tempfile.TemporaryDirectory() as folder:
        for label in ("nothing compiled", "compiled"):
            print(label, end=": ", flush=True)
            subprocess.run(
                [sys.executable, "-c", script],
                env=os.environ | {"NUMBA_CACHE_DIR": folder},
                check=True,
            )


def paper():
    for items in ({"gaussian": 20}, {"binary": 20}, {"ordinal": 20}, MIXED):
        for seed in range(3):
            report(items, jlsm.simulate(100, items, seed=seed).model())


def methods(fit, data, folder):
    """Every public method that describes this fit, with the arguments that it needs."""
    arguments = {"score": [data[:50]], "save": [folder / "fit.nc"], "report": [folder / "fit.html"]}
    # These sample, or need traits or covariates, which the cases lack.
    skipped = {"extend", "trait_effects", "covariate_effects", "trait_shifts"}
    if not fit.dataset.groups:
        skipped |= {"group_effects"}
    if fit.dataset.network is None:
        skipped |= {"socialities", "tie_effects", "homophily", "plot_homophily", "predict_ties"}
    elif not fit.dataset.network.directed:
        skipped |= {"tie_effects"}
    found = {
        name: partial(getattr(fit, name), *arguments.get(name, ()))
        for name, member in vars(jlsm.Fit).items()
        if callable(member) and not name.startswith("_") and name not in skipped
    }
    return found | {"compare": partial(jlsm.compare, {"fit": fit})}


def method_ratios(simulated, **options):
    fitting, fit = seconds(simulated.model().fit, **QUIET, **options)
    with tempfile.TemporaryDirectory() as folder:
        calls = methods(fit, simulated.data, Path(folder))
        ratios = {name: seconds(call)[0] / fitting for name, call in calls.items()}
    pyplot.close("all")
    return {"fit, in seconds": fitting, "converged": float(fit.converged)} | ratios


def growth():
    simulate = partial(jlsm.simulate, items=MIXED, missing_answers=0.03, seed=1)
    cases = {
        "100 nodes": simulate(100),
        "1,500 nodes": simulate(1500, sociality=(-3, -1)),
        "2,800 alone": simulate(2800, items={"ordinal": 25}, dimension=5, network=False),
        "300 directed": simulate(300, sociality=(-3, -1), directed=True, reciprocity=1.5),
        "24 groups": simulate(600, groups=24, sociality=(-2, 0), intraclass=0.2),
    }
    pyplot.switch_backend("agg")
    # Compiling and importing are left out of the times.
    method_ratios(simulate(30, directed=True), warmup=50, draws=50)
    jlsm.compare({"fit": simulate(30).model().fit(warmup=50, draws=50, **QUIET)})
    table = pd.DataFrame({name: method_ratios(simulated) for name, simulated in cases.items()})
    print(table.round(2).to_string(na_rep=""))


def ten_thousand():
    simulated = jlsm.simulate(10_000, MIXED, sociality=(-5, -4), seed=1)
    fit = report("10,000 nodes", simulated.model(dimension=3), **SHORT)
    true, found = simulated.truth.position.to_numpy(), fit.positions().to_numpy()
    left, _, right = np.linalg.svd(found.T @ true)
    agreement = [
        np.corrcoef(x, y)[0, 1] for x, y in zip((found @ left @ right).T, true.T, strict=True)
    ]
    print(
        f"mean degree {len(simulated.network) / 5000:.0f}; correlations with the true positions",
        np.round(agreement, 3),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("case")
    parser.add_argument("folder", nargs="?")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", jlsm.ConvergenceWarning)
    public = {
        "bfi": (5, {}),
        "cora": (8, SHORT | {"warmup": 300, "draws": 500}),
        "twitch_engb": (8, SHORT),
    }
    if arguments.case in public:
        dimension, options = public[arguments.case]
        report(
            arguments.case,
            public_model(arguments.folder, arguments.case, dimension=dimension),
            **options,
        )
    else:
        {"kernel": kernel, "first": first, "paper": paper, "growth": growth, "10000": ten_thousand}[
            arguments.case
        ]()
