"""What the factors explain, how they correlate, and how well they are measured."""

from typing import Any

import numpy as np
import pandas as pd

from jlsm.posterior.intervals import describe, summarise
from jlsm.posterior.scoring.reliability import reliability_table
from jlsm.posterior.tables.parameters import Tables


class Interpreting(Tables):
    """Tables with one row or column a factor."""

    def factors(
        self, rotation: str | None = None, *, target: Any = None, interval: float | None = None
    ) -> pd.DataFrame:
        """The share of variance that each factor explains in the ties and in the items.

        Both are on the link scale, residual included, and net of any covariates. ``items`` is
        the mean squared standardised loading, so the column adds up to the mean communality.
        Correlated factors also split their common part evenly. A share in the ties depends on
        the rotation, and is no measure of how alike tied nodes are.

        Parameters
        ----------
        rotation, target, interval
            As for ``loadings``.

        Returns
        -------
        DataFrame
            One row a factor, with the columns ``ties`` and ``items``. A part that the model lacks
            has a share of zero.
        """
        view = self.factor_view(rotation, True, target)
        shares = np.zeros((len(view.chosen), len(view.factors), 2))
        if self.dataset.network is not None:
            inner = view.tie_weights @ view.covariance
            shares[..., 0] = np.einsum("dfg,dgf->df", inner, inner)
            shares[..., 0] /= self.frame.tie_variance[view.chosen, None]
        if self.dataset.items:
            loading = view.loading / self.frame.item_sd[view.chosen, :, None]
            shares[..., 1] = ((loading.mT @ loading) * view.covariance).sum(axis=-1)
            shares[..., 1] /= loading.shape[1]
        return summarise(shares, view.factors, pd.Index(["ties", "items"], name="part"), interval)

    def communalities(self, *, interval: float | None = None) -> pd.Series | pd.DataFrame:
        """The share of each item's variance, on its link scale, that the factors explain.

        Parameters
        ----------
        interval : float, optional
            The probability of an equal-tailed interval, such as 0.9.

        Returns
        -------
        Series or DataFrame
            Posterior means by item; with ``interval``, also ``sd``, ``lower`` and ``upper``.
        """
        view = self.factor_view(standardized=True)
        values = (view.loading**2).sum(axis=-1) / self.frame.item_sd[view.chosen] ** 2
        if interval is not None:
            return describe(values, self.item_rows.labels, interval)
        return pd.Series(values.mean(0, dtype=float), self.item_rows.labels, name="communality")

    def factor_correlations(
        self, rotation: str | None = "oblimin", *, target: Any = None, interval: float | None = None
    ) -> pd.DataFrame:
        """The correlations between the factors of ``loadings(rotation, standardized=True)``.

        Parameters
        ----------
        rotation : str, default "oblimin"
            Only "oblimin", "promax" and "target" let factors correlate.
        target, interval
            As for ``loadings``.

        Returns
        -------
        DataFrame
            Posterior means, factor by factor, or with ``interval`` one row a pair of factors.
        """
        view = self.factor_view(rotation, True, target)
        return summarise(view.covariance, view.factors, view.factors.rename("other"), interval)

    def reliability(self, rotation: str | None = None, *, target: Any = None) -> pd.DataFrame:
        """The share of each factor's variance that its scores recover.

        This is one minus the mean posterior variance of a unit-variance factor: the empirical
        reliability of item response theory.

        Parameters
        ----------
        rotation, target
            As for ``loadings``.

        Returns
        -------
        DataFrame
            One row a factor. ``with_network`` is for the fitted scores, and is absent if there is
            no network. ``without_network`` is for the same people scored from their answers alone.
        """
        return reliability_table(self, self.factor_view(rotation, True, target))
