"""Each observation's share in the information criteria of one fit, computed in blocks."""

import numpy as np
import pandas as pd

from jlsm.families.items import own_slices
from jlsm.families.ties import family_of
from jlsm.numerics.lanes import padded
from jlsm.posterior.kernels.importance import fill_log_sums, fill_sums
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.pointwise import Block, likelihood_blocks
from jlsm.posterior.threads import in_threads
from jlsm.sampler.state.named_traits import named_predictors

POINTWISE = ("elpd_loo", "pareto_k", "fitted", "mean", "variance", "at_mean")


def pointwise_criteria(
    posterior: Posterior, parts: tuple[str, ...], draws: int | None
) -> pd.DataFrame:
    """One row an observation, in the order of ``pointwise.log_likelihood``.

    ``fitted`` is the log of the mean likelihood. ``mean`` and ``variance`` are those of the
    log-likelihood, and ``at_mean`` is its value at the posterior mean of the linear predictors and
    of the families' own parameters, none of which a rotation changes.
    """
    sample = posterior.sample(draws)

    def of_block(block: Block) -> np.ndarray:
        values, at_mean = block()
        return np.array([*summarise_draws(values, len(sample.dimension)), at_mean])

    found = in_threads(of_block, likelihood_blocks(posterior.dataset, sample, parts))
    return pd.DataFrame(np.hstack([np.empty((len(POINTWISE), 0)), *found]).T, columns=POINTWISE)


def summarise_draws(values: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """The first five of ``POINTWISE``, from padded rows of ``count`` log-likelihoods.

    The rows are reordered in place. Only their tails need to be sorted.
    """
    tail = int(np.ceil(min(count / 5, 3 * np.sqrt(count))))
    values[:, :count].partition(tail)
    values[:, :tail].sort()
    largest, sums = values[:, tail:count].max(axis=1), np.empty((4, len(values)))
    fill_sums(values, np.arange(values.shape[1], dtype=float), count, tail, largest, sums)
    plain, squares, likelihoods, weights = sums
    return (
        *_leave_one_out(values[:, : tail + 1], weights, count),
        largest + np.log(likelihoods / count),
        largest + plain / count,
        (squares - plain**2 / count) / (count - 1),
    )


def _leave_one_out(
    lowest: np.ndarray, other_weights: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The Pareto-smoothed importance sampling estimate of Vehtari et al., and its shape k.

    ``lowest`` has each observation's tail of log-likelihoods, rising, and then the next one.
    ``other_weights`` sums the weights outside the tail, in units of the largest weight. ArviZ's own
    function needs the whole array at once.
    """
    tail = lowest.shape[1] - 1
    weight = np.exp(lowest[:, :1] - lowest)
    weight, cutoff = weight[:, :tail], weight[:, tail:]
    with np.errstate(all="ignore"):
        shape, scale = _fit_pareto(weight[:, ::-1] - cutoff)
        beyond = (np.arange(tail) + 0.5) / tail
        smooth = np.minimum(cutoff + scale / shape * np.expm1(-shape * np.log(beyond)), 1)
        raised = (smooth / weight).sum(axis=1)
    usable = np.isfinite(raised)
    raised[~usable], smooth[~usable] = tail, weight[~usable]
    # No tail can be fitted where the weights are all alike, or where a few dwarf the rest.
    shape = np.where(usable, shape[:, 0], np.where(cutoff[:, 0] > 0.5, 0, np.inf))
    # A raw weight times its likelihood is the least likelihood.
    ratio = (raised + count - tail) / (smooth.sum(axis=1) + other_weights)
    return lowest[:, 0] + np.log(ratio), shape


def count_parameters(posterior: Posterior, parts: tuple[str, ...]) -> int:
    """The free numbers in the likelihood of these parts at the most probable dimension."""
    dataset, factors = posterior.dataset, posterior.dimension
    nodes, traits, named = len(dataset.nodes), len(dataset.traits), named_predictors(dataset)
    unnamed = int((~named.any(axis=0)).sum())
    if "answers" not in parts:
        # Ties alone cannot tell a trait from a factor.
        factors, traits = factors + traits, 0
    elif traits and "ties" not in parts:
        factors = min(factors, unnamed)
    # Positions lose a shift, and factors a rotation. With no ties they lose any invertible map and
    # their regression on the traits. A trait loses its scale, or trades it for its similarity.
    count = (nodes - 1) * (traits + factors)
    if "ties" not in parts:
        count -= factors * (factors + traits) + traits
    elif "answers" in parts and unnamed:
        count -= factors * (factors - 1) // 2
    else:
        # No item holds the groups in one frame, so each loses a shift and a rotation of its own.
        others = dataset.pairs.sizes - 1
        rank = np.minimum(factors, others)
        count = (nodes - 1) * traits + int((rank * others - rank * (rank - 1) // 2).sum())
    if "ties" in parts and len(dataset.relations) > 1:
        # Weights fix the rotation, and each factor trades one of them for its scale.
        count = (nodes + len(dataset.relations) - 2) * (traits + factors)
        if not ("answers" in parts and unnamed):
            count -= (len(dataset.pairs.sizes) - 1) * factors
    for network in dataset.relations if "ties" in parts else ():
        # Directed: senders and receivers, less a constant that can pass between them in each
        # group, plus reciprocity. The socialities absorb a group's density, and its means in ties.
        sizes = dataset.pairs.sizes[dataset.pairs.sizes > 1]
        count += int((2 * sizes - 1).sum() + 1 if network.directed else sizes.sum())
        count += len(network.terms) + family_of(network).own_size(network)
    if "answers" in parts:
        count += named.shape[1] * (1 + len(dataset.covariates))
        count += int(named.sum()) + unnamed * (traits + factors)
        count += own_slices(dataset.items)[-1].stop + max(0, posterior.draws.offset.shape[-1] - 1)
    return count


def _fit_pareto(excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Zhang and Stephens' shape and scale of each rising row, the shape shrunk toward 1/2."""
    count = excess.shape[1]
    points = 30 + int(np.sqrt(count))
    grid = 1 - np.sqrt(points / (np.arange(padded(points)).clip(max=points - 1) + 0.5))
    rate = 1 / excess[:, -1:] + grid / (3 * excess[:, int(count / 4 + 0.5) - 1, None])
    sums = np.empty_like(rate)
    fill_log_sums(excess, rate, sums)
    rate, shapes = rate[:, :points], sums[:, :points] / count
    profile = count * (np.log(-rate / shapes) - shapes - 1)
    weight = np.exp(profile - profile.max(axis=1, keepdims=True))
    best = (np.vecdot(rate, weight) / weight.sum(axis=1))[:, None]
    shape = np.log1p(-best * excess).mean(axis=1, keepdims=True)
    return (count * shape + 5) / (count + 10), -shape / best
