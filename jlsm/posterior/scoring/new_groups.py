"""Draw the positions of people in groups that were not fitted, who share their group's mean.

Each person's coordinates are their own, then a copy of their group's. In the normal approximation
at the joint mode, the group's coordinates are independent of what they leave of each member's.
Metropolis steps on the two in turn therefore mix at once, and correct the approximation.
"""

from dataclasses import replace

import numpy as np

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.posterior.scoring.new_positions import BURN_IN, Evidence, Target, covariance_root

_RECENTRINGS = 3


class NewGroups(Target):
    """The joint posterior of people and their groups' means. Groups are numbered without gaps."""

    def __init__(self, known: Draws, evidence: list[Evidence], people: Dataset) -> None:
        count, _, factors = known.position.shape
        self._pairs = people.pairs
        means = np.zeros((count, len(self._pairs.sizes), factors))
        super().__init__(replace(known, group_mean=means), evidence, people)
        self._own, self._shared = slice(factors), slice(factors, None)
        self._root = np.concatenate([self._root, covariance_root(known.between_covariance)], -1)
        self.shape = (count, len(people.nodes), 2 * factors)
        # Each member carries an equal part of the prior of the group's mean.
        self._precision = np.ones(self.shape[1:])
        self._precision[:, self._shared] /= self._pairs.others[:, None] + 1

    def pooled(self, values: np.ndarray) -> np.ndarray:
        return self._totals(values)[:, self._pairs.group]

    def newton_step(self, slope: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        follow, precision = self._along_group(curvature)
        own = np.linalg.solve(curvature[..., self._own, self._own], slope[..., self._own, None])
        step = self._moved(follow, np.linalg.solve(precision, self._pull(follow, slope)))
        step[..., self._own] += own[..., 0]
        return step

    def chain(self, keep: int, rng: np.random.Generator) -> list[np.ndarray]:
        centre, curvature = self.find_mode()
        follow, precision = self._along_group(curvature)
        spreads = [
            np.linalg.inv(np.linalg.cholesky(part)).mT
            for part in (curvature[..., self._own, self._own], precision)
        ]
        group, size = self._pairs.group, precision.shape[-1]
        freedom = 6 + size

        def placed(noise: list[np.ndarray]) -> np.ndarray:
            white = centre + self._moved(follow, spreads[1] @ noise[1][..., None])
            white[..., self._own] += (spreads[0] @ noise[0][..., None])[..., 0]
            return white

        def rarity(noise: np.ndarray) -> np.ndarray:
            return (freedom + size) / 2 * np.log1p(np.vecdot(noise, noise) / freedom)

        noise = [rng.standard_normal(spread.shape[:-1]) for spread in spreads]
        height, kept = self.log_density(placed(noise)), []
        for step in range(_RECENTRINGS + BURN_IN + keep):
            if 0 < step <= _RECENTRINGS:
                # With skewed likelihoods, a large group's mean lies far from the joint mode.
                slope, _ = self.derivatives(placed([noise[0], 0 * noise[1]]))
                shift = np.linalg.solve(precision, self._pull(follow, slope))
                centre = centre + self._moved(follow, shift)
                height = self.log_density(placed(noise))
            for level, old in enumerate(noise):
                widening = np.sqrt(freedom / rng.chisquare(freedom, (*old.shape[:2], 1)))
                new = widening * rng.standard_normal(old.shape)
                trial = self.log_density(placed([noise[0], new] if level else [new, noise[1]]))
                gain = self._totals(trial - height) if level else trial - height
                accepted = gain + rarity(new) - rarity(old) > -rng.standard_exponential(gain.shape)
                old[accepted] = new[accepted]
                height = np.where(accepted[:, group] if level else accepted, trial, height)
            if step >= _RECENTRINGS + BURN_IN:
                kept.append(placed(noise))
        return kept

    def _totals(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[:, self._pairs.order], self._pairs.start[:-1], axis=1)

    def _along_group(self, curvature: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How each person's coordinates follow their group's, and the group's curvature then."""
        own = curvature[..., self._own, :]
        giving_way = -np.linalg.solve(own[..., self._own], own[..., self._shared])
        same = np.broadcast_to(np.eye(own.shape[-2]), giving_way.shape)
        follow = np.concatenate([giving_way, same], axis=-2)
        return follow, self._totals(curvature[..., self._shared, :] @ follow)

    def _pull(self, follow: np.ndarray, slope: np.ndarray) -> np.ndarray:
        return self._totals(follow.mT @ slope[..., None])

    def _moved(self, follow: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """Everyone's move when each group's coordinates move by its column ``shift``."""
        return (follow @ shift[:, self._pairs.group])[..., 0]
