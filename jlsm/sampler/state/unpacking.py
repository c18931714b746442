"""From the sampler's flat vectors to draws in the data's units."""

import numpy as np

from jlsm.core.draws import Draws
from jlsm.sampler.state.named_traits import with_traits
from jlsm.sampler.state.parts import Parts, rows_of
from jlsm.sampler.state.problem import Problem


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
    for family, _, group in problem.groups():
        family.to_data_units(group, intercept, own)
    centre, unit = problem.scales.repeat(np.diff(items.predictor), axis=1)
    shift = (parts.tie_effect @ problem.term_loss / 2)[:, None]
    entries = np.array([[0, 2], [2, 1]])[: layout.roles, : layout.roles]
    absent, zeros = np.zeros((len(values), 0)), np.zeros(parts.position_variance.shape)
    draws = Draws.of(
        dimension=dimension.astype(np.int64),
        position=np.array(parts.position.mT, np.float32, order="C"),
        loading=np.multiply(parts.loading.mT, unit[:, None], dtype=np.float32, order="C"),
        intercept=intercept * unit + centre,
        covariate_effect=effect * unit[:, None],
        offset=parts.offset[:, 0] * np.float32(unit[0]) if layout.offsets else absent,
        own=own,
        sociality=(parts.sociality.mT - shift[..., None]).astype(np.float32),
        reciprocity=parts.reciprocity.astype(float) if layout.roles == 2 else absent,
        tie_effect=parts.tie_effect * problem.target.pairs.term_scale,
        position_mean=zeros,
        position_covariance=_diagonal(parts.position_variance),
        sociality_mean=(parts.sociality_mean - shift).repeat(layout.roles, axis=1),
        sociality_covariance=np.linalg.inv(parts.sociality_precision[:, entries].astype(float)),
        loading_mean=zeros,
        loading_covariance=_diagonal(parts.loading_variance),
    )
    if not layout.traits:
        return draws
    return with_traits(draws, parts, unit, problem.regressors)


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
        for part in (draws.position, draws.loading, draws.popularity, draws.position_covariance):
            part[sign < 0, :, trait] *= -1
        for part in (draws.position_mean, draws.position_slope, draws.position_covariance):
            part[sign < 0, trait] *= -1
    # Without this, a loading outside the pattern would print as -0.
    draws.loading[..., : target.layout.traits] += 0.0
