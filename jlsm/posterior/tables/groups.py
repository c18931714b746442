"""How the groups differ: in their means, and in how dense their networks are."""

from dataclasses import replace

import numpy as np
import pandas as pd

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Groups, Network
from jlsm.core.draws import Draws
from jlsm.families.ties import family_of
from jlsm.posterior.frame.between import group_means, intraclass_correlations
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.frame.measured import measured_columns
from jlsm.posterior.frame.moments import joined_draws
from jlsm.posterior.intervals import describe, label_index
from jlsm.posterior.linear import block_logits
from jlsm.posterior.posterior import Posterior

# A density takes all of a group's pairs, so large groups, which know theirs well, get fewer draws.
_MOST_DRAWS, _FEWEST_DRAWS, _LOGITS_A_GROUP = 400, 20, 10_000_000


def groups_of(fit: Posterior) -> Groups:
    if fit.dataset.groups is None:
        raise ValueError('This fit has no groups. Name their column, as in groups="classroom".')
    return fit.dataset.groups


def group_effects(fit: Posterior, view: FactorView, interval: float) -> pd.DataFrame:
    labels, draws = groups_of(fit).labels.to_flat_index(), joined_draws(fit.draws)
    parts = population_effects(fit, view, interval)
    # Under a cap the survey sets the density.
    if fit.dataset.network is not None and not fit.dataset.network.cap:
        densities = (_density(draws, fit.dataset.network, x) for x in fit.dataset.pairs.members())
        parts["density"] = pd.concat(
            describe(values[:, None], labels[[number]], interval)
            for number, values in enumerate(densities)
        )
    means = view.place(group_means(fit.dataset, draws)[view.chosen])
    for column in _comparable(view):
        parts[f"mean[{view.factors[column]}]"] = describe(means[..., column], labels, interval)
    return _stacked(parts)


def population_effects(
    fit: Posterior, view: FactorView, interval: float
) -> dict[str, pd.DataFrame]:
    """The rows of ``group_effects`` that concern all groups together."""
    draws, columns = joined_draws(fit.draws), _comparable(view)
    # Without their nodes, the chosen draws are cheap to copy.
    chosen = replace(draws, position=draws.position[:, :0], sociality=draws.sociality[:, :0])
    shares = intraclass_correlations(fit.dataset, chosen.at(view.chosen), view.to_position)
    parts = {}
    if len(columns):
        parts["icc"] = describe(shares[:, columns], view.factors[columns], interval)
    # A fixed variance of socialities leaves the groups' own out of the model.
    if fit.dataset.network is not None and fit.priors.sociality_variance is None:
        # Both ends of a tie have the group's sociality.
        values = 2 * np.hstack([draws.size_effect, np.sqrt(draws.group_sociality_variance)])
        table = describe(values, pd.Index(["per_log_size", "sd"]), interval)
        # Equal sizes leave their effect to its prior.
        parts[scale_name(fit.dataset.network)] = (
            table if np.ptp(fit.dataset.pairs.sizes) else table[1:]
        )
    return parts


def scale_name(network: Network) -> str:
    """That of the rows on how groups differ in their ties, such as log_odds."""
    return family_of(network).words.unit.replace(" ", "_")


def _comparable(view: FactorView) -> np.ndarray:
    """The columns that mean the same in every group: traits, and factors that items measure."""
    shared = np.arange(len(view.factors) - view.local)
    return shared[(shared < view.traits) | measured_columns(view.standardised[..., shared])]


def _density(draws: Draws, network: Network, members: np.ndarray) -> np.ndarray:
    """In some of the draws, the expected share of a group's pairs that are ties."""
    size = len(members)
    if size < 2:
        return np.array([np.nan])
    wanted = np.clip(_LOGITS_A_GROUP // size**2, _FEWEST_DRAWS, _MOST_DRAWS)
    draws = draws.at(slice(None, None, max(len(draws.dimension) // wanted, 1)))
    # Otherwise each block would make its own copy.
    draws = replace(draws, sociality=np.ascontiguousarray(draws.sociality))
    total = np.zeros(len(draws.dimension))
    for rows in blocks(size, size * len(total)):
        logits = block_logits(draws, network, members[rows], members)
        chance = family_of(network).tie_probability(network, draws.tie_own, logits)
        total += chance.sum(axis=(1, 2), dtype=float, where=members[rows, None] != members)
    return total / (size * (size - 1))


def _stacked(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table, in which a group's label stays whole even if it is a tuple."""
    if not parts:
        raise ValueError("This fit has no network and no factors, so its groups do not differ.")
    effects = [effect for effect, part in parts.items() for _ in part.index]
    of = label_index([label for part in parts.values() for label in part.index], "of")
    codes, levels = zip(pd.Index(effects).factorize(), of.factorize(), strict=True)
    index = pd.MultiIndex(levels, codes, names=["effect", "of"])
    return pd.concat(parts.values(), ignore_index=True).set_axis(index)
