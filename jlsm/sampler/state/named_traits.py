"""Named traits as the sampler sees them: their pattern, their start, and their draws' units."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.core.priors import Priors
from jlsm.families.items import FAMILIES, predictor_slices
from jlsm.sampler.state.layout import Layout, node_width
from jlsm.sampler.state.parts import Parts


class PackedTraits(NamedTuple):
    """``is_open`` is 1 for a predictor that may load on factors. ``regressors`` are scaled rows.

    ``markers`` are the predictors of the traits' first items.
    """

    is_open: np.ndarray
    regressors: np.ndarray
    coupling_precision: float
    markers: np.ndarray


def named_predictors(dataset: Dataset) -> np.ndarray:
    """Whether each trait names each predictor's item."""
    named = np.zeros((len(dataset.traits), len(dataset.items)), bool)
    for row, trait in zip(named, dataset.traits, strict=True):
        row[list(trait.items)] = True
    return named.repeat([rows.stop - rows.start for rows in predictor_slices(dataset.items)], 1)


def pack_traits(dataset: Dataset, regressors: np.ndarray, priors: Priors) -> PackedTraits:
    nodes = len(dataset.nodes)
    rows = np.pad(
        regressors, [(0, 0), (0, node_width(nodes, bool(dataset.groups)) - nodes)]
    ).ravel()
    is_open = np.where(named_predictors(dataset).any(axis=0), 0.0, 1.0)
    slices = predictor_slices(dataset.items)
    markers = np.array([slices[trait.items[0]].start for trait in dataset.traits], np.int64)
    return PackedTraits(is_open, rows, 1 / priors.coupling_variance, markers)


def standard_answers(dataset: Dataset, item: int) -> sparse.csr_array:
    """A row for each of an item's predictors, which is zero where there is no answer."""
    (nodes, answers), described = dataset.answers.of(item), dataset.items[item]
    contrasts = FAMILIES[described.family].contrasts(described)[1]
    ranks = np.unique(answers, return_inverse=True)[1]
    rows = contrasts[answers.astype(int)].T if contrasts.size > 1 else ranks[None] * 1.0
    rows = (rows - rows.mean(axis=1, keepdims=True)) / (rows.std(axis=1, keepdims=True) + 1e-9)
    row, cell = np.indices(rows.shape).reshape(2, -1)
    return sparse.csr_array((rows.ravel(), (row, nodes[cell])), (len(rows), len(dataset.nodes)))


def guess_traits(dataset: Dataset, layout: Layout, priors: Priors, vectors: np.ndarray) -> None:
    """Start each trait at its items' first principal component. The items' guesses come first."""
    guess, information, precision = (Parts(layout, vector) for vector in vectors)
    named, slices = named_predictors(dataset), predictor_slices(dataset.items)
    for number, trait in enumerate(dataset.traits):
        answers = sparse.vstack([standard_answers(dataset, item) for item in trait.items])
        predictors = np.r_[*(slices[item] for item in trait.items)]
        products = (answers @ answers.T).toarray()
        # A nominal item's own contrasts correlate, whatever the trait.
        owner = np.concatenate([[item] * len(np.r_[slices[item]]) for item in trait.items])
        direction = np.linalg.eigh(products * (owner[:, None] != owner)).eigenvectors[:, -1]
        score = direction @ answers
        guess.trait[number] = score / (score.std() or 1.0)
        counts = np.maximum(products.diagonal(), 1)
        loading = 0.8 * (answers @ guess.trait[number] / counts).clip(-1, 1)
        each = information.intercept[predictors] / counts
        guess.trait_loading[number, predictors] = loading / np.sqrt(each)
        information.trait[number] = 1 + loading**2 / (1 - loading**2) @ (answers != 0)
        precision.trait_effect[number, list(trait.regressors)] = 1 / priors.effect_variance
    free = named | ~named.any(axis=0)
    guess.trait_precision[:] = np.eye(layout.traits)
    precision.trait_loading[:] = free / priors.trait_loading_variance
    information.trait_loading[:] = free * information.intercept
    information.trait_effect[:] = (precision.trait_effect > 0) * layout.nodes
    precision.similarity[:] = precision.popularity[:] = 1 / priors.trait_effect_variance
    # Where ties follow the distance in a trait, its curvature is half its similarity.
    precision.curvature[:] = 4 / priors.trait_effect_variance
    information.similarity[:] = information.sociality.sum() / max(2 * layout.relations, 1)
    information.popularity[:], information.curvature[:] = 2 * layout.nodes, 4 * layout.nodes


def trait_spread(parts: Parts, regressors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The whole variances of the sampler's traits, and every reported position's slopes on them."""
    effect, traits = parts.trait_effect.astype(float), parts.trait.shape[1]
    explained = np.vecdot(effect @ (regressors @ regressors.T / regressors.shape[1]), effect)
    variance = 1 + explained + parts.trait_ratio
    coupling = np.pad(parts.coupling, [(0, 0), (0, 0), (0, traits - parts.coupling.shape[-1])])
    return variance, np.concatenate([np.eye(traits) / np.sqrt(variance)[:, None], coupling], axis=1)


def with_traits(
    draws: Draws, parts: Parts, unit: np.ndarray, regressors: tuple[np.ndarray, ...]
) -> Draws:
    """The traits put before the factors, with unit variance.

    ``unit`` is that of each predictor. ``regressors`` are their scaled rows, centres and units.
    """
    (rows, centre, per_unit), traits = regressors, parts.trait.shape[1]
    effect, loading = parts.trait_effect.astype(float), parts.trait_loading
    variance, spread = trait_spread(parts, rows)
    scale = 1 / np.sqrt(variance)
    slope, before = spread @ effect / per_unit, [(0, 0), (traits, 0), (traits, 0)]
    shared = spread @ np.linalg.inv(parts.trait_precision.astype(float)) @ spread.mT
    curvature = parts.curvature * variance[:, None]

    def first(of_traits: np.ndarray, of_factors: np.ndarray) -> np.ndarray:
        return np.concatenate([of_traits.mT, of_factors], axis=-1, dtype=np.float32)

    return replace(
        draws,
        position=first(parts.trait * scale[..., None], draws.position),
        loading=first(loading * unit / scale[..., None], draws.loading),
        similarity=(parts.similarity * variance[:, None]).reshape(len(variance), -1),
        popularity=parts.popularity / scale[:, None],
        curvature=curvature,
        sociality_mean=draws.sociality_mean + (curvature - parts.curvature).sum(axis=-1),
        position_slope=slope,
        position_mean=-slope @ centre,
        position_covariance=shared + np.pad(draws.position_covariance, before),
        loading_mean=np.pad(draws.loading_mean, before[:2]),
        loading_covariance=np.pad(draws.loading_covariance, before),
    )
