"""Traits whose loadings and correlations no amount of data would fix."""

from itertools import permutations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from jlsm.core.dataset import Dataset, Trait
from jlsm.inputs.allowances import insisting
from jlsm.inputs.labels import listing

# Rounding leaves a flat direction with about 1e-16 of the steepest one's squared slope.
_FLAT = 1e-12


def refuse_unidentified(dataset: Dataset, allowed: frozenset[str]) -> None:
    """Refuse a pattern of loadings, or of missing answers, that leaves a trait undetermined."""
    traits, answers = dataset.traits, dataset.answers
    _refuse_plain_cases(dataset)
    pattern = np.zeros((len(dataset.items), len(traits)), bool)
    for column, trait in zip(pattern.T, traits, strict=True):
        column[list(trait.items)] = True
    answered = sparse.csr_array((np.ones(len(answers.node), bool), answers.node, answers.start))
    anchored = bool(dataset.relations or dataset.regressors or not pattern.any(axis=1).all())
    kept, has_spares = _representatives(pattern)
    together = (answered[kept] @ answered[kept].T).toarray() | has_spares | has_spares[:, None]
    if loose := _loose(traits, pattern[kept], np.ones_like(together), anchored):
        raise ValueError(
            f"The data cannot identify {listing(loose)}: other loadings and correlations would "
            "give the same answers. "
            + (
                "A trait of two items needs another trait, a regressor or a network to anchor it. "
                "Add one of those, or a third item."
                if len(traits) == 1
                else "Traits are freely correlated, so each needs items that the others lack. Give "
                "each two items of its own, or remove cross-loadings."
            )
        )
    if "unlinked" not in allowed:
        _refuse_unlinked(dataset, pattern, answered)
        if not together.all() and (loose := _loose(traits, pattern[kept], together, anchored)):
            apart = [dataset.items[at].name for at in kept[np.argwhere(~together)[0]]]
            raise ValueError(
                f"The data cannot identify {listing(loose)}, since nobody answered some items "
                f"together, such as {listing(apart)}. Add items that link them. "
                + insisting("unlinked")
            )


def _refuse_plain_cases(dataset: Dataset) -> None:
    for trait in dataset.traits:
        if len(trait.items) == 1:
            raise ValueError(
                f"The trait {trait.name!r} has one item, {dataset.items[trait.items[0]].name!r}, "
                "so it cannot be told from that item's error. Add items, or use the column as it "
                "is: as a regressor, or in tie_covariates."
            )
    for inner, outer in permutations(dataset.traits, 2):
        if set(inner.items) == set(outer.items):
            raise ValueError(
                f"The traits {inner.name!r} and {outer.name!r} have the same items, so nothing "
                "tells them apart. Give each two items of its own, or keep one."
            )
        if set(inner.items) < set(outer.items):
            raise ValueError(
                f"Every item of {inner.name!r} is also in {outer.name!r}, as in a bifactor model. "
                "Only uncorrelated traits could be told apart then, and traits here are freely "
                "correlated. Give each two items of its own, or drop the general trait."
            )


def _refuse_unlinked(dataset: Dataset, pattern: np.ndarray, answered: sparse.csr_array) -> None:
    """Refuse a trait's items, or two traits, that no person joins."""
    if np.diff(answered.indptr)[pattern.any(axis=1)].min() == len(dataset.nodes):
        return
    for trait in dataset.traits:
        rows = answered[list(trait.items)]
        graph = sparse.block_array([[None, rows], [rows.T, None]])
        group = connected_components(graph, directed=False)[1][: len(trait.items)]
        if (apart := group != group[0]).any():
            one, other = (
                listing((dataset.items[at].name for at in np.compress(side, trait.items)), most=4)
                for side in (~apart, apart)
            )
            raise ValueError(
                f"Nobody answered any of {one} together with any of {other}, so nothing shows "
                f"that they measure one trait, {trait.name!r}. Give an item that both groups "
                f"answered one name, or fit the groups apart. {insisting('unlinked')}"
            )
    measured = sparse.csr_array(pattern.T) @ answered
    for pair in np.argwhere(~(measured @ measured.T).toarray())[:1]:
        raise ValueError(
            f"Nobody answered items of both {listing(dataset.traits[at].name for at in pair)}, so "
            f"nothing shows their correlation. Fit them apart. {insisting('unlinked')}"
        )


def _representatives(pattern: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few items of each set of traits, as more add no rank, and whether each has more like it."""
    kinds, kind, counts = np.unique(pattern, axis=0, return_inverse=True, return_counts=True)
    enough = np.where(kinds.any(axis=1), 2 * kinds.sum(axis=1) + 3, 0)
    kept = np.concatenate([np.flatnonzero(kind == at)[:most] for at, most in enumerate(enough)])
    return kept, (counts > enough)[kind[kept]]


def _loose(
    traits: tuple[Trait, ...], pattern: np.ndarray, together: np.ndarray, anchored: bool
) -> list[str]:
    """The traits whose loadings can move while the covariances of the items ``together`` do not.

    A Jacobian has its greatest rank at almost all values, so random ones decide. An anchor is one
    more trait, which is observed without error.
    """
    free = np.pad(pattern, (0, int(anchored)))
    together = np.pad(together, (0, int(anchored)), constant_values=True)
    (items, size), rng = free.shape, np.random.default_rng(0)
    loadings = free * rng.uniform(0.5, 1.5, free.shape) * rng.choice([-1, 1], free.shape)
    loadings[len(pattern) :, len(traits) :] = 1
    shared = loadings @ np.corrcoef(rng.normal(size=(size, 2 * size + 2))).reshape(size, size)
    (first, second), (one, other) = np.nonzero(np.triu(together, 1)), np.triu_indices(size, 1)
    by_loading = sparse.kron(sparse.eye_array(items), shared, "csc")[:, np.flatnonzero(free)]
    by_correlation = sparse.kron(loadings, sparse.csr_array(loadings), "csc")[:, one * size + other]
    half = sparse.hstack([by_loading, by_correlation], "csr")
    jacobian = half[first * items + second] + half[second * items + first]
    slopes, directions = np.linalg.eigh((jacobian.T @ jacobian).toarray())
    moves = np.linalg.norm(directions[:, slopes <= _FLAT * slopes[-1]], axis=1) > 1e-4
    return [traits[at].name for at in np.unique(np.nonzero(free)[1][moves[: free.sum()]])]
