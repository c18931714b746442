"""What the HTML report says, section by section."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from jlsm.files import replacing
from jlsm.inputs.describe import describe
from jlsm.plots import style
from jlsm.plots.checks import draw_checks
from jlsm.plots.dimension import draw_dimension
from jlsm.plots.homophily import draw_homophily
from jlsm.plots.items import draw_information, draw_items
from jlsm.plots.latent_map import draw_map
from jlsm.plots.loadings import draw_loadings
from jlsm.posterior.checks.replication import given_or_run
from jlsm.posterior.checks.result import Checks
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.scoring.reliability import reliability_table
from jlsm.posterior.tables.factors import factor_correlations
from jlsm.posterior.tables.items import item_parameters
from jlsm.report import page
from jlsm.report.summary import (
    DIMENSION,
    FACTORS,
    MOST_ANALYSED_ITEMS,
    alarm,
    describe_run,
    findings,
    prior_caution,
)
from jlsm.report.traits import LIKENESS
from jlsm.version import __version__

_WORST_QUANTITIES = 8


def write_report(
    fit: Posterior, path: Any, title: str, color: Any, rotation: Any, target: Any, checks: Any
) -> None:
    """The arguments are those of ``Fit.report``."""
    if rotation == "auto":
        rotatable = 2 <= fit.dimension <= len(fit.dataset.items) <= MOST_ANALYSED_ITEMS
        rotation = "oblimin" if rotatable else None
    view = fit.factor_view(rotation, True, target)
    sections: dict[str, Iterable[str]] = {
        "Findings": _findings(fit, color, view),
        "Details": _details(fit, view),
    }
    if not fit.factor_count and not fit.dataset.items:
        del sections["Details"]
    if checks is not False:
        sections["Checks"] = _checks(fit, given_or_run(fit, checks))
    sections["Convergence"] = _convergence(fit)
    sections |= {"Data": [page.preformatted(describe(fit.dataset))], "Priors": _priors(fit)}
    warning = "".join(page.warning(each.title, each.lines) for each in alarm(fit))
    subtitle = f"Made by jlsm {__version__}. Estimates are posterior means."
    with replacing(path) as stream, style.styled(), warnings.catch_warnings():
        # The browser sets the figures' text, so letters that matplotlib's fonts lack do appear.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        html = page.document(str(title), subtitle, warning, sections)
        stream.write(html.encode("utf-8", "replace"))


def _picture(fit: Posterior, description: str, draw: Callable, *arguments: Any) -> str:
    return page.picture(style.drawn(draw, fit, Figure, *arguments), description)


def _priors(fit: Posterior) -> Iterator[str]:
    priors = fit.specification.describe_priors(fit.dataset)
    yield page.table(pd.Series(priors, name="prior").rename_axis("parameter").to_frame())
    yield page.paragraph("The prior of a part that this model lacks, or fixes, has no effect.")
    if fit.dataset.traits and fit.dataset.relations:
        yield page.paragraph(prior_caution(fit))


def _convergence(fit: Posterior) -> Iterator[str]:
    yield page.paragraph(*describe_run(fit))
    table = fit.verdict.table
    worst = table.nlargest(_WORST_QUANTITIES // 2, "r_hat").index
    worst = worst.union(table.nsmallest(_WORST_QUANTITIES // 2, "ess_bulk").index)
    yield page.paragraph(f"The worst of the {len(table):,} quantities that the verdict rests on:")
    table = table.loc[worst].sort_values("r_hat", ascending=False)
    table["ess_bulk"] = table["ess_bulk"].round().astype("Int64")
    yield page.table(table.set_axis(["R-hat", "bulk ESS"], axis=1))


def _findings(fit: Posterior, color: Any, view: FactorView) -> Iterator[str]:
    last = [f"{LIKENESS} ({network.name})" for network in fit.dataset.relations[-1:]]
    with_likeness = (LIKENESS, *last) if view.traits else (FACTORS,)
    for section in findings(fit, view):
        yield page.heading(section.title) + "".join(map(page.paragraph, section.lines))
        if section.table is not None:
            yield page.table(section.table)
        if section.title in with_likeness and fit.dataset.relations:
            yield _picture(fit, "The likeness of tied people", draw_homophily, view)
        if section.title == DIMENSION and fit.specification.dimension is None:
            yield _picture(fit, "The probability of each dimension, by chain", draw_dimension)
    if not fit.factor_count:
        yield page.paragraph("With no factors there is no map, and there are no loadings.")
        return
    if fit.dataset.items:
        yield page.heading("Loadings at a glance")
        yield _picture(fit, "A heat map of the loadings", draw_loadings, view)
    if fit.dimension > 1 and view.rotation in ("oblimin", "promax", "target"):
        yield page.heading("Factor correlations") + page.table(factor_correlations(view))
    yield page.heading("Latent map")
    yield _picture(
        fit, "The nodes in the latent space", partial(draw_map, labels=False), view, color
    )


def _details(fit: Posterior, view: FactorView) -> Iterator[str]:
    if fit.factor_count:
        reliability = reliability_table(fit, view).drop(columns="omega", errors="ignore")
        names = {"with_network": "with the ties", "without_network": "from answers alone"}
        yield page.heading("Reliability of the scores")
        yield page.table(reliability.iloc[:, : 1 + bool(fit.dataset.items)].rename(columns=names))
    if fit.dataset.items:
        yield from _items(fit, view)


def _items(fit: Posterior, view: FactorView) -> Iterator[str]:
    if fit.factor_count:
        yield page.heading("Item curves")
        yield _picture(fit, "Item response curves", draw_items, view)
    if len(fit.dataset.items) > MOST_ANALYSED_ITEMS:
        yield page.paragraph("With this many items, see item_parameters() and information().")
        return
    if fit.factor_count:
        yield page.heading("Information")
        yield _picture(fit, "The information about each factor", draw_information, view)
    yield page.heading("Item parameters") + page.paragraph(
        "Slopes are per standard deviation of a factor. Intervals are 90%."
    )
    yield page.table(item_parameters(fit, view))


def _checks(fit: Posterior, checks: Checks) -> Iterator[str]:
    yield page.paragraph(*checks.section.lines)
    yield page.table(checks.summary)
    yield _picture(fit, "Posterior predictive checks", draw_checks, checks)
    if not checks.passed:
        columns = ["statistic", "observed", "expected", "lower", "upper", "adjusted_p"]
        yield page.heading("Flagged statistics")
        yield page.table(checks.flagged.set_index("check")[columns])
