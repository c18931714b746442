"""What a fit found about its named traits, in sentences and tables. Intervals are 90%."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from jlsm.families.ties import family_of
from jlsm.families.ties.base import Words
from jlsm.families.ties.binary import Binary
from jlsm.inputs.answers.items import is_unordered
from jlsm.inputs.labels import listing
from jlsm.posterior.checks.fit_indices import fit_indices
from jlsm.posterior.display import Section
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.scoring.omega import omegas
from jlsm.posterior.tables.baselines import baselines
from jlsm.posterior.tables.factors import factor_correlations
from jlsm.posterior.tables.parameters import loadings
from jlsm.posterior.tables.traits import homophily, tie_effects_of_traits, trait_effects
from jlsm.report.relations import for_each, what_a_tie_is

LIKENESS = "Are tied people alike?"
# One trait fits three items whatever they are, and beyond these sizes the indices are not quick.
_FEWEST_INDEXED, _MOST_INDEXED, _MOST_INDEXED_ANSWERS = 4, 60, 200_000
_HAVING = {"popularity": "receiving", "activity": "sending"}


def trait_sections(fit: Posterior, of_groups: Iterable[Section]) -> Iterator[Section]:
    """The findings come before the measurement, if there is a network."""
    if directions := tuple(_directions(fit)):
        yield Section("Direction of the traits", directions)
    if not fit.dataset.relations:
        yield from _measurement(fit)
    yield from for_each(fit, _likeness)
    yield from for_each(fit, _on_ties)
    if fit.dataset.regressors:
        yield _regressions(fit.by_relation[0] if fit.dataset.relations else fit)
    yield from of_groups
    if fit.dataset.relations:
        yield from _measurement(fit)


def estimate(row: pd.Series, form: str = "z.2f") -> str:
    return "{:{form}} [{:{form}}, {:{form}}]".format(*row[["mean", "lower", "upper"]], form=form)


def _side(row: pd.Series, above: str, below: str) -> str:
    """The word for the side of zero on which the interval lies, or none if it holds zero."""
    return above if row["lower"] > 0 else below if row["upper"] < 0 else ""


def _directions(fit: Posterior) -> Iterator[str]:
    """Where a trait's items do not all point one way, "higher" may not be what its name says."""
    table = loadings(fit, fit.factor_view(standardized=True), True, 0.9)
    for trait in fit.dataset.traits:
        items = [fit.dataset.items[place] for place in trait.items]
        rows = table.xs(trait.name, level=1).iloc[np.searchsorted(fit.item_rows.item, trait.items)]
        sides = {
            item.name: _side(row, "rises", "falls")
            for item, (_, row) in zip(items, rows.iterrows(), strict=True)
            if not is_unordered(item)
        }
        rising, falling = ([x for x in sides if sides[x] == side] for side in ("rises", "falls"))
        unclear = sides.get(items[0].name) == ""
        if falling or (unclear and rising):
            ways = {"rises": rising, "falls": falling}
            found = " and ".join(f"{way} with {listing(x)}" for way, x in ways.items() if x)
            yield (
                f"{trait.name} {found}. Its first item, {items[0].name!r}, sets this direction"
                f"{', but has no clear loading itself' * unclear}. If that is not what "
                f'"higher {trait.name}" means, name another item first.'
            )


def _likeness(fit: Posterior) -> Section:
    table = homophily(fit, fit.factor_view(standardized=True), 0.9)[: len(fit.dataset.traits)]
    table = table.join(baselines(fit)).rename_axis("trait")
    in_groups = fit.dataset.groups is not None
    lines = [likeness_sentence(str(name), row, in_groups) for name, row in table.iterrows()]
    counts = "It counts likeness from every source. Chance is the central 90% of shuffled scores."
    if in_groups:
        counts = (
            "Scores are centred in each group, so it counts likeness from every source but "
            "sharing a group. That puts chance below zero: it is the central 90% of scores "
            "shuffled within groups."
        )
    lines.append(
        "r is the latent trait's correlation between the two ends of a tie, with its 90% interval. "
        + counts
    )
    lines += what_a_tie_is(fit.dataset.relations[0])
    return Section(
        LIKENESS, tuple(lines), table[["mean", "sd", "lower", "upper", "chance", "sum_score"]]
    )


