"""The wait for a converged default fit of public data, beside that of another checkout.

python benchmarks/real_fits.py FOLDER RESULTS [--cases ...] [--seeds 1 2 3] [--checkouts . OLD]

Each fit runs in a process of its own, after a short one that compiles. RESULTS gains a line for
each, and a fit that is already there is not made again. With --dimensions, K is fixed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

CASES = {
    "lazega": ("lazega", {}),
    "glasgow": ("glasgow", {}),
    "glasgow_directed": ("glasgow", {"ties": "directed"}),
    "facebook_414": ("facebook_414", {}),
    "facebook_0": ("facebook_0", {}),
    "facebook_107": ("facebook_107", {}),
    "cora": ("cora", {}),
    # No choice in the sampler was made on these.
    "lazega_advice": ("lazega", {"edges": "edges_advice.csv", "ties": "directed"}),
    "lazega_cowork": ("lazega", {"edges": "edges_cowork.csv"}),
    "french_elite": ("french_elite", {}),
}
KEYS = ["case", "dimension", "seed", "checkout"]


def fit_once(folder, case, dimension, seed, cores, max_time):
    from public_data import public_model

    warnings.simplefilter("ignore")
    name, options = CASES[case]
    model = public_model(folder, name, dimension=dimension, **options)
    model.fit(chains=1, warmup=6, draws=6, seed=0, progress=False)
    clock, cpu = time.monotonic(), time.process_time()
    fit = model.fit(seed=seed, n_jobs=cores, max_time=max_time, progress=False)
    clock, cpu = time.monotonic() - clock, time.process_time() - cpu
    table, by_chain = fit.diagnostics(), fit.run.statistics["total_log_likelihood"].mean(axis=1)
    return {
        "converged": fit.converged,
        "cpu": round(cpu, 1),
        "clock": round(clock, 1),
        "sweeps": fit.run.sweeps,
        "r_hat": round(table.r_hat.max(), 3),
        "ess": round(table.ess_bulk.min()),
        "slowest": table.ess_bulk.idxmin(),
        "mean K": round(fit.draws.dimension.mean(), 2),
        "log-likelihoods": by_chain.round(1).tolist(),
    }


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def run(given):
    for key in product(given.cases, given.dimensions, given.seeds, given.checkouts):
        if any(tuple(row[name] for name in KEYS) == key for row in read(given.results)):
            continue
        asked = json.dumps([given.folder, *key[:3], given.cores, given.max_time])
        environment = os.environ | {"PYTHONPATH": str(Path(key[3]).resolve())}
        found = subprocess.check_output([sys.executable, __file__, "one", asked], env=environment)
        line = json.dumps(dict(zip(KEYS, key, strict=True)) | json.loads(found))
        print(line, flush=True)
        with given.results.open("a") as stream:
            print(line, file=stream)


def report(given):
    rows = pd.DataFrame(read(given.results)).astype({"dimension": str})
    rows = rows[rows.case.isin(given.cases) & rows.checkout.isin(given.checkouts)]
    rows["log-likelihood"] = rows["log-likelihoods"].map(np.mean)
    table = rows.groupby(["case", "dimension", "checkout"], sort=False).agg(
        fits=("seed", "size"),
        converged=("converged", "sum"),
        cpu=("cpu", lambda seconds: np.exp(np.log(seconds).mean())),
        least_ess=("ess", "mean"),
        K=("mean K", "mean"),
        range_of_log_likelihood=("log-likelihood", np.ptp),
    )
    print(table.round(2).to_string())
    if len(given.checkouts) == 2:
        ours, other = (table.cpu.xs(checkout, level="checkout") for checkout in given.checkouts)
        ratios = (other / ours).dropna()
        print(ratios.round(1).to_string(), f"\nGeometric mean: {np.exp(np.log(ratios).mean()):.1f}")


if __name__ == "__main__" and sys.argv[1:2] == ["one"]:
    print(json.dumps(fit_once(*json.loads(sys.argv[2]))))
elif __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("results", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES)[:5])
    parser.add_argument("--dimensions", nargs="+", type=int, default=["auto"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--checkouts", nargs="+", default=["."])
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--max-time", type=float)
    arguments = parser.parse_args()
    run(arguments)
    report(arguments)
