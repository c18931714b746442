import numpy as np
import pytest
from scipy.special import expit, ndtr

from tests.posterior.synthetic import synthetic

SCORES = np.array([-2.0, 0.0, 1.0])


@pytest.mark.parametrize("rotation", [None, "oblimin"])
def test_curves_follow_from_the_reported_parameters(rotation):
    fit, _ = synthetic(noise=1e-5)
    parameters = fit.item_parameters(rotation)["mean"].sort_index(
        level=[0, 1], sort_remaining=False
    )
    curves = fit.item_curves(rotation=rotation, factor="F2", scores=SCORES)["mean"]

    def parameter(item, name):
        return parameters.xs(item).xs(name).to_numpy()[:, None]

    def curve(item):
        return curves.xs(item).to_numpy().reshape(-1, len(SCORES))

    def line(item):
        return parameter(item, "intercept") + parameter(item, "slope_F2") * SCORES

    np.testing.assert_allclose(curve("height"), line("height"), atol=1e-3)
    np.testing.assert_allclose(curve("visits"), np.exp(line("visits")), rtol=1e-3)
    np.testing.assert_allclose(curve("smokes")[1:], expit(line("smokes")), atol=1e-3)
    odds = np.exp(line("office"))
    np.testing.assert_allclose(curve("office"), odds / odds.sum(axis=0), atol=1e-3)
    at_most = ndtr(parameter("mood", "threshold") - parameter("mood", "slope_F2") * SCORES)
    np.testing.assert_allclose(curve("mood").cumsum(axis=0)[:-1], at_most, atol=1e-3)


def test_each_item_gets_its_strongest_factor():
    fit, _ = synthetic()
    strongest = fit.loadings("varimax", standardized=True).abs().idxmax(axis=1)
    found = dict(fit.item_curves(rotation="varimax").index.droplevel(["level", "score"]).unique())
    assert set(found.values()) == {"F1", "F2"}
    assert all(found[item] == strongest[item] for item in found if item != "office")


def test_bad_requests_are_named():
    with pytest.raises(ValueError, match="no factor 'F3'"):
        synthetic()[0].item_curves(factor="F3")
    with pytest.raises(ValueError, match="at least one factor"):
        synthetic(dimension=0)[0].item_curves()
