from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from jlsm.core.specification import Specification
from jlsm.fit import Fit
from jlsm.posterior.diagnostics.monitored import monitored
from jlsm.posterior.likeness import chance_correlation, correlation_across
from jlsm.sampler.run.prior_draws import draw_prior
from tests.posterior.synthetic import synthetic
from tests.posterior.turned_groups import grouped
from tests.sampler.designs import DESIGNS


@pytest.fixture(scope="module")
def made():
    return grouped(trait=True)


def from_the_prior(design, dimension=2):
    dataset, specification = DESIGNS[design](), Specification(dimension)
    draws = draw_prior(dataset, specification, 20, np.random.default_rng(0))
    run = synthetic(shape=(1, 20))[0].run
    return Fit(dataset, specification, draws, replace(run, statistics={}))


def test_groups_that_differ_make_no_homophily(made):
    fit, truth = made
    assert correlation_across(fit.dataset.network.ties, truth.whole[None, :, None]) > 0.3
    row = fit.homophily().loc["mood"]
    assert row["chance"] == pytest.approx(-1 / 25, abs=0.005)
    assert row["mean"] == pytest.approx(row["chance"], abs=0.06)
    assert "Within groups, the likeness of tied people in mood cannot be told" in fit.summary()


def test_chance_is_the_mean_over_permutations_within_unequal_groups():
    network, rng = DESIGNS["directed groups"]().network, np.random.default_rng(0)
    scores = rng.normal(size=(20_000, len(network.group), 1)) + 5 * network.group[:, None]
    found = correlation_across(network.ties, scores, network.group).mean()
    assert chance_correlation(network.ties, network.group) == pytest.approx(found, abs=0.005)


def test_group_effects_are_the_truths(made):
    fit, truth = made
    table = fit.group_effects()["mean"]
    assert table["icc"].to_dict() == pytest.approx({"mood": 0.5})
    assert table["log_odds"].to_dict() == pytest.approx({"per_log_size": -1, "sd": 0.8})
    np.testing.assert_allclose(table["mean[mood]"], truth.mean - truth.whole.mean(), atol=0.01)
    chance = expit(truth.sociality[:, None] + truth.sociality + truth.within @ truth.within.T)
    np.fill_diagonal(chance, np.nan)
    densities = [np.nanmean(chance[np.ix_(x, x)]) for x in fit.dataset.pairs.members()]
    np.testing.assert_allclose(table["density"], densities, atol=0.002)
    assert list(table["density"].index) == list(fit.dataset.groups.labels)
    assert "50% of the variance in mood lies between groups" in fit.summary()


def test_a_groups_mean_has_its_regressors_part():
    fit = from_the_prior("directed groups")
    draws, group = fit.sample(), fit.dataset.groups.code
    values = np.array([each.values - each.values.mean() for each in fit.dataset.regressors])
    part = draws.position_slope[:, 0] @ values[:, group == 2][:, 0]
    expected = draws.group_mean[:, 2, 0] + part - draws.position[..., 0].mean(axis=1)
    table = fit.group_effects()
    assert table.loc[("mean[a]", 2), "sd"] == pytest.approx(expected.std(), rel=1e-4)
    assert table.loc["density", "mean"].isna().tolist() == [False, False, True, False]


def test_a_fit_without_groups_has_no_group_effects():
    with pytest.raises(ValueError, match="no groups"):
        synthetic()[0].group_effects()


def test_monitored_quantities_ignore_how_each_group_is_turned(made):
    fit, _ = made
    flipped = fit.draws.position.copy()
    members = fit.dataset.pairs.members()[0]
    flipped[:, :, members, 2] = 2 * fit.draws.group_mean[:, :, :1, 2] - flipped[:, :, members, 2]
    before = monitored(fit.dataset, fit.draws)
    after = monitored(fit.dataset, replace(fit.draws, position=flipped))
    assert {"icc[mood]", "size effect", "group sociality sd"} <= set(before)
    np.testing.assert_allclose(list(after.values()), list(before.values()), atol=1e-4)


@pytest.mark.parametrize("dimension", [0, 2])
@pytest.mark.parametrize("design", [name for name in DESIGNS if "groups" in name])
def test_every_kind_of_grouped_model_has_its_tables(design, dimension):
    if design == "groups without ties":
        dimension = max(dimension, 1)
    fit = from_the_prior(design, dimension)
    assert "How do the groups differ?" in fit.summary()
    assert np.isfinite(fit.positions().to_numpy()).all()
    assert fit.group_effects().index.names[-2:] == ["effect", "of"]
    assert len(fit.describe_factors()) == fit.factor_count
    assert fit.to_inference_data().posterior.sizes["group"] == len(fit.dataset.groups.labels)
