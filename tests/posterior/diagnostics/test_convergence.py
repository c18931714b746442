from dataclasses import replace

import arviz as az
import numpy as np
import pytest
import xarray as xr
from scipy.signal import lfilter

from jlsm import simulate
from jlsm.posterior.diagnostics.chain_statistics import r_hat_and_ess, standard_error
from jlsm.posterior.diagnostics.convergence import assess


def test_statistics_match_arviz():
    noise = np.random.default_rng(0).normal(size=(6, 4, 1001))
    values = np.array(
        [
            lfilter([1], [1, -r], x)
            for r, x in zip([0, 0.9, -0.4, 0.5, 0.5, 0.8], noise, strict=True)
        ]
    )
    values[3, 0] += 0.1
    values[4, 0] *= 3
    values[5] = values[5].round().clip(0, 2)
    data = xr.Dataset({"x": (("quantity", "chain", "draw"), values)})
    r_hat, ess = r_hat_and_ess(values)
    np.testing.assert_allclose(r_hat, az.rhat(data)["x"], rtol=1e-4)
    np.testing.assert_allclose(ess, az.ess(data)["x"], rtol=0.01)
    np.testing.assert_allclose(standard_error(values), az.mcse(data)["x"], rtol=0.01)


@pytest.fixture(scope="module")
def fit():
    return simulate(60, 10, dimension=1, seed=1).model().fit(seed=1, n_jobs=1, progress=False)


def with_dimensions(fit, dimensions, reached=(0, 15)):
    draws = replace(fit.draws, dimension=np.zeros_like(fit.draws.dimension) + dimensions)
    run = replace(fit.run, dimensions_reached=reached)
    return assess(fit.dataset, fit.specification, draws, run)


def test_a_dimension_that_never_moves_needs_chains_from_both_sides(fit):
    assert with_dimensions(fit, 1).converged
    assert with_dimensions(fit, 0).converged
    for one_side in [(0, 1), (1, 15)]:
        assert "both sides" in with_dimensions(fit, 1, one_side).problems[0]


def test_chains_stuck_at_different_dimensions_have_not_converged(fit):
    assert "dimension is unsettled" in with_dimensions(fit, [[1], [1], [1], [2]]).problems[0]


def test_one_chain_that_disagrees_on_an_item_is_named(fit):
    own = fit.draws.own.copy()
    own[0, :, 3] += 0.2
    verdict = assess(fit.dataset, fit.specification, replace(fit.draws, own=own), fit.run)
    assert fit.converged
    assert "residual_sd[y4]" in verdict.problems[0]
