"""A readable account of a fit, as text and as HTML."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from jlsm.inputs.describe import outline
from jlsm.posterior.display import Section
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.posterior import Posterior, for_each_relation
from jlsm.posterior.tables.factors import (
    communalities,
    describe_factors,
    factor_table,
    present_shares,
)
from jlsm.posterior.tables.items import covariate_effects
from jlsm.posterior.tables.parameters import dimension_probabilities, loadings
from jlsm.posterior.tables.traits import homophily
from jlsm.report.groups import group_section
from jlsm.report.relations import tie_sections
from jlsm.report.traits import trait_sections

DIMENSION, FACTORS = "Dimension", "Factors"
# Beyond this many items, rotations and tables of every parameter are neither quick nor read.
MOST_ANALYSED_ITEMS = 300
_STOPPED = {
    "budget": "Sampling stopped at its budget.",
    "modes": "Sampling stopped early, as the chains could not have met within its budget.",
    "max_time": "Sampling stopped at max_time.",
    "interrupted": "Sampling was interrupted.",
}


@dataclass(frozen=True, repr=False)
class Summary:
    """What ``fit.summary()`` returns. Print it, or let a notebook show it."""

    sections: tuple[Section, ...]

    def __repr__(self) -> str:
        return "\n\n".join(section.text() for section in self.sections)

    def __contains__(self, text: str) -> bool:
        return text in repr(self)

    def _repr_html_(self) -> str:
        return "\n".join(["<div>", *(section.html() for section in self.sections), "</div>"])


def summarise_fit(fit: Posterior) -> Summary:
    found = findings(fit, fit.factor_view(standardized=True))
    last = [
        Section("Sampling", tuple(describe_run(fit))),
        Section("Data", tuple(outline(fit.dataset))),
    ]
    if fit.dataset.traits and fit.dataset.relations:
        last.append(Section("Priors", (prior_caution(fit),)))
    return Summary((*alarm(fit), *found, *last))


def alarm(fit: Posterior) -> Iterator[Section]:
    if not fit.verdict.converged:
        way_on = "extend() samples on" if fit.verdict.is_mendable else "more draws will not help"
        advice = f"Do not report these results yet: {way_on}; see diagnostics()."
        yield Section("Not converged", (*fit.verdict.problems, advice))


def findings(fit: Posterior, view: FactorView) -> Iterator[Section]:
    """The results, with the unnamed factors as ``view`` has them."""
    dataset = fit.dataset
    named = [place for trait in dataset.traits for place in trait.items]
    open_rows = ~np.isin(fit.item_rows.item, named)
    of_groups = list(group_section(fit, view)) if dataset.groups else []
    if dataset.traits:
        yield from trait_sections(fit, of_groups)
    if dataset.relations or open_rows.any():
        yield _dimension_section(fit)
    if fit.dimension:
        yield _factor_section(fit, view)
    if not dataset.traits:
        yield from of_groups
    yield from tie_sections(fit)
    if open_rows.any() and fit.factor_count:
        # A trait may well be called communality.
        shared = "h²" if "communality" in view.factors else "communality"
        table = loadings(fit, view, True).assign(**{shared: communalities(fit)})[open_rows]
        lines = ["Of the items outside the traits."] * bool(named)
        if fit.dimension > 1 and not view.rotation:
            lines += [
                'Unrotated. To interpret them: loadings(rotation="oblimin", standardized=True).'
            ]
        yield Section("Standardised loadings", tuple(lines), table.rename_axis(columns=None))
    if dataset.covariates:
        lines = [
            "On each item's link scale at equal positions, with 90% intervals.",
            "An effect by itself is not item bias: it includes any real difference in traits. "
            "covariate_effects(anchors) tells the two apart.",
        ]
        yield Section("Covariate effects", tuple(lines), covariate_effects(fit))


def prior_caution(fit: Posterior) -> str:
    spread = fit.priors.trait_effect_variance**0.5
    return (
        f"The traits' effects on ties have a prior SD of {spread:.2g}. "
        "With a short scale and a clustered network the results lean on it: refit with another "
        "Priors(trait_effect_variance=) to see how much."
    )


def _factor_section(fit: Posterior, view: FactorView) -> Section:
    table = for_each_relation(fit, present_shares, view).add_prefix("share of ")
    lines = [f"Rotation: {view.rotation or 'none'}. Shares are of the variance on the link scale."]
    local, within = view.factors[len(view.factors) - view.local :], ""
    if fit.dataset.relations and fit.dataset.groups:
        within = "Within groups, "
        lines.append("Likeness and the shares of ties are within groups.")
    if len(local):
        lines.append(
            f"No item measures {', '.join(local)}. Such a factor is another axis in each group, "
            "with its own sign, so its scores compare only people of one group."
        )
    if fit.dataset.relations:
        likeness = for_each_relation(fit, homophily, view, 0.9)
        chance = dict.fromkeys(f"{x:z.2f}" for x in likeness["chance"].agg(["min", "max"]))
        likeness = likeness[["mean", "lower", "upper"]].rename(columns={"mean": "likeness"})
        table = likeness.join(table)
        lines.append(
            "Likeness is the correlation between the two ends of a tie, with its 90% interval; "
            f"chance gives {' to '.join(chance)}. Factors are fitted to the ties, so "
            "it is high for any that they shape."
            + " To ask about a scale, name it in traits=."
            * (not view.traits and bool(fit.dataset.items))
        )
    if fit.dataset.relations and len(fit.dataset.items) <= MOST_ANALYSED_ITEMS:
        described = describe_factors(fit, view)[view.traits :]
        table = table.join(described["people"].round().astype("Int64"))
        lines.append("People is about how many a factor rests on; describe_factors() names some.")
        for name, columns in described["goes_with"].items():
            if found := [f"{column} ({r:.2f})" for column, r in columns.items()]:
                sign = ", with a sign for each group" * (name in local)
                lines.append(f"{within}{name} correlates with {', '.join(found)}{sign}.")
    if len(fit.dataset.relations) > 1:
        table.insert(0, "weight", factor_table(fit, view, None)["weight"])
        lines.append(
            "A weight multiplies the product of two people's scores in a relation, and is negative "
            "if the alike keep apart. factors(interval=0.9) has its interval."
        )
    unnamed = table.index.isin(view.factors[view.traits :], level="factor")
    return Section(FACTORS, tuple(lines), table[unnamed].rename_axis(columns=None))


def describe_run(fit: Posterior) -> Iterator[str]:
    run, (chains, draws) = fit.run, fit.draws.dimension.shape
    yield (
        f"{chains} chains of {draws:,} draws, kept from {run.sweeps:,} sweeps after "
        f"{run.warmup:,} of warm-up. Seed {run.seed}."
    )
    if run.stopped in _STOPPED:
        yield _STOPPED[run.stopped]
    table = fit.verdict.judged
    yield (
        f"{'Converged' if fit.verdict.converged else 'Not converged'}: largest R-hat "
        f"{table['r_hat'].max():.3f}, smallest bulk ESS {table['ess_bulk'].min():,.0f}."
    )


def _dimension_section(fit: Posterior) -> Section:
    if fit.specification.dimension is not None:
        lines = [f"Fixed at {fit.dimension}."]
        if fit.dataset.traits and fit.dataset.relations:
            lines.append(
                "With too few unnamed factors, a clique can take over a trait and inflate its "
                "likeness. Compare with a fit that infers the dimension."
            )
        return Section(DIMENSION, tuple(lines))
    table = dimension_probabilities(fit).to_frame()
    table["Monte Carlo error"] = fit.verdict.dimension_error
    line = (
        f"The most probable number of {'unnamed ' * bool(fit.dataset.traits)}factors is "
        f"{fit.dimension}. "
        "Tables of factors and items use the draws with that number."
    )
    return Section(DIMENSION, (line,), table[table["probability"] > 0])
