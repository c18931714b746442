"""Find traits that follow the ties and no longer their items.

Given a trait, its items are uncorrelated. So along their first component, a drawn trait should
account for about all that they share, however little that is.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from jlsm.core.dataset import Dataset, Trait
from jlsm.core.draws import Draws
from jlsm.posterior.frame.moments import evenly
from jlsm.posterior.linear import covariate_matrix
from jlsm.sampler.state.named_traits import standard_answers

_DRAWS, _ITEMS = 10, 60
# A rare answer is far from linear in its trait.
_POWERS = 4
_LEAST_SHARE = 0.7
# In units of half the largest eigenvalue that many unrelated items would have.
_BEYOND_CHANCE = 2.5


def _residuals(answers: np.ndarray, seen: np.ndarray, design: np.ndarray) -> np.ndarray:
    """What a regression leaves of each row, which is zero where it is not ``seen``."""
    basis = np.linalg.qr(design).Q
    products = np.tensordot(seen, basis[:, :, None] * basis[:, None], 1)
    effects = np.linalg.solve(
        products + 1e-9 * np.eye(basis.shape[1]), (answers @ basis)[..., None]
    )
    return answers - seen * (effects[..., 0] @ basis.T)


def accounted_for(dataset: Dataset, draws: Draws, trait: Trait) -> tuple[np.ndarray, np.ndarray]:
    """For each chain, the share of its items' covariance that a trait accounts for, and the rest.

    The rest is in units of chance. Covariates, and traits with items in common, are allowed for.
    """
    items = evenly(np.array(trait.items), _ITEMS)
    parts = [standard_answers(dataset, item) for item in items]
    item = np.repeat(items, [part.shape[0] for part in parts])
    seen = np.zeros((len(item), len(dataset.nodes)))
    for row, number in zip(seen, item, strict=True):
        row[dataset.answers.of(number)[0]] = 1
    design = np.column_stack([np.ones(len(dataset.nodes)), covariate_matrix(dataset)])
    answers = _residuals(sparse.vstack(parts).toarray(), seen, design)
    answers *= np.sqrt(seen.sum(axis=1) / (np.vecdot(answers, answers) + 1e-9))[:, None]
    apart = item[:, None] != item
    shared, direction = (x[..., -1] for x in np.linalg.eigh(answers @ answers.T * apart))
    sharing = [k for k, other in enumerate(dataset.traits) if set(other.items) & set(trait.items)]

    def left_by(position: np.ndarray) -> float:
        powers = [position[:, sharing] ** power for power in range(1, _POWERS + 1)]
        left = _residuals(answers, seen, np.hstack([design, *powers]))
        return direction @ (left @ left.T * apart) @ direction

    chosen = evenly(np.arange(draws.position.shape[1]), _DRAWS)
    rest = np.array([np.mean([left_by(chain[k]) for k in chosen]) for chain in draws.position])
    chance = np.sqrt(max(direction**2 @ (seen @ seen.T * apart).sum(axis=1), 1))
    return 1 - rest / np.maximum(shared, 1e-9), rest / chance


def lost_traits(dataset: Dataset, draws: Draws, inferred: bool) -> Iterator[str]:
    """A sentence on each trait that some chain has lost."""
    for trait in dataset.traits if dataset.relations else ():
        share, rest = accounted_for(dataset, draws, trait)
        if lost := np.count_nonzero((share < _LEAST_SHARE) & (rest > _BEYOND_CHANCE)):
            way_out = (
                "Fit again with another seed and a higher start_dimension"
                if inferred
                else 'Use dimension="auto" or a higher dimension, so that cliques get factors'
            )
            yield (
                f"The trait {trait.name!r} follows the ties and not its items in {lost} of "
                f"{len(share)} chains: it accounts for {max(share.min(), 0):.0%} of what its items "
                f"share, so its results are wrong. {way_out}; or add items that measure it."
            )
