import numpy as np
import pytest
from scipy.special import expit

from jlsm import simulate

TRAITS = {
    "mood": {"items": 2, "similarity": 0.5, "regressors": {"age": 0.4}, "couplings": [0, 0.6]},
    "drive": {"items": 2, "intraclass": 0.1, "popularity": 0.3},
}


@pytest.fixture(scope="module")
def made():
    return simulate(
        8000, 1, 2, groups=800, intraclass=0.4, group_sociality_sd=0.5, tie_only_factors=1,
        traits=TRAITS, trait_correlations=0.3, sociality=(-1, -1), seed=1,
    )  # fmt: skip


def test_groups_hold_their_share_of_a_unit_variance(made):
    truth, classroom = made.truth, made.data.classroom
    # No item measures F2, so its groups differ only through mood.
    np.testing.assert_allclose(truth.intraclass, [0.4, 0.1, 0.4, 0.4 * 0.6**2])
    np.testing.assert_allclose(truth.group_mean.var(), truth.intraclass, rtol=0.2)
    np.testing.assert_allclose(truth.position.cov(), truth.factor_correlations, atol=0.08)
    within = truth.position.groupby(classroom).var().mean()
    np.testing.assert_allclose(within, 1 - truth.intraclass, atol=0.06)
    assert made.data.mood_1.groupby(classroom).mean().corr(truth.group_mean.mood) > 0.3
    assert truth.group_sociality.std() == pytest.approx(0.5, abs=0.06)


def test_ties_and_likeness_see_only_the_part_within_groups(made):
    truth, classroom = made.truth, made.data.classroom.to_numpy()
    source, target = made.network.to_numpy().T
    assert (classroom[source] == classroom[target]).all()
    within = (truth.position.to_numpy() - truth.group_mean.to_numpy()[classroom]).reshape(
        800, 10, 4
    )
    sociality = -1 + truth.group_sociality.to_numpy()[:, None] + 0.3 * within[..., 1]
    logit = (within * [0.5, 0, 1, 1]) @ within.mT + sociality[..., None] + sociality[:, None]
    expected = logit[classroom[source], source % 10, target % 10]
    np.testing.assert_allclose(truth.tie_logits(made.network), expected)
    assert len(source) == pytest.approx(np.triu(expit(logit), 1).sum(), rel=0.04)
    mood = (within - within.mean(axis=1, keepdims=True))[..., 0].ravel()
    ends = mood[np.r_[source, target]], mood[np.r_[target, source]]
    assert truth.homophily["mood"] == pytest.approx(np.corrcoef(*ends)[0, 1])


@pytest.mark.parametrize(
    "options",
    [
        {"directed": True, "missing_ties": 0.2, "tie_effects": {"same(group)": 1}},
        {"network": False, "intraclass": 0.2, "missing_answers": 0.1},
        {"items": 0, "group_sociality_sd": 0.3},
        {"dimension": 0},
        {"items": 3, "item_only_factors": 1, "intraclass": 0.2},
    ],
)
def test_the_model_gets_the_groups(options):
    made = simulate(30, groups=[12, 1, 17], seed=1, **options)
    dataset = made.model().dataset
    assert dataset.groups.column == "classroom"
    assert dataset.pairs.sizes.tolist() == [12, 1, 17]
    if dataset.network:
        assert made.truth.tie_logits().count().sum() == 12 * 11 + 17 * 16


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": 7}, "must divide the 30 nodes"),
        ({"groups": [10, 10]}, "add up to nodes"),
        ({"groups": 1}, "two or more"),
        ({"groups": "classroom"}, "whole number"),
        ({"intraclass": 0.2}, "need groups"),
        ({"traits": {"mood": {"intraclass": 0.2}}}, "need groups"),
        ({"groups": 3, "intraclass": 1}, "share below 1"),
        ({"groups": 3, "intraclass": 0.9, "traits": TRAITS}, "no room"),
        ({"groups": 3, "tie_effects": {"same(classroom)": 1}}, "holds the groups"),
    ],
)
def test_groups_that_cannot_be_made_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        simulate(30, seed=1, **options)
