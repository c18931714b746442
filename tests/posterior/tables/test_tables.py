import numpy as np
import pandas as pd
import pytest

from jlsm.core import blocks
from tests.posterior.frame.test_alignment import CASES
from tests.posterior.synthetic import MIXED, ordinal_items, synthetic


def test_dimension_is_the_mode():
    fit, _ = synthetic(counts=[2, 2, 2, 4])
    assert fit.dimension == 2
    assert fit.dimension_probabilities.to_dict() == {2: 0.75, 3: 0, 4: 0.25}


def test_tables_are_not_shrunk_by_draws_that_lack_a_factor():
    fit, truth = synthetic(ordinal_items(8), counts=[2, 2, 1, 3, 0], noise=0.01)
    position, loading = fit.positions().to_numpy(), fit.loadings().to_numpy()
    assert list(fit.positions().columns) == ["F1", "F2"]
    np.testing.assert_allclose(position @ position.T, truth.position @ truth.position.T, atol=0.03)
    np.testing.assert_allclose(position @ loading.T, truth.position @ truth.loading.T, atol=0.03)


def test_tables_are_the_means_of_their_draws():
    fit, truth = synthetic(ordinal_items(8))
    view = fit.factor_view()
    np.testing.assert_allclose(
        fit.positions(), view.place(fit.sample().position).mean(0), atol=1e-5
    )
    np.testing.assert_allclose(fit.loadings(), view.loading.mean(0), atol=1e-5)
    np.testing.assert_allclose(fit.socialities(), truth.sociality, atol=0.03)


def test_intervals_are_quantiles_of_their_draws():
    fit, _ = synthetic(nodes=pd.Index(list("abcdefgh"), name="pupil"))
    table, draws = (
        fit.positions(interval=0.8),
        fit.factor_view().place(fit.sample().position)[:, 2, 1],
    )
    assert table.index.names == ["pupil", "factor"]
    expected = [draws.mean(), draws.std(), *np.quantile(draws, [0.1, 0.9])]
    np.testing.assert_allclose(table.loc[("c", "F2")], expected, atol=1e-5)


@pytest.mark.parametrize("interval", [90, 0, True, "0.9"])
def test_an_interval_is_a_probability(interval):
    with pytest.raises(ValueError, match="between 0 and 1"):
        synthetic()[0].loadings(interval=interval)


def test_blocks_change_nothing(monkeypatch):
    whole = synthetic(counts=[2, 2, 3])[0]
    expected = whole.positions(interval=0.9), whole.socialities(), whole.reliability()
    monkeypatch.setattr(blocks, "BLOCK_ENTRIES", 500)
    fit = synthetic(counts=[2, 2, 3])[0]
    pd.testing.assert_frame_equal(fit.positions(interval=0.9), expected[0])
    pd.testing.assert_frame_equal(fit.socialities(), expected[1])
    pd.testing.assert_series_equal(fit.reliability()["with_network"], expected[2]["with_network"])


def test_a_nominal_item_has_one_centred_row_a_level():
    rows = synthetic()[0].loadings().loc[["office[north]", "office[south]", "office[west]"]]
    np.testing.assert_allclose(rows.sum(), 0, atol=1e-5)
    assert rows.abs().to_numpy().max() > 0.1


def test_thresholds_give_the_category_probabilities_at_the_centre():
    from scipy.special import ndtr

    from jlsm.families.items import FAMILIES, own_slices

    fit, truth = synthetic(noise=0)
    eta, own = truth.intercept[None, 3:4, None], truth.own[None, own_slices(MIXED)[3]]
    expected = FAMILIES["ordinal"].probabilities(MIXED[3], eta, own).ravel().cumsum()[:-1]
    table = fit.thresholds()
    np.testing.assert_allclose(ndtr(table.loc["music"]), expected, atol=1e-5)
    assert table.isna().sum(axis=1).to_dict() == {"mood": 1, "music": 0}
    long = fit.thresholds(interval=0.9).loc["mood"]
    np.testing.assert_allclose(long["mean"], table.loc["mood"].dropna())
    assert "low" in long.index[0]


def test_directed_ties_report_roles_reciprocity_and_their_correlation():
    fit, truth = synthetic(directed=True, covariates=True)
    assert list(fit.socialities().columns) == ["sender", "receiver"]
    np.testing.assert_allclose(fit.socialities(), truth.sociality, atol=0.03)
    assert fit.tie_effects()["mean"].to_dict() == pytest.approx(
        {"absdiff(age)": 0.7, "reciprocity": 1.5, "sender_receiver_correlation": 0.5}, abs=0.02
    )


@pytest.mark.parametrize("method", ["socialities", "tie_effects"])
def test_tie_tables_need_a_network(method):
    with pytest.raises(ValueError, match="no network"):
        getattr(synthetic(network=False)[0], method)()


@pytest.mark.parametrize("interval", [None, 0.9])
@pytest.mark.parametrize("case", CASES)
def test_every_table_has_its_shape_in_every_kind_of_model(case, interval):
    fit, _ = synthetic(**CASES[case])
    size, nodes, rows = fit.dimension, len(fit.dataset.nodes), len(fit.item_rows.labels)
    rotation = "oblimin" if rows >= size else None
    for table, shape in [
        (fit.positions(rotation, interval=interval), (nodes, size)),
        (fit.loadings(rotation, True, interval=interval), (rows, size)),
        (fit.factors(interval=interval), (size, 2)),
        (fit.factor_correlations(rotation, interval=interval), (size, size)),
        (fit.information(interval=interval), (size * 33, 1)),
    ]:
        assert table.shape == (shape if interval is None else (np.prod(shape), 4))
        assert np.isfinite(table.to_numpy()).all()
    assert len(fit.communalities(interval=interval)) == rows
    assert len(fit.thresholds(interval=interval)) == (rows > 0) * (5 if interval else 2)
    assert len(fit.reliability()) == size
    assert "Dimension" in fit.summary()