def likeness_sentence(name: str, row: pd.Series, in_groups: bool = False) -> str:
    """From a row of ``homophily`` joined with ``baselines``."""
    if np.isnan(row["mean"]):
        return f"There are too few ties to say whether tied people are alike in {name}."
    # Both r and a shuffle's r are uncertain, so their difference has both margins.
    excess, mean, chance = row["mean"] - row["chance"], row["mean"], row["chance"]
    if excess > np.hypot(mean - row["lower"], row["chance_upper"] - chance):
        # Within groups, an r above chance may well be below zero.
        alike = f"more alike in {name} than by chance" if in_groups else f"alike in {name}"
        finding = f"Tied people are {alike}"
    elif -excess > np.hypot(row["upper"] - mean, chance - row["chance_lower"]):
        finding = f"Tied people are less alike in {name} than by chance"
    else:
        finding = f"The likeness of tied people in {name} cannot be told from chance"
    if in_groups:
        finding = f"Within groups, {finding[0].lower()}{finding[1:]}"
    beyond = f"; r less chance is {excess:z.2f}" * in_groups
    plain = f" Its sum score, with its measurement error, gives {row['sum_score']:z.2f}."
    return (
        f"{finding}: r = {estimate(row)}, where chance gives {row['chance_lower']:z.2f} to "
        f"{row['chance_upper']:z.2f}{beyond}.{'' if np.isnan(row['sum_score']) else plain}"
    )


def _on_ties(fit: Posterior) -> Section:
    (network,), variance = fit.dataset.relations, fit.priors.trait_effect_variance
    directed, words = network.directed, family_of(network).words
    table = trait_effects(fit, 0.9)
    table = table[table.index.isin(list(tie_effects_of_traits(fit.draws)), level="effect")]
    lines = [
        ties_sentence(trait.name, table.xs(trait.name), directed, variance, words)
        for trait in fit.dataset.traits
    ]
    rest = ["other traits"] * (len(fit.dataset.traits) > 1) + ["unnamed factors"]
    rest += ["tie covariates"] * bool(fit.draws.tie_effect.size)
    rest += ["the tie back"] * (directed and not family_of(network).kernel)
    whose = "their group's" if fit.dataset.groups else "the trait's"
    lines += [
        f"The {words.ratio} is exp(2 × similarity). Among people one SD from {whose} mean, it "
        "compares a pair on the same side with a pair on opposite sides, given "
        f"{', '.join(rest)} and how sociable each person is.",
        f"Effects are on the {words.scale}. An interval that holds zero does not show that "
        "there is no effect, and none of this tells selection from influence.",
    ]
    if fit.dataset.groups:
        lines.append("Every effect compares people of one group. An SD is that of everyone.")
    return Section("Does likeness itself go with ties?", tuple(lines), table)


def ties_sentence(
    name: str,
    effects: pd.DataFrame,
    directed: bool,
    prior_variance: float,
    words: Words = Binary.words,
) -> str:
    """From one trait's rows of ``trait_effects``."""
    similarity = effects.iloc[0]
    odds = f"{words.ratio} {estimate(similarity.mul(2).apply(np.exp))}"
    if side := _side(similarity, "higher", "lower"):
        parts = [f"Given the rest, likeness in {name} goes with {side} {words.level}: {odds}."]
    else:
        parts = [f"Given the rest, it is open whether likeness in {name} goes with ties: {odds}."]
    if similarity["sd"] ** 2 > prior_variance / 2:
        parts.append("The data say less about this than the prior does.")
    for effect, row in effects[1:].iterrows():
        if side := _side(row, "more", "fewer"):
            having = _HAVING[str(effect)] if directed else "having"
            parts.append(
                f"Given the rest, higher {name} goes with {having} {side} ties: "
                f"{words.unit} {estimate(row)} per SD."
            )
    unsettled = [str(effect) for effect, row in effects[1:].iterrows() if not _side(row, "+", "-")]
    if unsettled:
        parts.append(f"Its link with {' and '.join(unsettled)} could have either sign.")
    return " ".join(parts)


