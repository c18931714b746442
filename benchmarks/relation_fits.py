"""Default fits of public data with several relations, ratings, counts or a cap.

python benchmarks/relation_fits.py FOLDER CASE [--seed 1] [--cores 2] [--max-time SECONDS]

"held-out" hides a fifth of each of Lazega's relations, for the joint fit and for each alone.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from group_fits import compile_for, short, timed
from relation_data import CASES, relation_model

import jlsm
from jlsm.evaluation.held_out import predict_held_out
from jlsm.validation import hide

SPLITS, SHORT = 3, {"chains": 2, "warmup": 600, "draws": 1000}


def public(folder, case, seed, cores, max_time, save):
    model = relation_model(folder, case)
    compile_for(model)
    fit = timed(
        "Fit", lambda: model.fit(seed=seed, n_jobs=cores, max_time=max_time, progress=False)
    )
    if save:
        fit.save(save)
    print(fit.diagnostics().nsmallest(8, "ess_bulk").round(3).to_string())
    print(timed("Summary", fit.summary))
    print(timed("Check", fit.check))


def held_out(folder, cores):
    """Each relation alone has the same items, and the same pairs hidden."""
    model, rows = relation_model(folder, "lazega"), []
    for seed in range(SPLITS):
        training, hidden = hide(model.dataset, 0.2, seed)
        joint = predict_held_out(short(model.with_dataset(training), n_jobs=cores, **SHORT), hidden)
        for number, network in enumerate(training.relations):
            alone = jlsm.JLSM.from_dataset(replace(training, relations=(network,)))
            own = hidden.relation == number
            pairs = {name: getattr(hidden, name)[own] for name in ("sender", "receiver", "tie")}
            its_pairs = replace(hidden, **pairs, relation=np.zeros(own.sum(), int))
            single = predict_held_out(short(alone, n_jobs=cores, **SHORT), its_pairs)
            losses = {
                "joint": joint.log_loss[joint.part == f"ties[{network.name}]"].to_numpy(),
                "alone": single.log_loss[single.part == "ties"].to_numpy(),
            }
            rows.append(pd.DataFrame(losses).assign(relation=network.name, split=seed))
    table = pd.concat(rows).eval("gain = alone - joint")
    print(table.groupby(["relation", "split"], sort=False).mean().round(4).to_string())
    print(table.drop(columns="split").groupby("relation", sort=False).agg(["mean", "sem"]).round(4))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("case", choices=[*CASES, "held-out"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--max-time", type=float)
    parser.add_argument("--save", help="a file for the fit")
    given = parser.parse_args()
    if given.case == "held-out":
        held_out(given.folder, given.cores)
    else:
        public(**vars(given))
