"""Under a cap: which of a node's names was the last, whose utility is its cutoff."""

import math

import numpy as np

from jlsm.families.ties.capped import LAST, NAMED
from jlsm.numerics.compiling import addressable, kernel
from jlsm.numerics.lanes import LANES, cast, store
from jlsm.numerics.pointers import Pointer, pointer, stack
from jlsm.sampler.density.coded_ties import call_family, complete_rows, last_named_start
from jlsm.sampler.density.products import BLOCK, PairRows
from jlsm.sampler.density.ties import BUFFER_ROWS, TILE, fill_shared, pair_rows, pair_tile
from jlsm.sampler.density.weights import fill_weights
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.state.chain_state import TIES, State
from jlsm.sampler.state.packed_pairs import Relation, relation_at
from jlsm.sampler.state.problem import Target

_ROOM = BUFFER_ROWS * LANES


@kernel
def _put_pair(
    target: Target,
    relation: Relation,
    factors: int,
    values: Pointer,
    buffer: Pointer,
    pair: tuple[int, int, int],
    cases: PairRows,
    lane: int,
) -> None:
    """Put a group's sender and nominee in two lanes: as its last name, and then as another."""
    layout, pairs, (group, sender, nominee) = target.layout, target.pairs, pair
    first, high, low = pairs.first_node[group], max(sender, nominee), min(sender, nominee)
    block, start = high - (high - first) % BLOCK, low - (low - first) % LANES
    tile, rows = (
        pair_tile(pairs, group, block, start, LANES),
        pair_rows(buffer, np.intp(LANES), False),
    )
    weights = pointer(buffer, BUFFER_ROWS * TILE)
    lopsided = fill_shared(layout, pairs, relation, factors, values, weights, tile, rows)
    complete_rows(layout, pairs, relation, values, tile, rows, lopsided)
    at, is_row = (high - block) * LANES + low - start, sender == high
    for case in range(lane, lane + 2):
        cases.forward[case] = rows.forward[at] if is_row else rows.reverse[at]
        cases.reverse[case] = rows.reverse[at] if is_row else rows.forward[at]
        cases.code[case] = LAST if case == lane else NAMED
        cases.reverse_code[case] = rows.reverse_code[at] if is_row else rows.code[at]


@addressable
def move_last_named(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """For each node that used all its names, a Metropolis step to one of them at random."""
    layout, pairs, values = target.layout, target.pairs, pointer(state.values, 0)
    buffer, unused = pointer(work.for_value.pair_buffer, 0), pointer(work.stripe_gradients, 0)
    room = stack(_ROOM, values)
    for entry in range(0, _ROOM, LANES):
        store(room, entry, cast(math.nan, room))
    cases, found = pair_rows(room, np.intp(LANES), False), room
    for number in range(layout.relations):
        relation, group = relation_at(pairs, number), 0
        if relation.cap < 0:
            continue
        last, address = (
            last_named_start(layout, relation),
            work.for_value.tie_kernels[relation.family],
        )
        first_named = pointer(pairs.first_named, relation.cap * layout.nodes)
        fill_weights(layout, values, factors, number, pointer(buffer, BUFFER_ROWS * TILE))
        for node in range(layout.nodes):
            group += node == pairs.first_node[group + 1]
            count = first_named[node + 1] - first_named[node]
            if count == 0:
                continue
            old = int(values[last + node]) - 1
            new = pairs.named[first_named[node] + int(rng.random() * count)]
            if new == old:
                continue
            for side, nominee in enumerate((old, new)):
                _put_pair(
                    target,
                    relation,
                    factors,
                    values,
                    buffer,
                    (group, node, nominee),
                    cases,
                    2 * side,
                )
            shape = (np.intp(1), np.intp(LANES))
            call_family(address, layout, pairs, relation, values, unused, cases, shape)
            gain = found[1] - found[0] + found[2] - found[3]
            if math.log(rng.random()) < gain:
                values[last + node] = new + 1
                state.log_likelihood[TIES] += gain
