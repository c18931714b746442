"""Put all draws in one frame of reference, leaving every tie logit and item predictor as it was.

The likelihood cannot tell positions from shifted or rotated ones. With no network it cannot tell
them from any invertible linear image either. The factors are each draw's whitened positions,
rotated to one reference. With a network, raw units then give each its strength in the ties.
Named traits come first and are only centred. All else here concerns what they leave of the factors.

A network in groups has no positions in common to match: each group may be turned by itself. Its
draws are matched on their loadings, and the factors that no item measures come last, as ``local``
ones. ``group_axes`` goes on from there.
"""

from dataclasses import dataclass, replace

import numpy as np

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.families.ties import family_of
from jlsm.families.ties.relations import each_relation
from jlsm.posterior.frame.item_rows import ItemRows
from jlsm.posterior.frame.measured import measured_directions
from jlsm.posterior.frame.procrustes import consensus, positive_signs, procrustes
from jlsm.posterior.frame.traits import apart_from_traits, net_of_traits
from jlsm.posterior.frame.weights import telling_weights
from jlsm.posterior.likeness import averaging
from jlsm.posterior.linear import tie_weights

# The reference only fixes an orientation, for which these are plenty.
_REFERENCE_DRAWS = 200
_REFERENCE_NODES = 2000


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


def find_frame(dataset: Dataset, draws: Draws, rows: ItemRows) -> Frame:
    """Rotate each draw to a reference that is built on the draws of the modal dimension."""
    frame = _measure(dataset, draws, rows)
    count, traits = draws.dimension.ravel(), len(dataset.traits)
    nodes = evenly(np.arange(draws.position.shape[2]), _REFERENCE_NODES)
    has_network = bool(dataset.relations)
    dimension, in_groups = modal_dimension(draws), frame.group is not None
    matched = nodes if has_network and not in_groups else nodes[:0]
    outlines = _Outlines(draws, rows, frame, matched, traits)
    if in_groups:
        reference, measured = _measured_reference(outlines, count, dimension)
        frame = replace(frame, local=dimension - measured)
    else:
        reference = _reference(outlines, count, dimension)

    for size in np.unique(count):
        group, own = np.flatnonzero(count == size), slice(traits, traits + size)
        for block in blocks(len(group), reference.size):
            chosen = group[block]
            axes = procrustes(outlines(chosen, size), reference[:, :size])
            if in_groups:
                axes = _set_local_apart(frame, chosen, own, axes[..., :measured])
            covariance = frame.net_covariance(chosen, own)
            turn = matrix_power(covariance, -0.5) @ axes
            frame.to_standard[chosen, :, own] = frame.net[chosen, :, own] @ turn
            if has_network:
                turn, frame.scale[chosen, own] = _raw_axes(matrix_power(covariance, 0.5) @ axes)
            frame.turn[chosen, own, own] = turn
    if not has_network:
        draw, column = np.nonzero(np.arange(frame.turn.shape[-1]) >= traits + count[:, None])
        variance = frame.covariance[draw, column, column]
        frame.turn[draw, column, column] = np.where(variance > 0, variance, 1.0) ** -0.5
    return frame


def align(draws: Draws, frame: Frame) -> Draws:
    """The aligned draws. The learned priors in them still describe the raw ones.

    With a network, ``group_mean`` becomes the mean of the members, which the socialities go with.
    """
    raw = joined(draws.position)
    position, sociality = np.empty(raw.shape, raw.dtype), joined(draws.sociality).copy()
    loading = joined(draws.loading).copy()
    for block in blocks(len(raw), raw[0].size + loading[0].size):
        centre, turn = frame.centre[block], frame.turn[block]
        position[block] = (raw[block] - centre[:, None]) @ turn
        loading[block] = loading[block] @ np.linalg.inv(turn).mT
        sociality[block] = centred_sociality(sociality[block], raw[block], frame, block)
    means = joined(draws.group_mean) if frame.group is None else frame.group_centre
    if means.size:
        means = (means - frame.centre[:, None]) @ frame.turn
    return replace(
        draws,
        group_mean=means.reshape(draws.group_mean.shape),
        position=position.reshape(draws.position.shape),
        loading=loading.reshape(draws.loading.shape),
        sociality=sociality.reshape(draws.sociality.shape),
        intercept=centred_intercept(draws, frame).reshape(draws.intercept.shape),
    )


def _set_local_apart(
    frame: Frame, chosen: np.ndarray, own: slice, measured: np.ndarray
) -> np.ndarray:
    """Whitened axes: the ``measured`` ones, then the ties' principal axes in the rest.

    Only the prior speaks of the groups' means on the rest, so they leave ``frame.covariance``.
    """
    total, within = frame.net_covariance(chosen, own), frame.strength(chosen, own)
    weights = matrix_power(total, -0.5) @ measured
    kept = weights @ np.linalg.pinv(weights.mT @ within @ weights) @ weights.mT @ within
    covariance = within + kept.mT @ (total - within) @ kept
    frame.covariance[chosen, own, own] += covariance - total
    measured = matrix_power(covariance, 0.5) @ weights
    rest = np.linalg.qr(measured, "complete").Q[..., measured.shape[-1] :]
    in_ties = rest.mT @ frame.weighed(chosen, own, covariance) @ rest
    return np.concatenate([measured, rest @ _principal_axes(in_ties)], axis=-1)


