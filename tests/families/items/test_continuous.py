import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jlsm
from jlsm.core.dataset import Item
from jlsm.families.items import FAMILIES
from jlsm.validation import hide

FAMILY = FAMILIES["continuous"]
SHORT = {"chains": 2, "draws": 150, "warmup": 150, "seed": 1, "n_jobs": 1, "progress": False}
FORMULA = "continuous('y*')"
LOADING = np.array([0.9, 0.8, 0.8, 0.7, 0.7, 0.6])


def adapted(values):
    return FAMILY.adapted(Item("y", "continuous"), np.array(values, float))


@pytest.fixture(scope="module")
def latent():
    rng = np.random.default_rng(0)
    values = rng.normal(rng.standard_normal((300, 1)) * LOADING, np.sqrt(1 - LOADING**2))
    return pd.DataFrame(values).add_prefix("y")


@pytest.fixture(scope="module")
def data(latent):
    """Simulated: log-normal, with a wild value, a floor, whole numbers and gaps."""
    data = 100 * np.exp(latent)
    data.loc[0, "y1"] = 1e12
    data["y2"] = (data["y2"] - 100).clip(0)
    data["y3"] = (data["y3"] / 50).round().astype("Int64")
    data.loc[200:, ["y1", "y3"]] = np.nan
    return data


@pytest.fixture(scope="module")
def fit(data):
    return jlsm.JLSM(None, FORMULA, data).fit(**SHORT)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.integers(0, 3) | st.floats(-1e30, 1e30), min_size=2).filter(
        lambda values: len(set(values)) > 1
    )
)
def test_each_bin_is_stood_for_by_answers_that_fall_in_it(values):
    item = adapted(values)
    assert len(item.knots) == len(item.edges) + 1 > 1
    for number, knots in enumerate(item.knots):
        assert set() < set(knots) <= set(values)
        assert (FAMILY.coded(item, np.array(knots)) == number).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_heap_has_its_own_bin_and_a_stray_value_has_none(sign):
    assert (0.0,) * 180 in adapted(sign * np.r_[np.zeros(180), 1:21]).knots
    strayed = adapted(sign * np.r_[np.repeat([1, 2, 3, 4, 5], 40), 1e6])
    assert sorted(np.mean(knots) * sign for knots in strayed.knots) == [1, 2, 3, 4, 5]


def test_a_modest_answer_beyond_a_heap_is_not_taken_for_wild():
    assert adapted(np.r_[np.linspace(0, 9.99, 170), [10] * 27, 12, 15, 1e6]).knots[-1][-1] == 15


def test_a_long_column_keeps_few_knots_and_its_mean():
    values = np.random.default_rng(0).lognormal(size=50_000)
    knots = np.concatenate(adapted(values).knots)
    assert len(knots) < 1020
    assert knots.mean() == pytest.approx(values.mean(), rel=0.03)


def test_a_rising_transformation_changes_no_draw(latent):
    skewed = 1e9 + np.exp(latent)
    skewed.loc[skewed["y0"].idxmax(), "y0"] = 1e30
    one, other = (jlsm.JLSM(None, FORMULA, each).fit(**SHORT) for each in (latent, skewed))
    np.testing.assert_array_equal(one.draws.loading, other.draws.loading)


def test_loadings_are_those_of_the_latent_items(fit):
    assert fit.dimension == 1
    np.testing.assert_allclose(fit.loadings(standardized=True)["F1"].abs(), LOADING, atol=0.12)


def test_tables_show_no_cuts(fit):
    assert fit.thresholds().empty
    assert set(fit.item_parameters().index.unique("parameter")) == {"slope_F1", "baseline_answer"}


def test_predictions_are_in_the_data_s_units_and_ignore_a_wild_value(fit, data):
    predicted = fit.predict_attributes()
    np.testing.assert_allclose(predicted[1:200].mean(), data[1:200].astype(float).mean(), rtol=0.12)
    curve = fit.item_curves(["y1"])["mean"]
    assert curve.is_monotonic_increasing or curve.is_monotonic_decreasing
    assert curve.min() < 50 < 300 < curve.max() < data["y1"][1:].max()


def test_imputations_look_like_real_answers(fit, data, latent):
    for copy in fit.impute(3):
        filled = copy[200:]
        assert filled["y1"].nunique() > 50
        assert filled["y1"].isin(data["y1"][1:]).all()
        assert filled["y1"].corr(latent["y1"], method="spearman") > 0.3
        assert copy["y3"].dtype == "Int64"


def test_new_values_beyond_the_fitted_range_score_as_its_ends(fit, data):
    ends = data.astype(float).agg(["min", "max"])
    scores = fit.score(ends)
    pd.testing.assert_frame_equal(fit.score(ends.add([-1e6, 1e6], axis=0)), scores)
    assert scores["F1"].prod() < -1


def test_the_checks_pass(fit):
    assert fit.check(replicates=200).passed


def test_a_saved_fit_predicts_the_same(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    loaded = jlsm.load(tmp_path / "fit.nc")
    assert loaded.dataset.items == fit.dataset.items
    pd.testing.assert_frame_equal(loaded.predict_attributes(), fit.predict_attributes())


def test_exported_replicates_are_in_the_data_s_units(fit, data):
    exported = fit.to_inference_data(log_likelihood=True, posterior_predictive=True, prior=True)
    for group in ("posterior_predictive", "prior_predictive"):
        assert np.isin(exported[group]["answers"], data.astype(float)).all()


def test_compare_refuses_a_density_beside_the_probability_of_a_bin(latent):
    fits = {
        family: jlsm.JLSM(None, f"{family}('y*')", latent[:50]).fit(**SHORT)
        for family in ("gaussian", "continuous")
    }
    with pytest.raises(ValueError, match="gaussian in one and continuous in the other"):
        jlsm.compare(fits)
    assert len(jlsm.compare(dict.fromkeys("ab", fits["continuous"]))) == 2


def test_hidden_answers_do_not_reach_the_training_data(fit):
    training, held_out = hide(fit.dataset, 0.3, seed=1)
    assert not np.isin(held_out.answers.of(0)[1], np.concatenate(training.items[0].knots)).any()


def test_held_out_errors_are_in_the_data_s_units(fit, data):
    scores = jlsm.JLSM(None, FORMULA, data, dimension=1).cross_validate(2, **SHORT).by_item
    assert 0.4 < scores.loc["y0", "rmse"] / data["y0"].std() < 0.95
    assert scores.loc["y0", "log_loss"] < np.log(12)


def test_long_data_give_the_same_items(fit, data):
    long = data.astype(float).rename_axis("id").reset_index().melt("id")
    model = jlsm.JLSM(None, FORMULA, long, id="id", item="variable", answer="value")
    assert model.dataset.items == fit.dataset.items


def test_simulated_items_are_the_exponentials_of_gaussian_ones():
    skewed, normal = (
        jlsm.simulate(30, {name: 2}, 1, seed=1) for name in ("continuous", "gaussian")
    )
    assert skewed.attributes == "continuous(y1, y2)"
    pd.testing.assert_frame_equal(skewed.data, np.exp(normal.data))
