"""Draw the positions of new people from their posterior, once for each draw of the fit.

Given a draw, people are independent. Each has the learned normal prior of a new node, times the
likelihood of their answers and ties. Newton's method finds the mode, and an independence
Metropolis chain, with a t proposal of the curvature there, corrects that approximation.

Regressors move the prior mean of a position, and named traits that of a sociality. A
fitted group adds its mean to the former, and leaves the covariance within groups.
"""

from dataclasses import replace

import numpy as np

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.posterior.linear import item_models, regressor_matrix
from jlsm.posterior.scoring.evidence import AnswerEvidence, NewTies, TieEvidence

_ITEMS_TOGETHER = 64
_MOST_NEWTON_STEPS = 100
# The squared distance to the mode, in posterior standard deviations, that is near enough.
_NEAR = 0.1
BURN_IN = 6

Evidence = AnswerEvidence | TieEvidence


def covariance_root(covariance: np.ndarray) -> np.ndarray:
    """Factors that a draw lacks have no variance, so Cholesky's root would fail."""
    values, vectors = np.linalg.eigh(covariance.astype(float))
    return vectors * np.sqrt(values.clip(0))[:, None]


class Target:
    """The posterior of new people's unknowns, in coordinates where their prior is N(0, I)."""

    def __init__(self, known: Draws, evidence: list[Evidence], people: Dataset) -> None:
        self._known, self._evidence = known, evidence
        regressors = regressor_matrix(people)
        with_ties = any(isinstance(one, TieEvidence) for one in evidence)
        between = known.between_covariance if people.groups else 0
        roles = known.sociality.shape[-1] if with_ties else 0
        count, _, factors = known.position.shape
        self._ends = [factors, factors + roles]
        priors = [
            (known.position_mean, known.position_covariance - between),
            (known.sociality_mean[:, :roles], known.sociality_covariance[:, :roles, :roles]),
            (0 * known.offset_variance, known.offset_variance[:, None]),
        ]
        self._mean = np.hstack([mean for mean, _ in priors])[:, None]
        size = self._mean.shape[-1]
        self.shape = (count, len(regressors), size)
        self._precision = np.ones(size)
        if regressors.size or people.groups:
            self._mean = self._mean + np.zeros(self.shape)
        if people.groups:
            self._mean[..., :factors] += known.group_mean[:, people.groups.code]
        if regressors.size:
            self._mean[..., :factors] += regressors @ known.position_slope.mT
        self._traits = known.similarity.shape[-1] if with_ties else 0
        self._root = np.zeros((count, size, size))
        for first, (mean, covariance) in zip([0, *self._ends], priors, strict=True):
            if mean.size:
                place = slice(first, first + mean.shape[1])
                self._root[:, place, place] = covariance_root(covariance)

    def as_draws(self, white: np.ndarray) -> Draws:
        """The known draws, with the new people in place of the known ones."""
        unknowns = self._mean + white @ self._root.mT
        position, sociality, offset = np.split(unknowns, self._ends, axis=-1)
        offset = offset.reshape(len(offset), -1)
        if self._traits:
            trait = position[..., : self._traits]
            sociality += trait @ self._known.popularity.mT
            sociality += (trait**2 - 1) @ self._known.curvature.mT
        return replace(self._known, position=position, sociality=sociality, offset=offset)

    def log_density(self, white: np.ndarray) -> np.ndarray:
        new, total = self.as_draws(white), -0.5 * np.vecdot(white, self._precision * white)
        for evidence in self._evidence:
            total[:, evidence.people] += evidence.log_likelihood(self._known, new)
        return total

    def derivatives(self, white: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        new, size = self.as_draws(white), self._root.shape[1]
        slope = np.zeros((*self.shape[:2], size))
        curvature = np.zeros((*slope.shape, size))
        for evidence in self._evidence:
            more_slope, more_curvature = evidence.derivatives(self._known, new)
            slope[:, evidence.people] += more_slope
            curvature[:, evidence.people] += more_curvature
        root, white_slope = self._root[:, None], slope @ self._root
        if self._traits:
            # A trait also moves the socialities, at a rate that depends on where it is.
            trait, roles = new.position[..., None, : self._traits], slice(*self._ends)
            rate = self._known.popularity[:, None] + 2 * self._known.curvature[:, None] * trait
            root = root.repeat(self.shape[1], axis=1)
            root[..., roles, :] += rate @ root[..., : self._traits, :]
            white_slope = np.vecdot(root.mT, slope[..., None, :])
        prior = self._precision[..., None] * np.eye(self.shape[-1])
        return white_slope - self._precision * white, root.mT @ curvature @ root + prior

    def pooled(self, values: np.ndarray) -> np.ndarray:
        """For each person, the sum of ``values`` over those who share coordinates with them."""
        return values

    def newton_step(self, slope: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        return np.linalg.solve(curvature, slope[..., None])[..., 0]

    def find_mode(self) -> tuple[np.ndarray, np.ndarray]:
        """Each person's mode and its curvature. A step that goes downhill is tried shorter."""
        white = np.zeros(self.shape)
        height, length = self.pooled(self.log_density(white)), np.ones(self.shape[:2])
        for _ in range(_MOST_NEWTON_STEPS):
            slope, curvature = self.derivatives(white)
            step = self.newton_step(slope, curvature)
            if self.pooled(np.vecdot(step, slope)).max() < _NEAR:
                return white + step, curvature
            trial = white + length[..., None] * step
            trial_height = self.pooled(self.log_density(trial))
            better = trial_height >= height
            white[better], height[better] = trial[better], trial_height[better]
            length = np.where(better, np.minimum(1, 2 * length), length / 4)
        return white, curvature

    def chain(self, keep: int, rng: np.random.Generator) -> list[np.ndarray]:
        """``keep`` draws of the coordinates."""
        mode, curvature = self.find_mode()
        spread = np.linalg.inv(np.linalg.cholesky(curvature))
        size = self.shape[-1]
        freedom = 6 + size

        def propose(noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            white = mode + np.einsum("dpu,dpuv->dpv", noise, spread)
            log_proposal = -(freedom + size) / 2 * np.log1p(np.vecdot(noise, noise) / freedom)
            return white, self.log_density(white) - log_proposal

        # The start is already exact where the posterior is normal.
        state, weight = propose(rng.standard_normal(self.shape))
        kept = []
        for _ in range(BURN_IN + keep):
            widening = np.sqrt(freedom / rng.chisquare(freedom, (*weight.shape, 1)))
            trial, trial_weight = propose(widening * rng.standard_normal(self.shape))
            accepted = trial_weight - weight > -rng.standard_exponential(weight.shape)
            state = np.where(accepted[..., None], trial, state)
            weight = np.where(accepted, trial_weight, weight)
            kept.append(state)
        return kept[BURN_IN:]


def draw_positions(
    dataset: Dataset,
    draws: Draws,
    rng: np.random.Generator,
    keep: int = 1,
    ties: NewTies | None = None,
    kind: type[Target] = Target,
) -> np.ndarray:
    """Raw positions of ``dataset.nodes`` as new people, shaped (keep, draw, person, factor).

    The evidence is the dataset's answers, covariates, regressors and groups, and ``ties``. Its
    network is not used.
    """
    people, (count, _, factors) = len(dataset.nodes), draws.position.shape
    result = np.empty((keep, count, people, factors), dtype=np.float32)
    if result.size == 0:
        return result
    models = item_models(dataset)
    evidence: list[Evidence] = [
        AnswerEvidence(models[first : first + _ITEMS_TOGETHER], dataset.answers)
        for first in range(0, len(models), _ITEMS_TOGETHER)
    ]
    if ties is not None:
        evidence.append(TieEvidence(ties))
    entries_each = max([people * (factors + 2) ** 2, *(one.entries_each for one in evidence)])
    for part in blocks(count, entries_each):
        target = kind(draws.at(part), evidence, dataset)
        for step, white in enumerate(target.chain(keep, rng)):
            result[step, part] = target.as_draws(white).position
    return result


def some_people(dataset: Dataset, kept: np.ndarray) -> Dataset:
    """The answers, predictors and groups of the nodes ``kept``, which are in increasing order."""
    answers = dataset.answers.where(np.isin(dataset.answers.node, kept))
    covariates, regressors = (
        tuple(replace(each, values=each.values[kept]) for each in columns)
        for columns in (dataset.covariates, dataset.regressors)
    )
    return replace(
        dataset,
        nodes=dataset.nodes[kept],
        answers=replace(answers, node=np.searchsorted(kept, answers.node)),
        covariates=covariates,
        regressors=regressors,
        groups=dataset.groups and replace(dataset.groups, code=dataset.groups.code[kept]),
    )
