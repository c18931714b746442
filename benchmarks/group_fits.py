"""Default fits of networks in groups: their time, memory and convergence.

python benchmarks/group_fits.py CASE [--folder FOLDER] [--seed 1] [--cores 2] [--max-time SECONDS]

The public datasets need --folder. "scaling" times a sweep for 40, 400 and 4,000 simulated classes.
"dask" sets a fit on a local cluster of processes beside one on threads (needs distributed).
"""

import argparse
import resource
import time
import warnings

import joblib
import numpy as np
from group_study import simulate_classes
from public_data import public_model

BIG_FIVE = ("extraversion", "agreeableness", "openness", "neuroticism", "conscientiousness")
PUBLIC = {
    "knecht_classes": {
        "attributes": "ordinal('bigfiv*')",
        "traits": "; ".join(
            f"{trait} =~ " + " + ".join(f"bigfiv{item}" for item in range(first, 21, 5))
            for first, trait in enumerate(BIG_FIVE, 1)
        ),
        "tie_covariates": "same(sex)",
    },
    "mcfarland_classes": {
        "rows": "in_w1 == 1",
        # Class 554 has no nominations at all.
        "absent": "group == 554 | (like_c_w1.isna() & sub_w1.isna() & tch_w1.isna())",
        "attributes": "ordinal(like_c_w1, sub_w1, tot_w1, tch_w1)",
        "traits": "liking =~ like_c_w1 + sub_w1 + tot_w1 + tch_w1",
        # This times groups of plain ties. An analysis would give the survey's cap of 5.
        "allow": "uncapped",
    },
    "addhealth_communities": {
        "attributes": None,
        "tie_covariates": "same(sex) + same(race) + same(grade)",
    },
}


def compile_for(model):
    """Compiling is left out of the times."""
    short(model, chains=1, warmup=0, draws=4, n_jobs=1)


def short(model, **options):
    with warnings.catch_warnings(action="ignore"):
        return model.fit(seed=1, progress=False, **options)


def timed(title, call):
    began, used = time.perf_counter(), time.process_time()
    result = call()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{title}: {time.perf_counter() - began:.1f} s, {time.process_time() - used:.1f} CPU s, "
        f"peak so far {peak:.2f} GB",
        flush=True,
    )
    return result


def public(name, folder, seed, cores, max_time):
    # Unless a study says who was absent, those without nominations named nobody.
    options = {"groups": "group", "ties": "directed", "missing_ties": []} | PUBLIC[name]
    model = timed("Reading", lambda: public_model(folder, name, **options))
    compile_for(model)
    fit = timed(
        "Fit", lambda: model.fit(seed=seed, n_jobs=cores, max_time=max_time, progress=False)
    )
    run, table = fit.run, fit.diagnostics()
    chains = len(run.start_dimension)
    print(
        f"{chains} chains of {run.warmup:,} + {run.sweeps:,} sweeps on {cores} cores, "
        f"{1e3 * run.sampling_seconds / (chains * run.sweeps):.1f} ms of the clock a sweep. "
        f"K = {fit.dimension}, converged: {fit.converged}, stopped by {run.stopped}"
    )
    print(table.nsmallest(8, "ess_bulk").round(3).to_string())
    print(timed("Summary", fit.summary))
    print(timed("Homophily", fit.homophily).round(3).to_string())
    print(timed("Check", fit.check))


def scaling():
    for classes in (40, 400, 4000):
        model = simulate_classes(classes, "homophily", 1).model(dimension=2)
        compile_for(model)
        run = short(model, chains=1, warmup=150, draws=50, n_jobs=1).run
        each, steps = 1e3 * run.sampling_seconds / run.sweeps, run.statistics["n_steps"].mean()
        print(
            f"{classes:>5,} classes: {each:.2f} ms a sweep, of {steps:.1f} leapfrog steps, "
            f"{each / steps:.3f} ms for each",
            flush=True,
        )


def dask(cores):
    from distributed import Client

    model = simulate_classes(8, "homophily", 1).model()
    options = {"chains": 2, "warmup": 150, "draws": 100, "n_jobs": cores}
    compile_for(model)
    here = timed("Threads", lambda: short(model, **options))
    with (
        Client(n_workers=cores, threads_per_worker=1, dashboard_address=None) as client,
        joblib.parallel_config(backend="dask"),
    ):
        there = timed("Dask", lambda: short(model, **options))
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    parts = vars(here.draws).items()
    unequal = [name for name, x in parts if not np.array_equal(x, getattr(there.draws, name))]
    print(f"The workers ran {list(tasks.values())} tasks. Draws that differ: {unequal or 'none'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=[*PUBLIC, "scaling", "dask"])
    parser.add_argument("--folder")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--max-time", type=float)
    given = parser.parse_args()
    if given.case == "scaling":
        scaling()
    elif given.case == "dask":
        dask(given.cores)
    elif given.folder is None:
        parser.error(f"{given.case} needs --folder")
    else:
        public(given.case, given.folder, given.seed, given.cores, given.max_time)
