"""Default fits of public data with named traits: their time, convergence and estimates.

python benchmarks/trait_fits.py FOLDER CASE [--seeds 1 2] [--cores 2]
"""

import argparse
import time
import warnings

import pandas as pd
from public_data import public_model

SUBSTANCES = "use =~ alcohol + tobacco + cannabis"
CASES = {
    "holzinger": (
        "holzinger",
        {
            "attributes": "gaussian('x*')",
            "traits": "visual =~ 'x[1-3]'; textual =~ 'x[4-6]'; speed =~ 'x[7-9]'",
        },
    ),
    "bfi": ("bfi", {"traits": "; ".join(f"{c.upper()} =~ '{c}[1-5]'" for c in "aceno")}),
    "glasgow": (
        "glasgow",
        {"attributes": "ordinal(alcohol, tobacco, cannabis)", "traits": SUBSTANCES},
    ),
    "glasgow_all_items": ("glasgow", {"traits": SUBSTANCES}),
}


def main(folder, case, seeds, cores):
    name, options = CASES[case]
    model = public_model(folder, name, **options)
    # Compiling is left out of the times.
    with warnings.catch_warnings(action="ignore"):
        model.fit(chains=1, warmup=4, draws=4, progress=False)
    for seed in seeds:
        began, used = time.perf_counter(), time.process_time()
        fit = model.fit(seed=seed, n_jobs=cores, progress=False)
        print(
            f"Seed {seed}: {time.perf_counter() - began:.1f} s, {time.process_time() - used:.1f} "
            f"CPU s, {fit.run.sweeps:,} sweeps, K = {fit.dimension}, converged: {fit.converged}"
        )
        if fit.dataset.network is not None:
            tables = [pd.concat([fit.homophily().head(1), fit.trait_effects().droplevel(0)])]
        else:
            tables = [fit.factor_correlations(), fit.fit_indices()]
        own = fit.loadings(standardized=True).iloc[:, : len(fit.dataset.traits)]
        for table in (*tables, own.sum(axis=1).to_frame("loading").T):
            print(table.round(3).to_string(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--cores", type=int, default=2)
    main(**vars(parser.parse_args()))
