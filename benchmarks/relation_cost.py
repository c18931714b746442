"""The time of a sweep with several relations and each kind of tie, beside that with one plain one.

python benchmarks/relation_cost.py [--plain]

Each figure is the least of ten runs of one chain, made in turns, on data of three factors, for a
whole sweep and for each step of its path. With --plain it times one binary network alone, which any
checkout can do.
"""

import sys
import warnings

import pandas as pd

import jlsm

SWEEPS, QUIET = 100, {"n_jobs": 1, "progress": False}
KINDS = {
    "one binary": {},
    "2 relations": {"relations": {"a": 1, "b": [-1, 0, 1]}},
    "3 relations": {"relations": {"a": 1, "b": [-1, 0, 1], "c": [1, 1, 0]}},
    "6 relations": {"relations": dict(enumerate([1, [-1, 0, 1], [1, 1, 0]] * 2))},
    "ratings": {"tie_family": "ordinal"},
    "counts": {"tie_family": "count"},
    "cap": {"max_nominations": 8, "directed": True},
}
SIZES = {
    "100": {"nodes": 100, "directed": True},
    "300 undirected": {"nodes": 300},
    "20 groups of 25": {"nodes": 500, "groups": 20, "directed": True},
}


def warmed_up(design):
    model = jlsm.simulate(items=0, seed=1, sociality=(-2, -0.5), **design).model()
    return model.fit(chains=1, warmup=300, draws=4, seed=1, start_dimension=3, **QUIET)


def cost(fit):
    run = fit.extend(SWEEPS, **QUIET).run
    each = 1e3 * (run.sampling_seconds - fit.run.sampling_seconds) / SWEEPS
    return {"ms a sweep": each, "ms a step": each / run.statistics["n_steps"].mean()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", jlsm.ConvergenceWarning)
    fits = {
        (size, kind): warmed_up(SIZES[size] | KINDS[kind])
        for size in SIZES
        for kind in (["one binary"] if "--plain" in sys.argv else KINDS)
        if kind != "cap" or "directed" in SIZES[size]
    }
    turns = [pd.DataFrame({case: cost(fit) for case, fit in fits.items()}).T for _ in range(10)]
    table = pd.concat(turns).groupby(level=[0, 1], sort=False).min()
    ratios = table.div(table.xs("one binary", level=1), level=0)
    print(table.join(ratios.add_suffix(" / one")).round(3).to_string())
