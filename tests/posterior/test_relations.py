"""What a fit says of several relations and of every kind of tie."""

from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

import jlsm
from jlsm.families.ties.relations import each_relation
from jlsm.posterior.linear import pair_logits
from jlsm.posterior.prediction.pointwise import log_likelihood
from jlsm.validation import hide, score_held_out
from tests.posterior.oracle import oracle

SHORT = {"chains": 2, "warmup": 200, "draws": 100, "seed": 1, "n_jobs": 1, "progress": False}
DESIGN = {
    "relations": {"friend": [1, 1], "rated": [-1, 1], "<b>met": [0.5, 0]},
    "directed": {"friend": True, "rated": True},
    "reciprocity": {"friend": 1.5, "rated": 1},
    "tie_family": {"rated": "ordinal", "<b>met": "count"},
    "tie_effects": {"same(group)": {"friend": 1, "rated": -1}},
    "traits": {"mood": {"items": 4, "loadings": 1.2, "similarity": {"friend": 0.6, "rated": -0.6}}},
    "sociality": (-1.5, 0),
    "missing_ties": 0.1,
    "levels": 4,
}
NAMES = list(DESIGN["relations"])


@pytest.fixture(scope="module")
def simulated():
    return jlsm.simulate(60, 4, 2, seed=1, **DESIGN)


@pytest.fixture(scope="module")
def fit(simulated):
    return simulated.model().fit(**SHORT, start_dimension=3)


@pytest.fixture(scope="module")
def classes():
    design = DESIGN | {"max_nominations": {"friend": 4}, "groups": 4, "group_sociality_sd": 0.3}
    simulated = jlsm.simulate(80, 0, 2, seed=2, **design)
    return simulated.model(
        data=simulated.data.sample(frac=1, random_state=0), allow="two-mode"
    ).fit(**SHORT)


def test_tables_about_ties_have_a_level_of_relations(fit, classes):
    tables = [fit.socialities(), fit.tie_effects(), fit.homophily(), fit.trait_effects()]
    tables += [fit.factors(interval=0.9), fit.predict_ties(), classes.group_effects()]
    for table in [*tables, fit.predict_ties(iter([(0, 1), (2, 1)])), classes.predict_ties()]:
        assert table.index.names[0] == "relation"
        assert table.index.unique("relation").tolist() == NAMES


def test_a_dict_of_one_relation_gives_the_tables_of_one_network():
    simulated = jlsm.simulate(20, 0, 1, seed=1, directed=True)
    plain, named = (
        simulated.model(network=x).fit(**SHORT)
        for x in (simulated.network, {"a": simulated.network})
    )
    pd.testing.assert_frame_equal(plain.tie_effects(), named.tie_effects())


def test_each_relations_truth_is_found(fit, simulated):
    truth, effects = (
        simulated.truth,
        pd.concat([fit.tie_effects(), fit.trait_effects().droplevel(1)]),
    )
    assert fit.dimension == 2
    for name in NAMES:
        true = pd.concat(
            [truth.tie_effect[name], truth.tie_parameter[name], truth.trait_effects[name]["mood"]]
        )
        rows = effects.xs(name).loc[true.index]
        assert (abs(rows["mean"] - true) < 3.5 * rows["sd"]).all(), rows


def test_factors_of_equal_strength_are_told_apart_by_their_weights(fit):
    weights = fit.factors()["weight"].unstack().loc[NAMES, ["F1", "F2"]]
    found = weights[weights.loc["rated"].sort_values().index]
    assert_allclose(found, list(DESIGN["relations"].values()), atol=0.45)


