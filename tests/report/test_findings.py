"""The summary's sentences about traits say what the numbers allow, and no more."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from jlsm import Fit
from jlsm.posterior.tables.baselines import baselines
from jlsm.report.traits import likeness_sentence, ties_sentence
from tests.posterior.trait_fits import OPEN, confirmatory_fit, joint_fit, short_fit


def sections_of(fit):
    return {each.title: each for each in fit.summary().sections if each.title != "Not converged"}


@pytest.mark.parametrize(
    ("mean", "margin", "words"),
    [
        (0.3, 0.1, "are alike in mood: r = 0.30 [0.20, 0.40], where chance gives -0.09 to 0.07."),
        (-0.3, 0.1, "less alike in mood than by chance"),
        (0.1, 0.2, "cannot be told from chance"),
        (0.1, 0.09, "cannot be told from chance"),
        (0.05, 0.01, "cannot be told from chance"),
        (-0.07, 0.01, "cannot be told from chance"),
        (np.nan, 0.1, "too few ties"),
    ],
)
def test_likeness_is_claimed_only_beyond_chance(mean, margin, words):
    row = {"mean": mean, "lower": mean - margin, "upper": mean + margin, "sum_score": np.nan}
    row |= {"chance": -0.01, "chance_lower": -0.09, "chance_upper": 0.07}
    sentence = likeness_sentence("mood", pd.Series(row))
    assert words in sentence
    assert "nan" not in sentence


def test_effects_are_worded_by_their_side_and_the_ties_direction():
    def worded(directed, sd=0.06, **means):
        mean = pd.Series(means)
        table = pd.DataFrame({"mean": mean, "sd": sd, "lower": mean - 0.1, "upper": mean + 0.1})
        return ties_sentence("mood", table, directed, 0.25)

    text = worded(True, similarity=0.5, popularity=-0.3, activity=0.3)
    assert "higher odds of a tie: odds ratio 2.72 [2.23, 3.32]" in text
    assert "receiving fewer ties" in text
    assert "sending more ties" in text
    assert "having more ties" in worded(False, similarity=-0.5, popularity=0.3)
    assert "lower odds" in worded(False, similarity=-0.5, popularity=0.3)
    text = worded(False, similarity=0.05, popularity=0.05)
    assert "it is open whether" in text
    assert "popularity could have either sign" in text
    assert "prior" not in text
    assert "prior" in worded(False, sd=0.4, similarity=0.05)


def test_a_joint_fit_leads_with_its_traits_and_shows_the_fits_own_numbers():
    fit = joint_fit()[0]
    found, effects = sections_of(fit), fit.trait_effects()
    likeness, on_ties, regressions, *_ = found.values()
    assert list(found)[-2:] == ["Data", "Priors"]
    np.testing.assert_array_equal(likeness.table["mean"], fit.homophily()["mean"][:2])
    pd.testing.assert_frame_equal(
        pd.concat([on_ties.table, regressions.table]).loc[effects.index], effects
    )
    assert "likeness in a goes with lower odds" in on_ties.lines[0]
    assert regressions.lines[0].startswith("a is higher at higher age")
    assert f"{fit.reliability().loc['b', 'omega']:.2f}" in found["Measurement"].lines[1]
    loadings = fit.loadings(standardized=True)
    named = loadings.drop(OPEN)[["a", "b"]].T.stack()
    shown = found["Standardised loadings on the traits"].table["mean"]
    assert shown.to_dict() == pytest.approx(named[named != 0].to_dict())
    assert list(found["Standardised loadings"].table.index) == OPEN
    correlation = found["Trait correlations"].table["mean"].to_dict()
    assert correlation == pytest.approx({("a", "b"): fit.factor_correlations().loc["a", "b"]})
    assert "a clique can take over a trait" in found["Dimension"].lines[1]


def test_a_confirmatory_fit_leads_with_its_measurement():
    fit = confirmatory_fit()[0]
    found = sections_of(fit)
    assert next(iter(found)) == "Measurement"
    assert f"SRMR {fit.fit_indices().loc['SRMR', 'mean']:.3f}" in fit.summary()
    assert not {"Dimension", "Factors", "Priors"} & set(found)


def test_the_sum_score_is_keyed_and_chance_has_its_spread():
    rng = np.random.default_rng(0)
    trait = rng.normal(size=80)
    ties = np.triu(rng.logistic(size=(80, 80)) < np.outer(trait, trait) - 2, 1)
    data = pd.DataFrame(trait[:, None] + 0.7 * rng.normal(size=(80, 3)), columns=["x", "y", "z"])
    data.iloc[0] = np.nan
    plain = (data / data.std()).sum(axis=1, min_count=1)
    arguments = {"network": ties | ties.T, "attributes": "gaussian(x, y, z)"}
    fit = short_fit(arguments, data=data * [1, -50, 1], traits="mood =~ x + y + z", dimension=0)
    one, other = (plain[end].reset_index(drop=True) for end in np.nonzero(ties | ties.T))
    row = baselines(fit).loc["mood"]
    assert row["sum_score"] == pytest.approx(one.corr(other))
    spread = row["chance_upper"] - row["chance_lower"]
    assert spread == pytest.approx(2 * 1.645 / np.sqrt(ties.sum()), rel=0.2)
    assert "So few items cannot test" in fit.summary()


def test_the_figure_shows_the_tables():
    fit = joint_fit()[0]
    likeness, *others = fit.plot_homophily().axes
    np.testing.assert_allclose(likeness.lines[0].get_xdata(), fit.homophily()["mean"][:2])
    assert [ax.get_title() for ax in others] == ["Similarity", "Popularity", "Activity"]
    for ax in others:
        table = fit.trait_effects().xs(ax.get_title().lower(), level="effect")
        ends = np.array(ax.collections[0].get_segments())[..., 0]
        np.testing.assert_allclose(ends, table[["lower", "upper"]])
    with pytest.raises(ValueError, match="no network"):
        confirmatory_fit()[0].plot_homophily()


def test_a_direction_that_may_surprise_is_stated_before_any_finding():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(150, 1)) + rng.normal(size=(150, 3)), columns=[*"xyz"])
    # What is left of noise given the items cannot load on their trait.
    noise = rng.normal(size=150)
    data["junk"] = noise - data @ np.linalg.lstsq(data, noise)[0]

    def sections(items, **changed):
        arguments = {"attributes": items, "data": data.assign(**changed)}
        return sections_of(short_fit(arguments, traits=f"mood =~ {items}"))

    assert next(iter(sections("x + y + z + junk"))) == "Measurement"
    (line,) = next(iter(sections("y + x + z", y=-data.y).values())).lines
    assert line.startswith("mood rises with 'y' and falls with 'x', 'z'. Its first item, 'y', sets")
    assert "no clear loading" not in line
    (line,) = sections("junk + x + y + z")["Direction of the traits"].lines
    assert "'junk', sets this direction, but has no clear loading" in line


def test_a_trait_called_communality_keeps_its_loadings():
    fit = joint_fit()[0]
    traits = (replace(fit.dataset.traits[0], name="communality"), fit.dataset.traits[1])
    fit = Fit(replace(fit.dataset, traits=traits), fit.specification, fit.draws, fit.run)
    table = sections_of(fit)["Standardised loadings"].table
    loadings = fit.loadings(standardized=True)
    np.testing.assert_allclose(table["communality"], loadings.loc[OPEN, "communality"])
    np.testing.assert_allclose(table["h²"], fit.communalities()[OPEN])
    assert "2 traits, dimension 2" in repr(fit)
