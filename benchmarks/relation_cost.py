"""The time of a sweep with several relations and each kind of tie, beside that with one plain one.

python benchmarks/relation_cost.py [--plain]

Each figure is the least of three runs of one chain, on data of three factors, for a whole sweep and
for each step of its path. With --plain it times one binary network alone, which any checkout can
do.
"""

import sys
import warnings

import pandas as pd

import jlsm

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


def cost(design):
    model = jlsm.simulate(items=0, seed=1, sociality=(-2, -0.5), **design).model()
    options = {"chains": 1, "n_jobs": 1, "progress": False, "start_dimension": 3}
    with warnings.catch_warnings(action="ignore"):
        fit = model.fit(warmup=150, draws=4, seed=1, **options)
        runs = [fit.extend(100, n_jobs=1, progress=False).run for _ in range(3)]
    each = 1e3 * (min(run.sampling_seconds for run in runs) - fit.run.sampling_seconds) / 100
    return {"ms a sweep": each, "ms a step": each / runs[0].statistics["n_steps"].mean()}


if __name__ == "__main__":
    kinds = ["one binary"] if "--plain" in sys.argv else KINDS
    table = pd.DataFrame(
        {
            (size, kind): cost(SIZES[size] | KINDS[kind])
            for size in SIZES
            for kind in kinds
            if kind != "cap" or "directed" in SIZES[size]
        }
    ).T
    ratios = table.div(table.xs("one binary", level=1), level=0)
    print(table.join(ratios.add_suffix(" / one")).round(3).to_string())
