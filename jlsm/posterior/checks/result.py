"""The result of the posterior predictive checks, with flags that allow for their number."""

import numpy as np
import pandas as pd

from jlsm.inputs.labels import listing
from jlsm.posterior.display import Section

LEVEL = 0.05
# With ten checks, fewer replicates could never raise a flag at LEVEL.
FEWEST_REPLICATES = 200


class Checks:
    """Statistics of the data beside those of datasets replicated from the fit.

    Attributes
    ----------
    table : DataFrame
        One row a statistic: its ``check``, its ``observed`` value, the mean (``expected``) and
        central 95% (``lower``, ``upper``) of the replicates, the distance ``z`` in standard
        deviations, a two-sided ``p_value``, the ``adjusted_p`` that allows for every other
        statistic, and whether it is ``flagged``, which means an ``adjusted_p`` of 0.05 or less.
        With groups, ``group`` has the label of the one that a statistic is about, if any.
    replicated : array of shape (replicate, row of ``table``)
    spread : array, the unit of each row's ``z``
    notes : tuple of str
    """

    def __init__(
        self,
        labels: pd.DataFrame,
        observed: np.ndarray,
        replicated: np.ndarray,
        notes: tuple[str, ...] = (),
    ) -> None:
        # The data count as one more replicate, which keeps z finite and the ranks exchangeable.
        pooled = np.vstack([observed, replicated])
        spread = pooled.std(axis=0)
        varies = spread > 1e-6 * np.abs(pooled).max(axis=0)
        if "step" in labels:
            # Without this, one rare tie in any small group would outweigh every real misfit.
            spread = np.hypot(spread, labels["step"].fillna(0).to_numpy() / 2)
            labels = labels.drop(columns="step")
        self.spread = np.where(varies, spread, np.inf)
        z = (pooled - pooled.mean(axis=0)) / self.spread
        # The observed values are averages over draws, so equal ones may differ by rounding.
        distance = np.abs(z[0]) - 1e-4
        checks = labels.groupby("check", sort=False).indices
        adjusted = np.empty(len(labels))
        for rows in checks.values():
            largest = np.sort(np.abs(z[:, rows]).max(axis=1))
            share = 1 - np.searchsorted(largest, distance[rows]) / len(pooled)
            adjusted[rows] = np.minimum(1, len(checks) * share)
        lower, upper = np.quantile(replicated, [0.025, 0.975], axis=0)
        self.table = labels.assign(
            observed=observed,
            expected=replicated.mean(axis=0),
            lower=lower,
            upper=upper,
            z=z[0],
            p_value=(np.abs(z) >= distance).mean(axis=0),
            adjusted_p=adjusted,
            flagged=adjusted <= LEVEL,
        )
        self.replicated = replicated
        self.notes = notes

    @property
    def flagged(self) -> pd.DataFrame:
        """The rows of ``table`` that the model does not reproduce, the worst first."""
        return self._worst_first().query("flagged")

    @property
    def passed(self) -> bool:
        """Whether nothing is flagged."""
        return not self.table["flagged"].any()

    @property
    def summary(self) -> pd.DataFrame:
        """One row a check: its numbers of statistics and of flags, and its worst statistic."""
        summary = self._worst_first().groupby("check")
        return summary.agg(
            statistics=("flagged", "size"),
            flagged=("flagged", "sum"),
            worst=("statistic", "first"),
            observed=("observed", "first"),
            expected=("expected", "first"),
            adjusted_p=("adjusted_p", "first"),
        ).loc[self.table["check"].unique()]

    def __repr__(self) -> str:
        return self.section.text()

    def _repr_html_(self) -> str:
        return self.section.html()

    def _worst_first(self) -> pd.DataFrame:
        return self.table.sort_values("z", key=abs, ascending=False, kind="stable")

    @property
    def section(self) -> Section:
        basis = f"{len(self.table):,} statistics against {len(self.replicated):,} replicates"
        verdict = f"No misfit is flagged among {basis}."
        if not self.passed:
            names = ", ".join(self.flagged["check"].unique())
            verdict = f"Misfit is flagged in: {names} ({len(self.flagged):,} of {basis})."
            if "group" in self.table and len(groups := self.flagged["group"].dropna().unique()):
                verdict += f" Groups that fit badly, the worst first: {listing(groups)}."
        return Section("", (verdict, *self.notes), self.summary)
