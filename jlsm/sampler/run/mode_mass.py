"""Watch a chain for a while, to tell how probable its mode is.

A log-likelihood cannot rank modes: a factor of the items spends more parameters than one of the
ties. So the log mass is the mean log density plus an entropy, that of independent normals whose
precisions are the mean squared gradients. Leaving out their correlations makes it rough.
"""

from typing import NamedTuple

import numpy as np

from jlsm.sampler.density.workspace import make_workspace
from jlsm.sampler.moves.schedule import Schedule
from jlsm.sampler.moves.sweep import STATISTICS, prepare, run_sweeps
from jlsm.sampler.run.chain import Chain
from jlsm.sampler.state.chain_state import DIMENSION, SWEEP
from jlsm.sampler.state.layout import Layout, precision_entries
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import Target

_SWEEPS = 150
# The second is times the root of the parameters' number. On real networks, estimates for states
# between which a chain moves freely stayed within the sum.
_LEAST_ERROR, _GROWING_ERROR = 10.0, 1.5


class Mode(NamedTuple):
    """``log_mass`` lacks a constant that all modes share, and a difference may be ``error`` out."""

    log_mass: float
    error: float


def _log_normaliser(layout: Layout, parts: Parts) -> float:
    """What the energy leaves out of the log prior, of that which depends on the variances."""
    of_socialities = np.linalg.slogdet(parts.sociality_precision[precision_entries(layout)])[1]
    of_nodes = of_socialities - np.log(parts.position_variance).sum()
    of_items = np.log(parts.item_precision).sum() * len(parts.loading)
    of_items -= layout.predictors * np.log(parts.loading_variance).sum()
    return (layout.nodes * of_nodes + of_items) / 2


def watch(target: Target, schedule: Schedule, chain: Chain) -> Mode:
    """Sweeps change the chain in place. The model must have no traits, and no groups."""
    (state, rng), layout = chain, target.layout
    work, parts = make_workspace(target, state.counters[DIMENSION]), Parts(layout, state.values)
    sweep = prepare(target, state, work, schedule._replace(warmup=0))
    draw, statistics = np.zeros((1, len(state.values)), np.float32), np.zeros((1, len(STATISTICS)))
    density, squares = 0.0, np.zeros_like(state.values)
    for _ in range(_SWEEPS):
        density += _log_normaliser(layout, parts)
        run_sweeps(target, state, work, sweep, rng, state.counters[SWEEP] + 1, 1, draw, statistics)
        density -= statistics[0, STATISTICS.index("energy")]
        squares += work.first_gradient**2
    precisions = squares[work.inverse_mass > 0] / _SWEEPS
    return Mode(
        density / _SWEEPS - np.log(precisions).sum() / 2,
        _LEAST_ERROR + _GROWING_ERROR * np.sqrt(len(precisions)),
    )
