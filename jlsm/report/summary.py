"""A readable account of a fit, as text and as HTML."""

from collections.abc import Iterator
from dataclasses import dataclass

from jlsm.inputs.describe import outline
from jlsm.posterior.display import Section
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.tables.factors import communalities, present_shares
from jlsm.posterior.tables.items import covariate_effects
from jlsm.posterior.tables.parameters import dimension_probabilities, loadings, tie_effects

_STOPPED = {
    "budget": "Sampling stopped at its budget.",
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
    return Summary(tuple(_sections(fit)))


def _sections(fit: Posterior) -> Iterator[Section]:
    if not fit.verdict.converged:
        advice = "Do not report these results yet: extend() samples on; see diagnostics()."
        yield Section("Not converged", (*fit.verdict.problems, advice))
    yield Section("Data", tuple(outline(fit.dataset)))
    yield Section("Sampling", tuple(_describe_run(fit)))
    yield _dimension_section(fit)
    if fit.factor_count:
        view = fit.factor_view(standardized=True)
        shares = present_shares(fit, view).rename_axis(columns=None)
        yield Section("Factors", ("Share of variance explained, on the link scale.",), shares)
    if fit.dataset.network is not None and len(effects := tie_effects(fit)):
        line = "Effects are on the log odds of a tie, with 90% intervals."
        yield Section("Tie effects", (line,), effects)
    if fit.dataset.items and fit.factor_count:
        table = loadings(fit, view, True).assign(communality=communalities(fit))
        line = 'Unrotated. To interpret them: loadings(rotation="oblimin", standardized=True).'
        line = line if fit.dimension and view.loading[..., view.traits :].any() else "By trait."
        yield Section("Standardised loadings", (line,), table.rename_axis(columns=None))
    if fit.dataset.covariates:
        line = "On each item's link scale at equal positions, with 90% intervals."
        yield Section("Covariate effects", (line,), covariate_effects(fit))


def _describe_run(fit: Posterior) -> Iterator[str]:
    run, (chains, draws) = fit.run, fit.draws.dimension.shape
    yield (
        f"{chains} chains of {draws:,} draws, kept from {run.sweeps:,} sweeps after "
        f"{run.warmup:,} of warm-up. Seed {run.seed}."
    )
    if run.stopped in _STOPPED:
        yield _STOPPED[run.stopped]
    table = fit.verdict.table
    yield (
        f"{'Converged' if fit.verdict.converged else 'Not converged'}: largest R-hat "
        f"{table['r_hat'].max():.3f}, smallest bulk ESS {table['ess_bulk'].min():,.0f}."
    )


def _dimension_section(fit: Posterior) -> Section:
    if fit.specification.dimension is not None:
        return Section("Dimension", (f"Fixed at {fit.dimension}.",))
    table = dimension_probabilities(fit).to_frame()
    table["Monte Carlo error"] = fit.verdict.dimension_error
    line = (
        f"The most probable number of factors is {fit.dimension}. "
        "Tables of factors and items use the draws with that number."
    )
    return Section("Dimension", (line,), table[table["probability"] > 0])