def _regressions(fit: Posterior) -> Section:
    table = trait_effects(fit, 0.9)
    table = table[~table.index.isin(list(tie_effects_of_traits(fit.draws)), level="effect")]
    terms = [(t.name, fit.dataset.regressors[x]) for t in fit.dataset.traits for x in t.regressors]
    lines = []
    for (name, term), (_, row) in zip(terms, table.iterrows(), strict=True):
        where, unit = f"at higher {term.label}", "SD per unit"
        values = np.unique(term.values)
        if term.levels or (len(values) == 2 and np.ptp(values) == 1):
            base, level = (
                (term.levels[0], term.level) if term.levels else map("{:g}".format, values)
            )
            where, unit = f"where {term.column} is {level} than where it is {base}", "SD"
        finding = f"It is open whether {name} is higher or lower"
        if side := _side(row, "higher", "lower"):
            finding = f"{name} is {side}"
        # A unit such as the euro would round the estimate to nothing.
        form = "z.2f" if row["sd"] > 0.01 else ".2g"
        lines.append(f"{finding} {where}: {estimate(row, form)} {unit}.")
    lines.append("Each is given the trait's other regressors, if any, with its 90% interval.")
    return Section("Differences in the traits", tuple(lines), table)


def _measurement(fit: Posterior) -> Iterator[Section]:
    view, traits = fit.factor_view(standardized=True), fit.dataset.traits
    lines = [
        f"{trait.name} is measured by {len(trait.items)} items"
        + ("." if np.isnan(omega) else f", whose sum has a reliability (omega) of {omega:.2f}.")
        for trait, omega in zip(traits, omegas(fit), strict=True)
    ]
    yield Section("Measurement", (*lines, *_indices(fit)))
    table = loadings(fit, view, True, 0.9).swaplevel()
    rows = [
        row * len(view.factors) + number
        for number, trait in enumerate(traits)
        for row in np.flatnonzero(np.isin(fit.item_rows.item, trait.items))
    ]
    table = table.iloc[rows].rename_axis(["trait", "item"])
    line = "On each item's link scale, with 90% intervals."
    yield Section("Standardised loadings on the traits", (line,), table)
    if len(traits) > 1:
        one, other = np.triu_indices(len(traits), 1)
        table = factor_correlations(view, 0.9).iloc[one * len(view.factors) + other]
        over = ", over everyone and not within groups" * bool(fit.dataset.groups)
        line = f"Between the latent traits{over}, with 90% intervals."
        yield Section("Trait correlations", (line,), table.rename_axis(["trait", "other"]))


def _indices(fit: Posterior) -> Iterator[str]:
    count, answers = len(fit.dataset.items), len(fit.dataset.answers.node)
    if count < _FEWEST_INDEXED:
        yield "So few items cannot test the fit of the measurement model."
    elif count > _MOST_INDEXED or answers > _MOST_INDEXED_ANSWERS:
        yield "For the fit to the items' correlations, see fit_indices()."
    else:
        # An index that these items do not have is left out, and fit_indices() says why.
        table = pd.DataFrame()
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            table = fit_indices(fit, None, 0.9).dropna()
        if len(table):
            found = (f"{name} {estimate(row, 'z.3f')}" for name, row in table.iterrows())
            yield f"Fit to the items' correlations, with 90% intervals: {', '.join(found)}."
