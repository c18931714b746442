"""All that is checked of the ties: each relation's shape and values, and how relations overlap."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Dataset, Network
from jlsm.posterior.checks.bins import Bins
from jlsm.posterior.checks.group_statistics import TIES_BY_GROUP, GroupStatistics
from jlsm.posterior.checks.network_statistics import NetworkStatistics

VALUES = "values of pairs"
_QUANTILES = np.array([0.2, 0.4, 0.6, 0.8, 0.9, 0.98])

Named = dict[tuple[str, str], float]


class TieStatistics:
    """Computes the same statistics for the observed outcomes and for each replicate.

    With several relations, a statistic's label starts with its ``relation``, which is a column too.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._relations = dataset.relations
        self._shapes = [NetworkStatistics(network) for network in dataset.relations]
        self._bins = [_bins(network) for network in dataset.relations]
        self._groups = [
            GroupStatistics(dataset, TIES_BY_GROUP, shape.names, shape.steps)
            for shape in self._shapes
            if dataset.groups
        ]
        self.notes = self._groups[0].notes if self._groups else ()
        outcomes, tables = [network.outcomes for network in dataset.relations], []
        for number, (named, _) in enumerate(self._each(outcomes)):
            table = pd.DataFrame(list(named), columns=["check", "statistic"]).assign(
                item="", other=""
            )
            table = pd.concat([table, *(each.labels for each in self._groups[number:][:1])])
            if len(outcomes) > 1:
                name = dataset.relations[number].name
                table = table.assign(statistic=f"{name}: " + table["statistic"], relation=str(name))
            tables.append(table)
        self.labels, self.observed = pd.concat(tables, ignore_index=True), self(outcomes)

    def __call__(self, outcomes: Sequence[sparse.csr_array]) -> np.ndarray:
        return np.concatenate([[*named.values(), *rest] for named, rest in self._each(outcomes)])

    def _each(self, outcomes: Sequence[sparse.csr_array]) -> Iterator[tuple[Named, np.ndarray]]:
        """Each relation's statistics of the whole, and those of its groups."""
        ties = [x.ties_in(own) for x, own in zip(self._relations, outcomes, strict=True)]
        for number, network in enumerate(self._relations):
            named, by_group = self._shapes[number](ties[number])
            if bins := self._bins[number]:
                named |= _of_values(network, outcomes[number], bins)
            if network.cap:
                named["degrees", "senders at the cap"] = (ties[number].sum(1) == network.cap).sum()
            for other, its_ties in zip(
                self._relations[number + 1 :], ties[number + 1 :], strict=True
            ):
                shared = ties[number].multiply(its_ties).nnz / max(
                    (ties[number] > other.missing).nnz, 1
                )
                named["overlap of relations", f"share of ties also in {other.name}"] = shared
            yield named, self._groups[number].select(by_group) if self._groups else np.zeros(0)


def _bins(network: Network) -> Bins | None:
    if network.levels:
        return Bins(np.array(network.levels[:-1]), [str(level) for level in network.levels])
    if network.values is None:
        return None
    counts = network.values.data
    return Bins.ending_at(np.append(0, np.quantile([1, *counts], _QUANTILES, method="lower")))


def _of_values(network: Network, values: sparse.csr_array, bins: Bins) -> Named:
    seen = 2 * network.pairs.count - network.missing.nnz
    counts = bins.shares(values.data) * values.nnz + bins.shares(np.zeros(1)) * (seen - values.nnz)
    named = {
        (VALUES, label): count / seen for label, count in zip(bins.labels, counts, strict=True)
    }
    if network.directed:
        # Roots keep a few large counts from deciding it.
        roots = values.sign().multiply(abs(values).sqrt())
        returned = roots.multiply(roots.T).sum() / max(abs(values).sum(), 1)
        named["reciprocity", "share of value returned"] = returned
    return named
