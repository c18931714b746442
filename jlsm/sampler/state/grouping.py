"""Groups as the sampler sees them: nodes side by side, and scores without their group's mean."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jlsm.core.dataset import Answers, Covariate, Dataset, Network, TieTerm
from jlsm.core.draws import Draws
from jlsm.core.priors import Priors
from jlsm.sampler.state.layout import Layout
from jlsm.sampler.state.named_traits import trait_spread
from jlsm.sampler.state.parts import Parts

# Where people name as many friends in a group of any size, each end of a tie pays half.
SIZE_EFFECT_MEAN = -0.5
FIRST_RATIO = 0.1


class PackedGroups(NamedTuple):
    """Group g has the nodes from ``first_node[g]`` on. ``log_size`` is centred.

    A row's ratio, the variance of its means over that within groups, is ``prior_ratio`` × χ²(1).
    """

    first_node: np.ndarray
    log_size: np.ndarray
    answer_share: np.ndarray
    prior_ratio: float


def in_group_order(dataset: Dataset) -> Dataset:
    """What is modelled, with the nodes of each group together."""
    if dataset.groups is None:
        return dataset
    order, answers = dataset.pairs.order, dataset.answers

    def ordered(column: Covariate) -> Covariate:
        return replace(column, values=column.values[order])

    def ordered_term(term: TieTerm) -> TieTerm:
        place = None if term.place is None else term.place[order]
        return replace(term, values=term.values[order], place=place)

    def ordered_network(network: Network) -> Network:
        terms, missing = tuple(map(ordered_term, network.terms)), network.missing[order][:, order]
        network = replace(network, missing=missing, terms=terms, group=code)
        return network.with_outcomes(network.outcomes[order][:, order])

    node = np.argsort(order)[answers.node].astype(answers.node.dtype)
    entries = np.lexsort((node, np.repeat(np.arange(len(dataset.items)), np.diff(answers.start))))
    code = dataset.groups.code[order]
    return replace(
        dataset,
        nodes=dataset.nodes[order],
        answers=Answers(answers.start, node[entries], answers.value[entries]),
        covariates=tuple(map(ordered, dataset.covariates)),
        regressors=tuple(map(ordered, dataset.regressors)),
        groups=replace(dataset.groups, code=code),
        relations=tuple(map(ordered_network, dataset.relations)),
    )


def pack_groups(dataset: Dataset, answer_share: np.ndarray, priors: Priors) -> PackedGroups:
    pairs = dataset.pairs
    log_size, share = np.log(pairs.sizes), np.add.reduceat(answer_share, pairs.start[:-1])
    return PackedGroups(pairs.start, log_size - log_size.mean(), share, float(priors.group_ratio))


def guess_groups(
    groups: PackedGroups, relation: np.ndarray, layout: Layout, vectors: np.ndarray
) -> None:
    """Give each group a share of the means of its members' guesses, which come first.

    ``relation`` is that of each role.
    """
    guess, information, precision = (Parts(layout, vector) for vector in vectors)
    starts, sizes = groups.first_node[:-1], np.diff(groups.first_node)
    guess.trait_mean[:] = np.add.reduceat(guess.trait, starts, axis=1) / (2 * sizes + 4)
    guess.trait -= guess.trait_mean.repeat(sizes, axis=1)
    # The prior's part of a mean's mass follows the ratio.
    information.trait_mean[:] = np.add.reduceat(information.trait - 1, starts, axis=1) + 0.1
    guess.trait_ratio[:], guess.between_precision[:] = FIRST_RATIO, np.eye(layout.traits)
    guess.coupling_share[:] = 1
    if precision.sociality_mean.any():
        for number, mean in enumerate(guess.sociality_mean):
            own = guess.sociality[relation == number].mean(axis=0)
            guess.group_sociality[number] = np.add.reduceat(own, starts) / sizes - mean
        guess.group_sociality_variance[:] = FIRST_RATIO


def fill_factor_means(parts: Parts, ratio: np.ndarray | float, rng: np.random.Generator) -> None:
    """Draw the factors' means in the groups, given their variances and this ratio."""
    parts.factor_ratio[:] = ratio
    spread = np.sqrt(ratio * parts.position_variance)
    parts.factor_mean[:] = rng.normal(0, spread[..., None], parts.factor_mean.shape)


def with_groups(
    draws: Draws, parts: Parts, groups: PackedGroups, order: np.ndarray, regressors: np.ndarray
) -> Draws:
    """Whole scores, in the dataset's order of nodes. The traits are already in ``draws``."""
    _, spread = trait_spread(parts, regressors)
    traits, root = spread.shape[-1], np.sqrt(parts.trait_ratio.astype(float))
    correlations = np.linalg.inv(parts.between_precision.astype(float))
    between = spread @ (root[..., None] * correlations * root[:, None]) @ spread.mT
    own = parts.factor_ratio * parts.position_variance
    between[:, traits:, traits:] += own[..., None] * np.eye(own.shape[-1])
    mean = spread @ parts.trait_mean
    mean[:, traits:] += parts.factor_mean
    group_mean = np.array(mean.mT, np.float32, order="C")
    back = np.argsort(order)
    last = draws.last_named.take(back, axis=1).astype(int)
    group = np.arange(mean.shape[-1]).repeat(np.diff(groups.first_node))[back]
    return replace(
        draws,
        position=draws.position.take(back, axis=1) + group_mean.take(group, axis=1),
        sociality=draws.sociality.take(back, axis=1),
        position_covariance=draws.position_covariance + between,
        group_mean=group_mean,
        between_covariance=between,
        group_sociality=parts.group_sociality.reshape(len(mean), -1).astype(float),
        group_sociality_variance=parts.group_sociality_variance.astype(float),
        size_effect=parts.size_effect.astype(float),
        cutoff=draws.cutoff.take(back, axis=1),
        last_named=np.append(order, -1).astype(np.int32)[last],
    )
