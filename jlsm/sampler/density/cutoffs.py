"""What the cutoffs of those who used all their names add to the log prior.

The table holds a sender's sociality less its cutoff, so only the sociality's prior sees the cutoff.
A cutoff is a utility that the likelihood integrates over, so its own density is flat above 0.
"""

import numpy as np

from jlsm.numerics.buffers import add
from jlsm.numerics.compiling import kernel
from jlsm.numerics.lanes import LANES, cast, load, total, where
from jlsm.numerics.special import logistic, softplus
from jlsm.sampler.density.coded_ties import last_named_start
from jlsm.sampler.state.layout import Layout, row_start
from jlsm.sampler.state.packed_pairs import Relation
from jlsm.sampler.state.relations import CUTOFF_UNIT


@kernel
def add_cutoffs(
    layout: Layout, relation: Relation, values: np.ndarray, deviations: np.ndarray
) -> None:
    last, senders = last_named_start(layout, relation), relation.first_role * layout.first_predictor
    for node in range(0, layout.first_predictor, LANES):
        cutoff = CUTOFF_UNIT * softplus(load(values, last - layout.stride + node))
        add(deviations, senders + node, where(load(values, last + node) > 0.0, cutoff, 0.0))


@kernel
def cutoff_log_prior(
    layout: Layout, relation: Relation, values: np.ndarray, gradient: np.ndarray
) -> float:
    """The log Jacobian. The chain rule reads the senders' slopes, which must be their prior's."""
    last, senders = last_named_start(layout, relation), row_start(layout, relation.first_role)
    running = cast(0.0, values)
    for node in range(0, layout.first_predictor, LANES):
        entry, is_full = load(values, last - layout.stride + node), load(values, last + node) > 0.0
        rate = logistic(entry)
        slope = CUTOFF_UNIT * rate * load(gradient, senders + node) + 1.0 - rate
        add(gradient, last - layout.stride + node, where(is_full, slope, 0.0))
        running -= where(is_full, softplus(0.0 - entry), 0.0)
    return total(running)
