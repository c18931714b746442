"""Summaries of a network's shape, for posterior predictive checks.

Sets of nodes are rows of bits, so that exact counts stay cheap in dense and in large networks.
"""

import numpy as np
from scipy import sparse

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Network
from jlsm.posterior.checks.bins import Bins

_LONGEST_PATH = 6


class NetworkStatistics:
    """Computes the same named statistics for the observed ties and for each replicate."""

    def __init__(self, network: Network) -> None:
        self._directed, self._missing = network.directed, network.missing
        others = network.ties.shape[0] - 1
        self._senders, self._receivers = (network.missing.sum(axis=k) < others for k in (1, 0))
        self._bins = Bins.at_quantiles(shared_partners(network.ties), np.linspace(0.1, 0.9, 9))

    def __call__(self, ties: sparse.csr_array) -> dict[tuple[str, str], float]:
        """The value of each (check, statistic)."""
        nodes = ties.shape[0]
        sent, received = ties.sum(axis=1), ties.sum(axis=0)
        mutual = ties.multiply(ties.T).nnz if self._directed else ties.nnz
        partners = shared_partners(ties)
        values = {("degrees", "mean degree"): sent[self._senders].mean()}
        if self._directed:
            values["degrees", "sd of out-degree"] = sent[self._senders].std()
            values["degrees", "sd of in-degree"] = received[self._receivers].std()
        else:
            values["degrees", "sd of degree"] = sent[self._senders].std()
        isolated = (sent + received == 0)[self._senders | self._receivers]
        values["degrees", "share of isolates"] = isolated.mean()
        if self._directed:
            returnable = ties.nnz - ties.multiply(self._missing.T).nnz
            values["reciprocity", "share of ties returned"] = mutual / max(1, returnable)
        two_paths, closed = max(1.0, float(sent @ received - mutual)), float(partners.sum())
        closable = two_paths - shared_partners(ties, self._missing).sum()
        values["transitivity", "share of two-paths closed"] = closed / max(1, closable)
        # Dividing by the share under random ties with these degrees removes the density's noise.
        values["transitivity", "closure relative to chance"] = closed * (ties.nnz / two_paths) ** 3
        for label, share in zip(self._bins.labels, self._bins.shares(partners), strict=True):
            values["shared partners", label] = share
        for length, count in enumerate(count_geodesics(ties), start=1):
            label = str(length) if length <= _LONGEST_PATH else f"> {_LONGEST_PATH} or no path"
            values["geodesics", label] = count / (nodes * (nodes - 1))
        return values


def shared_partners(ties: sparse.csr_array, pairs: sparse.csr_array | None = None) -> np.ndarray:
    """For each tie, or each of ``pairs``, from i to k: how many j have ties i → j and j → k."""
    sender, receiver = (ties if pairs is None else pairs).nonzero()
    counts = np.zeros(len(sender), dtype=np.int64)
    if not len(counts):
        return counts
    source, target = (sender, receiver) if pairs is None else ties.nonzero()
    sent, received = _bits(source, target, ties), _bits(target, source, ties)
    for outgoing, incoming in zip(sent, received, strict=True):
        counts += np.bitwise_count(outgoing.take(sender) & incoming.take(receiver))
    return counts


def count_geodesics(ties: sparse.csr_array) -> np.ndarray:
    """The ordered pairs whose shortest path has length 1, 2, ..., and last all the others."""
    nodes, ties = ties.shape[0], ties.astype(bool)
    ties.eliminate_zeros()
    senders = np.flatnonzero(np.diff(ties.indptr))
    within = np.zeros(_LONGEST_PATH, dtype=np.int64)
    themselves = _bits(np.arange(nodes), np.arange(nodes), ties)
    for words in blocks(len(themselves), ties.nnz):
        reached = themselves[words]
        for step in range(_LONGEST_PATH):
            onward = reached.take(ties.indices, axis=1)
            reached[:, senders] |= np.bitwise_or.reduceat(onward, ties.indptr[senders], axis=1)
            within[step] += np.bitwise_count(reached).sum(dtype=np.int64)
    return np.diff(within, prepend=nodes, append=nodes**2)


def _bits(owner: np.ndarray, member: np.ndarray, ties: sparse.csr_array) -> np.ndarray:
    """Each node's set of members, shaped (64-bit word, node)."""
    nodes = ties.shape[0]
    bits = np.zeros((-(-nodes // 64), nodes), dtype=np.uint64)
    place = member.astype(np.int64) // 64 * nodes + owner
    np.add.at(bits.ravel(), place, np.uint64(1) << (member % 64).astype(np.uint64))
    return bits
