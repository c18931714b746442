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
from jlsm.plots.items import draw_information, draw_items
from jlsm.plots.latent_map import draw_map
from jlsm.plots.loadings import draw_loadings
from jlsm.posterior.checks.replication import given_or_run
from jlsm.posterior.checks.result import Checks
from jlsm.posterior.display import Section
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.scoring.reliability import reliability_table
from jlsm.posterior.tables.factors import communalities, factor_correlations, present_shares
from jlsm.posterior.tables.items import item_parameters
from jlsm.posterior.tables.parameters import loadings
from jlsm.report import page
from jlsm.report.summary import summarise_fit
from jlsm.version import __version__

# Beyond this many items, rotations and tables of every parameter are neither quick nor read.
_MOST_ANALYSED_ITEMS = 300
_WORST_QUANTITIES = 8


def write_report(
    fit: Posterior, path: Any, title: str, color: Any, rotation: Any, target: Any, checks: Any
) -> None:
    """The arguments are those of ``Fit.report``."""
    if rotation == "auto":
        rotatable = 2 <= fit.dimension <= len(fit.dataset.items) <= _MOST_ANALYSED_ITEMS
        rotation = "oblimin" if rotatable else None
    view = fit.factor_view(rotation, True, target)
    summary = {section.title: section for section in summarise_fit(fit).sections}
    sections: dict[str, Iterable[str]] = {
        "Data": [page.preformatted(describe(fit.dataset))],
        "Priors": _priors(fit),
        "Convergence": _convergence(fit, summary["Sampling"]),
        "Results": _results(fit, summary, color, view),
    }
    if checks is not False:
        sections["Checks"] = _checks(fit, given_or_run(fit, checks))
    alarm = ""
    if not fit.verdict.converged:
        sections = {"Convergence": sections["Convergence"]} | sections
        alarm = page.warning("Not converged", summary["Not converged"].lines)
    subtitle = f"Made by jlsm {__version__}. Estimates are posterior means."
    with replacing(path) as stream, style.styled(), warnings.catch_warnings():
        # The browser sets the figures' text, so letters that matplotlib's fonts lack do appear.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        html = page.document(str(title), subtitle, alarm, sections)
        stream.write(html.encode("utf-8", "replace"))


def _picture(fit: Posterior, description: str, draw: Callable, *arguments: Any) -> str:
    return page.picture(style.drawn(draw, fit, Figure, *arguments), description)


def _from_summary(section: Section) -> Iterator[str]:
    yield page.heading(section.title) + page.paragraph(*section.lines)
    if section.table is not None:
        yield page.table(section.table)


def _priors(fit: Posterior) -> Iterator[str]:
    priors = fit.specification.describe_priors()
    yield page.table(pd.Series(priors, name="prior").rename_axis("parameter").to_frame())
    yield page.paragraph("The prior of a part that this model lacks, or fixes, has no effect.")


def _convergence(fit: Posterior, sampling: Section) -> Iterator[str]:
    yield page.paragraph(*sampling.lines)
    table = fit.verdict.table
    worst = table.nlargest(_WORST_QUANTITIES // 2, "r_hat").index
    worst = worst.union(table.nsmallest(_WORST_QUANTITIES // 2, "ess_bulk").index)
    yield page.paragraph(f"The worst of the {len(table):,} quantities that the verdict rests on:")
    table = table.loc[worst].sort_values("r_hat", ascending=False)
    table["ess_bulk"] = table["ess_bulk"].round().astype("Int64")
    yield page.table(table.set_axis(["R-hat", "bulk ESS"], axis=1))


def _results(
    fit: Posterior, summary: dict[str, Section], color: Any, view: FactorView
) -> Iterator[str]:
    yield from _from_summary(summary["Dimension"])
    if fit.specification.dimension is None:
        yield _picture(fit, "The probability of each dimension, by chain", draw_dimension)
    if fit.factor_count:
        yield from _factors(fit, color, view)
    else:
        yield page.paragraph("With no factors there is no map, and there are no loadings.")
    if "Tie effects" in summary:
        yield from _from_summary(summary["Tie effects"])
    if fit.dataset.items:
        yield from _items(fit, view)
    if "Covariate effects" in summary:
        yield from _from_summary(summary["Covariate effects"])
        yield page.paragraph(
            "An effect by itself is not item bias: it includes any real difference in traits.",
            "covariate_effects(anchors) tells the two apart.",
        )


def _factors(fit: Posterior, color: Any, view: FactorView) -> Iterator[str]:
    table = present_shares(fit, view).add_prefix("share of ")
    reliability = reliability_table(fit, view).iloc[:, : 1 + bool(fit.dataset.items)]
    names = {"with_network": "reliability", "without_network": "reliability from answers alone"}
    yield page.heading("Factors") + page.paragraph(
        f"Rotation: {view.rotation or 'none'}, here and in all that follows.",
        "Shares are of the variance on the link scale.",
    )
    yield page.table(table.join(reliability.rename(columns=names)))
    if view.traits > 1 or view.rotation in ("oblimin", "promax", "target"):
        yield page.heading("Factor correlations") + page.table(factor_correlations(view))
    yield page.heading("Latent map")
    yield _picture(
        fit, "The nodes in the latent space", partial(draw_map, labels=False), view, color
    )


def _items(fit: Posterior, view: FactorView) -> Iterator[str]:
    if fit.factor_count:
        yield page.heading("Standardised loadings")
        yield _picture(fit, "A heat map of the loadings", draw_loadings, view)
        yield page.table(loadings(fit, view, True).assign(communality=communalities(fit)))
        yield page.heading("Item curves")
        yield _picture(fit, "Item response curves", draw_items, view)
    if len(fit.dataset.items) > _MOST_ANALYSED_ITEMS:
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
