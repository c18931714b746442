"""Each item's own multiple of the precision of its loadings."""

import numpy as np

from jlsm.numerics.compiling import addressable
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.state.chain_state import State
from jlsm.sampler.state.layout import LOADING_VARIANCE, factor_start
from jlsm.sampler.state.problem import Target


@addressable
def draw_item_precisions(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """Gamma, with shape (degrees + loadings) / 2 and rate (degrees + Σ loading² / variance) / 2."""
    layout, values, degrees = target.layout, state.values, target.factors.loading_degrees
    for item in range(len(target.items.cells)):
        first, stop = target.items.predictor[item], target.items.predictor[item + 1]
        squares = degrees
        for row in range(factor_start(layout, 0), factor_start(layout, factors), layout.stride):
            variance = values[row + layout.stride + LOADING_VARIANCE]
            for predictor in range(first, stop):
                squares += values[row + layout.first_predictor + predictor] ** 2 / variance
        loadings = factors * (stop - first) * target.traits.is_open[first]
        precision = 2 * rng.standard_gamma((degrees + loadings) / 2) / squares
        for predictor in range(first, stop):
            values[layout.item_precision + predictor] = precision
