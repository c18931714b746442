import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import jlsm
from jlsm import JLSM, Priors
from jlsm.inputs.describe import outline

STEPS = ["nie", "selten", "oft", "immer"]


def scores(people=200, items=8, seed=3, traits=1):
    rng = np.random.default_rng(seed)
    trait = rng.normal(size=(people, traits))[:, np.arange(items) * traits // items]
    return pd.DataFrame(0.7 * trait + 0.7 * rng.normal(size=(people, items))).add_prefix("x")


def ratings(cuts=(-1, 0, 1), **design):
    return scores(**design).apply(np.digitize, bins=cuts) + 1


def holes(table, share=0.1):
    return np.random.default_rng(4).random(table.shape) < share


def read(formula, data, network=None, **options):
    return JLSM(network, formula, data, **options).dataset


def refused(match, formula, data, meant, **options):
    """Refused as it is, and read once the user insists."""
    with pytest.raises(ValueError, match=match):
        read(formula, data, **options)
    assert read(formula, data, **options, **meant).items


def worded(zero, one, items=4):
    return (scores(items=items) > 0).apply(lambda column: column.map({False: zero, True: one}))


def labelled(codes, labels):
    return codes.apply(lambda column: pd.Categorical.from_codes(column - 1, labels, ordered=True))


@pytest.mark.parametrize(
    "labels",
    [
        ("Unchecked", "Checked"),
        ("not mentioned", "Mentioned"),
        ("non-member", "member"),
        ("Disagree", "agree"),
        ("不同意", "同意"),
        ("none", "any"),
        ("female", "male"),
    ],
)
def test_labels_with_one_meaning_are_keyed_by_it(labels):
    dataset = read("binary('x*')", worded(*labels))
    assert_array_equal(dataset.answers.of(0)[1], scores(items=4).x0 > 0)
    keying = list(outline(dataset))[-1]
    assert "'x3'" in keying
    assert f"{labels[1]!r} counts as 1" in keying


def test_a_scale_of_unknown_labels_needs_a_key():
    data = worded("miss", "hit")
    with pytest.raises(ValueError, match=r"'x0'.*levels=\['miss', 'hit'\]"):
        read("binary('x*')", data)
    assert read("binary('x*', levels=['miss', 'hit'])", data).items[0].levels == ("miss", "hit")
    keyed = data.astype(pd.CategoricalDtype(["miss", "hit"], ordered=True))
    assert read("binary('x*')", keyed).items[0].levels == ("miss", "hit")
    assert read("binary(x0)", data).items[0].levels == ("hit", "miss")


def test_an_order_against_the_words_is_refused():
    data = worded("invalid", "valid").astype(pd.CategoricalDtype(["valid", "invalid"], True))
    with pytest.raises(ValueError, match="puts 'invalid' above 'valid'"):
        read("binary('x*')", data)


def test_the_summary_says_which_label_counts_as_one():
    model = JLSM(attributes="binary('x*')", data=worded("unsolved", "solved"), dimension=1)
    fit = model.fit(seed=1, chains=1, warmup=20, draws=20, progress=False)
    assert "'solved' counts as 1" in fit.summary()


@pytest.mark.parametrize("family", ["ordinal", "gaussian", "count"])
@pytest.mark.parametrize("codes", [[8], [7, 8, 9], [9]])
def test_codes_after_a_gap(family, codes):
    data = ratings(items=1)
    data = data.mask(holes(data), np.resize(codes, data.shape))
    with pytest.raises(ValueError, match=rf"'x0'.*missing_values=\{codes}"):
        read(f"{family}(x0)", data)
    assert read(f"{family}(x0)", data, missing_values=codes).answers.value.max() <= 4
    assert len(read(f"{family}(x0)", data, missing_values={"x0": []}).answers.value) == 200


def test_negative_codes_and_scales_without_a_midpoint():
    data = ratings(items=1)
    coded = data.mask(holes(data, 0.2), np.resize([-1, -2], data.shape))
    refused("has -2, -1", "ordinal(x0)", coded, {"missing_values": {"x0": []}})
    bipolar = data.replace({1: -2, 2: -1, 3: 1, 4: 2})
    assert read("ordinal(x0)", bipolar).items[0].levels == (-2, -1, 1, 2)


def test_a_stata_file_with_a_refusal(tmp_path):
    data = ratings(items=1)
    names = dict(enumerate(STEPS, 1)) | {-8: "Don't know"}
    data.mask(holes(data), -8).to_stata(tmp_path / "a.dta", value_labels={"x0": names})
    data = pd.read_stata(tmp_path / "a.dta")
    refused("Don't know", "ordinal(x0)", data, {"missing_values": {"x0": []}})
    assert read("ordinal(x0)", data, missing_values=["Don't know"]).items[0].levels == (*STEPS,)


@pytest.mark.parametrize("same_people", [False, True])
@pytest.mark.parametrize("on_top", [False, True])
def test_a_refusal_in_any_language_is_found_by_the_other_answers(on_top, same_people):
    data = ratings()
    data["x1"] = 5 - data.x1
    assert read("ordinal('x*')", labelled(data, STEPS)).items
    gaps = holes(data)
    gaps = gaps[:, :1] & holes(data, 0.7)[::-1] if same_people else gaps
    if on_top:
        data = labelled(data.mask(gaps, 5), [*STEPS, "verweigert"])
    else:
        data = labelled(data.mask(gaps, 0) + 1, ["verweigert", *STEPS])
    refused("'verweigert' at one end", "ordinal('x*')", data, {"missing_values": []})


DERIVED = {
    "sum": lambda d: d.sum(axis=1),
    "sum of the complete": lambda d: d.iloc[:, :6].sum(axis=1, skipna=False),
    "rounded mean": lambda d: d.mean(axis=1).round(2),
    "subscale sum": lambda d: d.iloc[:, 4:9].sum(axis=1),
    "subscale mean": lambda d: d.iloc[:, ::3].mean(axis=1),
    "reverse-keyed sum": lambda d: d.x0 + d.x1 + (5 - d.x2) + d.x3,
    "reversed copy": lambda d: 5 - d.x3,
    "copy with other gaps": lambda d: d.x3.mask(d.index % 9 == 0),
}


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("derive", DERIVED.values(), ids=DERIVED)
def test_derived_columns(derive, missing):
    data = ratings(items=24, traits=3)
    data = data.mask(holes(data, missing))
    assert read("ordinal('x*')", data).items
    data["score"] = derive(data)
    refused("'score'", "score ~ ordinal('x*')", data, {"allow": "redundant"})


def test_a_gaussian_mean_is_named_and_not_one_of_its_parts():
    data = scores().assign(x8=lambda d: d.iloc[:, :3].mean(axis=1))
    refused(
        "'x8' follows from 'x0', 'x1', 'x2', as", "gaussian('x*')", data, {"allow": "redundant"}
    )


def test_the_number_right_in_a_long_sparse_test():
    data = (scores(people=80, items=400) > 0) * 1
    data = data.mask(holes(data, 0.7)).copy().assign(right=lambda d: d.sum(axis=1))
    rows = data.rename_axis("who").reset_index().melt("who").dropna()
    columns = {"id": "who", "item": "variable", "answer": "value"}
    formula = "right ~ binary('x*', levels=[0, 1])"
    refused("'right' follows", formula, rows, {"allow": "redundant"}, **columns)


def test_binary_copies_but_not_rare_or_one_hot_columns():
    data = scores() > 0
    refused("'x8'", "binary('x*')", data.assign(x8=~data.x2), {"allow": "redundant"})
    groups = pd.get_dummies(data.index % 3, prefix="x")
    rare = data.assign(x8=data.index < 12, x9=data.index < 12).join(groups)
    assert len(read("binary('x*')", rare).items) == 13


def test_booklets_are_linked_by_an_item_a_person_or_a_tie():
    data = scores()
    apart = data.mask(np.equal.outer(data.index < 90, np.arange(8) < 3))
    refused("2 sets", "gaussian('x*')", apart, {"allow": "unlinked"})
    assert read("gaussian('x*')", apart.assign(x0=data.x0)).items
    assert read("gaussian('x*')", apart.fillna(data[:5])).items
    within = pd.DataFrame({"source": [0, 100], "target": [1, 101]})
    refused("or tie", "gaussian('x*')", apart, {"allow": "unlinked"}, network=within, ties="either")
    assert read("gaussian('x*')", apart, within.assign(target=[150, 2]), ties="either").items


@pytest.mark.parametrize(
    ("columns", "value"), [(["x2"], 7500), (["x2"], 0), (["x2", "x5"], 120), (["x2", "x5"], 30)]
)
def test_wild_values(columns, value):
    data = scores() * 5 + 75 + 40 * (value == 0)
    data.loc[17, columns] = value
    refused(r"'x2'.* id 17.*continuous\(\)", "gaussian('x*')", data, {"allow": "non-normal"})


@pytest.mark.parametrize("data", [np.exp(scores()), 6 - ratings((0.4, 1, 1.5, 2))])
def test_skewed_scales(data):
    refused(r"skewed.*ordinal\(\)", "x0 + x1 + x2 + x3", data, {"allow": "non-normal"})


def test_continuous_is_the_way_out():
    data = np.exp(2 * scores())
    data.loc[17, ["x2", "x5"]] = 1e9
    assert len(read("continuous('x*')", data).items) == 8


@pytest.mark.parametrize("seed", range(5))
def test_one_long_tail_is_read(seed):
    data = scores(seed=seed).assign(x0=lambda d: np.exp(8 + 1.5 * d.x0))
    assert_array_equal(read("gaussian('x*')", data).answers.of(0)[1], data.x0)


@pytest.mark.parametrize("data", [scores() + 170, scores() * 300, scores() / 100])
def test_raw_priors_need_values_near_one(data):
    refused(
        "'x0'.*standardize=True", "x0 + x1", data, {"allow": "raw-scale"}, priors=Priors.paper()
    )
    assert read("x0 + x1", data, priors=Priors.paper(standardize=True)).items
    with pytest.raises(ValueError, match="raw-scale"):
        JLSM(attributes="x0 + x1", priors=Priors.paper()).fit(data)


def test_simulated_data_are_meant():
    simulated = jlsm.simulate(60, 4, dimension=1, network=False, seed=1)
    simulated.data.iloc[:, 1] = simulated.data.iloc[:, 0]
    assert simulated.model().dataset.items
    with pytest.raises(ValueError, match="follows from"):
        simulated.model(data=simulated.data)


@pytest.mark.parametrize("name", ["facebook_0", "facebook_107", "facebook_414", "french_elite"])
def test_public_feature_tables_are_read(shared, name):
    data = pd.read_csv(shared / "data" / name / "nodes.csv", index_col="id")
    data = data.loc[:, data.nunique() > 1]
    assert len(read("binary('*')", data).items) == data.shape[1]


@pytest.mark.parametrize(("family", "code"), [("ordinal", 8), ("gaussian", 7), ("gaussian", -1)])
def test_a_code_too_rare_in_any_one_item_shows_in_the_scale(family, code):
    ratings = pd.DataFrame(np.random.default_rng(3).integers(1, 6, (30, 8))).add_prefix("q")
    gaps = np.eye(30, 8, dtype=bool)
    formula, coded = f"{family}('q*')", ratings.mask(gaps, code)
    with pytest.raises(ValueError, match=rf"missing_values=\[{code}\]"):
        JLSM(None, formula, coded)
    declared = JLSM(None, formula, coded, missing_values=[code]).dataset
    clean = JLSM(None, formula, ratings.mask(gaps)).dataset
    assert np.array_equal(declared.answers.value, clean.answers.value)


@pytest.mark.parametrize("loading", [0.5, 0.9])
def test_a_scale_of_mildly_log_normal_items(loading):
    rng = np.random.default_rng(4)
    for _ in range(10):
        noise = np.sqrt(1 - loading**2) * rng.normal(size=(300, 8))
        data = pd.DataFrame(np.exp(0.5 * (loading * rng.normal(size=(300, 1)) + noise)))
        with pytest.raises(ValueError, match=r"skewed.*continuous\(\)"):
            JLSM(None, "gaussian('*')", data)
