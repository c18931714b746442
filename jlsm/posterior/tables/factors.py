"""What the factors explain, how they correlate, and who and what they stand for."""

import numpy as np
import pandas as pd

from jlsm.posterior.frame.alignment import matrix_power
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.frame.measured import SALIENT
from jlsm.posterior.intervals import describe, summarise
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.tables.associations import associated_columns
from jlsm.posterior.tables.parameters import positions

_PEOPLE_AT_AN_END = 5


def variance_shares(
    fit: Posterior, view: FactorView, interval: float | None = None
) -> pd.DataFrame:
    shares = np.zeros((len(view.chosen), len(view.factors), 2))
    if fit.dataset.network is not None:
        # Correlated traits with similarities of opposite signs could get shares below zero.
        traits, turn = view.traits, np.tile(np.eye(len(view.factors)), (len(view.chosen), 1, 1))
        turn[:, :traits, :traits] = matrix_power(view.covariance[:, :traits, :traits], -0.5)
        apart = view.turned(turn)
        inner = apart.tie_weights @ apart.covariance
        shares[..., 0] = np.einsum("dfg,dgf->df", inner, inner)
        shares[..., 0] /= fit.frame.tie_variance[view.chosen, None]
    if fit.dataset.items:
        loading = view.standardised
        shares[..., 1] = ((loading.mT @ loading) * view.covariance).sum(axis=-1)
        shares[..., 1] /= loading.shape[1]
    return summarise(shares, view.factors, pd.Index(["ties", "items"], name="part"), interval)


def present_shares(fit: Posterior, view: FactorView) -> pd.DataFrame:
    """The shares of only those parts that the model has."""
    present = [fit.dataset.network is not None, bool(fit.dataset.items)]
    return variance_shares(fit, view).loc[:, present]


def communalities(fit: Posterior, interval: float | None = None) -> pd.Series | pd.DataFrame:
    view = fit.factor_view(standardized=True)
    loading = view.standardised
    values = np.vecdot(loading @ view.covariance.astype(loading.dtype), loading)
    if interval is not None:
        return describe(values, fit.item_rows.labels, interval)
    return pd.Series(values.mean(0, dtype=float), fit.item_rows.labels, name="communality")


def factor_correlations(view: FactorView, interval: float | None = None) -> pd.DataFrame:
    return summarise(view.covariance, view.factors, view.factors.rename("other"), interval)


def describe_factors(fit: Posterior, view: FactorView) -> pd.DataFrame:
    scores, nodes = positions(fit, view).to_numpy(), fit.dataset.nodes
    order, loading = np.argsort(scores, axis=0).T, view.standardised
    lower, upper = np.quantile(loading, [0.05, 0.95], axis=0)
    salient = (np.abs(loading.mean(axis=0)) >= SALIENT) & (lower * upper > 0)
    columns = {
        "people": (scores**2).sum(axis=0) ** 2 / (scores**4).sum(axis=0),
        "items": np.array([len(set(fit.item_rows.item[rows])) for rows in salient.T], int),
        "highest": [nodes[each[::-1][:_PEOPLE_AT_AN_END]].tolist() for each in order],
        "lowest": [nodes[each[:_PEOPLE_AT_AN_END]].tolist() for each in order],
        "goes_with": associated_columns(fit.dataset, scores, fit.generator(None)),
    }
    return pd.DataFrame(columns, view.factors)
