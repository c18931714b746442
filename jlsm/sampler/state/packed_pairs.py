"""The network as the tie kernel reads it: bits for each pair, and scaled covariates."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from jlsm.core.dataset import Network, TieTerm
from jlsm.core.pairs import PairSet
from jlsm.families.ties.binary import NODE_TERMS, TERM_KINDS, term_values
from jlsm.numerics.lanes import LANES, padded

# Enough pairs to centre and scale a covariate, at any size of network.
_SAMPLED_PAIRS = 1_000_000


class PackedPairs(NamedTuple):
    """A group has the nodes from its ``first_node`` on, and a square from its ``first_cell``.

    The square's side is whole lanes. A row of ``bits`` covers sixteen cells (i, k). For k below i,
    its entries tell whether i is tied to k and whether that was seen, and if the network is
    directed, the same from k to i. A term's value is multiplied by its ``term_scale`` and then
    loses its ``term_centre``. ``term_start`` is its place in ``term_values``: a row of nodes, or
    all the squares followed by their transposes. ``size`` counts the pairs.
    """

    size: int
    ties: int
    first_node: np.ndarray
    first_cell: np.ndarray
    bits: np.ndarray
    term_kind: np.ndarray
    term_start: np.ndarray
    term_values: np.ndarray
    term_centre: np.ndarray
    term_scale: np.ndarray


def _first_cells(pairs: PairSet) -> np.ndarray:
    return np.append(0, (padded(pairs.sizes) ** 2).cumsum())


def pack_bits(network: Network) -> np.ndarray:
    pairs, first_cell = network.pairs, _first_cells(network.pairs)
    bits = np.zeros((first_cell[-1] // LANES, 4 if network.directed else 2), np.uint16)
    row_cell = first_cell[pairs.group] + pairs.place * padded(pairs.sizes)[pairs.group]
    for word in range(padded(pairs.sizes.max()) // LANES):
        rows = np.flatnonzero(pairs.place > word * LANES)
        below = np.minimum(pairs.place[rows] - word * LANES, LANES)
        bits[row_cell[rows] // LANES + word, 1::2] = ((1 << below) - 1)[:, None]
    for flag, matrix in enumerate((network.ties, network.missing)):
        row, column = matrix.nonzero()
        kept = slice(None) if network.directed else row > column
        cell = row_cell[np.maximum(row, column)[kept]] + pairs.place[np.minimum(row, column)[kept]]
        place = (cell // LANES, flag + 2 * (row < column)[kept])
        np.bitwise_xor.at(bits, place, (1 << cell % LANES).astype(np.uint16))
    return bits


def _squares(term: TieTerm, pairs: PairSet, scale: float, centre: float) -> np.ndarray:
    squares = []
    for members in pairs.members():
        square = np.nan_to_num(term_values(term, members[:, None], members)) * scale - centre
        squares.append(np.pad(square.astype("f4"), (0, padded(len(members)) - len(members))))
    return np.concatenate([*(x.ravel() for x in squares), *(x.T.ravel() for x in squares)])


def _scaled(term: TieTerm, pairs: PairSet) -> tuple[np.ndarray, float, float, float]:
    """The stored values; the scale; the centre of the stored values, and that of the term."""
    values = term_values(term, *pairs.sample(_SAMPLED_PAIRS))
    two_valued = term.kind == "same" or np.isin(values, (0, 1)).all()
    scale = 1.0 if two_valued else 1 / (values.std() or 1.0)
    centre = scale * values.mean()
    if term.kind == "matrix":
        return _squares(term, pairs, scale, centre), scale, 0.0, centre
    if term.kind == "same":
        return np.pad(term.values, (0, LANES)), scale, centre, centre
    # Centring first saves single precision from values such as dates.
    stored = (term.values - term.values.mean()) * scale
    left = centre - len(NODE_TERMS.get(term.kind, ())) * scale * term.values.mean()
    return np.pad(stored, (0, LANES)), scale, left, centre


def pack_pairs(network: Network | None) -> tuple[PackedPairs, np.ndarray]:
    """The kernel's arrays, and the whole of what each scaled term lost to centring.

    The nodes must be in the order of their groups.
    """
    if network is None:
        network = Network(
            sparse.csr_array((1, 1), dtype=bool), sparse.csr_array((1, 1), dtype=bool)
        )
    terms = [_scaled(term, network.pairs) for term in network.terms]
    stored, scales, centres, losses = zip(*terms, strict=True) if terms else ((),) * 4
    pairs = PackedPairs(
        size=network.pairs.count,
        ties=network.ties.nnz // (2 - network.directed),
        first_node=network.pairs.start,
        first_cell=_first_cells(network.pairs),
        bits=pack_bits(network),
        term_kind=np.array([TERM_KINDS.index(term.kind) for term in network.terms], np.int64),
        term_start=np.cumsum([0, *map(len, stored)]),
        term_values=np.concatenate([np.zeros(0), *stored], dtype=np.float32),
        term_centre=np.array(centres, float),
        term_scale=np.array(scales, float),
    )
    return pairs, np.array(losses, float)
