"""Studies on public data: is P(K) the same from any start, and how well are hidden data predicted?

python benchmarks/public_studies.py FOLDER starts
python benchmarks/public_studies.py FOLDER prediction     (needs scikit-learn)
python benchmarks/public_studies.py FOLDER citations      (the same)
python benchmarks/public_studies.py FOLDER directed

FOLDER holds data/NAME/nodes.csv and edges.csv for each dataset.
"""

import argparse
import time
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from public_data import GLASGOW, public_model
from scipy import sparse

import jlsm
from jlsm.posterior.prediction.observations import answer_items
from jlsm.validation import hide, score_held_out

SPLITS, HIDDEN = 5, 0.1
SHORT = {"chains": 2, "warmup": 1000, "draws": 2000, "progress": False}
PRIORS = {
    "default": jlsm.Priors(),
    "paper": jlsm.Priors.paper(),
    "item scales": jlsm.Priors(loading_degrees=2),
    "and more factors": jlsm.Priors(loading_degrees=2, later_sticks=1),
}


def timed_fit(model, **options):
    began = time.monotonic()
    fit = model.fit(progress=False, **options)
    table = fit.diagnostics()
    print(
        f"  mode {fit.dimension}, mean K {fit.draws.dimension.mean():.2f}, ESS of K "
        f"{table.ess_bulk.get('dimension', np.nan):.0f}, largest R-hat {table.r_hat.max():.3f}, "
        f"converged {fit.converged}, {time.monotonic() - began:.0f} s",
        flush=True,
    )
    return fit


def starts(folder):
    for name in ("french_elite", "lazega", "glasgow", "facebook_414"):
        print(name)
        low, high = (
            timed_fit(public_model(folder, name), seed=seed, start_dimension=start)
            for seed, start in ((1, 0), (2, 15))
        )
        gap = low.dimension_probabilities.sub(high.dimension_probabilities, fill_value=0)
        print(f"  total variation {gap.abs().sum() / 2:.3f}")


def table_of(dataset):
    table = np.full((len(dataset.nodes), len(dataset.items)), np.nan)
    table[dataset.answers.node, answer_items(dataset)] = dataset.answers.value
    return table


