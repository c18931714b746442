import numpy as np
import pytest

from jlsm.posterior.frame.alignment import align
from jlsm.posterior.frame.moments import joined
from tests.posterior.synthetic import ordinal_items, synthetic

CASES = {
    "joint": {},
    "directed": {"directed": True, "covariates": True},
    "changing dimension": {"counts": [2, 2, 2, 3, 1, 4, 0]},
    "spike": {"counts": [2, 2, 3], "spike": True},
    "items alone": {"network": False, "counts": [2, 2, 3, 1], "spike": True},
    "network alone": {"items": ()},
    "no factors": {"dimension": 0},
    "mostly no factors": {"dimension": 0, "counts": [0, 0, 1]},
    "more factors than nodes": {"nodes": 3, "dimension": 4},
}


def logits(draws):
    return (
        draws.sociality[..., :, None, 0]
        + draws.sociality[..., None, :, -1]
        + draws.position @ draws.position.mT
    )


def predictors(draws):
    return draws.intercept[..., None, :] + draws.position @ draws.loading.mT


@pytest.mark.parametrize("case", CASES)
def test_alignment_keeps_every_logit_and_predictor(case):
    fit, _ = synthetic(**CASES[case])
    before = fit.draws.position.copy()
    np.testing.assert_allclose(
        predictors(align(fit.draws, fit.frame)), predictors(fit.draws), atol=2e-5
    )
    if fit.dataset.network is not None:
        np.testing.assert_allclose(
            logits(align(fit.draws, fit.frame)), logits(fit.draws), atol=2e-5
        )
    np.testing.assert_allclose(align(fit.draws, fit.frame).position.mean(axis=2), 0, atol=1e-5)
    assert align(fit.draws, fit.frame).position.dtype == np.float32
    np.testing.assert_array_equal(fit.draws.position, before)


@pytest.mark.parametrize("network", [True, False])
def test_scrambled_copies_of_one_configuration_coincide(network):
    fit, _ = synthetic(network=network, dimension=3, noise=0)
    for part in (
        align(fit.draws, fit.frame).position,
        align(fit.draws, fit.frame).loading,
        align(fit.draws, fit.frame).intercept,
    ):
        assert np.ptp(part, axis=(0, 1)).max() < 1e-4


def test_padding_is_zero_and_the_spike_comes_after_the_slab():
    fit, _ = synthetic(counts=[2, 2, 3, 1], spike=True)
    for count, position in zip(
        fit.draws.dimension.flat, joined(align(fit.draws, fit.frame).position), strict=True
    ):
        assert 0 < position[:, count].std() < 0.2
        assert position[:, 0].std() > 0.5
        assert not position[:, count + 1 :].any()


def test_positions_are_white_without_a_network():
    fit, _ = synthetic(network=False, dimension=3)
    position = align(fit.draws, fit.frame).position
    covariance = position.mT @ position / position.shape[2]
    np.testing.assert_allclose(covariance, np.broadcast_to(np.eye(3), covariance.shape), atol=1e-5)


def test_factors_are_ordered_by_size_and_load_positively():
    fit, _ = synthetic(ordinal_items(12), dimension=3)
    assert fit.factors().sum(axis=1).is_monotonic_decreasing
    assert (fit.loadings(standardized=True).sum() > 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_factors_of_the_ties_alone_and_of_the_items_alone_stand_apart(seed):
    # Shared, of the ties alone, and of the items alone: a tiny variance with large loadings.
    position = np.random.default_rng(seed).normal(size=(300, 3)) * [1, 1, 0.05]
    loading = np.kron([[0.8, 0, 0], [0, 0, 14]], np.ones((5, 1)))
    fit, _ = synthetic(
        ordinal_items(10),
        nodes=300,
        dimension=3,
        position=position,
        loading=loading,
        noise=0.01,
        counts=[3, 3, 4],
    )
    # Two factors are equally strong in the ties, so only a rotation can part those.
    assert np.abs(np.corrcoef(fit.positions().T, position[:, 2])[3, :3]).max() > 0.95
    likeness = np.abs(np.corrcoef(fit.positions("varimax").T, position.T)[:3, 3:])
    assert likeness.max(axis=0).min() > 0.95
    shares = fit.factors("varimax").iloc[likeness.argmax(axis=0)].to_numpy()
    assert (shares > 0.1).tolist() == [[True, True], [True, False], [False, True]]
    assert (shares < 0.01).sum() == 2


def test_a_sample_is_spread_over_the_chains():
    fit, _ = synthetic()
    np.testing.assert_array_equal(fit.sample(4).own, fit.draws.own[[0, 0, 1, 1], [0, 20, 0, 20]])
    assert fit.sample(1000).position.shape == (80, 30, 2)
    assert fit.sample().offset.shape == (80, 0)
