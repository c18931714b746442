"""The fit's main tables: the dimension, the nodes, the loadings and the ties."""

import numpy as np
import pandas as pd

from jlsm.core.blocks import blocks
from jlsm.core.draws import Draws
from jlsm.posterior.frame.alignment import centred_intercept, centred_sociality, joined
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.intervals import describe, label_index, level_index, summarise
from jlsm.posterior.posterior import Posterior


def role_names(draws: Draws) -> tuple[str, ...]:
    """The names of the columns of ``draws.sociality``."""
    return ((), ("sociality",), ("sender", "receiver"))[draws.sociality.shape[-1]]


def directed_parameters(draws: Draws) -> dict[str, np.ndarray]:
    """The single numbers that a directed network adds to each draw."""
    if not draws.reciprocity.shape[-1]:
        return {}
    covariance = draws.sociality_covariance
    correlation = covariance[..., 0, 1] / np.sqrt(covariance[..., 0, 0] * covariance[..., 1, 1])
    return {"reciprocity": draws.reciprocity[..., 0], "sender_receiver_correlation": correlation}


def dimension_probabilities(fit: Posterior) -> pd.Series:
    seen = fit.draws.dimension.ravel()
    index = pd.RangeIndex(seen.min(), seen.max() + 1, name="dimension")
    return pd.Series(np.bincount(seen - seen.min()) / len(seen), index, name="probability")


def positions(fit: Posterior, view: FactorView, interval: float | None = None) -> pd.DataFrame:
    return pd.concat(
        summarise(view.place(position[view.chosen]), nodes, view.factors, interval)
        for nodes, position, _ in fit.node_blocks()
    )


def socialities(fit: Posterior, interval: float | None = None) -> pd.DataFrame:
    if fit.dataset.network is None:
        raise ValueError("This fit has no network, so its nodes have no socialities.")
    roles = pd.Index(role_names(fit.draws), name="role")
    position, sociality, tables = joined(fit.draws.position), joined(fit.draws.sociality), []
    for some in blocks(len(fit.dataset.nodes), len(position) * (position.shape[-1] + 1)):
        values = centred_sociality(sociality[:, some], position[:, some], fit.frame, nodes=some)
        tables.append(summarise(values, fit.dataset.nodes[some], roles, interval))
    return pd.concat(tables)


def loadings(
    fit: Posterior, view: FactorView, standardized: bool, interval: float | None = None
) -> pd.DataFrame:
    values = view.standardised if standardized else view.loading
    return summarise(values, fit.item_rows.labels, view.factors, interval)


def thresholds(fit: Posterior, interval: float | None) -> pd.DataFrame:
    found = [
        (fit.dataset.items[j].name, levels, values)
        for j, name, levels, values in item_draws(fit)
        if name == "threshold"
    ]
    if interval is None:
        items = label_index([item for item, _, _ in found], "item")
        means = [dict(enumerate(values.mean(axis=0))) for *_, values in found]
        table = pd.DataFrame(means, items, dtype=float)
        return table.set_axis(pd.RangeIndex(1, table.shape[1] + 1, name="threshold"), axis=1)
    rows = [(item, level) for item, levels, _ in found for level in levels]
    none = np.empty((len(fit.factor_view().chosen), 0))
    return describe(
        np.hstack([none, *(values for *_, values in found)]),
        level_index(rows, ["item", "threshold"], 1),
        interval,
    )


def tie_effects(fit: Posterior, interval: float = 0.9) -> pd.DataFrame:
    if fit.dataset.network is None:
        raise ValueError("This fit has no network, so it has no tie effects.")
    directed = directed_parameters(fit.draws)
    terms = [term.label for term in fit.dataset.network.terms] + list(directed)
    values = np.dstack([fit.draws.tie_effect, *directed.values()])
    return describe(joined(values), label_index(terms, "term"), interval)


def item_draws(fit: Posterior) -> list[tuple[int, str, list, np.ndarray]]:
    """``ItemRows.reported`` for centred positions, on the draws that the loadings use."""
    chosen = fit.factor_view().chosen
    intercept = centred_intercept(fit.draws, fit.frame)[chosen]
    return list(fit.item_rows.reported(intercept, joined(fit.draws.own)[chosen]))
