import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pytest

from tests.io.test_storage import ITEMS, NODES
from tests.posterior.frame.test_alignment import CASES, logits
from tests.posterior.synthetic import synthetic

plt.switch_backend("agg")


def test_names_axes_and_no_padding():
    fit, _ = synthetic(directed=True, covariates=True, counts=[2, 2, 3])
    posterior = fit.to_inference_data()["posterior"]
    assert {name: part.dims[2:] for name, part in posterior.data_vars.items()} == {
        **dict.fromkeys(["dimension", "reciprocity", "sender_receiver_correlation"], ()),
        **dict.fromkeys(["sender", "receiver"], ("node",)),
        "tie_effect": ("term",),
        "position": ("node", "factor"),
        "loading": ("item", "factor"),
        "covariate_effect": ("item", "covariate"),
        **{x: (f"{x}_item",) for x in ("intercept", "residual_sd", "threshold", "dispersion")},
    }
    assert all(np.isfinite(part).all() for part in posterior.data_vars.values())
    assert list(posterior["threshold_item"].values[:3]) == [
        "mood[low]",
        "mood[middling]",
        "music[1]",
    ]
    assert list(posterior["factor"].values) == ["F1", "F2", "F3"]


def test_exported_draws_give_the_raw_logits_and_the_tables():
    fit, _ = synthetic()
    posterior = fit.to_inference_data()["posterior"]
    sociality, position = posterior["sociality"].values, posterior["position"].values
    found = sociality[..., None] + sociality[..., None, :] + position @ position.mT
    np.testing.assert_allclose(found, logits(fit.draws), atol=2e-5)
    # Exact logits leave each draw's factors a chance correlation, which the tables remove.
    np.testing.assert_allclose(
        posterior["loading"].mean(("chain", "draw")), fit.loadings(), atol=1e-3
    )
    thresholds = posterior["threshold"].mean(("chain", "draw"))
    np.testing.assert_allclose(thresholds, fit.thresholds(interval=0.9)["mean"])


def test_by_default_the_network_is_an_edge_list():
    fit, _ = synthetic()
    exported = fit.to_inference_data()
    data, ties = exported["observed_data"], fit.dataset.network.ties
    assert len(data["edges"]) == ties.sum() / 2
    assert ties[*data["edges"].values.T].all()
    assert data["unobserved_pairs"].values.tolist() == [[0, 1]]
    assert set(data.data_vars) == {"edges", "unobserved_pairs", "answers"}
    np.testing.assert_array_equal(data["answers"], fit.dataset.answers.value)
    np.testing.assert_array_equal(data["answer_node"], fit.dataset.answers.node)
    np.testing.assert_array_equal(exported["sample_stats"]["start_dimension"][:, 0], [0, 9])


@pytest.mark.parametrize(("part", "count"), [(True, 608), ("ties", 434), ("answers", 174)])
def test_parts_can_be_asked_for_alone(part, count):
    exported = synthetic()[0].to_inference_data(part, part, part)
    (pointwise,) = exported["log_likelihood"].data_vars.values()
    assert pointwise.shape == (2, 40, count)
    for group in ("posterior_predictive", "prior_predictive"):
        replicates = exported[group].data_vars
        assert sum(x.shape[-1] for x in replicates.values()) == count
        for name, values in replicates.items():
            assert values.shape[2:] == exported["observed_data"][name].shape
    assert set(exported["prior"].data_vars) == set(exported["posterior"].data_vars)


def test_a_bad_option_is_explained():
    with pytest.raises(ValueError, match='log_likelihood must be True, False, "ties" or "answers"'):
        synthetic()[0].to_inference_data(log_likelihood="items")


def test_changing_the_export_leaves_the_fit_alone():
    fit, _ = synthetic(covariates=True)
    first = fit.to_inference_data()["posterior"]
    expected = {name: part.values.copy() for name, part in first.data_vars.items()}
    for part in first.data_vars.values():
        part.values[:] = 0
    second = fit.to_inference_data()["posterior"]
    np.testing.assert_equal(
        {name: part.values for name, part in second.data_vars.items()}, expected
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", CASES)
def test_arviz_summarises_every_kind_of_model(case):
    exported = synthetic(**{"nodes": 6, **CASES[case]})[0].to_inference_data(log_likelihood=True)
    assert "dimension" in az.summary(exported).index
    assert "dimension" in az.rhat(exported).data_vars
    assert np.isfinite(az.loo(exported, pointwise=True).pareto_k).any()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("labels", NODES)
def test_arviz_writes_any_labels(labels, tmp_path):
    exported = synthetic(ITEMS, nodes=NODES[labels])[0].to_inference_data(True, True)
    exported.to_netcdf(str(tmp_path / "export.nc"))
    nodes = az.from_netcdf(str(tmp_path / "export.nc"))["posterior"]["node"].values
    assert len(set(nodes)) == 6
    assert list(nodes) == list(exported["posterior"]["node"].values)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("part", [True, "ties", "answers"])
def test_arviz_checks_predictions(part, directed, tmp_path):
    exported = synthetic(nodes=12, directed=directed)[0].to_inference_data(part, part)
    exported.to_netcdf(str(tmp_path / "export.nc"))
    exported = az.from_netcdf(str(tmp_path / "export.nc"))
    names = ["ties", "answers"] if part is True else [part]
    assert set(exported["observed_data"].data_vars) == set(names)
    az.plot_ppc_dist(exported, num_samples=5)
    values = az.loo_pit(exported)
    assert sum(bool(axes.lines) for axes in plt.gcf().axes) == len(names)
    plt.close("all")
    for name in names:
        assert values[name].shape == exported["observed_data"][name].shape
        assert 0.2 < np.mean(values[name]) < 0.9
    (pointwise,) = exported["log_likelihood"].data_vars.values()
    assert az.loo(exported, pointwise=True).pareto_k.size == pointwise.shape[-1]


@pytest.mark.parametrize("directed", [False, True])
def test_each_replicated_value_has_the_likelihood_of_its_own_observation(directed):
    fit, _ = synthetic(directed=directed)
    both = fit.to_inference_data(True, True)
    pairs = fit.to_inference_data("ties")["log_likelihood"]
    ends = zip(pairs["pair_node"].values, pairs["pair_other"].values, strict=True)
    place = {frozenset(pair): number for number, pair in enumerate(ends)}
    data = both["observed_data"]
    ties = zip(data["tie_source"].values, data["tie_target"].values, strict=True)
    expected = pairs["pairs"].values[..., [place[frozenset(tie)] for tie in ties]]
    np.testing.assert_array_equal(both["log_likelihood"]["ties"], expected)
    answers = fit.to_inference_data("answers")["log_likelihood"]["answers"]
    np.testing.assert_array_equal(both["log_likelihood"]["answers"], answers)


def test_data_without_replicates_are_constant_data():
    exported = synthetic()[0].to_inference_data(posterior_predictive="answers")
    assert set(exported["constant_data"].data_vars) == {"edges", "unobserved_pairs"}
