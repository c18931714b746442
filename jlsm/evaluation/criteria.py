"""Each observation's share in the information criteria of one fit, computed in blocks."""

import numpy as np
import pandas as pd

from jlsm.families.items import own_slices
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.pointwise import likelihood_blocks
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
    found = [np.empty((len(POINTWISE), 0))]
    for function, arguments in likelihood_blocks(posterior.dataset, posterior.sample(draws), parts):
        values = np.sort(np.ascontiguousarray(function(*arguments).T))
        means = [x if x is None else x.mean(axis=0, dtype=float, keepdims=True) for x in arguments]
        moments = _log_mean_exp(values), values.mean(axis=1), values.var(axis=1, ddof=1)
        found.append(np.array([*leave_one_out(values), *moments, function(*means)[0]]))
    return pd.DataFrame(np.hstack(found).T, columns=POINTWISE)


def leave_one_out(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Pareto-smoothed importance sampling estimate of Vehtari et al., and its shape k.

    ``values`` holds log-likelihoods as (observation, draw), rising along each row. ArviZ's own
    function needs the whole array at once, and differs between its versions.
    """
    count = values.shape[1]
    tail = int(np.ceil(min(count / 5, 3 * np.sqrt(count))))
    log_weight = values[:, :1] - values
    cutoff = np.exp(log_weight[:, [tail]])
    with np.errstate(all="ignore"):
        shape, scale = _fit_pareto(np.exp(log_weight[:, tail - 1 :: -1]) - cutoff)
        beyond = (np.arange(tail) + 0.5) / tail
        smooth = np.log(cutoff + scale * np.expm1(-shape * np.log(beyond)) / shape).clip(max=0)
    usable = np.isfinite(smooth).all(axis=1)
    log_weight[usable, :tail] = smooth[usable]
    # No tail can be fitted where the weights are all alike, or where a few dwarf the rest.
    shape = np.where(usable, shape[:, 0], np.where(cutoff[:, 0] > 0.5, 0, np.inf))
    # Outside the tail, a weight times its likelihood is the least likelihood.
    in_tail = _log_mean_exp(log_weight[:, :tail] + values[:, :tail]) + np.log(tail / count)
    weighted = np.logaddexp(in_tail, values[:, 0] + np.log1p(-tail / count))
    return weighted - _log_mean_exp(log_weight), shape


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
    if "ties" in parts and (network := dataset.network):
        # Directed: senders and receivers, less a constant that can pass between them in each
        # group, plus reciprocity. The socialities absorb a group's density, and its means in ties.
        sizes = dataset.pairs.sizes[dataset.pairs.sizes > 1]
        count += int((2 * sizes - 1).sum() + 1 if network.directed else sizes.sum())
        count += len(network.terms)
    if "answers" in parts:
        count += named.shape[1] * (1 + len(dataset.covariates))
        count += int(named.sum()) + unnamed * (traits + factors)
        count += own_slices(dataset.items)[-1].stop + max(0, posterior.draws.offset.shape[-1] - 1)
    return count


def _fit_pareto(excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Zhang and Stephens' shape and scale of each rising row, the shape shrunk toward 1/2."""
    count = excess.shape[1]
    points = 30 + int(np.sqrt(count))
    grid = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    rate = 1 / excess[:, [-1]] + grid / (3 * excess[:, [int(count / 4 + 0.5) - 1]])
    # With observations along the rows, each step runs over long vectors.
    columns, terms = np.ascontiguousarray(excess.T), np.empty(excess.shape[::-1])
    sums = [np.log1p(np.multiply(columns, -one, terms), terms).sum(axis=0) for one in rate.T]
    shapes = np.transpose(sums) / count
    profile = count * (np.log(-rate / shapes) - shapes - 1)
    weight = np.exp(profile - profile.max(axis=1, keepdims=True))
    best = np.average(rate, axis=1, weights=weight, keepdims=True)
    shape = np.log1p(-best * excess).mean(axis=1, keepdims=True)
    return (count * shape + 5) / (count + 10), -shape / best


def _log_mean_exp(values: np.ndarray) -> np.ndarray:
    largest = values.max(axis=1)
    shifted = values - largest[:, None]
    return largest + np.log(np.exp(shifted, out=shifted).mean(axis=1))
