"""Scores and checks of fits in groups: ``python -m benchmarks.group_calibration [datasets]``.

Each simulated study has 30 fitted classes of 20, four more pupils in each, and 10 new classes.
"""

import sys
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

import jlsm

TRAITS = {"mood": {"items": {"ordinal": 4}, "similarity": 0.5, "popularity": 0.3}}
SAMPLING = {"chains": 1, "warmup": 200, "draws": 200, "n_jobs": 1, "progress": False}
ODD_TIES, ODD_ANSWERS = 3, 7


def study(seed: int) -> dict[str, float]:
    whole = jlsm.simulate(
        960, 0, 1, traits=TRAITS, groups=40, intraclass=0.25, group_sociality_sd=0.3,
        directed=True, reciprocity=1, sociality=(-1.5, -0.5), seed=seed,
    )  # fmt: skip
    data, edges, truth = whole.data, whole.network, whole.truth.position["mood"]
    in_new_class = data.classroom >= 30
    is_fitted = ~in_new_class & (data.index % 24 < 20)
    fitted_ends = is_fitted.to_numpy()[edges].sum(axis=1)
    known = replace(whole, data=data[is_fitted], network=edges[fitted_ends == 2])
    fit = known.model(dimension=1).fit(seed=seed, **SAMPLING)
    joining, found = data[~is_fitted & ~in_new_class], {}
    for name, table in {
        "fitted pupils": fit.positions(interval=0.9),
        "new pupils, answers": fit.score(joining, interval=0.9),
        "new pupils, answers and ties": fit.score(joining, edges[fitted_ends == 1], interval=0.9),
        "new classes": fit.score(data[in_new_class], interval=0.9),
    }.items():
        scores = table.xs("mood", level=-1)
        true = truth[scores.index] - truth[is_fitted].mean()
        found[f"covered: {name}"] = ((scores.lower < true) & (true < scores.upper)).mean()
    found["true model: a class is named"] = bool(named(fit))
    odd = named(spoiled(known).model(dimension=1).fit(seed=seed, **SAMPLING))
    return found | {
        "class with only mutual ties is named": ODD_TIES in odd,
        "class with a shifted item is named": ODD_ANSWERS in odd,
        "beside them, another is named": bool(odd - {ODD_TIES, ODD_ANSWERS}),
    }


def named(fit: jlsm.Fit) -> set[int]:
    return set(fit.check().flagged["group"].dropna())


def spoiled(known: jlsm.simulation.Simulation) -> jlsm.simulation.Simulation:
    """One class returns every tie, and another answers one item two levels off."""
    data, edges = known.data.copy(), known.network
    is_odd = data.classroom[edges.source].to_numpy() == ODD_TIES
    mutual = edges[is_odd].query("source < target")
    returned = mutual.set_axis(["target", "source"], axis=1)
    item, rows = data["mood_1"], data.classroom == ODD_ANSWERS
    shift = -2 * np.sign(item[rows].mean() - (item.min() + item.max()) / 2) or 2
    data.loc[rows, "mood_1"] = (item[rows] + shift).clip(item.min(), item.max())
    return replace(known, data=data, network=pd.concat([edges[~is_odd], mutual, returned]))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The chains have not converged")
    results = pd.DataFrame(map(study, range(int(sys.argv[1]) if sys.argv[1:] else 20)))
    print(results.astype(float).agg(["mean", "sem"]).T.round(3))
