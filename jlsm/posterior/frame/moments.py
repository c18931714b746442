"""Each draw's means and covariances, which a frame starts from, and the arrays' common helpers."""

from dataclasses import dataclass, replace

import numpy as np

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.families.ties import family_of
from jlsm.families.ties.relations import each_relation
from jlsm.posterior.frame.item_rows import ItemRows
from jlsm.posterior.frame.traits import apart_from_traits, net_of_traits
from jlsm.posterior.frame.weights import telling_weights
from jlsm.posterior.likeness import averaging
from jlsm.posterior.linear import tie_weights


def evenly(values: np.ndarray, count: int | None) -> np.ndarray:
    """At most ``count`` evenly spaced entries of ``values``."""
    if count is None or count >= len(values):
        return values
    return values[np.arange(count) * len(values) // count]


def joined(part: np.ndarray) -> np.ndarray:
    """An array of draws with its chains joined into one axis."""
    return part.reshape(part.shape[0] * part.shape[1], *part.shape[2:])


def joined_draws(draws: Draws) -> Draws:
    """Every part with its chains joined into one axis."""
    return Draws(**{name: joined(part) for name, part in vars(draws).items()})


def matrix_power(covariance: np.ndarray, power: float) -> np.ndarray:
    """A symmetric power of covariance matrices, kept invertible where they are singular."""
    values, vectors = np.linalg.eigh(covariance)
    floor = 1e-10 * values.max(axis=-1, keepdims=True, initial=1e-30)
    return (vectors * np.maximum(values, floor)[..., None, :] ** power) @ vectors.mT


@dataclass(frozen=True)
class Frame:
    """How to align each draw. Every array but ``group`` starts with one axis of draws.

    Attributes
    ----------
    centre, covariance : the mean and the covariance of the raw positions, the latter without the
        groups' means on local factors
    group : each node's group, if ties lie within groups. Otherwise all nodes are one group
    group_centre, group_shift : (group, raw factor), each group's mean of the raw positions, and of
        those that its ties see
    within : the covariance of the positions within groups
    weight : (raw factor,), that of each product in a tie's logit: a trait's similarity, or 1.
        For several relations it only sets the axes, and ``in_relation`` gives each one's own
    net : ``position @ net`` are the traits, then the factors less their regression on them
    to_standard : ``(position - centre) @ to_standard`` are the traits, then uncorrelated factors
        of unit variance
    scale : (factor,), what the factors are multiplied by in raw units
    turn : like ``to_standard * scale``, but orthogonal with a network, so that it keeps the logits.
        It leaves the traits' part in the factors
    item_sd : (row,), the standard deviation of an item on its link scale, residual included
    tie_variance : the variance of a tie on the logit scale, residual included, within groups
    local : how many factors of a draw of the modal dimension differ in meaning between groups
    """

    centre: np.ndarray
    covariance: np.ndarray
    group: np.ndarray | None
    group_centre: np.ndarray
    group_shift: np.ndarray
    within: np.ndarray
    weight: np.ndarray
    net: np.ndarray
    to_standard: np.ndarray
    scale: np.ndarray
    turn: np.ndarray
    item_sd: np.ndarray
    tie_variance: np.ndarray
    local: int = 0

    def net_covariance(self, chosen: np.ndarray | slice, columns: slice) -> np.ndarray:
        """The covariance of these columns of ``position @ net``."""
        net = self.net[chosen, :, columns]
        return net.mT @ self.covariance[chosen] @ net

    def strength(self, chosen: np.ndarray | slice, columns: slice) -> np.ndarray:
        """The part of ``net_covariance`` that ties see."""
        net = self.net[chosen, :, columns]
        return net.mT @ self.within[chosen] @ net

    def weighed(
        self, chosen: np.ndarray | slice, columns: slice, covariance: np.ndarray
    ) -> np.ndarray:
        """What the products of whitened factors count in the ties, given their ``covariance``."""
        root = matrix_power(covariance, 0.5)
        return root * self.weight[chosen, None, columns] @ root


def centred_sociality(
    sociality: np.ndarray,
    position: np.ndarray,
    frame: Frame,
    block: slice = slice(None),
    nodes: slice = slice(None),
) -> np.ndarray:
    """The socialities that keep the tie logits when positions are centred within each group.

    The arrays hold this ``block`` of draws of these ``nodes``.
    """
    shift = frame.group_shift[block]
    pull = shift * frame.weight[block, None]
    constant = np.vecdot(shift / 2 - frame.group_centre[block], pull)[..., None]
    if frame.group is None:
        return sociality + position @ pull.mT + constant
    group = frame.group[nodes]
    return sociality + np.vecdot(position, pull[:, group])[..., None] + constant[:, group]


def centred_intercept(draws: Draws, frame: Frame) -> np.ndarray:
    """The intercepts of centred positions, shaped (draw, predictor)."""
    return joined(draws.intercept) + np.einsum("dpf,df->dp", joined(draws.loading), frame.centre)


def typical_intercept(dataset: Dataset, draws: Draws, frame: Frame) -> np.ndarray:
    """The predictors of a node with the mean position and the mean covariates."""
    means = np.array([covariate.values.mean() for covariate in dataset.covariates])
    return centred_intercept(draws, frame) + joined(draws.covariate_effect) @ means


def modal_dimension(draws: Draws) -> int:
    """The commonest number of factors; the smaller, if two are level."""
    return int(np.bincount(draws.dimension.ravel()).argmax())


def measure(dataset: Dataset, draws: Draws, rows: ItemRows) -> Frame:
    """Each draw's moments, in a frame that turns nothing yet."""
    position, loading = joined(draws.position), joined(draws.loading)
    total, nodes, width = position.shape
    centre = np.einsum("dnf->df", position, dtype=float) / nodes
    sample = np.empty((total, width, width))
    for block in blocks(total, position[0].size):
        centred = position[block] - centre[block, None]
        sample[block] = centred.mT @ centred / nodes
    net, covariance = net_of_traits(dataset, joined_draws(draws), sample)
    group = dataset.relations[0].group if dataset.relations else None
    group_centre = group_shift = centre[:, None]
    within = covariance
    if group is not None:
        group_centre = _group_centres(position, group)
        group_shift = group_centre - joined(draws.group_mean)
        apart = group_centre - centre[:, None]
        between = apart.mT * (np.bincount(group) / nodes) @ apart
        within = apart_from_traits(net, sample - between, len(dataset.traits))
    frame = Frame(
        centre=centre,
        covariance=covariance,
        group=group,
        group_centre=group_centre,
        group_shift=group_shift,
        within=within,
        weight=np.ones((total, width)),
        net=net,
        to_standard=np.tile(np.eye(width), (total, 1, 1)),
        scale=np.ones((total, width)),
        turn=np.tile(np.eye(width), (total, 1, 1)),
        item_sd=np.empty((total, len(rows.item)), dtype=np.float32),
        tie_variance=np.ones(total),
    )
    residual_sd = rows.residual_sd(typical_intercept(dataset, draws, frame), joined(draws.own))
    for block in blocks(total, position[0].size + loading[0].size):
        slopes = rows.contrast(loading[block], axis=1)
        common = ((slopes @ covariance[block]) * slopes).sum(axis=-1)
        frame.item_sd[block] = np.sqrt(common + residual_sd[block].astype(float) ** 2)
    frames = [in_relation(frame, *relation) for relation in each_relation(dataset, draws)]
    if len(frames) < 2:
        return frames[0] if frames else frame
    traits, dimension = len(dataset.traits), modal_dimension(draws)
    variances = np.einsum("dff->df", frame.strength(np.s_[:], np.s_[traits : traits + dimension]))
    usual = np.flatnonzero(draws.dimension == dimension)
    frame.weight[:, traits:] = telling_weights(joined(draws.tie_weight), variances, usual)
    return replace(frame, tie_variance=np.mean([each.tie_variance for each in frames], axis=0))


def in_relation(frame: Frame, dataset: Dataset, draws: Draws) -> Frame:
    """The frame with the weights and the variance of the ties of the dataset's one relation."""
    (network,), draws, weight = dataset.relations, joined_draws(draws), np.ones_like(frame.weight)
    own = tie_weights(draws)
    weight[:, : own.shape[1]] = own
    variance = np.zeros(len(weight)) + family_of(network).residual_variance(network, draws.tie_own)
    frame = replace(frame, weight=weight, tie_variance=variance)
    for block in blocks(len(weight), draws.position[0].size + draws.sociality[0].size):
        spread = centred_sociality(draws.sociality[block], draws.position[block], frame, block)
        if frame.group is not None:
            spread -= _group_centres(spread, frame.group)[:, frame.group]
        inner = weight[block, :, None] * frame.within[block]
        variance[block] += 2 * spread.var(axis=1).mean(axis=-1) + (inner * inner.mT).sum((1, 2))
    return frame


def _group_centres(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The groups' means of (draw, node, column)."""
    means = averaging(group)
    return np.array([means @ draw for draw in values], np.float32)
