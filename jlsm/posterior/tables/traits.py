"""Whether tied people are alike, and what named traits have to do with ties and regressors."""

import numpy as np
import pandas as pd

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.frame.moments import joined
from jlsm.posterior.intervals import describe
from jlsm.posterior.likeness import chance_correlation, correlation_across
from jlsm.posterior.posterior import Posterior


def homophily(fit: Posterior, view: FactorView, interval: float) -> pd.DataFrame:
    if fit.dataset.network is None:
        raise ValueError("This fit has no network, so it has no ties to be alike across.")
    ties, position, traits = fit.dataset.network.ties, joined(fit.draws.position), view.traits
    of_factors = np.empty((len(view.chosen), len(view.factors) - traits))
    for block in blocks(len(view.chosen), position[0].size):
        scores = position[view.chosen[block]] @ view.to_position[block, :, traits:]
        of_factors[block] = correlation_across(ties, scores, fit.dataset.network.group)
    tables = [
        describe(joined(trait_likeness(fit.dataset, fit.draws)), view.factors[:traits], interval),
        describe(of_factors, view.factors[traits:], interval),
    ]
    return pd.concat(tables).assign(chance=chance_correlation(ties, fit.dataset.pairs.group))


def trait_effects(fit: Posterior, interval: float) -> pd.DataFrame:
    if not fit.dataset.traits:
        raise ValueError(
            'This fit has no named traits. Name some, as in traits="mood =~ q1 + q2 + q3", or '
            "see homophily() for its factors."
        )
    on_ties, slopes = tie_effects_of_traits(fit.draws), regressor_effects(fit.dataset, fit.draws)
    rows: dict[tuple[str, str], np.ndarray] = {}
    for number, trait in enumerate(fit.dataset.traits):
        rows |= {(trait.name, name): values[..., number] for name, values in on_ties.items()}
        # A column of the data may well be called popularity.
        rows |= {
            (name, f"~ {label}" if label in on_ties else label): values
            for (name, label), values in slopes.items()
            if name == trait.name
        }
    if not rows:
        raise ValueError(
            "This fit has no network and no regressors, so its traits have no effects. Add a "
            f'network, or a statement such as "{trait.name} ~ age" to traits=.'
        )
    index = pd.MultiIndex.from_tuples(list(rows), names=["trait", "effect"])
    return describe(joined(np.stack(list(rows.values()), axis=-1)), index, interval)


def tie_effects_of_traits(draws: Draws) -> dict[str, np.ndarray]:
    """The effects that the network has, each with a last axis of traits."""
    if not draws.similarity.size:
        return {}
    effects = {"similarity": draws.similarity, "popularity": draws.popularity[..., -1, :]}
    if draws.popularity.shape[-2] == 2:
        effects["activity"] = draws.popularity[..., 0, :]
    return effects


def regressor_effects(dataset: Dataset, draws: Draws) -> dict[tuple[str, str], np.ndarray]:
    """By trait and regressor, in the trait's standard deviations for one unit of the data."""
    return {
        (trait.name, dataset.regressors[column].label): draws.position_slope[..., row, column]
        for row, trait in enumerate(dataset.traits)
        for column in trait.regressors
    }


def trait_likeness(dataset: Dataset, draws: Draws) -> np.ndarray:
    """Each trait's correlation across the ties, in every draw."""
    assert dataset.network is not None
    scores = draws.position[..., : len(dataset.traits)]
    by_draw = scores.reshape(draws.dimension.size, *scores.shape[-2:])
    likeness = correlation_across(dataset.network.ties, by_draw, dataset.network.group)
    return likeness.reshape(*draws.dimension.shape, len(dataset.traits))
