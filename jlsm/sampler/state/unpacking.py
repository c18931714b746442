"""From the sampler's flat vectors to draws in the data's units."""

import numpy as np

from jlsm.core.draws import AXES, Draws
from jlsm.sampler.state.grouping import with_groups
from jlsm.sampler.state.named_traits import with_traits
from jlsm.sampler.state.parts import Parts, rows_of
from jlsm.sampler.state.problem import Problem
from jlsm.sampler.state.relations import with_relations

_SIGNED = (
    *("position", "loading", "popularity", "position_mean", "position_slope"),
    *("position_covariance", "group_mean", "between_covariance"),
)


def _put_spike_last(factors: np.ndarray, dimension: np.ndarray) -> None:
    row = np.arange(factors.shape[1])
    order = np.where(row > dimension[:, None], row, (row + 1) % (dimension[:, None] + 1))
    factors[:] = np.take_along_axis(factors, order[..., None], axis=1)


def _diagonal(variances: np.ndarray) -> np.ndarray:
    return variances[..., None].astype(float) * np.eye(variances.shape[-1])


def unpack(problem: Problem, values: np.ndarray, dimension: np.ndarray) -> Draws:
    """Draws with one leading axis, from vectors that are zero beyond their last factor."""
    layout, items = problem.target.layout, problem.target.items
    values = values[:, : layout.length(int(dimension.max(initial=0)))]
    if layout.spikes:
        values = values.copy()
        _put_spike_last(rows_of(layout, values)[:, layout.first_factor :], dimension)
    parts = Parts(layout, values)
    effect = parts.covariate_effect.mT / problem.covariates.unit
    intercept, own = parts.intercept - effect @ problem.covariates.centre, parts.own.astype(float)
    for family, _, group in problem.families():
        family.to_data_units(group, intercept, own)
    centre, unit = problem.scales.repeat(np.diff(items.predictor), axis=1)
    absent, zeros = np.zeros((len(values), 0)), np.zeros(parts.position_variance.shape)
    draws = Draws.of(
        dimension=dimension.astype(np.int64),
        position=np.array(parts.position.mT, np.float32, order="C"),
        loading=np.multiply(parts.loading.mT, unit[:, None], dtype=np.float32, order="C"),
        intercept=intercept * unit + centre,
        covariate_effect=effect * unit[:, None],
        offset=parts.offset[:, 0] * np.float32(unit[0]) if layout.offsets else absent,
        own=own,
        position_mean=zeros,
        position_covariance=_diagonal(parts.position_variance),
        loading_mean=zeros,
        loading_covariance=_diagonal(parts.loading_variance),
    )
    if layout.relations:
        draws = with_relations(draws, parts, layout, problem.target.pairs, problem.term_loss)
    if layout.traits:
        draws = with_traits(draws, parts, unit, problem.regressors)
    if layout.groups:
        groups, regressors = problem.target.groups, problem.regressors.rows
        draws = with_groups(draws, parts, groups, problem.order, regressors)
    return draws


def orient_traits(problem: Problem, draws: Draws) -> None:
    """Sign each trait, in place, so that its first item loads positively on average.

    Draws are first made to agree on all items, as the first alone may be too weak to tell.
    """
    target = problem.target
    unit = problem.scales[1].repeat(np.diff(target.items.predictor))
    for trait, start in enumerate(Parts(target.layout, problem.guess).trait_loading):
        loading = draws.loading[..., trait]
        sign = np.where(loading @ (start / unit) < 0, -1, 1)
        if (sign * loading[..., target.traits.markers[trait]]).mean() < 0:
            sign = -sign
        for name in _SIGNED:
            part = getattr(draws, name)
            for axis, label in enumerate(AXES[name] if part.size else ()):
                if label in ("factor", "other_factor", "trait"):
                    part[sign < 0, *[slice(None)] * axis, trait] *= -1
    # Without this, a loading outside the pattern would print as -0.
    draws.loading[..., : target.layout.traits] += 0.0
