"""Simulated classes, and fits whose draws are their true parameters."""

from dataclasses import replace

import numpy as np

from jlsm.simulation import simulate
from tests.posterior.oracle import oracle


def classes(sizes, items=3, dimension=1, *, seed=1, **options):
    options = {"sociality": (-1.5, -0.5)} | options
    return simulate(sum(sizes), items, dimension, groups=sizes, seed=seed, **options)


def shuffled(simulated, **options):
    """The true fit, with the classes' pupils mixed together."""
    true, order = simulated.truth.draw, np.random.default_rng(0).permutation(len(simulated.data))
    parts = {name: getattr(true, name)[0, order] for name in ("position", "sociality")}
    return oracle(replace(simulated, data=simulated.data.iloc[order]), **parts, **options)
