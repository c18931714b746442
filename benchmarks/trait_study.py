"""Coverage and bias of a trait's likeness, similarity and popularity, beside sum scores.

python benchmarks/trait_study.py DESIGN [--replicates 100] [--cores 2] [--keep FOLDER]

Every fit is a default fit of 150 simulated people, with two traits of five items and one unnamed
factor. With --keep, each replicate's result is kept, and a second call goes on from there.
"""

import argparse
import warnings

import joblib
import numpy as np
import pandas as pd
from trait_data import simulate_traits

import jlsm

TRUTHS = {
    "none": {},
    "similarity 0.4": {"similarity": 0.4},
    "similarity -0.4": {"similarity": -0.4},
    "distance": {"similarity": 0.4, "curvature": -0.2},
    "cliques": {"factor_correlation": 0.6},
    "popularity -0.4": {"popularity": -0.4},
}
DESIGNS = {
    "undirected, gaussian": {},
    "directed, ordinal": {"directed": True, "families": ("ordinal",) * 5},
}


def replicate(design, truth_name, number):
    seed = [list(DESIGNS).index(design), list(TRUTHS).index(truth_name), number]
    arguments, truth = simulate_traits(**DESIGNS[design], **TRUTHS[truth_name], seed=seed)
    with warnings.catch_warnings(action="ignore", category=jlsm.ConvergenceWarning):
        fit = jlsm.JLSM(**arguments).fit(seed=number, n_jobs=1, progress=False)
    table = fit.trait_effects().loc["a"]
    table.loc["likeness"] = fit.homophily().loc["a"]
    table["truth"] = [getattr(truth, effect)[0] for effect in table.index]

    total = arguments["data"].filter(regex=r"^a\d").sum(axis=1).to_numpy()
    table.loc["likeness", "sum score"] = np.corrcoef(
        total[np.array(arguments["network"].nonzero())]
    )[0, 1]
    by_chain = fit.draws.position[..., :2].mean(axis=1)
    recovery = min(np.corrcoef(x[:, k], truth.scores[:, k])[0, 1] for x in by_chain for k in (0, 1))
    facts = {"converged": fit.converged, "K is 1": fit.dimension == 1, "recovery": recovery}
    return table.assign(case=truth_name, **facts).reset_index()


def study(replicate, jobs, cores, keep):
    """Print the bias and coverage of each effect in each case, and return all rows."""
    one = joblib.Memory(keep, verbose=0).cache(replicate)
    rows = pd.concat(joblib.Parallel(cores)(joblib.delayed(one)(*job) for job in jobs))
    rows["covered"] = rows["truth"].between(rows["lower"], rows["upper"])
    rows["bias"] = rows["mean"] - rows["truth"]
    cases = rows.groupby(["effect", "case"], sort=False)
    table = cases[["truth", "bias", "sd", "covered", "sum score"]].mean()
    print(
        table.assign(bias_se=cases["bias"].sem())
        .sort_index(level=0, sort_remaining=False)
        .round(3)
        .to_string()
    )
    return rows


def study_parser(description, replicates):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--replicates", type=int, default=replicates)
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--keep")
    return parser


def main(design, replicates, cores, keep):
    jobs = [(design, truth, number) for number in range(replicates) for truth in TRUTHS]
    rows = study(replicate, jobs, cores, keep)
    print(rows.groupby("effect")["covered"].mean().round(3).to_string())
    fits = rows[rows["effect"] == "likeness"]
    converged, right = fits["converged"].sum(), fits["K is 1"].sum()
    print(f"Of {len(fits)} fits, {converged} converged and {right} found K.")
    print(f"A chain's trait correlates at least {fits['recovery'].min():.2f} with the truth.")


if __name__ == "__main__":
    parser = study_parser(__doc__, 100)
    parser.add_argument("design", choices=DESIGNS)
    main(**vars(parser.parse_args()))
