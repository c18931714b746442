"""Real fits of public data, against estimates from R's mirt and psych."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from jlsm import JLSM


def congruence(first, second):
    first, second = (np.asarray(x) / np.linalg.norm(x, axis=0) for x in (first, second))
    return first.T @ second


def test_lsat7_agrees_with_mirt(shared):
    data = pd.read_csv(shared / "data/lsat7/nodes.csv", index_col="id")
    reference = pd.read_csv(shared / "reference/lsat7_2pl.csv", index_col="item")
    model = JLSM(attributes='binary("item_*")', data=data, dimension=1)
    fit = model.fit(chains=2, draws=1000, warmup=300, seed=1, n_jobs=1, progress=False)
    found = fit.item_parameters()["mean"].droplevel("level").unstack()
    for ours, theirs in (("slope_F1", "slope"), ("intercept", "intercept")):
        assert ((found[ours] - reference[theirs]).abs() < reference[f"{theirs}_se"]).all()
    np.testing.assert_allclose(fit.loadings()["F1"], found["slope_F1"], atol=1e-5)


@pytest.fixture(scope="module")
def bfi(shared):
    data = pd.read_csv(shared / "data/bfi/nodes.csv", index_col="id")
    model = JLSM(attributes='ordinal("[aceno][1-5]")', data=data, dimension=5)
    fit = model.fit(chains=2, draws=150, warmup=200, seed=1, n_jobs=1, progress=False)
    reference = pd.read_csv(shared / "reference/bfi_oblimin_loadings.csv", index_col="item")
    return fit, reference.loc[fit.loadings().index]


def test_bfi_can_be_rotated_to_psychs_loadings(bfi):
    fit, target = bfi[0], bfi[1].drop(columns="communality")
    found = fit.loadings("target", standardized=True, target=target)
    assert np.diag(congruence(found, target)).min() >= 0.98


def test_bfi_oblimin_agrees_with_psych(bfi, shared):
    fit, reference = bfi
    found = fit.loadings("oblimin", standardized=True)
    likeness = congruence(reference.drop(columns="communality"), found)
    factors, order = linear_sum_assignment(np.abs(likeness), maximize=True)
    signs = np.sign(likeness[factors, order])
    assert np.abs(likeness[factors, order]).min() >= 0.97
    assert (fit.communalities() - reference["communality"]).abs().max() <= 0.05
    correlations = fit.factor_correlations("oblimin").iloc[order, order] * np.outer(signs, signs)
    expected = pd.read_csv(shared / "reference/bfi_oblimin_correlations.csv", index_col="factor")
    np.testing.assert_allclose(correlations, expected, atol=0.08)
