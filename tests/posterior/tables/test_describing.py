"""Factors are described by their people, their items and the columns that go with them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from jlsm import JLSM
from jlsm.fit import Fit
from jlsm.posterior.tables.associations import associated_columns
from tests.posterior.synthetic import ordinal_items, synthetic
from tests.posterior.trait_fits import OPEN, joint_fit

SIZE = 200


def read(data, **arguments):
    """The dataset of a model whose items are noise."""
    noise = np.random.default_rng(5).normal(size=(len(data), 3))
    data = data.assign(**dict(zip(["q1", "q2", "q3"], noise.T, strict=True)))
    return JLSM(attributes="gaussian('q*')", data=data, **arguments).dataset


def found_in(dataset, score):
    score = (score - score.mean()) / score.std()
    return associated_columns(dataset, score[:, None], np.random.default_rng(0))[0]


def test_a_clique_and_a_trait_are_told_apart():
    rng = np.random.default_rng(0)
    position = np.column_stack([6.0 * (np.arange(SIZE) < 10), rng.normal(0, 0.5, SIZE)])
    position[:10, 1] = 0
    position += rng.normal(0, 0.05, position.shape)
    loading = np.repeat([[0, 2.0], [0, 0]], [4, 2], axis=0)
    fit, _ = synthetic(ordinal_items(6), nodes=SIZE, position=position, loading=loading)
    table = read(pd.DataFrame({"club": np.where(np.arange(SIZE) < 10, "chess", "none")}))
    dataset = replace(fit.dataset, table=table.table[["club"]], reading=table.reading)
    described = Fit(dataset, fit.specification, fit.draws, fit.run).describe_factors("varimax")
    trait, clique = described.loc["F1"], described.loc["F2"]
    assert described["items"].tolist() == [4, 0]
    assert trait["people"] == pytest.approx(SIZE / 3, rel=0.25)
    assert clique["people"] == pytest.approx(10, rel=0.25)
    assert trait["highest"][0] == position[:, 1].argmax()
    assert trait["lowest"][0] == position[:, 1].argmin()
    assert set(trait["goes_with"]) == {"q0", "q1", "q2", "q3"}
    sign = np.sign(clique["goes_with"]["club[none]"])
    assert max(clique["lowest" if sign > 0 else "highest"]) < 10
    assert list(clique["goes_with"]) == ["club[none]"]


def test_numbers_categories_text_and_codes_are_found_with_their_signs():
    rng = np.random.default_rng(1)
    score = rng.normal(size=SIZE)
    grades = pd.cut(score + rng.normal(size=SIZE), 3, labels=["low", "middle", "high"])
    data = pd.DataFrame(
        {
            "income": np.exp(-3 * score + rng.normal(size=SIZE)),
            "grade": grades,
            "town": np.where(score > 1, " Ayr", rng.choice(["Perth", "Oban", "Wick"], SIZE)),
            "room": np.where(score < -1, 7, rng.integers(1, 14, SIZE)),
            "height": rng.normal(size=SIZE),
        }
    )
    data.loc[::7, "income"] = np.nan
    signs = {name: np.sign(value) for name, value in found_in(read(data), score).items()}
    assert signs == {"income": -1, "grade": 1, "town[Ayr]": 1, "room[7]": -1}


def test_ids_nominations_and_odd_columns_are_passed_over():
    number = np.arange(SIZE)
    data = pd.DataFrame(
        {
            "id": number + 1,
            "register": 5000 + 3 * number,
            "name": [f"pupil {each}" for each in number],
            "friend1": np.where(number % 2, number, number + 2),
            "friend2": np.where(number % 10, number - number % 10 + 1, number + 5),
            "hobbies": [["chess"]] * SIZE,
            "school": "Ayr",
            "empty": np.nan,
            "once": np.where(number == 0, 1.5, np.nan),
            "mixed": ["n/a", 1, 2.5, np.inf, None] * (SIZE // 5),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(number % 3, "D"),
            "age": 10 + number // 40,
        }
    )
    dataset = read(data, network="friend*", id="id", ties="either", allow="disconnected")
    assert list(found_in(dataset, number * 1.0)) == ["age"]


def test_many_columns_and_levels_seldom_give_a_finding_by_chance():
    rng = np.random.default_rng(2)
    columns = {f"x{k}": rng.normal(size=SIZE) for k in range(20)}
    columns |= {f"g{k}": rng.choice(list("abcdefghijklmnopqrstuvwxyz"), SIZE) for k in range(5)}
    dataset = read(pd.DataFrame(columns))
    # Cliques have heavy tails, under which the usual p-values are far too small.
    alarms = sum(bool(found_in(dataset, rng.normal(size=SIZE) ** 3)) for _ in range(60))
    assert alarms <= 8


def test_a_sampled_fit_is_described_by_its_own_items_and_regressor():
    table = joint_fit()[0].describe_factors("oblimin")
    assert list(table.index) == ["a", "b", "F1", "F2"]
    assert table["items"].tolist()[1:] == [4, 4, 0]
    assert set(table.loc["F1", "goes_with"]) == set(OPEN)
    assert table.loc["F2", "goes_with"] == {}


def test_fits_without_factors_items_or_data_are_described():
    assert synthetic(dimension=0)[0].describe_factors().empty
    assert synthetic(())[0].describe_factors()["goes_with"].tolist() == [{}, {}]