def areas_under_curves(full, training, fit):
    """AUCs of the fit and of the baselines, on ties and on binary items of prevalence 5% to 95%.

    The baselines are resource allocation, and a logistic regression of each item on the other
    items and the friends' mean.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    ties = training.network.ties.toarray().astype(float)
    degree = np.maximum(ties.sum(axis=1), 1)
    pairs = sparse.triu(training.network.missing).nonzero()
    truth = full.network.ties.toarray()[pairs]
    found = {
        "AUC ties": roc_auc_score(truth, fit.predict_ties().to_numpy()[pairs]),
        "baseline ties": roc_auc_score(truth, (ties / degree @ ties)[pairs]),
    }
    answers, known, predicted = table_of(full), table_of(training), fit.predict_attributes()
    filled = np.where(np.isnan(known), np.nanmean(known, axis=0), known)
    binary = np.array([item.family == "binary" for item in full.items])
    features = np.where(binary, filled, (filled - filled.mean(0)) / (filled.std(0) + 1e-9))
    columns = []
    for item in np.flatnonzero(binary & (np.abs(np.nanmean(answers, axis=0) - 0.5) <= 0.45)):
        seen = ~np.isnan(known[:, item])
        hidden = ~seen & ~np.isnan(answers[:, item])
        friends = ties[:, seen].sum(axis=1)
        mean = np.where(
            friends,
            ties[:, seen] @ known[seen, item] / np.maximum(friends, 1),
            filled[:, item].mean(),
        )
        design = np.column_stack([np.delete(features, item, axis=1), mean])
        regression = LogisticRegression(max_iter=1000).fit(design[seen], known[seen, item])
        baseline = regression.predict_proba(design[hidden])[:, 1]
        columns.append([answers[hidden, item], predicted.iloc[hidden, item], baseline])
    truth, ours, baseline = np.hstack(columns)
    return found | {
        "AUC items": roc_auc_score(truth, ours),
        "baseline items": roc_auc_score(truth, baseline),
    }


def log_losses(fit, held_out):
    scores = score_held_out(fit, held_out)
    answers = scores.drop("ties")
    return {
        "log loss ties": scores.log_loss["ties"],
        "log loss answers": np.average(answers.log_loss, weights=answers["count"]),
    }


def prediction(folder):
    rows = {}
    for name in ("glasgow", "facebook_414"):
        full = public_model(folder, name).dataset
        for split in range(SPLITS):
            training, held_out = hide(full, HIDDEN, split)
            for label, priors in PRIORS.items():
                fit = jlsm.JLSM.from_dataset(training, priors=priors).fit(seed=split, **SHORT)
                rows[name, label, split] = log_losses(fit, held_out) | areas_under_curves(
                    full, training, fit
                )
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(table.groupby(level=[0, 1], sort=False).mean().round(4).to_string())


def citations(folder, dimension=32):
    """Cora's usual test: 15% of ties are removed, and 10% are ranked among as many non-ties."""
    from sklearn.metrics import roc_auc_score

    dataset, rng = public_model(folder, "cora").dataset, np.random.default_rng(0)
    ties = dataset.network.ties.toarray()
    tied = rng.permutation(np.argwhere(np.triu(ties)))
    removed, tested = tied[: round(0.15 * len(tied))], tied[: round(0.1 * len(tied))]
    untied = rng.choice(np.argwhere(np.triu(~ties, 1)), len(tested), replace=False)
    ties[*removed.T] = ties[*removed.T[::-1]] = False
    training = replace(dataset, relations=(replace(dataset.network, ties=sparse.csr_array(ties)),))
    began = time.process_time()
    fit = jlsm.JLSM.from_dataset(training, dimension).fit(
        chains=2, warmup=150, draws=150, seed=1, progress=False
    )
    chances = fit.predict_ties().to_numpy()[*np.vstack([tested, untied]).T]
    area = roc_auc_score(np.arange(len(chances)) < len(tested), chances)
    print(f"{dimension} factors: AUC {area:.3f} in {time.process_time() - began:.0f} CPU s")


def reciprocity_gain(dataset, dimension):
    """Ten-fold cross-validation with reciprocity and without, on the same folds."""
    models = (
        jlsm.JLSM.from_dataset(dataset, dimension, jlsm.Priors(**options))
        for options in ({}, {"reciprocity_variance": 0})
    )
    learned, without = (
        model.cross_validate(10, seed=1, **SHORT).by_fold.log_loss.xs("ties", level="part")
        for model in models
    )
    gain = without - learned
    print(
        f"  log loss {learned.mean():.4f} with reciprocity and {without.mean():.4f} without: "
        f"a gain of {gain.mean():.4f} ± {gain.sem():.4f}",
        flush=True,
    )


def directed(folder):
    advice = {"edges": "edges_advice.csv", "ties": "directed"}
    without_office = (
        "years_with_firm + age ~ binary(status, gender, practice) + nominal(law_school)"
    )
    models = {
        "lazega, nominal items": public_model(folder, "lazega", **advice),
        "lazega, same(office)": public_model(
            folder, "lazega", attributes=without_office, tie_covariates="same(office)", **advice
        ),
        "glasgow, same(sex)": public_model(
            folder,
            "glasgow",
            attributes=GLASGOW.replace("sex, ", ""),
            ties="directed",
            tie_covariates="same(sex)",
        ),
    }
    for name, model in models.items():
        for dimension in ("auto", 2):
            print(f"{name}, dimension {dimension}")
            fit = timed_fit(model.from_dataset(model.dataset, dimension), seed=1)
            print("  reciprocity:", np.quantile(fit.draws.reciprocity, [0.05, 0.5, 0.95]).round(2))
            reciprocity_gain(model.dataset, dimension)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (starts, prediction, citations, directed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("study", choices=studies)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", jlsm.ConvergenceWarning)
    studies[arguments.study](arguments.folder)
