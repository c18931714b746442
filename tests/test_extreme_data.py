"""Data at the edge of what the model can describe must give finite, sensible draws."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from jlsm import JLSM, Priors, simulate

SHORT = {"chains": 2, "warmup": 500, "draws": 500, "seed": 1, "progress": False, "n_jobs": 1}
UPDATES = pytest.mark.parametrize("update", ["hmc", "gibbs"])
NODES = 24


def checked_fit(model, **options):
    fit = model.fit(**SHORT | options)
    assert all(np.isfinite(part).all() for part in vars(fit.draws).values())
    assert fit.run.statistics["acceptance_rate"].mean(axis=1).min() > 0.5
    assert str(fit.summary())
    return fit


NETWORKS = {
    "no ties": [],
    "all ties": list(combinations(range(NODES), 2)),
    "star": [(0, other) for other in range(1, NODES)],
    "cliques": [(i, k) for i, k in combinations(range(NODES), 2) if i // 8 == k // 8],
}


@UPDATES
@pytest.mark.parametrize("shape", NETWORKS)
def test_separable_networks_are_reproduced(shape, update):
    ties = np.zeros((NODES, NODES))
    for first, second in NETWORKS[shape]:
        ties[first, second] = ties[second, first] = 1
    fit = checked_fit(JLSM(ties, allow="disconnected"), network_update=update)
    assert np.nanmax(np.abs(fit.predict_ties().to_numpy() - ties)) < 0.3


@UPDATES
def test_separable_items_and_a_single_one(update):
    side = np.arange(60) % 2
    data = pd.DataFrame({"a": side, "b": side, "c": 1 - side, "rare": np.arange(60) == 0})
    data["level"] = 1 + 4 * side
    data.loc[:1, "level"] = [2, 4]
    fit = checked_fit(
        JLSM(None, "binary(a, b, c, rare) + ordinal(level)", data, allow="redundant"),
        network_update=update,
    )
    predicted = fit.predict_attributes()
    # The first two people's levels contradict their other answers.
    assert (predicted["a"] - side).abs().iloc[2:].max() < 0.1
    assert predicted["rare"].mean() < 0.05


@UPDATES
def test_logits_beyond_200(update):
    x = np.r_[np.linspace(-1, 1, 58), -60, 60]
    data = pd.DataFrame({"x": x, "y": x > 0, "z": np.arange(60) % 2})
    priors = Priors(effect_variance=1e4)
    model = JLSM(None, "binary(y, z) + covariate(x)", data, dimension=0, priors=priors)
    fit = checked_fit(model, network_update=update, warmup=3000 if update == "gibbs" else 500)
    assert fit.draws.covariate_effect[..., 0, 0].max() * 60 > 200
    assert (fit.predict_attributes()["y"] > 0.5).equals(data["y"])


@UPDATES
@pytest.mark.parametrize("priors", [Priors(), Priors.paper()], ids=["default", "paper"])
def test_an_outlier_of_1e9_spoils_only_its_own_item(update, priors):
    simulated = simulate(60, 8, dimension=1, seed=2)
    data = simulated.data.copy()
    data.iloc[0, 0] = 1e9
    options = {"dimension": 1, "priors": priors, "allow": ["non-normal", "raw-scale"]}
    fit = checked_fit(simulated.model(data=data, **options), network_update=update)
    clean = simulated.model(attributes="gaussian('y[2-8]')", **options).fit(**SHORT)
    assert (fit.predict_ties() - clean.predict_ties()).abs().max(axis=None) < 0.1
    assert np.exp(fit.draws.own[..., 0]).mean() == pytest.approx(data["y1"].std(), rel=0.1)


def test_more_items_than_people_and_people_with_no_answers():
    simulated = simulate(15, {"gaussian": 30, "ordinal": 10}, dimension=1, seed=4)
    data = simulated.data.copy()
    data.iloc[:2] = np.nan
    fit = checked_fit(simulated.model(data=data, network=None))
    positions = fit.positions(interval=0.9)["sd"].to_numpy()
    assert fit.dimension == 1
    assert positions[:2].min() > 2 * positions[2:].max()


def test_nearly_identical_continuous_items():
    rng = np.random.default_rng(5)
    trait = rng.normal(size=(200, 1))
    data = pd.DataFrame(trait + rng.normal(0, [1e-6, 1e-6, 1, 1], (200, 4)), columns=list("abcd"))
    fit = checked_fit(JLSM(None, "a + b + c + d", data, allow="redundant"))
    assert fit.dimension == 1
    assert fit.communalities().to_numpy().ravel() == pytest.approx([1, 1, 0.5, 0.5], abs=0.1)
