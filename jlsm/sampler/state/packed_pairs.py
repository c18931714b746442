"""The network as the tie kernel reads it: bits for each pair, and scaled covariates."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from jlsm.core.dataset import Network, TieTerm
from jlsm.families.ties.binary import NODE_TERMS, TERM_KINDS, term_values
from jlsm.numerics.lanes import LANES, padded

# Enough pairs to centre and scale a covariate, at any size of network.
_SAMPLED_NODES = 1000


class PackedPairs(NamedTuple):
    """``bits[i, word]`` covers sixteen nodes k below i.

    Its entries tell whether i is tied to k and whether that was seen, and if the network is
    directed, the same from k to i. A term's value is multiplied by its ``term_scale`` and then
    loses its ``term_centre``. ``term_start`` is its place in ``term_values``: a row of nodes, or a
    matrix followed by its transpose.
    """

    bits: np.ndarray
    term_kind: np.ndarray
    term_start: np.ndarray
    term_values: np.ndarray
    term_centre: np.ndarray
    term_scale: np.ndarray


def pack_bits(network: Network) -> np.ndarray:
    nodes = network.ties.shape[0]
    words = padded(nodes) // LANES
    bits = np.zeros((padded(nodes), words, 4 if network.directed else 2), np.uint16)
    for word in range(words):
        below = np.clip(np.arange(nodes) - word * LANES, 0, LANES)
        bits[:nodes, word, 1::2] = ((1 << below) - 1)[:, None]
    for flag, matrix in enumerate((network.ties, network.missing)):
        row, column = matrix.nonzero()
        kept = slice(None) if network.directed else row > column
        later, earlier = np.maximum(row, column)[kept], np.minimum(row, column)[kept]
        place = (later, earlier // LANES, flag + 2 * (row < column)[kept])
        np.bitwise_xor.at(bits, place, (1 << earlier % LANES).astype(np.uint16))
    return bits


def _scaled(term: TieTerm, nodes: int) -> tuple[np.ndarray, float, float, float]:
    """The stored values; the scale; the centre of the stored values, and that of the term."""
    some = np.unique(np.linspace(0, nodes - 1, _SAMPLED_NODES).astype(int))
    values = term_values(term, some[:, None], some)[some[:, None] != some]
    two_valued = term.kind == "same" or np.isin(values, (0, 1)).all()
    scale = 1.0 if two_valued else 1 / (values.std() or 1.0)
    centre, spare = scale * values.mean(), padded(nodes) - nodes
    if term.kind == "matrix":
        matrix = np.pad((np.nan_to_num(term.values) * scale - centre).astype("f4"), (0, spare))
        return np.stack([matrix, matrix.T]).ravel(), scale, 0.0, centre
    if term.kind == "same":
        return np.pad(term.values, (0, spare)), scale, centre, centre
    # Centring first saves single precision from values such as dates.
    stored = (term.values - term.values.mean()) * scale
    left = centre - len(NODE_TERMS.get(term.kind, ())) * scale * term.values.mean()
    return np.pad(stored, (0, spare)), scale, left, centre


def pack_pairs(network: Network | None) -> tuple[PackedPairs, np.ndarray]:
    """The kernel's arrays, and the whole of what each scaled term lost to centring."""
    if network is None:
        network = Network(
            sparse.csr_array((1, 1), dtype=bool), sparse.csr_array((1, 1), dtype=bool)
        )
    terms = [_scaled(term, network.ties.shape[0]) for term in network.terms]
    stored, scales, centres, losses = zip(*terms, strict=True) if terms else ((),) * 4
    pairs = PackedPairs(
        bits=pack_bits(network),
        term_kind=np.array([TERM_KINDS.index(term.kind) for term in network.terms], np.int64),
        term_start=np.cumsum([0, *map(len, stored)]),
        term_values=np.concatenate([np.zeros(0), *stored], dtype=np.float32),
        term_centre=np.array(centres, float),
        term_scale=np.array(scales, float),
    )
    return pairs, np.array(losses, float)
