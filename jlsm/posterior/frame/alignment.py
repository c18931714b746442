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
from jlsm.posterior.frame.item_rows import ItemRows
from jlsm.posterior.frame.measured import measured_directions
from jlsm.posterior.frame.moments import (
    Frame,
    centred_intercept,
    centred_sociality,
    evenly,
    joined,
    matrix_power,
    measure,
    modal_dimension,
)
from jlsm.posterior.frame.procrustes import consensus, positive_signs, procrustes

# The reference only fixes an orientation, for which these are plenty.
_REFERENCE_DRAWS = 200
_REFERENCE_NODES = 2000


def find_frame(dataset: Dataset, draws: Draws, rows: ItemRows) -> Frame:
    """Rotate each draw to a reference that is built on the draws of the modal dimension."""
    frame = measure(dataset, draws, rows)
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
