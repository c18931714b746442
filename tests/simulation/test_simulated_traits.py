import numpy as np
import pytest

from jlsm import simulate

TRAITS = {
    "mood": {"items": 3, "loadings": [0.9, -0.5, 0.7], "regressors": {"age": 0.5}},
    "drive": {"items": {"ordinal": 2, "nominal": 1}, "couplings": [0, 0.6]},
}


def test_traits_factors_and_answers_have_the_moments_asked_for():
    made = simulate(3000, 2, 2, traits=TRAITS, trait_correlations=0.3, sociality=(-4, -3), seed=1)
    position, data = made.truth.position, made.data
    expected = [[1, 0.3, 0, 0.18], [0.3, 1, 0, 0.6], [0, 0, 1, 0], [0.18, 0.6, 0, 1]]
    assert list(position) == ["mood", "drive", "F1", "F2"]
    np.testing.assert_allclose(made.truth.factor_correlations, expected, atol=1e-12)
    np.testing.assert_allclose(position.cov(), expected, atol=0.1)
    np.testing.assert_allclose(position.corrwith(data.age), [0.5, 0, 0, 0], atol=0.07)
    slopes = [data[f"mood_{at}"].cov(position.mood) for at in (1, 2, 3)]
    np.testing.assert_allclose(slopes, [0.9, -0.5, 0.7], atol=0.1)
    loads = made.truth.loading.ne(0)
    assert loads.sum(axis=1).eq(1).all()
    assert loads.idxmax(axis=1).tolist()[:6] == ["F1", "F2", "mood", "mood", "mood", "drive"]


@pytest.mark.parametrize("directed", [False, True])
def test_tie_logits_and_likeness_follow_the_effects(directed):
    mood = {"similarity": 0.5, "popularity": -0.3, "activity": 0.2 * directed, "curvature": -0.25}
    made = simulate(
        200, dimension=0, traits={"mood": mood}, sociality=(-1, -1), directed=directed, seed=1
    )
    score = made.truth.position.mood.to_numpy()
    own, other = score[:, None], score
    logit = -1.5 - 0.25 * (own - other) ** 2 - 0.3 * other + (0.2 if directed else -0.3) * own
    np.fill_diagonal(logit, np.nan)
    np.testing.assert_allclose(made.truth.tie_logits(), logit, atol=1e-12)
    ends = score[made.network.to_numpy()]
    likeness = np.corrcoef((ends if directed else np.vstack([ends, ends[:, ::-1]])).T)[0, 1]
    assert made.truth.homophily["mood"] == pytest.approx(likeness)
    assert likeness > 0.15
    effects = {"similarity": 0.5, "popularity": -0.3} | ({"activity": 0.2} if directed else {})
    assert made.truth.trait_effects["mood"].to_dict() == effects


def test_the_model_gets_the_traits():
    made = simulate(50, network=False, traits={"mood": TRAITS["mood"], "drive": {}}, seed=1)
    assert made.traits.startswith("mood =~ mood_1 + mood_2 + mood_3\nmood ~ age\ndrive =~ drive_1")
    mood, drive = made.model().dataset.traits
    assert (mood.items, mood.regressors, drive.items) == ((0, 1, 2), (0,), (3, 4, 5, 6, 7))
    assert (made.truth.dimension, made.truth.homophily) == (0, None)
    assert made.truth.trait_effects.to_dict() == {("mood", "age"): 0.5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"traits": "a =~ y1 + y2"}, "traits is a dict"),
        ({"traits": {"a": {"similar": 1}}}, "keys are among"),
        ({"traits": {"F1": {}}}, "unnamed factors"),
        ({"traits": {"well being": {}}}, "letters, digits"),
        ({"traits": {"a": {"items": 0}}}, "needs items"),
        ({"traits": {"a": {"loadings": [1, 1]}}}, "one loading for all or for each"),
        ({"traits": {"a": {"loadings": -1}}}, "make it positive"),
        ({"traits": {"a": {"activity": 1}}}, "needs directed"),
        ({"traits": {"a": {"similarity": 1}}, "network": False}, "need a network"),
        ({"traits": {"a": {"couplings": [0.1] * 4}}}, "at most one number"),
        ({"traits": {"a": {"couplings": [1.1]}}}, "no room"),
        ({"traits": {"a": {"regressors": {"age": 2}}}}, "no room"),
        ({"traits": {"a": {}}, "item_only_factors": 1}, "an item in no trait"),
        ({"traits": TRAITS, "trait_correlations": [[1, 0.2], [0.3, 1]]}, "correlation matrix"),
        ({"traits": TRAITS, "covariate_effects": {"age": 1}}, "tell the two apart"),
        ({"trait_correlations": 0.3}, "needs two traits"),
        ({"tie_effects": {"sender(age)": 1}}, r"needs directed ties.*sum\(age\)"),
    ],
)
def test_impossible_designs_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        simulate(seed=1, **options)


def test_sender_and_receiver_effects_act_on_their_own_ends():
    effects = {"sender(age)": 0.8, "receiver(wit)": -0.8}
    made = simulate(200, 0, 0, directed=True, tie_effects=effects, seed=1)
    sent, received = (made.data.corrwith(made.network[end].value_counts()) for end in made.network)
    assert sent.age > 0.8 > 0.25 > abs(sent.wit)
    assert -received.wit > 0.8 > 0.25 > abs(received.age)
    assert [term.label for term in made.model().dataset.network.terms] == list(effects)
