"""The relations as the tie kernel reads them: each pair's bits or codes, and scaled covariates."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jlsm.core.dataset import Dataset, Network, TieTerm
from jlsm.core.memory import require_memory
from jlsm.core.pairs import PairSet
from jlsm.families.ties import ALL_FAMILIES, family_of
from jlsm.families.ties.marginal import MarginalFamily
from jlsm.families.ties.terms import NODE_TERMS, TERM_KINDS, term_values
from jlsm.numerics.compiling import inlined
from jlsm.numerics.lanes import LANES, padded
from jlsm.numerics.pointers import pointer

# Enough pairs to centre and scale a covariate, at any size of network.
_SAMPLED_PAIRS = 1_000_000


class Relation(NamedTuple):
    """A relation's places among the roles, the terms, the own parameters and the pairs' entries.

    Its entries are ``codes`` if it ``is_coded``, and otherwise ``bits``. ``cap`` numbers it among
    those that have one, and is otherwise −1.
    """

    number: int
    first_role: int
    roles: int
    first_term: int
    terms: int
    first_own: int
    first_entry: int
    is_coded: int
    cap: int
    family: int


class PackedPairs(NamedTuple):
    """A group has the nodes from its ``first_node`` on, and a square from its ``first_cell``.

    The square's side is whole lanes, and its cells (i, k) count for k below i. Sixteen cells have
    two words of ``bits``, which tell whether i is tied to k and whether that was seen, and if the
    relation is directed, two more from k to i. ``codes`` has all the squares from i to k, and if
    directed all those from k to i, with NaN for what was not seen.

    A term's value is multiplied by its ``term_scale`` and then loses its ``term_centre``.
    ``term_start`` is its place in ``term_values``: a row of nodes, or all the squares followed by
    their transposes. ``size`` counts the pairs of all relations. Under cap c, node i may have named
    any of ``named[first_named[c × nodes + i]:]`` last, up to the next node's first.
    """

    size: int
    ties: int
    relations: np.ndarray
    settings: np.ndarray
    first_node: np.ndarray
    first_cell: np.ndarray
    bits: np.ndarray
    codes: np.ndarray
    first_named: np.ndarray
    named: np.ndarray
    term_kind: np.ndarray
    term_start: np.ndarray
    term_values: np.ndarray
    term_centre: np.ndarray
    term_scale: np.ndarray


@inlined
def relation_at(pairs: PackedPairs, number: int) -> Relation:
    x = pointer(pairs.relations, number * pairs.relations.shape[1])
    return Relation(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9])


def relations_in(pairs: PackedPairs) -> list[Relation]:
    return [Relation(*row) for row in pairs.relations.tolist()]


def _first_cells(pairs: PairSet) -> np.ndarray:
    return np.append(0, (padded(pairs.sizes) ** 2).cumsum())


def _bits(network: Network) -> np.ndarray:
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
    return bits.ravel()


def _codes(network: Network, family: MarginalFamily) -> np.ndarray:
    what = f"The pairs of {len(network.pairs.group):,} nodes with values or a cap"
    require_memory(40 * _first_cells(network.pairs)[-1], what, "Fit a part, or plain ties.")
    outcomes = network.outcomes.astype(np.float32) + network.missing * np.float32(np.nan)
    ways: list[list[np.ndarray]] = [[] for _ in range(network.roles)]
    for start, stop in pairwise(network.pairs.start):
        square = family.coded(network, outcomes[start:stop, start:stop].toarray())
        for way, codes in zip(ways, (square, square.T), strict=False):
            cells = np.full((padded(stop - start),) * 2, np.nan, np.float32)
            np.copyto(cells[: len(codes), : len(codes)], codes, where=np.tri(len(codes), k=-1) > 0)
            way.append(cells.ravel())
    return np.concatenate([cells for way in ways for cells in way])


def pack_outcomes(relations: Sequence[Network]) -> dict[str, np.ndarray]:
    """The fields of ``PackedPairs`` that depend on which pairs are tied."""
    found: dict[str, list[np.ndarray]] = {"bits": [], "codes": []}
    rows, settings, named = [], [], [np.zeros(0, int)]
    counts, role, term, own = [np.zeros(1, int)], 0, 0, 0
    for number, network in enumerate(relations):
        family, settings_of, kind, cap = family_of(network), (0.0, 0.0), "bits", -1
        if isinstance(family, MarginalFamily):
            kind, settings_of, entries = "codes", family.settings(network), _codes(network, family)
        else:
            entries = _bits(network)
        if network.cap:
            cap, sent = len(counts) - 1, np.diff(network.ties.indptr)
            counts.append(sent * (sent == network.cap))
            named.append(network.ties.indices[(sent == network.cap).repeat(sent)])
        places = (role, network.roles, term, len(network.terms), own, sum(map(len, found[kind])))
        rows.append(Relation(number, *places, kind == "codes", cap, ALL_FAMILIES.index(family)))
        found[kind].append(entries)
        settings.append(settings_of)
        role, term = role + network.roles, term + len(network.terms)
        own += family.own_size(network)
    return {
        "relations": np.array(rows, np.int64).reshape(-1, len(Relation._fields)),
        "settings": np.array(settings, float).reshape(-1, 2),
        "bits": np.concatenate([np.zeros(0, np.uint16), *found["bits"]]),
        "codes": np.concatenate([np.zeros(0, np.float32), *found["codes"]]),
        "first_named": np.concatenate(counts).cumsum(),
        "named": np.concatenate(named, dtype=np.int64),
    }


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


def pack_pairs(dataset: Dataset) -> tuple[PackedPairs, np.ndarray]:
    """The kernel's arrays, and the whole of what each scaled term lost to centring.

    The nodes must be in the order of their groups.
    """
    relations, possible = dataset.relations, dataset.pairs
    terms = [term for network in relations for term in network.terms]
    scaled = [_scaled(term, possible) for term in terms]
    stored, scales, centres, losses = zip(*scaled, strict=True) if terms else ((),) * 4
    pairs = PackedPairs(
        size=possible.count * len(relations),
        ties=sum(network.ties.nnz // (2 - network.directed) for network in relations),
        first_node=possible.start,
        first_cell=_first_cells(possible),
        **pack_outcomes(relations),
        term_kind=np.array([TERM_KINDS.index(term.kind) for term in terms], np.int64),
        term_start=np.cumsum([0, *map(len, stored)]),
        term_values=np.concatenate([np.zeros(0), *stored], dtype=np.float32),
        term_centre=np.array(centres, float),
        term_scale=np.array(scales, float),
    )
    return pairs, np.array(losses, float)
