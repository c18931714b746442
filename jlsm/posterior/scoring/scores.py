"""Scores and plausible values, in the frame of the reported positions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from jlsm.core.arguments import Seed, require_whole
from jlsm.core.dataset import Covariate, Network
from jlsm.families.ties.binary import NODE_TERMS
from jlsm.inputs.newcomers import Newcomers, read_newcomers
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.intervals import summarise
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.scoring.evidence import NewTies
from jlsm.posterior.scoring.new_positions import draw_positions

# More draws of the parameters cost Newton's method again; more positions for each one do not.
_PARAMETER_DRAWS = 200
_POSITION_DRAWS = 1000


def score(
    fit: Posterior, view: FactorView, new: Newcomers, interval: float | None, seed: Seed
) -> pd.DataFrame:
    view = view.thinned(_PARAMETER_DRAWS)
    keep = -(-_POSITION_DRAWS // len(view.chosen))
    values = _place_newcomers(fit, view, new, keep, fit.generator(seed))
    return summarise(values, new.nodes, view.factors, interval)


def plausible_values(
    fit: Posterior, view: FactorView, m: int, given: tuple, seed: Seed
) -> list[pd.DataFrame]:
    """``given`` holds the new people's data, network and pair covariates, or None for each."""
    require_whole("m", m, 1, len(view.chosen))
    view, (data, network, pair_covariates) = view.thinned(m), given
    if data is not None:
        new = read_newcomers(fit.dataset, *given)
        values, people = _place_newcomers(fit, view, new, 1, fit.generator(seed)), new.nodes
    elif network is not None or pair_covariates:
        raise ValueError("network and pair_covariates are of new people, so pass their data too.")
    else:
        values, people = view.place(fit.take(view.chosen).position), fit.dataset.nodes
    return [pd.DataFrame(one, people, view.factors, dtype=float) for one in values]


def _place_newcomers(
    posterior: Posterior, view: FactorView, new: Newcomers, keep: int, rng: np.random.Generator
) -> np.ndarray:
    """``keep`` positions for each draw of ``view``, as (draw, person, factor)."""
    dataset = posterior.dataset
    people = replace(
        dataset,
        nodes=new.nodes,
        answers=new.answers,
        covariates=_with_values(dataset.covariates, new.covariates),
        regressors=_with_values(dataset.regressors, new.regressors),
    )
    ties = None
    if dataset.network is not None and new.sent is not None:
        ties = NewTies(
            new.sent,
            new.received if dataset.network.directed else None,
            _known_means(posterior, dataset.network),
            new.terms,
        )
    raw = draw_positions(people, posterior.take(view.chosen), rng, keep, ties)
    return np.concatenate([view.place(position) for position in raw])


def _with_values(fitted: tuple[Covariate, ...], columns: np.ndarray) -> tuple[Covariate, ...]:
    return tuple(replace(one, values=new) for one, new in zip(fitted, columns.T, strict=True))


def _known_means(posterior: Posterior, network: Network) -> np.ndarray:
    view = posterior.factor_view().thinned(2 * _PARAMETER_DRAWS)
    draws = posterior.take(view.chosen)
    means = (part.mean(axis=0) for part in (view.place(draws.position), draws.sociality))
    # The effect of a term of node values trades off against the socialities.
    summed = [x.values - x.values.mean() for x in network.terms if x.kind in NODE_TERMS]
    return np.column_stack([np.ones(len(posterior.dataset.nodes)), *means, *summed])
