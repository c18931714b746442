"""What the factors explain, how they correlate, and who and what they stand for."""

import numpy as np
import pandas as pd

from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.frame.measured import SALIENT
from jlsm.posterior.frame.moments import matrix_power
from jlsm.posterior.intervals import describe, summarise
from jlsm.posterior.likeness import averaging
from jlsm.posterior.posterior import Posterior, for_each_relation
from jlsm.posterior.tables.associations import associated_columns, associated_within_groups

_PEOPLE_AT_AN_END = 5


def factor_table(fit: Posterior, view: FactorView, interval: float | None) -> pd.DataFrame:
    """The shares and, with several relations, each one's weights."""
    if len(fit.dataset.relations) < 2:
        return variance_shares(fit, view, interval)

    def of_relation(one: Posterior) -> pd.DataFrame:
        weight = np.einsum("dff->df", view.weighed(one.frame.weight))
        parts = pd.Index(["weight", "ties", "items"], name="part")
        return summarise(np.dstack([weight, _shares(one, view)]), view.factors, parts, interval)

    return for_each_relation(fit, of_relation)


def variance_shares(
    fit: Posterior, view: FactorView, interval: float | None = None
) -> pd.DataFrame:
    """With several relations, a share in the ties is the mean of theirs."""
    shares = np.mean([_shares(one, view) for one in fit.by_relation or [fit]], axis=0)
    return summarise(shares, view.factors, pd.Index(["ties", "items"], name="part"), interval)


def _shares(fit: Posterior, view: FactorView) -> np.ndarray:
    shares = np.zeros((len(view.chosen), len(view.factors), 2))
    if fit.dataset.network is not None:
        # Correlated traits with similarities of opposite signs could get shares below zero.
        traits, turn = view.traits, np.tile(np.eye(len(view.factors)), (len(view.chosen), 1, 1))
        turn[:, :traits, :traits] = matrix_power(view.within[:, :traits, :traits], -0.5)
        apart = view.turned(turn)
        inner = apart.weighed(fit.frame.weight) @ apart.within
        shares[..., 0] = np.einsum("dfg,dgf->df", inner, inner)
        shares[..., 0] /= fit.frame.tie_variance[view.chosen, None]
    if fit.dataset.items:
        loading = view.standardised
        shares[..., 1] = ((loading.mT @ loading) * view.covariance).sum(axis=-1)
        shares[..., 1] /= loading.shape[1]
    return shares


def present_shares(fit: Posterior, view: FactorView) -> pd.DataFrame:
    """The shares of only those parts that the model has."""
    present = [bool(fit.dataset.relations), bool(fit.dataset.items)]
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
    scores, error = _scores(fit, view)
    dataset, loading, rng = fit.dataset, view.standardised, fit.generator(None)
    order, extra = list(np.argsort(scores, axis=0).T), {}
    if dataset.groups is None:
        goes_with = associated_columns(dataset, scores, rng)
    else:
        code, labels = dataset.groups.code, [None] * len(order)
        scores = scores - (averaging(code) @ scores)[code]
        # The ends of a local factor are opposite only within a group.
        for column in range(len(order) - view.local, len(order)):
            group = np.bincount(code, scores[:, column] ** 2).argmax()
            order[column] = order[column][code[order[column]] == group]
            labels[column] = dataset.groups.labels[group]
        extra = {"group": pd.Series(labels, view.factors, object)}
        unit = np.sqrt((scores**2).mean(axis=0) + error)
        goes_with = associated_within_groups(dataset, scores / unit, view.local, rng)
    ends = [(each, min(_PEOPLE_AT_AN_END, len(each) // (1 + bool(extra)))) for each in order]
    lower, upper = np.quantile(loading, [0.05, 0.95], axis=0)
    salient = (np.abs(loading.mean(axis=0)) >= SALIENT) & (lower * upper > 0)
    columns = {
        "people": (scores**2).sum(axis=0) ** 2 / (scores**4).sum(axis=0),
        "items": np.array([len(set(fit.item_rows.item[rows])) for rows in salient.T], int),
        "highest": [dataset.nodes[each[::-1][:count]].tolist() for each, count in ends],
        "lowest": [dataset.nodes[each[:count]].tolist() for each, count in ends],
        **extra,
        "goes_with": goes_with,
    }
    return pd.DataFrame(columns, view.factors)


def _scores(fit: Posterior, view: FactorView) -> tuple[np.ndarray, np.ndarray]:
    """The posterior means, (node, factor), and each factor's mean posterior variance."""
    means, squares = [], np.zeros(len(view.factors))
    for _, position, _ in fit.node_blocks():
        scores = view.place(position[view.chosen])
        means.append(scores.mean(axis=0))
        squares += np.einsum("dnf,dnf->f", scores, scores) / len(scores)
    mean = np.vstack(means)
    return mean, squares / len(mean) - (mean**2).mean(axis=0)
