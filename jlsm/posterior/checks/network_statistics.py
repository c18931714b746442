"""Summaries of a network's shape, whole and by group, for posterior predictive checks."""

import numpy as np
from scipy import sparse

from jlsm.core.dataset import Network
from jlsm.posterior.checks.bins import Bins
from jlsm.posterior.checks.paths import LONGEST_PATH, bundles, count_geodesics, shared_partners


class NetworkStatistics:
    """Computes the same named statistics for the observed ties and for each replicate.

    Attributes
    ----------
    steps : (statistic, group), about how far one tie moves each; NaN if no pair was observed
    names : those of the statistics of groups
    """

    def __init__(self, network: Network) -> None:
        self._network, self._pairs = network, network.pairs
        self._bundles, self._missing_back = bundles(self._pairs), network.missing.T.tocsr()
        self._missing = [_among(network.missing, nodes) for nodes in self._bundles]
        self._askable, askers = (self._pairs.others - network.missing.sum(axis=k) for k in (1, 0))
        self._senders, self._receivers = self._askable > 0, askers > 0
        counts = self._count(network.ties)
        self._bins = Bins.at_quantiles(counts["partners"], np.linspace(0.1, 0.9, 9))
        of_groups, has_pairs = self._of_groups(counts), self._by_group(self._askable) > 0
        self.names = list(of_groups)
        self.steps = np.where(has_pairs, [step for _, step in of_groups.values()], np.nan)

    def __call__(self, ties: sparse.csr_array) -> tuple[dict[tuple[str, str], float], np.ndarray]:
        """The value of each (check, statistic), and the (statistic, group) values of any groups."""
        counts = self._count(ties)
        of_groups = self._of_groups(counts) if self._network.group is not None else {}
        return self._of_all(counts), np.array([value for value, _ in of_groups.values()])

    def _by_group(self, of_nodes: np.ndarray) -> np.ndarray:
        return np.bincount(self._pairs.group, of_nodes)

    def _count(self, ties: sparse.csr_array) -> dict[str, np.ndarray]:
        """What the statistics are made of: by node, by tie, by length of path, or else by group."""
        sent = received = np.diff(ties.indptr).astype(int)
        mutual, returnable = sent, sent
        if self._network.directed:
            received = np.bincount(ties.indices, minlength=len(sent))
            mutual = ties.multiply(ties.T).sum(axis=1)
        if self._network.directed and self._missing_back.nnz:
            returnable = sent - ties.multiply(self._missing_back).sum(axis=1)
        closed, unseen = np.zeros((2, len(sent)))
        partners, geodesics = [], []
        for nodes, missing in zip(self._bundles, self._missing, strict=True):
            own, place = _among(ties, nodes), self._pairs.place[nodes]
            partners.append(shared_partners(own, own, place))
            closed[nodes] = _row_sums(own, partners[-1])
            unseen[nodes] = _row_sums(missing, shared_partners(own, missing, place))
            geodesics.append(count_geodesics(own, place))
        two_paths = self._by_group(sent * received - mutual)
        return {
            "sent": sent,
            "received": received,
            "partners": np.concatenate(partners),
            "geodesics": np.sum(geodesics, axis=0),
            "ties": self._by_group(sent),
            "mutual": self._by_group(mutual),
            "returnable": self._by_group(returnable),
            "two-paths": two_paths,
            "closed": self._by_group(closed),
            "closable": two_paths - self._by_group(unseen),
        }

    def _degrees(self, counts: dict[str, np.ndarray]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Each kind of degree, with the nodes that have one."""
        sent, received = (counts["sent"], self._senders), (counts["received"], self._receivers)
        if self._network.directed:
            return {"sd of out-degree": sent, "sd of in-degree": received}
        return {"sd of degree": sent}

    def _of_all(self, counts: dict[str, np.ndarray]) -> dict[tuple[str, str], float]:
        def share(part: str, whole: str) -> float:
            return counts[part].sum() / max(1, counts[whole].sum())

        values = {("degrees", "mean degree"): counts["sent"][self._senders].mean()}
        for name, (degree, counted) in self._degrees(counts).items():
            values["degrees", name] = degree[counted].std()
        isolated = (counts["sent"] + counts["received"] == 0)[self._senders | self._receivers]
        values["degrees", "share of isolates"] = isolated.mean()
        if self._network.directed:
            values["reciprocity", "share of ties returned"] = share("mutual", "returnable")
        values["transitivity", "share of two-paths closed"] = share("closed", "closable")
        # Dividing by the count under random ties with these degrees removes the density's noise.
        chance = np.sum((counts["two-paths"] / counts["ties"].clip(1)) ** 3)
        values["transitivity", "closure relative to chance"] = counts["closed"].sum() / (
            chance or 1
        )
        shares = self._bins.shares(counts["partners"])
        for label, part in zip(self._bins.labels, shares, strict=True):
            values["shared partners", label] = part
        pairs = 2 * self._pairs.count
        for length, count in enumerate(
            [*counts["geodesics"], pairs - counts["geodesics"].sum()], 1
        ):
            label = str(length) if length <= LONGEST_PATH else f"> {LONGEST_PATH} or no path"
            values["geodesics", label] = count / pairs
        return values

    def _of_groups(self, counts: dict[str, np.ndarray]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Each statistic's values and steps."""

        def share(part: np.ndarray, whole: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
            return part / whole.clip(1), step / whole.clip(1)

        directed = self._network.directed
        found = {"density": share(counts["ties"], self._by_group(self._askable), 2 - directed)}
        for name, (degree, counted) in self._degrees(counts).items():
            size, total, squares = (self._by_group(counted * degree**n) for n in range(3))
            found[name] = share(np.sqrt(size * squares - total**2), size, 2)
        if directed:
            found["ties returned"] = share(counts["mutual"], counts["returnable"], 2)
        found["two-paths closed"] = share(counts["closed"], counts["closable"], 6)
        return found


def _among(matrix: sparse.csr_array, nodes: np.ndarray) -> sparse.csr_array:
    return matrix if len(nodes) == matrix.shape[0] else matrix[nodes][:, nodes]


def _row_sums(matrix: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """The sum in each row of ``values``, which has one for each entry."""
    return np.diff(np.append(0, values.cumsum())[matrix.indptr])
