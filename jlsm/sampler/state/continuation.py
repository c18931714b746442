"""Chains' states as named arrays, which a later release can lay out in its own way.

Every array starts with the chains. Values and masses are in the sampler's units.
"""

from collections.abc import Sequence

import numpy as np

from jlsm.sampler.state.chain_state import DIMENSION, State, blank_state, with_capacity
from jlsm.sampler.state.layout import Layout
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import Problem

_NUMBERS = {
    "counters": ("dimension", "sweep", "lowest_dimension", "highest_dimension", "detours"),
    "log_likelihood": ("tie_log_likelihood", "answer_log_likelihood"),
    "tuning": ("step_size", "path_length", "boost_height", "boost_edge"),
}


def _stacked(states: Sequence[State]) -> State:
    return State(*map(np.stack, zip(*states, strict=True)))


def _views(layout: Layout, stacked: State) -> dict[str, np.ndarray]:
    views = {f"gain.{side}": stacked.gain[:, columns] for side, columns in layout.columns.items()}
    for field, names in _NUMBERS.items():
        views |= zip(names, getattr(stacked, field).T, strict=True)
    for kind, vectors in (("value", stacked.values), ("mass", stacked.mass)):
        views |= {f"{kind}.{name}": part for name, part in vars(Parts(layout, vectors)).items()}
    return {name: view for name, view in views.items() if view.size}


def name_states(layout: Layout, states: Sequence[State]) -> dict[str, np.ndarray]:
    capacity = max(state.counters[DIMENSION] for state in states)
    return _views(layout, _stacked([with_capacity(layout, state, capacity) for state in states]))


def restore_states(problem: Problem, named: dict[str, np.ndarray]) -> list[State]:
    """A part that ``named`` lacks is left as a new chain has it."""
    dimensions = named["dimension"]
    stacked = _stacked([blank_state(problem, dimensions.max())] * len(dimensions))
    for name, view in _views(problem.target.layout, stacked).items():
        view[...] = named.get(name, view).reshape(view.shape)
    return [State(*parts) for parts in zip(*stacked, strict=True)]