def test_factors_that_no_item_measures_keep_to_their_weights_in_every_group():
    design = {"relations": {"a": [1.2, 0], "b": [0, 1.2]}, "groups": 5, "sociality": (-1, 0)}
    simulated = jlsm.simulate(150, 0, 2, seed=1, directed=True, **design)
    fit = simulated.model(dimension=2).fit(**SHORT)
    weights = fit.factors()["weight"].unstack()
    assert weights.min(axis=1).abs().max() < 0.3
    found, truth = fit.positions()[weights.idxmax(axis=1)], simulated.truth.position
    for members in fit.dataset.pairs.members():
        agreement = np.corrcoef(found.iloc[members].T, truth.iloc[members].T).diagonal(2)
        assert (abs(agreement) > 0.7).all()


def test_the_export_keeps_every_logit(fit, tmp_path):
    fit.to_inference_data(True, True, True).to_netcdf(tmp_path / "export.nc")
    exported = az.from_netcdf(tmp_path / "export.nc")
    own = exported["posterior"].dataset.isel(chain=1, draw=-1)
    first, second = np.array([[0, 5, 9], [3, 2, 40]])
    for one in fit.by_relation:
        network = one.dataset.network
        roles = ("sender", "receiver") if network.directed else ("sociality",) * 2
        sender, receiver = (
            own[role].sel({f"{role}_relation": network.name}).values for role in roles
        )
        part, position, group = (
            own.sel(relation=network.name),
            own["position"].values,
            network.terms[0].values,
        )
        logits = np.vecdot(position[first] @ part["tie_weight"].values, position[second])
        logits += (
            sender[first]
            + receiver[second]
            + part["tie_effect"].item() * (group[first] == group[second])
        )
        assert_allclose(logits, pair_logits(one.sample(), network, first, second)[0][-1], atol=1e-3)
    observed = exported["observed_data"]["ties"]
    rated = fit.dataset.relations[1].values
    assert observed[observed["tie_relation"] == "rated"].sum() == rated.sum()
    assert exported["posterior_predictive"]["ties"].mean().item() == pytest.approx(
        observed.mean().item(), rel=0.1
    )


def test_the_pointwise_log_likelihood_adds_up_to_the_samplers(fit):
    ties, answers = (log_likelihood(fit, part).sum(axis=-1) for part in ("ties", "answers"))
    units = sum(np.log(fit.dataset.answers.of(j)[1].std()) * 60 for j in range(8))
    assert_allclose(ties + answers + units, fit.run.statistics["total_log_likelihood"], rtol=1e-3)


def test_compare_matches_relations_by_name(fit, simulated):
    backwards = dict(reversed(simulated.network.items()))
    none = simulated.model(network=backwards, dimension=0).fit(**SHORT)
    table = jlsm.compare({"none": none, "two": fit})
    assert table.index[0] == "two"
    assert 0 < table.loc["none", "difference_se"] < table.loc["none", "loo_se"]
    fewer = replace(fit.dataset, relations=fit.dataset.relations[:2])
    other = jlsm.JLSM.from_dataset(fewer, 0).fit(**SHORT | {"warmup": 10})
    with pytest.raises(ValueError, match="their relations differ"):
        jlsm.compare({"all": fit, "fewer": other})


def test_hidden_pairs_of_each_relation_are_predicted(simulated):
    model = simulated.model(dimension=2)
    training, hidden = hide(model.dataset, 0.2, 1)
    with_factors, without = (
        score_held_out(jlsm.JLSM.from_dataset(training, dimension).fit(**SHORT), hidden)
        for dimension in (2, 0)
    )
    parts = [f"ties[{name}]" for name in NAMES]
    assert (with_factors.loc[parts, "log_loss"] < without.loc[parts, "log_loss"]).all()
    assert with_factors.loc[parts, "auc"].notna().tolist() == [True, False, False]


def test_expected_values_have_the_datas_mean(fit):
    for network in fit.dataset.relations:
        expected = fit.predict_ties().loc[network.name].mask(network.missing.toarray())
        assert expected.sum(axis=None) == pytest.approx(network.outcomes.sum(), rel=0.06)


