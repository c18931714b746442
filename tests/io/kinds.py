"""A tiny fit of simulated data for each kind of model, and the files that are kept of them.

It uses the public API alone, so any release can run it:
``python tests/io/kinds.py FORMAT`` adds the missing ones. Never replace a released format's files.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from dateutil import tz

import jlsm

FOLDER = Path(__file__).parent / "released"
NODES = ["李", "Ольга", *(f"pupil {number}" for number in range(14))]


def small_model(**options):
    """Every family, both kinds of covariate and directed ties, on one shared factor."""
    rng = np.random.default_rng(0)
    trait = rng.normal(size=len(NODES))
    noisy = trait + rng.normal(0, 0.5, (5, len(NODES)))
    days = pd.date_range("2021-01-01", periods=len(NODES), freq="20D")
    data = pd.DataFrame(
        {
            "height": 160 + 8 * noisy[0],
            "smokes": np.where(noisy[1] > 0, "yes", "no"),
            "mood": pd.cut(noisy[2], 3, labels=["low", "middling", "high"]),
            "office": pd.qcut(noisy[3], 3, labels=["north", "south", "west"]).astype(str),
            "visits": pd.array([None, *rng.poisson(np.exp(noisy[4, 1:]))], dtype="Int64"),
            "age": rng.integers(13, 17, len(NODES)),
            "asked": days.tz_localize(tz.gettz("Europe/Paris")),
            "answered": days.tz_localize(tz.tzoffset(None, 3600)),
        },
        index=NODES,
    )
    ties = (rng.logistic(2 * np.outer(trait, trait) - 1) > 0) & ~np.eye(len(NODES), dtype=bool)
    formula = (
        "height ~ binary(smokes) + ordinal(mood) + nominal(office) + count(visits) + covariate(age)"
    )
    return jlsm.JLSM(ties, formula, data, ties="directed", tie_covariates="absdiff(age)", **options)


def ratings():
    wide = jlsm.simulate(12, 5, dimension=1, network=False, seed=1).data
    return wide.rename_axis(index="user", columns="film").stack().reset_index(name="stars")


def _factorisation(**options):
    return jlsm.BPMF(ratings(), row="user", column="film", value="stars", dimension=2, **options)


def _simulated(network, **options):
    items = {"gaussian": 3, "binary": 2}
    return jlsm.simulate(20, items, dimension=1, network=network, seed=1).model(**options)


def _with_traits():
    """A regressor, a cross-loading, items in no trait and directed ties."""
    mood = {"items": {"gaussian": 2, "ordinal": 1}, "similarity": 0.5, "regressors": {"age": 0.5}}
    traits = {"mood": mood | {"loadings": 1.2}, "drive": {"items": 3, "loadings": 1.2}}
    simulated = jlsm.simulate(24, 2, dimension=1, directed=True, levels=3, traits=traits, seed=1)
    return simulated.model(traits=f"{simulated.traits}; drive =~ mood_2")


def in_groups(**options):
    """Interleaved classes, one of a single pupil, with a trait and a pair matrix."""
    rng = np.random.default_rng(0)
    room = rng.permutation(np.repeat(["1a", "1b", "二", "alone"], [9, 7, 7, 1]))
    trait, seat = rng.normal(size=(2, len(room)))
    answers = trait[:, None] + rng.normal(0, 0.6, (len(room), 4))
    data = pd.DataFrame(answers).add_prefix("q").assign(room=room)
    ties = (rng.logistic(np.outer(trait, trait) - 1) > 0) & (room[:, None] == room)
    arguments = {"traits": "mood =~ q0 + q1 + q2", "groups": "room", "ties": "directed"}
    distance = {"distance": abs(seat[:, None] - seat)}
    return jlsm.JLSM(ties, "gaussian('q*')", data, pair_covariates=distance, **arguments | options)


def _with_relations():
    """One relation of each kind, in groups and with a trait."""
    return jlsm.simulate(
        24,
        dimension=1,
        relations={"plain": 1, "rated": 1, "counted": 0.5, "capped": -1},
        directed={"rated": True, "capped": True},
        tie_family={"rated": "ordinal", "counted": "count"},
        max_nominations={"capped": 4},
        traits={"mood": {"items": 3, "loadings": 1.2}},
        groups=2,
        levels=3,
        missing_ties=0.1,
        seed=1,
    ).model()


KINDS = {
    "directed": small_model,
    "gibbs": lambda: _simulated(True, priors=jlsm.Priors.paper()),
    "items": lambda: _simulated(False, dimension=1),
    "bpmf": _factorisation,
    "bpmf_plain": lambda: _factorisation(offsets=False, noise_variance=0.5),
    "traits": _with_traits,
    "groups": in_groups,
    "relations": _with_relations,
}
FIRST_FORMAT = dict.fromkeys(KINDS, 1) | {"traits": 2, "groups": 2, "relations": 2}


def fitted(kind, **options):
    options |= {"network_update": "gibbs"} if kind == "gibbs" else {}
    model = KINDS[kind]()
    return model.fit(chains=2, draws=10, warmup=200, seed=1, n_jobs=1, progress=False, **options)


def meaning(fit):
    """Results that depend on the saved draws alone, and not on the choice of axes."""
    tables = {"dimension": fit.dimension_probabilities, "communalities": fit.communalities()}
    if getattr(fit.dataset, "groups", None):
        tables |= {"tie_effects": fit.tie_effects(), "trait_effects": fit.trait_effects()}
    if fit.draws.sociality.size:
        tables["socialities"] = fit.socialities()
    if fit.dataset.covariates:
        for name in ("thresholds", "tie_effects", "covariate_effects"):
            tables[name] = getattr(fit, name)()
    if getattr(fit.dataset, "traits", ()):
        names = [trait.name for trait in fit.dataset.traits]
        tables["trait_effects"] = fit.trait_effects()
        tables["likeness"] = fit.homophily().query("factor in @names")
        tables["trait_loadings"] = fit.loadings(standardized=True)[names]
        tables["trait_correlations"] = fit.factor_correlations().loc[names, names]
    if fit.priors.factors == "normal-wishart":
        tables["predictions"] = fit.predict(ratings()[:8])
    return {name: table.to_numpy().tolist() for name, table in tables.items()}


if __name__ == "__main__":
    folder = FOLDER / sys.argv[1]
    folder.mkdir(exist_ok=True)
    for kind in KINDS:
        if FIRST_FORMAT[kind] > int(sys.argv[1]) or (folder / f"{kind}.nc").exists():
            continue
        fit = fitted(kind)
        fit.save(folder / f"{kind}.nc")
        longer = fit.extend(5, n_jobs=1, progress=False)
        extension = {name: part[:, 10:].tolist() for name, part in longer.run.statistics.items()}
        record = {"results": meaning(fit), "priors": vars(fit.priors), "extension": extension}
        (folder / f"{kind}.json").write_text(json.dumps(record) + "\n")
