"""Groups whose draws are shifted, turned and reflected one by one, as the sampler leaves them."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orthogonal_procrustes

from jlsm.posterior.frame.alignment import align
from jlsm.posterior.frame.moments import joined_draws
from jlsm.posterior.linear import pair_logits
from tests.posterior.turned_groups import centred, grouped


@pytest.fixture(scope="module", params=[False, True], ids=["factors", "with a trait"])
def made(request):
    return grouped(trait=request.param)


def test_measured_scores_are_common_and_the_rest_are_each_groups_own(made):
    fit, truth = made
    found = fit.positions().to_numpy()
    assert fit.frame.local == 2
    np.testing.assert_allclose(found[:, 0], truth.whole - truth.whole.mean(), atol=0.1)
    for members in fit.dataset.pairs.members():
        own, true = found[members, 1:], centred(truth.within, truth.group)[members, 1:]
        np.testing.assert_allclose(own @ orthogonal_procrustes(own, true)[0], true, atol=0.25)
    assert (fit.reliability()["with_network"] > 0.95).all()


@pytest.mark.parametrize("trait", [False, True])
def test_loadings_and_shares_are_the_truths(trait):
    fit, truth = grouped(trait, turned=False)
    np.testing.assert_allclose(fit.loadings(), truth.loading, atol=0.05)
    scores = centred(truth.within, truth.group)
    products = np.linalg.eigvalsh(np.cov(scores[:, 1:].T, bias=True))[::-1] ** 2
    products = np.append(scores[:, 0].var() ** 2, products)
    total = products.sum() + 2 * centred(truth.sociality, truth.group).var() + np.pi**2 / 3
    np.testing.assert_allclose(fit.factors()["ties"], products / total, atol=0.015)
    np.testing.assert_allclose(fit.socialities()["sociality"], truth.sociality, atol=0.05)


def test_aligned_draws_and_the_export_keep_the_logits(made):
    fit, truth = made
    network = fit.dataset.network
    first, second = network.pairs.sample(500)
    raw = pair_logits(joined_draws(fit.draws), network, first, second)[0]
    aligned = pair_logits(joined_draws(align(fit.draws, fit.frame)), network, first, second)[0]
    np.testing.assert_allclose(aligned, raw, atol=1e-4)
    export = fit.to_inference_data().posterior.isel(chain=0, draw=0)
    scores, sociality = centred(export["position"].values, truth.group), export["sociality"].values
    logits = sociality[first] + sociality[second] + np.vecdot(scores[first], scores[second])
    np.testing.assert_allclose(logits, raw[0], atol=1e-4)
    assert list(fit.to_inference_data()["constant_data"]["node_group"].values) == list(
        fit.dataset.groups.labels[truth.group]
    )
    assert export["group_mean"].shape == (12, 1)


def test_a_column_that_splits_every_group_is_found_whatever_its_signs(made):
    fit, truth = made
    table = fit.describe_factors()
    local = table.iloc[1]
    assert local["goes_with"]["sex[girl]"] > 0.6
    assert not any("school" in str(x) or "noise" in str(x) for y in table["goes_with"] for x in y)
    ends = fit.dataset.nodes.get_indexer(local["highest"] + local["lowest"])
    assert set(fit.dataset.groups.labels[truth.group[ends]]) == {local["group"]}
    assert pd.isna(table["group"].iloc[0])


def test_rotation_leaves_the_groups_own_axes_alone():
    fit, _ = grouped()
    rotated, plain = fit.positions("oblimin"), fit.positions(standardized=True)
    np.testing.assert_allclose(rotated, plain, atol=1e-5)
    with pytest.raises(ValueError, match="another axis in each group"):
        fit.loadings("target", target=np.full((4, 2), 0.5))
