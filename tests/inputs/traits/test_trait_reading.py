import networkx as nx
import numpy as np
import pandas as pd
import pytest

import jlsm
from jlsm import JLSM, Priors
from jlsm.core.dataset import Trait
from jlsm.inputs.newcomers import read_newcomers
from jlsm.validation import hide

SIZE = 120
RING = pd.DataFrame({"source": range(SIZE), "target": np.roll(range(SIZE), 1)})
TWO = "a =~ y0 + y1 + y2; b =~ y3 + y4 + y5; a ~ sex"


def scale(people=SIZE, items=8, loading=0.7, seed=0):
    rng = np.random.default_rng(seed)
    noise = np.sqrt(1 - loading**2) * rng.normal(size=(people, items))
    return pd.DataFrame(loading * rng.normal(size=(people, 1)) + noise).add_prefix("y")


@pytest.fixture
def people():
    rng = np.random.default_rng(1)
    sex, age = rng.choice(["boy", "girl"], SIZE), rng.normal(14, 1, SIZE)
    return scale().assign(sex=sex, age=age, town=rng.choice(["ayr", "ely", "rye"], SIZE))


def named_only(traits, data, **options):
    """The model of just the items that the traits name."""
    return JLSM(None, "+".join(x for x in data if x in traits), data, traits=traits, **options)


def test_items_and_regressors_are_placed_in_the_order_written(people):
    traits = "b =~ y6 + 'y[4-7]' + y0; a =~ 'y[0-2]'; a ~ town + age; a + b ~ age"
    model = JLSM(None, "'y*'", people, traits=traits)
    assert model.dataset.traits == (
        Trait("b", (6, 4, 5, 7, 0), (0,)),
        Trait("a", (0, 1, 2), (1, 2, 0)),
    )
    age, ely, rye = model.dataset.regressors
    assert (age.label, ely.label, rye.label) == ("age", "town[ely]", "town[rye]")
    np.testing.assert_array_equal(rye.values, people.town == "rye")
    assert "unnamed factors: inferred" in repr(model)
    assert "unnamed factors: none" in repr(JLSM(None, "'y[0-5]'", people, traits=TWO))
    assert "b: 'y6', 'y4', 'y5', 'y7', 'y0'; rises with 'y6'\n    regressed on age" in repr(model)
    assert "regressed on town (levels 'ely', 'rye' against 'ayr'), age" in repr(model)


def test_long_data_and_graphs_give_the_same_traits(people):
    wide = JLSM(None, "'y*'", people, traits=TWO).dataset
    rows = people.reset_index().melt(["index", "sex", "age", "town"])
    long = JLSM(None, "'y*'", rows, traits=TWO, id="index", item="variable", answer="value")
    graph = nx.cycle_graph(SIZE)
    nx.set_node_attributes(graph, people.to_dict("index"))
    for other in (long, JLSM(graph, "'y*'", traits=TWO)):
        assert other.dataset.traits == wide.traits
        np.testing.assert_array_equal(other.dataset.regressors[0].values, people.sex == "girl")


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ("a =~ y0 + y1 + yy2", "attributes has no such item. Did you mean 'y2'"),
        ("a =~ y0 + y1 + 'z*'", "matches no item"),
        ("a =~ y0 + y1 + age", "'age', which data has but attributes does not"),
        ("y0 =~ y0 + y1 + y2", "'y0' has the name of an item"),
        ("a =~ 'y[0-2]'; a ~ y7", "'y7' is a regressor in traits and an item"),
        ("a =~ 'y*'; a ~ sex", r"'sex' is a regressor in traits and a covariate\(\)"),
        ("a =~ 'y*'; a ~ girl", r"'girl' follows exactly from 'sex\[girl\]'"),
        ("a =~ 'y*'; a ~ age + months", "regressor 'months' follows exactly from 'age'"),
        ("a =~ 'y*'; a ~ wave", "regressor 'wave' is constant"),
        ("a =~ 'y*'; a ~ gappy", "'gappy' is missing for 1 node"),
        ("a =~ 'y*'; a ~ popularity", "Rename the column"),
        ("a =~ 'y*'; a ~ agee", "no such column. Did you mean 'age'"),
    ],
)
def test_wrong_names_and_regressors_are_refused(people, traits, message):
    age = people.age
    data = people.assign(
        girl=1 * (people.sex == "girl"), months=12 * age, wave=1, gappy=age[1:], popularity=age
    )
    with pytest.raises(ValueError, match=message):
        JLSM(None, "'y*' + covariate(sex)", data, traits=traits)


