"""Scores and plausible values, in the frame of the reported positions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from jlsm.core.arguments import Seed, require_whole
from jlsm.core.dataset import Covariate, Dataset
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.families.ties.terms import NODE_TERMS
from jlsm.inputs.newcomers import Newcomers, NewcomerTies, read_newcomers
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.frame.moments import joined
from jlsm.posterior.intervals import summarise
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.scoring.evidence import NewTies
from jlsm.posterior.scoring.new_groups import NewGroups
from jlsm.posterior.scoring.new_positions import draw_positions, some_people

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
        raw = fit.on_group_axes(
            fit.take(view.chosen).position, view.chosen, fit.dataset.pairs.group
        )
        values, people = view.place(raw), fit.dataset.nodes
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
        groups=dataset.groups and replace(dataset.groups, code=new.group),
    )
    draws, count = posterior.take(view.chosen), len(new.nodes)
    shape = keep, len(view.chosen), count, draws.position.shape[-1]
    what = f"{keep * len(view.chosen):,} draws of the positions of {count:,} people"
    require_memory(8 * np.prod(shape, dtype=float), what, "Score fewer people at a time.")
    raw, is_fitted = np.empty(shape, np.float32), new.group < len(dataset.pairs.sizes)
    by_answers = is_fitted.copy()
    for ties in new.ties:
        by_answers[ties.people] = False
        raw[:, :, ties.people] = _draw_with_ties(posterior, draws, people, ties, keep, rng)
    if len(some := np.flatnonzero(by_answers)):
        raw[:, :, some] = draw_positions(some_people(people, some), draws, rng, keep)
    if people.groups and len(some := np.flatnonzero(~is_fitted)):
        numbered = replace(people.groups, code=new.group - len(dataset.pairs.sizes))
        strangers = some_people(replace(people, groups=numbered), some)
        raw[:, :, some] = draw_positions(strangers, draws, rng, keep, kind=NewGroups)
    group = np.where(is_fitted, new.group, 0)
    placed = np.concatenate(
        [view.place(posterior.on_group_axes(x, view.chosen, group)) for x in raw]
    )
    # A new group has no axes for the factors that only ties show.
    placed[:, ~is_fitted, len(view.factors) - view.local :] = np.nan
    return placed


def _draw_with_ties(
    posterior: Posterior,
    draws: Draws,
    people: Dataset,
    new: NewcomerTies,
    keep: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The raw positions of those who join one group, or the one network."""
    received = new.received if posterior.draws.reciprocity.size else None
    ties = NewTies(new.sent, received, _known_means(posterior, new), new.terms)
    if people.groups is None:
        return draw_positions(people, draws, rng, keep, ties)
    # Seen from its mean, a group is a network by itself.
    mean = draws.group_mean[:, [new.group]]
    alone = replace(
        draws,
        position=draws.position[:, new.members] - mean,
        sociality=draws.sociality[:, new.members],
        intercept=draws.intercept + np.vecdot(draws.loading, mean),
        position_covariance=draws.position_covariance - draws.between_covariance,
        sociality_mean=draws.sociality_mean + draws.group_sociality[:, [new.group]],
    )
    joining = replace(some_people(people, new.people), groups=None)
    return draw_positions(joining, alone, rng, keep, ties) + mean


def _with_values(fitted: tuple[Covariate, ...], columns: np.ndarray) -> tuple[Covariate, ...]:
    return tuple(replace(one, values=new) for one, new in zip(fitted, columns.T, strict=True))


def _known_means(posterior: Posterior, new: NewcomerTies) -> np.ndarray:
    view, count = posterior.factor_view().thinned(2 * _PARAMETER_DRAWS), len(new.members)
    position, sociality = (
        joined(part)[np.ix_(view.chosen, new.members)]
        for part in (posterior.draws.position, posterior.draws.sociality)
    )
    position = posterior.on_group_axes(position, view.chosen, np.full(count, new.group))
    means = (part.mean(axis=0) for part in (view.place(position), sociality))
    # The effect of a term of node values trades off against the socialities.
    summed = [x.values[:count] - x.values[:count].mean() for x in new.terms if x.kind in NODE_TERMS]
    return np.column_stack([np.ones(count), *means, *summed])
