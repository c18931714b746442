"""What answers, and ties to known people, say about new people, given the other parameters.

A new person's unknowns are one vector: position, then sociality by role, then row offset. Each
piece of evidence gives its log-likelihood as (draw, person), and the slope and the downward
curvature of that in the unknowns, as (draw, person, unknown) and (draw, person, unknown, unknown).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from jlsm.core.dataset import Answers, Network, TieTerm
from jlsm.core.draws import Draws
from jlsm.families.ties.base import Logits
from jlsm.families.ties.binary import pair_log_likelihood, pair_slopes, tie_probability
from jlsm.posterior.linear import ItemModel, block_logits, item_predictors, weighted


@dataclass(frozen=True)
class NewTies:
    """Ties ``sent`` to known nodes and, if directed, ``received`` from them.

    Both are (new, known), with NaN where unobserved. ``terms`` cover the known nodes, then the new.
    ``means`` has one row a known node: a constant and its posterior means, in any one frame.
    """

    sent: np.ndarray
    received: np.ndarray | None
    means: np.ndarray
    terms: tuple[TieTerm, ...] = ()


class AnswerEvidence:
    """The answers to some neighbouring items, of the ``people`` who answered any of them."""

    def __init__(self, models: list[ItemModel], answers: Answers) -> None:
        answered = [answers.of(model.number) for model in models]
        self.people = np.unique(np.concatenate([nodes for nodes, _ in answered]))
        self._rows = slice(models[0].rows.start, models[-1].rows.stop)
        self._covariates = models[0].covariates
        self._items = []
        for model, (nodes, values) in zip(models, answered, strict=True):
            if len(nodes):
                first = model.rows.start - self._rows.start
                everyone = len(nodes) == len(self.people)
                cells = slice(None) if everyone else np.searchsorted(self.people, nodes)
                self._items.append((model, slice(first, first + model.width), cells, values))
        self.entries_each = len(self.people) * (self._rows.stop - self._rows.start)

    def log_likelihood(self, known: Draws, new: Draws) -> np.ndarray:
        eta = item_predictors(new, self._rows, self.people, self._covariates)
        total = np.zeros((len(eta), len(self.people)))
        for model, rows, cells, y in self._items:
            own = known.own[:, model.own]
            total[:, cells] += model.family.log_likelihood(model.item, y, eta[:, rows, cells], own)
        return total

    def derivatives(self, known: Draws, new: Draws) -> tuple[np.ndarray, np.ndarray]:
        eta = item_predictors(new, self._rows, self.people, self._covariates)
        slope, curvature = np.zeros_like(eta), np.zeros_like(eta)
        for model, rows, cells, y in self._items:
            slope[:, rows, cells], curvature[:, rows, cells] = model.family.derivatives(
                model.item, y, eta[:, rows, cells], known.own[:, model.own]
            )
        design = _design(known.loading[:, self._rows], new, role=None)
        return slope.mT @ design, _weighted_products(curvature.mT, design, design)


class TieEvidence:
    """The ties of the new ``people`` who have any observed pair.

    A known node's place is uncertain. Treating one draw of it as exact would shrink new people's
    scores, as noise in a predictor shrinks a slope. So each pair's likelihood is averaged over the
    node's draw and that draw's mirror image in its posterior mean, which integrates the node out
    to second order.
    """

    def __init__(self, ties: NewTies) -> None:
        received = ties.sent if ties.received is None else ties.received
        self.people = np.flatnonzero(~(np.isnan(ties.sent) & np.isnan(received)).all(axis=1))
        self._sent, self._received = ties.sent[self.people], received[self.people]
        self._means, self._regress = ties.means, np.linalg.pinv(ties.means)
        unused = sparse.csr_array((0, 0))
        self._network = Network(unused, unused, ties.received is not None, ties.terms)
        self.entries_each = self._sent.size

    def log_likelihood(self, known: Draws, new: Draws) -> np.ndarray:
        drawn, mirrored = (self._each_pair(self._moved(known, share), new) for share in (0, 2))
        return (np.logaddexp(drawn, mirrored) - np.log(2)).sum(axis=-1)

    def derivatives(self, known: Draws, new: Draws) -> tuple[np.ndarray, np.ndarray]:
        """The curvature is the Fisher information at the known nodes' means."""
        drawn, mirrored = known, self._moved(known, 2)
        weight = expit(self._each_pair(drawn, new) - self._each_pair(mirrored, new))
        slope = self._slope(drawn, new, weight) + self._slope(mirrored, new, 1 - weight)
        return slope, self._information(self._moved(known, 1), new)

    def _moved(self, known: Draws, share: float) -> Draws:
        """The known nodes, moved a ``share`` of the way to their means in each draw's own frame.

        Regression finds that frame, and leaves in it the uncertainty that all nodes share.
        """
        position, sociality = (
            part + share * (self._means @ (self._regress @ part) - part)
            for part in (known.position, known.sociality)
        )
        return replace(known, position=position, sociality=sociality)

    def _each_pair(self, known: Draws, new: Draws) -> np.ndarray:
        logit, back, reciprocity = self._logits(known, new)
        return pair_log_likelihood(logit, self._sent, back, self._received, reciprocity)

    def _slope(self, known: Draws, new: Draws, weight: np.ndarray) -> np.ndarray:
        logit, back, reciprocity = self._logits(known, new)
        slopes = pair_slopes(logit, self._sent, back, self._received, reciprocity)
        return np.sum(
            [(weight * way) @ _tie_design(known, new, role) for role, way in enumerate(slopes)],
            0,
        )

    def _information(self, known: Draws, new: Draws) -> np.ndarray:
        logit, back, reciprocity = self._logits(known, new)
        no_x, no_y = np.isnan(self._sent), np.isnan(self._received)
        p = tie_probability(logit, back, reciprocity)
        x_variance, sending = p * (1 - p) * ~no_x, _tie_design(known, new, role=0)
        if back is None:
            return _weighted_products(x_variance, sending, sending)
        q = tie_probability(back, logit, reciprocity)
        y_variance, receiving = q * (1 - q) * ~no_y, _tie_design(known, new, role=1)
        y_given_x = tie_probability(back + reciprocity)
        covariance = p * (y_given_x - q) * ~(no_x & no_y)
        # An unobserved direction enters through its regression on the observed one.
        on_x = (y_given_x - tie_probability(back)) * no_y
        on_y = (tie_probability(logit + reciprocity) - tie_probability(logit)) * no_x
        across = _weighted_products(covariance, sending, receiving)
        return (
            _weighted_products(x_variance + on_y * covariance, sending, sending)
            + _weighted_products(y_variance + on_x * covariance, receiving, receiving)
            + across
            + across.mT
        )

    def _logits(self, known: Draws, new: Draws) -> Logits:
        count = known.position.shape[1]
        everyone = replace(
            known,
            position=np.concatenate([known.position, new.position], axis=1),
            sociality=np.concatenate([known.sociality, new.sociality], axis=1),
        )
        return block_logits(everyone, self._network, count + self.people, np.arange(count))


def _tie_design(known: Draws, new: Draws, role: int) -> np.ndarray:
    return _design(weighted(known, known.position), new, role)


def _design(by_position: np.ndarray, new: Draws, role: int | None) -> np.ndarray:
    """How each unknown moves each predictor: a tie's through a role, an item's by the offset."""
    roles, offsets = new.sociality.shape[-1], new.offset.shape[-1] > 0
    others = np.arange(roles + offsets) == (roles if role is None else role)
    repeated = np.broadcast_to(others, (*by_position.shape[:2], len(others)))
    return np.concatenate([by_position, repeated], axis=-1, dtype=float)


def _weighted_products(weight: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Σ weight × left ⊗ right over the predictors, as one matrix product a draw."""
    count, rows, size = left.shape
    products = (left[..., :, None] * right[..., None, :]).reshape(count, rows, size * size)
    return (weight @ products).reshape(*weight.shape[:2], size, size)
