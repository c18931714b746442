"""One stride of a Hamiltonian path, at the cost of three gradients.

Both kinds are palindromes of shears, so they are reversible and preserve volume whatever the
gradient's accuracy. Each needs the gradient at its start, and leaves that at its end.
"""

import numpy as np

from jlsm.numerics.buffers import add, copy
from jlsm.numerics.compiling import kernel
from jlsm.numerics.lanes import LANES, load
from jlsm.sampler.density.log_posterior import fill_gradient
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.state.layout import factor_start
from jlsm.sampler.state.problem import Target

STAGES = 3
# Blanes, Casas and Sanz-Serna (2014): the least energy error on a normal posterior.
_OUTER_KICK, _OUTER_DRIFT = 0.11888010966548, 0.29619504261126


@kernel
def _kick(work: Workspace, length: int, time: float) -> None:
    for entry in range(0, length, LANES):
        add(work.momentum, entry, load(work.gradient, entry) * time)


@kernel
def _drift(target: Target, work: Workspace, factors: int, along: np.ndarray, time: float) -> float:
    """Move, and renew the gradient. Returns the log prior."""
    for entry in range(0, factor_start(target.layout, factors), LANES):
        velocity = load(along, entry) * load(work.inverse_mass, entry)
        add(work.proposal, entry, velocity * time)
    return fill_gradient(target, work, factors)


@kernel
def three_stage(target: Target, work: Workspace, factors: int, time: float) -> float:
    """The longest strides where the fastest oscillation limits them. Returns the log prior."""
    length = factor_start(target.layout, factors)
    _kick(work, length, time * _OUTER_KICK)
    _drift(target, work, factors, work.momentum, time * _OUTER_DRIFT)
    _kick(work, length, time * (0.5 - _OUTER_KICK))
    _drift(target, work, factors, work.momentum, time * (1 - 2 * _OUTER_DRIFT))
    _kick(work, length, time * (0.5 - _OUTER_KICK))
    prior = _drift(target, work, factors, work.momentum, time * _OUTER_DRIFT)
    _kick(work, length, time * _OUTER_KICK)
    return prior


@kernel
def force_gradient(target: Target, work: Workspace, factors: int, time: float) -> float:
    """Fourth order, by a middle kick that is measured a little uphill. Returns the log prior.

    With items alone, each loading sets the stiffness of every position, and a second-order error
    in that grows with the number of people. So does that of a large network.
    """
    length = factor_start(target.layout, factors)
    _kick(work, length, time / 6)
    _drift(target, work, factors, work.momentum, time / 2)
    copy(work.proposal, work.midpoint, length)
    _drift(target, work, factors, work.gradient, time * time / 24)
    copy(work.midpoint, work.proposal, length)
    _kick(work, length, time * 2 / 3)
    prior = _drift(target, work, factors, work.momentum, time / 2)
    _kick(work, length, time / 6)
    return prior
