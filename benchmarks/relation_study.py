"""Coverage of 90% intervals, and recovery of K, for relations, ratings, counts and caps.

python benchmarks/relation_study.py [--designs ...] [--replicates 100] [--cores 2] [--keep FOLDER]

The last three designs have one truth: without a cap, under a cap of 5, and with that cap ignored.
"""

import warnings

import joblib
import numpy as np
import pandas as pd
from trait_study import study_parser

import jlsm
from jlsm.families.ties.relations import each_relation
from jlsm.posterior.linear import pair_logits
from jlsm.posterior.tables.parameters import tie_effects
from jlsm.posterior.tables.traits import homophily, trait_effects

CHAINS = {"chains": 2, "warmup": 450, "draws": 400, "start_dimension": [0, 4]}
TRAIT = {"items": 5, "loadings": 1.0, "similarity": 0.3, "popularity": -0.2, "activity": 0.4}
USUAL = {
    "nodes": 70,
    "dimension": 2,
    "directed": True,
    "reciprocity": 1.5,
    "sociality": (-2, 0),
    "missing_ties": 0.05,
    "tie_effects": {"same(group)": 0.6, "absdiff(age)": -0.3},
    "traits": {"mood": TRAIT},
}
SENDING = USUAL | {"nodes": 100, "dimension": 1, "reciprocity": 0, "sociality": (-2.6, -0.6)}
DESIGNS = {
    "relations": USUAL
    | {
        "relations": {"friend": 1, "dislike": [-1, 0]},
        "traits": {"mood": TRAIT | {"similarity": {"friend": 0.3, "dislike": -0.3}}},
    },
    "groups": USUAL
    | {
        "nodes": 120,
        "groups": 6,
        "dimension": 1,
        "relations": {"friend": 1, "dislike": -1},
        "tie_family": {"friend": "ordinal"},
        "intraclass": 0.2,
        "group_sociality_sd": 0.3,
    },
    "ratings": USUAL | {"tie_family": "ordinal", "levels": 4},
    "counts": USUAL | {"tie_family": "count", "nodes": 50, "dimension": 1, "sociality": (-1.5, 0)},
    "cap": SENDING | {"max_nominations": 5, "reciprocity": 2},
    "no cap": SENDING,
    "cap of 5": SENDING | {"max_nominations": 5},
    "cap ignored": SENDING | {"max_nominations": 5},
}


def of_relation(one, truth, true_draw):
    """Each estimate's kind, interval and truth."""
    network, view = one.dataset.network, one.factor_view(standardized=True)
    effects = trait_effects(one, 0.9).xs("mood")
    effects.loc["likeness"] = homophily(one, view, 0.9).loc["mood"]
    true = [truth["trait_effects"]["mood"], truth["tie_effect"], truth["tie_parameter"]]
    true.append(
        pd.Series({"likeness": truth["homophily"]["mood"], "reciprocity": truth["reciprocity"]})
    )
    table = pd.concat([effects, tie_effects(one)]).assign(truth=pd.concat(true)).dropna()
    table["covered"] = 1.0 * table["truth"].between(table["lower"], table["upper"])
    table["bias"] = table["mean"] - table["truth"]
    pairs = network.pairs.sample(400)
    logits, real = (pair_logits(x, network, *pairs)[0] for x in (one.sample(), true_draw))
    lower, upper = np.quantile(logits, [0.05, 0.95], axis=0)
    table.loc["tie logit", "covered"] = np.mean((lower < real) & (real < upper))
    kinds = table.index.str.replace(r".*\(.*", "tie effect", regex=True).str.partition("[")
    return table.set_axis(kinds.get_level_values(0).rename("effect"))


def replicate(design, number):
    simulated = jlsm.simulate(**DESIGNS[design], seed=number)
    model = simulated.model(**{"max_nominations": None} if design == "cap ignored" else {})
    with warnings.catch_warnings(action="ignore", category=jlsm.ConvergenceWarning):
        fit = model.fit(**CHAINS, seed=number, n_jobs=1, progress=False)
    tables, truth = [], vars(simulated.truth)
    for one, (_, true) in zip(
        fit.by_relation, each_relation(fit.dataset, truth["draw"]), strict=True
    ):
        name = one.dataset.network.name
        own = {key: x[name] if isinstance(x, dict) else x for key, x in truth.items()}
        tables.append(of_relation(one, own, true))
    return (
        pd.concat(tables)
        .reset_index()
        .assign(design=design, right=fit.dimension == truth["dimension"])
    )


def main(designs, replicates, cores, keep):
    one = joblib.Memory(keep, verbose=0).cache(replicate)
    jobs = (
        joblib.delayed(one)(design, number) for number in range(replicates) for design in designs
    )
    rows = pd.concat(joblib.Parallel(cores)(jobs))
    for column in ("covered", "bias"):
        table = rows.pivot_table(column, "effect", "design", sort=False)
        print(column, table.round(3).to_string(), sep="\n")
    by_design = rows[rows["effect"] != "tie logit"].groupby("design", sort=False)
    print(by_design[["covered", "right"]].mean().rename(columns={"right": "K is right"}).round(3))


if __name__ == "__main__":
    parser = study_parser(__doc__, 100)
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    main(**vars(parser.parse_args()))
