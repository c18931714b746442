"""Fits whose draws are a simulation's true parameters, so that no sampler is needed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from jlsm.core.draws import Draws, Run
from jlsm.core.specification import Specification
from jlsm.fit import Fit
from jlsm.posterior.prediction.observations import (
    item_names,
    observation_numbers,
    observed_nominations,
)

FIVE = {"gaussian": 2, "binary": 2, "ordinal": 2, "nominal": 1, "count": 1}
EVERYTHING = {
    "directed": True,
    "reciprocity": 1.5,
    "sociality": (-2, 0),
    "missing_answers": 0.1,
    "missing_ties": 0.1,
    "tie_effects": {"same(group)": 0.8, "absdiff(age)": -0.4},
    "covariate_effects": {"age": 0.4},
}


def dataset_of(simulated, **changes):
    return simulated.model(**changes).dataset


def observed(dataset):
    """Tables of the observed ties and answers, in the order of their replicates."""
    node, item = observation_numbers(dataset, "answers")
    answers = {"node": node, "item": item_names(dataset)[item], "value": dataset.answers.value}
    ties = observed_nominations(dataset.network).T
    return {
        "ties": pd.DataFrame(ties, columns=["source", "target", "value"]),
        "answers": pd.DataFrame(answers),
    }


def oracle(simulated, *, shape=(2, 10), noise=0.0, dataset=None, **parts):
    """``parts`` replace true parameters, and ``noise`` is added to each draw's positions."""
    true = simulated.truth.draw
    factors, roles = true.position.shape[-1], true.sociality.shape[-1]
    parts = {
        "position_mean": np.zeros(factors),
        "position_covariance": np.eye(factors),
        "sociality_mean": np.full(roles, -1.0),
        "sociality_covariance": np.array([[0.33, 0.16], [0.16, 0.33]])[:roles, :roles],
        "loading_covariance": np.empty((0, 0)),
    } | parts
    one = {name: part[0] for name, part in vars(true).items()} | parts
    draws = Draws.of(**{name: np.tile(x, shape + (1,) * np.ndim(x)) for name, x in one.items()})
    shaken = draws.position + noise * np.random.default_rng(0).normal(size=draws.position.shape)
    run = Run({}, (0,) * shape[0], (0, factors), "hmc", 7, 0, shape[1], 1, 0.0, 0.0, "draws", {})
    draws = replace(draws, position=shaken.astype(np.float32))
    return Fit(dataset or dataset_of(simulated), Specification(factors), draws, run)
