"""What the HTML report says, section by section."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.figure import Figure

import jlsm
from jlsm.inputs.describe import describe
from jlsm.plots import style
from jlsm.plots.checks import draw_checks
from jlsm.plots.dimension import draw_dimension
from jlsm.plots.items import draw_information, draw_items
from jlsm.plots.latent_map import draw_map
from jlsm.plots.loadings import draw_loadings
from jlsm.posterior.checks.result import Checks
from jlsm.report import page
from jlsm.report.summary import Section

if TYPE_CHECKING:
    from jlsm.plots.plotting import Plotting

# Beyond this many items, rotations and tables of every parameter are neither quick nor read.
_MOST_ANALYSED_ITEMS = 300
_WORST_QUANTITIES = 8


def build_report(
    fit: "Plotting", title: str, color: Any, rotation: str | None, target: Any, checks: Any
) -> str:
    """The page. The arguments are those of ``Fit.report``."""
    turn = {"rotation": _rotation(fit) if rotation == "auto" else rotation, "target": target}
    summary = {section.title: section for section in fit.summary().sections}
    sections: dict[str, Iterable[str]] = {
        "Data": [page.preformatted(describe(fit.dataset))],
        "Priors": _priors(fit),
        "Convergence": _convergence(fit, summary["Sampling"]),
        "Results": _results(fit, summary, color, turn),
    }
    if checks is not False:
        sections["Checks"] = _checks(fit, fit._checks(checks))
    alarm = ""
    if not fit.converged:
        sections = {"Convergence": sections["Convergence"]} | sections
        alarm = page.warning("Not converged", summary["Not converged"].lines)
    subtitle = f"Made by jlsm {jlsm.__version__}. Estimates are posterior means."
    with style.styled(), warnings.catch_warnings():
        # The browser sets the figures' text, so letters that matplotlib's fonts lack do appear.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        return page.document(str(title), subtitle, alarm, sections)


def _rotation(fit: "Plotting") -> str | None:
    rotatable = 2 <= fit.dimension <= len(fit.dataset.items) <= _MOST_ANALYSED_ITEMS
    return "oblimin" if rotatable else None


def _picture(
    fit: "Plotting", description: str, draw: Callable, *arguments: Any, **named: Any
) -> str:
    drawn = draw(fit, Figure, *arguments, **named)
    if not fit.converged:
        style.mark_unsettled(drawn)
    return page.picture(drawn.figure, description)


def _from_summary(section: Section) -> Iterator[str]:
    yield page.heading(section.title) + page.paragraph(*section.lines)
    if section.table is not None:
        yield page.table(section.table)


def _priors(fit: "Plotting") -> Iterator[str]:
    priors = fit.specification.describe_priors()
    yield page.table(pd.Series(priors, name="prior").rename_axis("parameter").to_frame())
    yield page.paragraph("The prior of a part that this model lacks, or fixes, has no effect.")


def _convergence(fit: "Plotting", sampling: Section) -> Iterator[str]:
    yield page.paragraph(*sampling.lines)
    table = fit.diagnostics()
    worst = table.nlargest(_WORST_QUANTITIES // 2, "r_hat").index
    worst = worst.union(table.nsmallest(_WORST_QUANTITIES // 2, "ess_bulk").index)
    yield page.paragraph(f"The worst of the {len(table):,} quantities that the verdict rests on:")
    table = table.loc[worst].sort_values("r_hat", ascending=False)
    table["ess_bulk"] = table["ess_bulk"].round().astype("Int64")
    yield page.table(table.set_axis(["R-hat", "bulk ESS"], axis=1))


def _results(
    fit: "Plotting", summary: dict[str, Section], color: Any, turn: dict[str, Any]
) -> Iterator[str]:
    yield from _from_summary(summary["Dimension"])
    if fit.specification.dimension is None:
        yield _picture(fit, "The probability of each dimension, by chain", draw_dimension)
    if fit.dimension:
        yield from _factors(fit, color, turn)
    else:
        yield page.paragraph("With no factors there is no map, and there are no loadings.")
    if "Tie effects" in summary:
        yield from _from_summary(summary["Tie effects"])
    if fit.dataset.items:
        yield from _items(fit, turn)
    if "Covariate effects" in summary:
        yield from _from_summary(summary["Covariate effects"])
        yield page.paragraph(
            "An effect by itself is not item bias: it includes any real difference in traits.",
            "covariate_effects(anchors) tells the two apart.",
        )


def _factors(fit: "Plotting", color: Any, turn: dict[str, Any]) -> Iterator[str]:
    rotation, dataset = turn["rotation"], fit.dataset
    parts = {"ties": dataset.network is not None, "items": bool(dataset.items)}
    table = fit.factors(**turn).loc[:, list(parts.values())].add_prefix("share of ")
    reliability = fit.reliability(**turn) if dataset.items else fit.reliability().iloc[:, :1]
    names = {"with_network": "reliability", "without_network": "reliability from answers alone"}
    yield page.heading("Factors") + page.paragraph(
        f"Rotation: {rotation or 'none'}, here and in all that follows.",
        "Shares are of the variance on the link scale.",
    )
    yield page.table(table.join(reliability.rename(columns=names)))
    if rotation in ("oblimin", "promax", "target"):
        yield page.heading("Factor correlations") + page.table(fit.factor_correlations(**turn))
    yield page.heading("Latent map")
    yield _picture(fit, "The nodes in the latent space", draw_map, turn, color, labels=False)


def _items(fit: "Plotting", turn: dict[str, Any]) -> Iterator[str]:
    if fit.dimension:
        yield page.heading("Standardised loadings")
        yield _picture(fit, "A heat map of the loadings", draw_loadings, turn)
        loadings = fit.loadings(standardized=True, **turn)
        yield page.table(loadings.assign(communality=fit.communalities()))
        yield page.heading("Item curves")
        yield _picture(fit, "Item response curves", draw_items, turn)
    if len(fit.dataset.items) > _MOST_ANALYSED_ITEMS:
        yield page.paragraph("With this many items, see item_parameters() and information().")
        return
    if fit.dimension:
        yield page.heading("Information")
        yield _picture(fit, "The information about each factor", draw_information, turn)
    yield page.heading("Item parameters") + page.paragraph(
        "Slopes are per standard deviation of a factor. Intervals are 90%."
    )
    yield page.table(fit.item_parameters(**turn))


def _checks(fit: "Plotting", checks: Checks) -> Iterator[str]:
    yield page.paragraph(str(checks).partition("\n\n")[0])
    yield page.table(checks.summary)
    yield _picture(fit, "Posterior predictive checks", draw_checks, checks)
    if not checks.passed:
        columns = ["statistic", "observed", "expected", "lower", "upper", "adjusted_p"]
        yield page.heading("Flagged statistics")
        yield page.table(checks.flagged.set_index("check")[columns])
