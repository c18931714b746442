"""A fit in groups with a known truth, built without the sampler.

Items measure the first column, in which groups differ and which ties ignore in the data. Two more
are in the ties alone, and sex splits each group along the first of them.
"""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import sparse

import jlsm
from jlsm.core.draws import Draws
from jlsm.fit import Fit
from tests.posterior.synthetic import synthetic


def centred(values, group):
    table = pd.DataFrame(values)
    return (table - table.groupby(group).transform("mean")).to_numpy().reshape(values.shape)


def grouped(trait=False, turned=True, shape=(2, 20)):
    """Unless ``turned``, groups are only reflected, as factors of unequal strength leave them."""
    rng = np.random.default_rng(0)
    sizes = np.arange(20, 32)
    group = rng.permutation(np.arange(12).repeat(sizes))
    nodes, girl = len(group), rng.random(len(group)) < 0.5
    within = rng.normal(size=(nodes, 3)) * [0.7, 0.5, 0.8]
    within[:, 1] += (2 * girl - 1) * rng.choice([-1.3, 1.3], 12)[group]
    # Uncorrelated in the sample, so that the true axes are the principal ones.
    basis, lengths = np.linalg.qr(centred(within, group))
    within = basis * lengths.diagonal()
    mean = np.linspace(-1.1, 1.1, 12)
    truth = SimpleNamespace(
        group=group,
        within=within,
        mean=mean,
        whole=within[:, 0] + mean[group],
        loading=np.outer([1.0, 0.8, 0.9, 0.7], [1, 0, 0]),
        sociality=rng.normal(-0.7, 0.3, nodes) + rng.normal(0, 0.4, 12)[group],
    )
    logit = truth.sociality[:, None] + truth.sociality + within[:, 1:] @ within[:, 1:].T
    ties = np.triu((rng.logistic(size=logit.shape) < logit) & (group[:, None] == group), 1)
    answers = np.outer(truth.whole, truth.loading[:, 0]) + rng.normal(size=(nodes, 4))
    data = pd.DataFrame(answers, columns=list("abcd")).assign(
        room=[f"r{code:02}" for code in group],
        school=np.where(group < 6, "east", "west"),
        sex=np.where(girl, "girl", "boy"),
        noise=rng.normal(size=nodes),
    )
    model = jlsm.JLSM(
        sparse.csr_array(ties | ties.T),
        "gaussian(a, b, c, d)",
        data,
        groups="room",
        dimension=3 - trait,
        traits="mood =~ a + b + c + d" if trait else None,
    )
    order = [int(label[1:]) for label in model.dataset.groups.labels]
    truth.group, truth.mean = model.dataset.groups.code, mean[order]
    made = [_draw(truth, int(trait), turned, rng) for _ in range(np.prod(shape))]
    parts = {name: np.array([draw[name] for draw in made]) for name in made[0]}
    draws = Draws.of(**{name: x.reshape(*shape, *x.shape[1:]) for name, x in parts.items()})
    run = replace(synthetic(shape=shape)[0].run, statistics={})
    return Fit(model.dataset, model.specification, draws, run), truth


def _draw(truth, traits, turned, rng):
    def turn(size):
        return np.linalg.qr(rng.normal(size=(size, size))).Q * rng.choice([-1, 1], size)

    group, count = truth.group, len(truth.mean)
    scores = truth.within + rng.normal(0, 0.03, truth.within.shape)
    turns = np.array([turn(2) if turned else np.diag(rng.choice([-1, 1], 2)) for _ in range(count)])
    scores[:, 1:] = np.einsum("nf,nfg->ng", scores[:, 1:], turns[group])
    shift = (rng.normal(0, 0.2, (count, 3)) * [0, 1, 1])[group]
    sociality = truth.sociality - np.vecdot(scores + shift / 2, shift)
    means = np.column_stack([truth.mean, rng.normal(0, 0.7, (count, 2))])
    whole = np.eye(3)
    whole[traits:, traits:] = turn(3 - traits)
    loading = truth.loading + rng.normal(0, 0.02, (4, 3)) * [1, 1 - traits, 1 - traits]
    return {
        "dimension": np.int64(3 - traits),
        "position": ((scores + shift + means[group]) @ whole).astype(np.float32),
        "loading": (loading @ whole).astype(np.float32),
        "intercept": rng.normal(0, 0.02, 4),
        "own": rng.normal(0, 0.02, 4),
        "sociality": sociality[:, None].astype(np.float32),
        "similarity": np.ones(traits),
        "popularity": np.zeros((1, traits)),
        "curvature": np.zeros((1, traits)),
        "position_mean": np.zeros(3),
        "position_covariance": whole.T @ np.diag([1, 2, 1.5]) @ whole,
        "sociality_mean": np.array([-0.7]),
        "sociality_covariance": np.array([[0.09]]),
        "group_mean": (means @ whole).astype(np.float32),
        "between_covariance": whole.T @ np.diag([0.5, 0.5, 0.5]) @ whole,
        "group_sociality": rng.normal(0, 0.4, count),
        "group_sociality_variance": np.array([0.16]),
        "size_effect": np.array([-0.5]),
    }
