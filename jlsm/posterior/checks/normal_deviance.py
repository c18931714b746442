"""The deviance of Gaussian answers with the positions integrated out, whatever is missing."""

import numpy as np

_MOST_ROUNDS, _SETTLED, _SINGULAR = 1000, 1e-4, 1e-6


class NormalAnswers:
    """``answers`` (node, item), NaN where missing, whose means are linear in ``design``.

    Deviances leave out the constant that all models share.
    """

    def __init__(self, answers: np.ndarray, design: np.ndarray) -> None:
        self._answers, self._design, self._seen = answers, design, ~np.isnan(answers)
        patterns, kind = np.unique(self._seen, axis=0, return_inverse=True)
        self.people = int(self._seen.any(axis=1).sum())
        # People who answered the same items enter through a root of their cross-products alone.
        self._groups = []
        for number, seen in enumerate(patterns):
            if seen.any():
                rows = kind.ravel() == number
                root = np.linalg.qr(np.hstack([design[rows], answers[rows][:, seen]]), mode="r")
                self._groups.append((seen, rows.sum(), *np.hsplit(root, [design.shape[1]])))
        self._means = np.linalg.matrix_rank(design) * answers.shape[1]
        #: The numbers that the saturated model has, and those of the model of independence.
        self.moments = self._means + np.count_nonzero(np.triu(patterns.T @ patterns))
        self.independent_moments = self._means + answers.shape[1]

    def deviance(self, effects: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """Of (..., design column, item) ``effects`` and (..., item, item) ``covariance``."""
        total = np.zeros(covariance.shape[:-2])
        for seen, people, x, y in self._groups:
            part, residual = covariance[..., seen, :][..., seen], (y - x @ effects[..., seen]).mT
            total += people * np.linalg.slogdet(part).logabsdet
            total += (residual * np.linalg.solve(part, residual)).sum(axis=(-2, -1))
        return total

    def independent(self) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest effects and covariance of uncorrelated items."""
        effects, variances = [], []
        for y, seen in zip(self._answers.T, self._seen.T, strict=True):
            effects.append(np.linalg.lstsq(self._design[seen], y[seen])[0])
            variances.append(np.mean((y[seen] - self._design[seen] @ effects[-1]) ** 2))
        return np.transpose(effects), np.diag(variances)

    def saturated_deviance(self, effects: np.ndarray, covariance: np.ndarray) -> float | None:
        """The least deviance of any moments, by EM from these. None if there is no least."""
        design = np.vstack([x for _, _, x, _ in self._groups])
        last, sd = np.inf, np.sqrt(covariance.diagonal())
        for _ in range(_MOST_ROUNDS):
            rows, doubt, deviance = [], np.zeros_like(covariance), 0.0
            for seen, people, x, y in self._groups:
                part, residual = covariance[seen][:, seen], y - x @ effects[:, seen]
                precision = np.linalg.inv(part)
                gain = precision @ covariance[seen]
                rows.append(x @ effects + residual @ gain)
                doubt += people * (covariance - covariance[:, seen] @ gain)
                deviance += people * np.linalg.slogdet(part).logabsdet
                deviance += np.sum(residual @ precision * residual)
            if last - deviance < _SETTLED:
                return deviance
            last, filled = deviance, np.vstack(rows)
            effects = np.linalg.lstsq(design, filled)[0]
            residual = filled - design @ effects
            covariance = (residual.T @ residual + (doubt + doubt.T) / 2) / self.people
            if np.linalg.eigvalsh(covariance / np.outer(sd, sd))[0] < _SINGULAR:
                break
        return None