def test_traits_need_attributes():
    with pytest.raises(ValueError, match="traits needs attributes"):
        JLSM(RING, traits=TWO)


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ("a =~ y0; b =~ y1 + y2 + y3", "'a' has one item, 'y0'"),
        ("a =~ y0 + y1", "two items needs another trait, a regressor or a network"),
        ("a =~ y0 + y1 + y2; b =~ y2 + y1 + y0", "same items"),
        ("g =~ y0 + y1 + y2 + y3 + y4 + y5; a =~ y0 + y1 + y2; b =~ y3 + y4 + y5", "bifactor"),
        ("a =~ y0 + y1 + y2; b =~ y1 + y2 + y3", "cannot identify 'a', 'b':"),
        # Neither lies within c, but c can take in the mixture of both that cancels in y0.
        (
            "a =~ y0 + y1 + y2; b =~ y0 + y3 + y4; c =~ y1 + y2 + y3 + y4 + y5 + y6 + y7",
            "cannot identify 'a', 'b', 'c'",
        ),
    ],
)
def test_patterns_that_no_data_could_identify_are_refused(traits, message):
    with pytest.raises(ValueError, match=message):
        named_only(traits, scale())


@pytest.mark.parametrize(
    "traits",
    [
        "a =~ y0 + y1 + y2",
        "a =~ y0 + y1; b =~ y2 + y3",
        "a =~ y0 + y1 + y4; b =~ y2 + y3 + y4",
        "a =~ y0 + y2 + y3 + y4 + y5; b =~ y1 + y2 + y3 + y4 + y5",
    ],
)
def test_patterns_that_are_known_to_be_identified_are_taken(traits):
    assert len(named_only(traits, scale()).dataset.traits) == traits.count("=~")


def test_a_regressor_a_network_or_another_item_anchors_two_items(people):
    for network, attributes, more in [
        (None, "y0 + y1", "a ~ age"),
        (RING, "y0 + y1", ""),
        (None, "y0 + y1 + y2", ""),
    ]:
        model = JLSM(network, attributes, people, traits=f"a =~ y0 + y1; {more}")
        assert model.dataset.traits[0].items == (0, 1)


def test_a_long_questionnaire_with_many_traits_is_taken():
    traits = ";".join(f"t{k} =~ 'y{k}?' + y{(k + 1) % 20 + 10}0" for k in range(10, 30))
    data = scale(items=300).iloc[:, 100:]
    assert len(JLSM(None, "'y*'", data, traits=traits, allow="redundant").dataset.traits) == 20


@pytest.mark.parametrize(
    ("traits", "first", "second", "message"),
    [
        ("a =~ y0 + y1 + y2 + y3", ["y0", "y1"], ["y2", "y3"], "any of 'y0', 'y1' together with"),
        ("a =~ y0 + y1 + y2; b =~ y3 + y4 + y5", ["y0", "y1", "y2"], ["y3", "y4", "y5"], "both"),
    ],
)
def test_items_that_nobody_answered_together_are_refused(traits, first, second, message):
    data = scale()[first + second]
    data.loc[:59, first] = data.loc[60:, second] = np.nan
    with pytest.raises(ValueError, match=message):
        JLSM(RING, "'y*'", data, traits=traits)
    assert JLSM(RING, "'y*'", data, traits=traits, allow="unlinked").dataset.traits


def test_booklets_need_enough_overlap():
    data = scale(items=4)
    data.loc[:59, "y0"] = data.loc[60:, "y1"] = np.nan
    assert named_only("a =~ y0 + y1 + y2 + y3", data).dataset.traits
    with pytest.raises(ValueError, match="nobody answered some items together, such as 'y0', 'y1'"):
        named_only("a =~ y0 + y1 + y2", data)


