"""The fit's main tables: the dimension, the nodes, the loadings and the ties."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset, Network
from jlsm.core.draws import Draws
from jlsm.families.ties import family_of
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.frame.moments import centred_intercept, centred_sociality, joined
from jlsm.posterior.intervals import describe, label_index, level_index, summarise
from jlsm.posterior.posterior import Posterior, for_each_relation

_ROLES = ((), ("sociality",), ("sender", "receiver"))


def role_names(draws: Draws) -> tuple[str, ...]:
    """The names of the columns of ``draws.sociality``."""
    return _ROLES[draws.sociality.shape[-1]]


def directed_parameters(draws: Draws) -> dict[str, np.ndarray]:
    """The single numbers that a directed network adds to each draw."""
    if not draws.reciprocity.shape[-1]:
        return {}
    correlation = sociality_correlations(draws)[..., 0, 1]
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
    return for_each_relation(fit, _tie_effects, fit, interval)


def sociality_correlations(draws: Draws) -> np.ndarray:
    """Between all roles, of what traits and groups leave unexplained."""
    spread = np.sqrt(np.einsum("...rr->...r", draws.sociality_covariance))
    return draws.sociality_covariance / (spread[..., None] * spread[..., None, :])


def all_roles(dataset: Dataset) -> list[tuple[Hashable, str]]:
    """The relation and the name of each role."""
    return [(network.name, role) for network in dataset.relations for role in _ROLES[network.roles]]


def _with_other_relations(whole: Posterior, network: Network) -> dict[str, np.ndarray]:
    """The correlations of like roles. An undirected relation's one is like either."""
    roles, correlations = (
        list(enumerate(all_roles(whole.dataset))),
        sociality_correlations(whole.draws),
    )
    return {
        f"{'_'.join(dict.fromkeys([role, its_role]))}_correlation[{other}]": correlations[
            ..., one, two
        ]
        for one, (name, role) in roles
        for two, (other, its_role) in roles
        if name == network.name != other and {role, its_role} != {"sender", "receiver"}
    }


def _tie_effects(fit: Posterior, whole: Posterior, interval: float) -> pd.DataFrame:
    if fit.dataset.network is None:
        raise ValueError("This fit has no network, so it has no tie effects.")
    network = fit.dataset.network
    others = directed_parameters(fit.draws) | family_of(network).reported(
        network, fit.draws.tie_own
    )
    if fit.priors.sociality_variance is None:
        others |= _with_other_relations(whole, network)
    else:
        others.pop("sender_receiver_correlation", None)
    terms = [term.label for term in network.terms] + list(others)
    values = np.dstack([fit.draws.tie_effect, *others.values()])
    return describe(joined(values), label_index(terms, "term"), interval)


def item_draws(fit: Posterior) -> list[tuple[int, str, list, np.ndarray]]:
    """``ItemRows.reported`` for centred positions, on the draws that the loadings use."""
    chosen = fit.factor_view().chosen
    intercept = centred_intercept(fit.draws, fit.frame)[chosen]
    return list(fit.item_rows.reported(intercept, joined(fit.draws.own)[chosen]))
