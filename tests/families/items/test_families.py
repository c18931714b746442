import numpy as np
import pytest
from scipy import special, stats

from jlsm.core.dataset import Item
from jlsm.families.items import FAMILIES
from jlsm.families.items.ordinal import truncated_normal

DRAWS, CELLS = 3, 41


def ordinal_reference(y, eta, own):
    cuts = np.concatenate([[-np.inf, 0], np.exp(own).cumsum(), [np.inf]])
    lower, upper = cuts[y.astype(int)] - eta[0], cuts[y.astype(int) + 1] - eta[0]
    low, high = np.where(lower > 0, [-upper, -lower], [lower, upper])
    log_high = special.log_ndtr(high)
    return log_high + np.log1p(-np.exp(special.log_ndtr(low) - log_high))


def nominal_reference(y, eta, own):
    logits = FAMILIES["nominal"].contrasts(CASES["nominal"][0])[1] @ eta
    return special.log_softmax(logits, axis=0)[y.astype(int), np.arange(len(y))]


def count_reference(y, eta, own):
    shape, logit = np.exp(-own[0]), eta[0] + own[0]
    choices = special.gammaln(y + shape) - special.gammaln(shape) - special.gammaln(y + 1)
    return choices + y * special.log_expit(logit) + shape * special.log_expit(-logit)


CASES = {
    "gaussian": (
        Item("y", "gaussian"),
        lambda y, eta, own: stats.norm.logpdf(y, eta[0], np.exp(own[0])),
    ),
    "binary": (
        Item("y", "binary", (0, 1)),
        lambda y, eta, own: special.log_expit((2 * y - 1) * eta[0]),
    ),
    "ordinal": (Item("y", "ordinal", (1, 2, 3, 4, 5)), ordinal_reference),
    "continuous": (
        Item("y", "continuous", edges=(0, 0.7, 1), knots=((0,), (0.2, 0.7), (1,), (1.5, 2, 4))),
        lambda y, eta, own: ordinal_reference(np.digitize(y, [0.1, 0.8, 1.2]), eta, own),
    ),
    "nominal": (Item("y", "nominal", tuple("abcd")), nominal_reference),
    "count": (Item("y", "count"), count_reference),
}


def parameters(name, rng, spread=1.0, draws=DRAWS, cells=CELLS):
    family, item = FAMILIES[name], CASES[name][0]
    eta = rng.normal(0, spread, (draws, family.width(item), cells))
    return family, item, eta, rng.normal(-0.5, 0.5, (draws, family.own_size(item)))


@pytest.mark.parametrize("spread", [1, 300])
@pytest.mark.parametrize("name", CASES)
def test_log_likelihood_matches_scipy_also_far_in_the_tails(name, spread):
    rng = np.random.default_rng(0)
    family, item, eta, own = parameters(name, rng, spread)
    y = family.simulate(item, eta / spread, own, rng)[0]
    expected = np.array([CASES[name][1](y, *draw) for draw in zip(eta, own, strict=True)])
    y[3], expected[:, 3] = np.nan, 0
    result = family.log_likelihood(item, y, eta, own)
    np.testing.assert_allclose(result, expected, rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("name", CASES)
def test_simulated_answers_have_the_stated_mean_and_information(name):
    rng = np.random.default_rng(1)
    family, item, eta, own = parameters(name, rng, draws=1, cells=1)
    many = eta.repeat(200_000, axis=2)
    y = family.simulate(item, many, own, rng)[0]
    slope, curvature = family.derivatives(item, y, many, own)
    information = family.information(item, eta, own)[0, :, :, 0]
    assert np.abs(slope.mean(axis=2)).max() < 0.02
    np.testing.assert_allclose(np.cov(slope[0]), information, rtol=0.03, atol=0.003)
    np.testing.assert_allclose(curvature[0].mean(axis=1), np.diag(information), rtol=0.03)
    if (expected := family.expected(item, eta, own)) is not None:
        answers = np.array(item.levels)[y.astype(int)] if item.levels else y
        assert answers.mean() == pytest.approx(expected.item(), abs=0.02)


@pytest.mark.parametrize(("lower", "upper"), [(-1, 2), (200, np.inf), (-np.inf, -300), (40, 40.1)])
def test_truncated_normal_is_right_in_any_tail(lower, upper):
    ones = np.ones(5000)
    draws = truncated_normal(lower * ones, upper * ones, np.random.default_rng(2))
    assert stats.kstest(draws, stats.truncnorm(lower, upper).cdf).pvalue > 0.001
