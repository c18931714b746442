"""The export and storage on draws from the sampler itself."""

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import jlsm
from jlsm.posterior.frame.alignment import align
from tests.io.kinds import small_model
from tests.posterior.frame.test_alignment import logits, predictors

plt.switch_backend("agg")
SETTINGS = {"chains": 2, "draws": 200, "warmup": 200, "seed": 1, "n_jobs": 1, "progress": False}


@pytest.fixture(scope="module")
def fit():
    return small_model().fit(**SETTINGS)


@pytest.mark.parametrize(
    "priors", [jlsm.Priors(), jlsm.Priors.paper(standardize=True)], ids=["default", "paper"]
)
def test_alignment_keeps_the_likelihood(priors):
    fit = small_model(priors=priors).fit(**SETTINGS)
    for function in (logits, predictors):
        np.testing.assert_allclose(
            function(align(fit.draws, fit.frame)), function(fit.draws), 1e-5, 1e-4
        )


@pytest.mark.filterwarnings("ignore")
def test_arviz_reads_the_export(fit):
    exported = fit.to_inference_data(log_likelihood=True, posterior_predictive=True, prior=True)
    reported = az.summary(exported, round_to="none").loc["reciprocity", "mean"]
    assert reported == pytest.approx(fit.tie_effects().loc["reciprocity", "mean"])
    assert np.isfinite(az.rhat(exported)["sender"]).all()
    for plot in (az.plot_trace, az.plot_forest):
        plot(exported, var_names=["dimension", "loading", "threshold"], coords={"factor": ["F1"]})
        assert any(axes.lines or axes.collections for axes in plt.gcf().axes)
        plt.close("all")
    empty = small_model(dimension=0).fit(**SETTINGS).to_inference_data(log_likelihood=True)
    assert list(az.compare({"none": empty, "inferred": exported}).index) == ["inferred", "none"]


def test_a_loaded_fit_predicts_the_same(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    loaded, people = jlsm.load(tmp_path / "fit.nc"), fit.dataset.table.iloc[:3]
    for call in (
        lambda each: each.predict_ties(),
        lambda each: each.predict_attributes(),
        lambda each: each.score(people.set_axis(["a", "b", "c"]), seed=1),
        lambda each: each.impute(1, seed=1)[0][[item.name for item in fit.dataset.items]],
        lambda each: each.check(seed=1).table,
    ):
        pd.testing.assert_frame_equal(call(loaded), call(fit), check_exact=True)


def test_a_loaded_fit_extends_the_same(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    found, expected = (
        each.extend(20, n_jobs=1, progress=False) for each in (jlsm.load(tmp_path / "fit.nc"), fit)
    )
    assert found.run.sweeps > fit.run.sweeps
    np.testing.assert_equal(vars(found.draws), vars(expected.draws))
