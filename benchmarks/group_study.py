"""Coverage and bias of a trait's likeness, similarity and intraclass correlation in many classes.

python benchmarks/group_study.py [--replicates 60] [--cores 2] [--keep FOLDER] [--default]

Every fit is of 40 simulated classes of 25, with a trait of five Gaussian items and two unnamed
factors: two chains of 600 + 3,000 sweeps from K = 0 and 15, or with --default a default fit.
Pupils have four or five ties, and classes differ in density. "sum score" is
the correlation of sum scores across all ties, with the classes pooled.
With --keep, each replicate's result is kept, and a second call goes on from there.
"""

import time
import warnings

import numpy as np
from trait_study import study, study_parser

import jlsm

TRUTHS = {
    "homophily": {"intraclass": 0.15, "similarity": 0.4},
    "classes differ": {"intraclass": 0.4, "similarity": 0.0},
}


def simulate_classes(classes, truth_name, seed):
    return jlsm.simulate(
        25 * classes,
        dimension=2,
        groups=classes,
        sociality=(-1.55, -0.45),
        group_sociality_sd=0.2,
        traits={"a": {"items": 5, "loadings": 0.8, **TRUTHS[truth_name]}},
        seed=seed,
    )


def replicate(truth_name, number, default):
    made = simulate_classes(40, truth_name, [list(TRUTHS).index(truth_name), number])
    began = time.process_time()
    with warnings.catch_warnings(action="ignore", category=jlsm.ConvergenceWarning):
        short = {} if default else {"chains": 2, "warmup": 600, "draws": 3000}
        fit = made.model().fit(seed=number, n_jobs=1, progress=False, **short)
    seconds = time.process_time() - began
    table, likeness = fit.trait_effects().loc["a"].loc[["similarity"]], fit.homophily().loc["a"]
    table.loc["likeness"] = likeness
    table.loc["intraclass"] = fit.group_effects().loc["icc"].loc["a"]
    truth = TRUTHS[truth_name] | {"likeness": made.truth.homophily["a"]}
    table["truth"] = [truth[effect] for effect in table.index]
    table["null"] = [0, likeness["chance"], np.nan]

    total, ends = made.data.filter(like="a_").sum(axis=1).to_numpy(), made.network.to_numpy()
    table.loc["likeness", "sum score"] = np.corrcoef(total[np.vstack([ends, ends[:, ::-1]]).T])[
        0, 1
    ]
    facts = {
        "converged": fit.converged,
        "K is 2": fit.dimension == 2,
        "CPU s": seconds,
        "degree": 2 * len(ends) / len(total),
        "called alike": "more alike in a than by chance" in fit.summary(),
    }
    return table.assign(case=truth_name, **facts).reset_index()


def main(replicates, cores, keep, default):
    # Compiling is left out of the times.
    with warnings.catch_warnings(action="ignore"):
        simulate_classes(2, "homophily", 0).model().fit(chains=1, warmup=4, draws=4, progress=False)
    jobs = [(truth, number, default) for number in range(replicates) for truth in TRUTHS]
    rows = study(replicate, jobs, cores, keep)
    tested = rows.dropna(subset="null").eval("above = lower > null\nbelow = upper < null")
    print("Shares of 90% intervals above and below chance, or 0 for the similarity:")
    print(tested.groupby(["case", "effect"])[["above", "below"]].mean().round(3).to_string())
    fits = rows[rows["effect"] == "likeness"].groupby("case")
    means = fits[["converged", "K is 2", "called alike", "degree", "CPU s"]].mean()
    print(means.assign(longest=fits["CPU s"].max(), fits=fits.size()).round(2).to_string())


if __name__ == "__main__":
    parser = study_parser(__doc__, 60)
    parser.add_argument("--default", action="store_true")
    main(**vars(parser.parse_args()))