def share_refused(people, items, loading, binary=False):
    refused = 0
    for seed in range(30):
        data = scale(people, items, loading, seed)
        data, family = (1 * (data > 0.5), "binary") if binary else (data, "gaussian")
        try:
            JLSM(
                None, f"{family}('y*')", data, traits="a =~ 'y*'", allow=["non-normal", "redundant"]
            )
        except ValueError as error:
            refused += "no more than by chance" in str(error)
    return refused / 30


def test_items_that_share_nothing_are_refused_unless_allowed():
    assert share_refused(200, 5, 0) > 0.85
    assert share_refused(600, 5, 0, binary=True) > 0.85
    assert JLSM(
        None, "'y*'", scale(200, 5, 0), traits="a =~ 'y*'", allow="unrelated"
    ).dataset.traits


@pytest.mark.parametrize("design", [(20, 4, 0.5), (20, 20, 0.5), (60, 3, 0.5), (100, 5, 0.5, True)])
def test_small_samples_of_ordinary_scales_are_taken(design):
    assert share_refused(*design) == 0


def test_new_people_bring_their_regressors(people):
    traits = "a =~ 'y*'; a ~ town + age"
    dataset = JLSM(None, "'y*' + covariate(sex)", people, traits=traits).dataset
    new = people[:2].assign(town=["rye", "ayr"], age=[13.5, 15], sex="girl")
    read = read_newcomers(dataset, new)
    assert read.regressors.tolist() == [[0, 1, 13.5], [0, 0, 15]]
    assert read.covariates.tolist() == [[1], [1]]
    with pytest.raises(ValueError, match="'age', but data has no such column"):
        read_newcomers(dataset, new.drop(columns="age"))


def test_the_gibbs_update_refuses_traits(people):
    for options, update in [({}, "gibbs"), ({"priors": Priors(factors="normal-wishart")}, "hmc")]:
        model = JLSM(RING, "'y*'", people, traits=TWO, dimension=1, **options)
        with pytest.raises(ValueError, match=r"cannot take named traits.*Normal-Wishart"):
            model.fit(network_update=update)


@pytest.mark.filterwarnings("ignore::jlsm.ConvergenceWarning")
def test_traits_survive_saving_checkpoints_hiding_and_folds(people, tmp_path, monkeypatch):
    def model(traits):
        return JLSM(RING, "'y*'", people, traits=traits, dimension=1)

    run = {"chains": 1, "warmup": 20, "draws": 20, "seed": 1, "n_jobs": 1, "progress": False}
    fit = model(TWO).fit(**run, checkpoint=tmp_path / "run")
    with pytest.raises(ValueError, match="data"):
        model(TWO.replace("y2", "y6")).fit(**run, checkpoint=tmp_path / "run")
    fit.save(tmp_path / "fit.nc")
    kept = [jlsm.load(tmp_path / "fit.nc").dataset]
    kept.append(hide(fit.dataset, 0.1, seed=1)[0])
    fit_fold = JLSM._fit_fold
    monkeypatch.setattr(JLSM, "_fit_fold", lambda *args: kept.append(args[2]) or fit_fold(*args))
    assert model(TWO).cross_validate(2, **run) is not None
    assert len(kept) == 4
    for dataset in kept:
        assert dataset.traits == (Trait("a", (0, 1, 2), (0,)), Trait("b", (3, 4, 5)))
        np.testing.assert_equal(vars(*dataset.regressors), vars(*fit.dataset.regressors))


def test_a_nominal_item_signs_a_trait_only_if_no_other_can(people):
    model = JLSM(None, "nominal(town) + y0 + y1 + y2", people, traits="a =~ town + y1 + y0 + y2")
    assert "a: 'y1', 'y0', 'y2', 'town'; rises with 'y1'" in repr(model)
    cut = people.iloc[:, :3].apply(pd.qcut, q=3, labels=["ayr", "ely", "rye"]).astype(str)
    model = JLSM(None, "nominal('y*')", cut, traits="a =~ 'y*'")
    assert "rises with 'y0' being 'ayr' and not 'ely'" in repr(model)
    with pytest.warns(jlsm.ConvergenceWarning):
        fit = model.fit(chains=1, warmup=150, draws=50, seed=1, progress=False)
    assert fit.loadings().loc["y0[ayr]", "a"] > fit.loadings().loc["y0[ely]", "a"]