def test_checks_pass_the_truth_and_flag_relations_that_repeat_each_other(fit):
    assert fit.check(replicates=260).passed
    simulated = jlsm.simulate(50, 0, 1, seed=1, relations={"a": 1, "b": 1})
    copied = replace(simulated, network=dict.fromkeys("ab", simulated.network["a"]))
    assert "overlap of relations" in oracle(copied).check().flagged["check"].tolist()


def test_replicates_keep_to_the_cap(classes):
    exported = classes.to_inference_data(posterior_predictive="ties")["posterior_predictive"][
        "ties"
    ]
    named = exported.sel(tie=exported["tie_relation"] == "friend").groupby("tie_source").sum()
    assert named.max() == 4
    row = (
        classes.check(replicates=300).table.set_index("statistic").loc["friend: senders at the cap"]
    )
    assert row["lower"] <= row["observed"] <= row["upper"]


def test_arviz_summarises_an_export_with_groups(classes):
    exported = classes.to_inference_data()
    table = az.summary(exported, ["sender", "similarity", "tie_weight"], kind="stats")
    assert "similarity[friend, mood]" in table.index


def test_correlations_that_the_priors_fix_are_not_reported():
    simulated = jlsm.simulate(20, 0, 1, seed=1, relations={"a": 1, "b": 1}, directed={"a": True})
    fit = simulated.model(priors=jlsm.Priors.paper()).fit(**SHORT | {"warmup": 10, "draws": 10})
    assert fit.tie_effects().index.tolist() == [("a", "reciprocity")]
    assert "Tie effects (b)" not in fit.summary()


def test_the_last_name_is_one_that_was_given(classes):
    (one, draws), *_ = each_relation(classes.dataset, classes.sample())
    ties, last = one.network.ties, draws.last_named[..., 0]
    assert ((last >= 0) == (ties.sum(axis=1) == 4)).all()
    assert ties[np.nonzero(last >= 0)[1], last[last >= 0]].all()
    assert ((draws.cutoff[..., 0] > 0) == (last >= 0)).all()


def test_what_is_not_supported_is_refused_by_name(fit, classes, simulated):
    for call, message in [
        (lambda: jlsm.compare({"a": classes}), "cannot take max_nominations"),
        (lambda: hide(classes.dataset, 0.2, 1), "cannot take max_nominations"),
        (lambda: fit.score(simulated.data[:2], simulated.network["friend"]), "several relations"),
        (lambda: simulated.model().fit(network_update="gibbs"), "several relations or rated"),
        (lambda: fit.plot_map(ties="foe"), "one of 'friend', 'rated'"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert fit.score(simulated.data[:2]).shape == (2, 3)


def test_the_summary_speaks_of_each_relation_on_its_scale(fit):
    text = str(fit.summary())
    assert "likeness in mood goes with higher odds of a tie" in text
    assert "likeness in mood goes with lower odds of a high rating" in text
    assert "Tie effects (<b>met)" in text
    assert "Effects are on the log mean counts" in text


def test_a_report_and_a_saved_fit_hold_everything(classes, tmp_path):
    classes.save(tmp_path / "fit.nc")
    loaded = jlsm.load(tmp_path / "fit.nc")
    assert str(loaded.summary()) == str(classes.summary())
    np.testing.assert_equal(*(vars(x.extend(5, n_jobs=1).draws) for x in (loaded, classes)))
    loaded.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Tie effects (&lt;b&gt;met)" in page
    assert "<b>met" not in page
    legend = loaded.plot_map(group=0, ties="rated").findobj(lambda x: "rated: mutual" in str(x))
    pyplot.close("all")
    assert legend


def test_a_checkpoint_knows_the_values(tmp_path):
    simulated = jlsm.simulate(20, 0, 1, seed=1, tie_family="count")
    options = SHORT | {"warmup": 5, "draws": 5, "checkpoint": tmp_path / "run.nc"}
    simulated.model().fit(**options)
    with pytest.raises(ValueError, match="other data"):
        simulated.model(network=simulated.network.eval("weight = 2 * weight")).fit(**options)