def _principal_axes(covariance: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(covariance).eigenvectors[..., ::-1]


def _raw_axes(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthogonal axes near the factors' ``directions`` among raw positions, and their lengths.

    They are made orthogonal from the longest down, as a short axis would be swamped by any part
    of a long one.
    """
    order = np.argsort(-(directions**2).sum(axis=-2), axis=-1)
    ordering = np.eye(directions.shape[-1])[order]
    axes = np.linalg.qr(directions @ ordering.mT).Q @ ordering
    lengths = (axes * directions).sum(axis=-2)
    return axes * np.where(lengths < 0, -1, 1)[:, None], np.abs(lengths)


def _measure(dataset: Dataset, draws: Draws, rows: ItemRows) -> Frame:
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


@dataclass(frozen=True)
class _Outlines:
    """Positions stacked on standardised loadings: what is matched between draws.

    They are weighted so that a column's sum of squares is the factor's share in the ties plus its
    share in the items. A factor that only items measure therefore counts in full, however its
    scale is split between positions and loadings.
    """

    draws: Draws
    rows: ItemRows
    frame: Frame
    nodes: np.ndarray
    traits: int

    def __call__(self, chosen: np.ndarray, size: int) -> np.ndarray:
        frame, own = self.frame, slice(self.traits, self.traits + size)
        position = joined(self.draws.position)[chosen[:, None], self.nodes]
        position = (position - frame.centre[chosen, None]) @ frame.net[chosen, :, own]
        position /= np.sqrt(len(self.nodes) * frame.tie_variance[chosen, None, None])
        loading = self.rows.contrast(joined(self.draws.loading)[chosen, :, own], axis=1)
        loading = loading / (np.sqrt(len(self.rows.item)) * frame.item_sd[chosen, :, None])
        root = matrix_power(frame.net_covariance(chosen, own), 0.5)
        return np.concatenate([position, loading], axis=1) @ root

    def principal(self, chosen: np.ndarray, size: int) -> np.ndarray:
        """The draws' consensus, largest factor first, on the ties' principal axes if there are any.

        On other axes a tie's logit would need products of different factors, and raw positions
        could not be both uncorrelated and true to the ties.
        """
        outlines = self(chosen, size)
        reference = consensus(outlines)
        if not len(self.nodes):
            return reference
        axes = procrustes(outlines, reference)
        own = slice(self.traits, self.traits + size)
        covariance = self.frame.net_covariance(chosen, own)
        strength = axes.mT @ self.frame.weighed(chosen, own, covariance) @ axes
        reference = reference @ np.linalg.eigh(strength.mean(axis=0)).eigenvectors
        return reference[:, np.argsort(-(reference**2).sum(axis=0))]

    def signed(self, reference: np.ndarray) -> np.ndarray:
        """The reference with mostly positive loadings or, with no loadings, a positive skew."""
        loadings = reference[len(self.nodes) :]
        return reference * positive_signs(loadings if loadings.any() else reference**3)


def _measured_reference(
    outlines: _Outlines, count: np.ndarray, dimension: int
) -> tuple[np.ndarray, int]:
    """The loadings on the factors that items measure, then zeros; and the number of the former."""
    usual = evenly(np.flatnonzero(count == dimension), _REFERENCE_DRAWS)
    loading, frame = outlines(usual, dimension), outlines.frame
    axes = procrustes(loading, consensus(loading))
    directions, measured = measured_directions(loading @ axes * np.sqrt(loading.shape[1]))
    axes = axes @ directions[:, :measured]
    own = slice(outlines.traits, outlines.traits + dimension)
    strength = frame.weighed(usual, own, frame.strength(usual, own))
    axes = axes @ _principal_axes((axes.mT @ strength @ axes).mean(axis=0))
    reference = outlines.signed((loading @ axes).mean(axis=0))
    return np.pad(reference, [(0, 0), (0, count.max() - measured)]), measured


def _reference(outlines: _Outlines, count: np.ndarray, dimension: int) -> np.ndarray:
    """The usual draw's factors, followed by what draws with more factors add to them."""
    usual = evenly(np.flatnonzero(count == dimension), _REFERENCE_DRAWS)
    main = outlines.principal(usual, dimension)
    larger = evenly(np.flatnonzero(count > dimension), _REFERENCE_DRAWS)
    reference = np.pad(main, [(0, 0), (0, count.max() - dimension)])
    if len(larger):
        extra = np.zeros((len(larger), len(main), count.max() - dimension))
        for size in np.unique(count[larger]):
            here = count[larger] == size
            outline = outlines(larger[here], size)
            outline = outline @ procrustes(outline, reference[:, :size])
            extra[here, :, : size - dimension] = outline[..., dimension:]
        reference[:, dimension:] = consensus(extra)
    return outlines.signed(reference)
