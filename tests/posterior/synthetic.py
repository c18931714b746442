"""Fits with a known truth, built without the sampler: each draw is shifted, turned and padded."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Answers, Covariate, Dataset, Item, Network, TieTerm
from jlsm.core.draws import Draws, Run
from jlsm.core.specification import Specification
from jlsm.families.items import FAMILIES, own_slices, predictor_slices
from jlsm.fit import Fit

MIXED = (
    Item("height", "gaussian"),
    Item("smokes", "binary", ("no", "yes")),
    Item("mood", "ordinal", ("low", "middling", "high")),
    Item("music", "ordinal", (1, 2, 3, 4)),
    Item("office", "nominal", ("north", "south", "west")),
    Item("visits", "count"),
)


def ordinal_items(count):
    return tuple(Item(f"q{j}", "ordinal", (1, 2, 3)) for j in range(count))


def synthetic(
    items=MIXED,
    *,
    nodes=30,
    dimension=2,
    counts=None,
    network=True,
    directed=False,
    covariates=False,
    position=None,
    loading=None,
    effect=None,
    noise=0.05,
    spike=False,
    shape=(2, 40),
    seed=0,
):
    """A fit and its truth. ``counts`` are the draws' dimensions; extra factors are weak noise."""
    rng = np.random.default_rng(seed)
    nodes = pd.RangeIndex(nodes) if isinstance(nodes, int) else nodes
    size, roles = len(nodes), network * (1 + directed)
    predictors = predictor_slices(items)[-1].stop if items else 0
    own = own_slices(items)[-1].stop if items else 0
    if position is None:
        position = rng.normal(size=(size, dimension)) * np.linspace(1.3, 0.8, dimension)
        position -= position.mean(axis=0)
    truth = SimpleNamespace(
        position=position,
        loading=rng.normal(0.3, 0.6, (predictors, dimension)) if loading is None else loading,
        intercept=rng.normal(0, 0.5, predictors),
        own=rng.normal(0, 0.2, own),
        sociality=rng.normal(-0.5, 0.5, (size, roles)),
        effect=rng.normal(0, 0.3, (predictors, int(covariates))) if effect is None else effect,
        tie_effect=np.full(int(network and covariates), 0.7),
        reciprocity=np.full(int(directed), 1.5),
    )
    counts = np.resize(dimension if counts is None else counts, shape)
    width = counts.max() + spike
    made = [_draw(truth, count, width, noise, spike, rng) for count in counts.ravel()]
    parts = {name: np.array([draw[name] for draw in made]) for name in made[0]}
    draws = Draws.of(**{name: x.reshape(*shape, *x.shape[1:]) for name, x in parts.items()})
    run = Run(
        statistics={"acceptance_rate": rng.uniform(size=shape), "diverging": np.zeros(shape, bool)},
        start_dimension=(0, 9)[: shape[0]],
        dimensions_reached=(0, max(9, int(counts.max()))),
        network_update="hmc",
        seed=2**100 + seed,
        warmup=10,
        sweeps=shape[1],
        thinning=1,
        warmup_seconds=0.5,
        sampling_seconds=1.5,
        stopped="draws",
        continuation={"chain/0": rng.integers(2**63, size=4).astype(np.uint64)},
    )
    specification = Specification(dimension if np.ptp(counts) == 0 else None)
    return Fit(_dataset(nodes, items, truth, directed, rng), specification, draws, run), truth


def _draw(truth, count, width, noise, spike, rng):
    def near(values):
        return values + noise * rng.normal(size=values.shape)

    def columns(values):
        weak = 0.1 * rng.normal(size=(len(values), width))
        filled = np.hstack([near(values)[:, :count], weak])[:, :width]
        return filled * (np.arange(width) < count + spike)

    roles, used = truth.sociality.shape[1], np.arange(width) < count + spike
    turn = np.eye(width)
    turn[:count, :count] = np.linalg.qr(rng.normal(size=(count, count))).Q
    if not roles:
        turn[:count, :count] *= rng.uniform(0.3, 3, count)
    position = columns(truth.position) @ turn
    loading = columns(truth.loading) @ np.linalg.inv(turn).T
    shift = rng.normal(0, 0.5, width) * used
    shared = rng.uniform(0.09, 0.11)
    return {
        "dimension": count,
        "position": (position + shift).astype(np.float32),
        "loading": loading.astype(np.float32),
        "intercept": near(truth.intercept) - loading @ shift,
        "covariate_effect": near(truth.effect),
        "offset": np.empty(0),
        "own": near(truth.own),
        "sociality": near(truth.sociality) - (position @ shift + shift @ shift / 2)[:, None],
        "reciprocity": near(truth.reciprocity),
        "tie_effect": near(truth.tie_effect),
        "position_mean": shift,
        "position_covariance": position.T @ position / len(position),
        "sociality_mean": np.full(roles, -0.5),
        "sociality_covariance": np.array([[0.25, shared], [shared, 0.16]])[:roles, :roles],
        **dict.fromkeys(["offset_variance", "intercept_mean", "intercept_variance"], np.empty(0)),
        "loading_mean": np.empty(0),
        "loading_covariance": np.empty((0, 0)),
    }


def _dataset(nodes, items, truth, directed, rng):
    size = len(nodes)
    age = rng.normal(size=size)
    eta = truth.intercept[:, None] + truth.loading @ truth.position.T
    eta = eta + truth.effect.sum(axis=1)[:, None] * age
    values = [
        FAMILIES[item.family].simulate(item, eta[None, rows], truth.own[None, own], rng)[0, 1:]
        for item, rows, own in zip(items, predictor_slices(items), own_slices(items), strict=True)
    ]
    answers = Answers(
        start=np.arange(len(items) + 1) * (size - 1),
        node=np.tile(np.arange(1, size), len(items)),
        value=np.concatenate([np.empty(0), *values]),
    )
    network = None
    if truth.sociality.size:
        logit = truth.sociality[:, :1] + truth.sociality[:, -1] + truth.position @ truth.position.T
        ties = (rng.logistic(size=logit.shape) < logit) & ~np.eye(size, dtype=bool)
        ties = ties if directed else np.triu(ties) | np.triu(ties).T
        missing = np.zeros_like(ties)
        missing[0, 1] = missing[1, 0] = True
        terms = (TieTerm("absdiff(age)", "absdiff", age, "age"),) * len(truth.tie_effect)
        network = Network(*map(sparse.csr_array, (ties & ~missing, missing)), directed, terms)
    covariates = (Covariate("age", age, "age"),) * truth.effect.shape[1]
    table = pd.DataFrame({"age": age}, index=nodes)
    return Dataset(nodes, items, answers, (network,) if network else (), covariates, table)
