import numpy as np
import pytest

from jlsm.numerics.lanes import padded
from jlsm.sampler.gibbs.regression import Links, Normal, regress
from tests.sampler.joint import LIMIT


@pytest.mark.parametrize(("overrelaxation", "rows"), [(0.0, 4), (0.8, 4), (0.8, 18)])
def test_a_draw_keeps_the_joint_distribution_and_reflects(overrelaxation, rows):
    """Columns come from the prior and answers from the columns. Row 1 is fixed at one."""
    rng, replicates, answers, weight = np.random.default_rng(1), 20_000, 9, 2.0
    free, width = np.delete(np.arange(rows), 1), padded(rows + 1)
    columns, partners = np.zeros((replicates, width)), np.zeros((answers, width))
    columns[:, free], columns[:, 1] = rng.normal(0.5, 1, (replicates, len(free))), 1
    partners[:, :rows] = rng.normal(0.3, 1, (answers, rows))
    values = rng.normal(columns @ partners.T, weight**-0.5)
    equations = np.eye(width)[free]
    equations[:, -1] = 0.5
    seen = np.arange(values.size, dtype=np.int32)
    links = Links(np.arange(replicates + 1) * answers, seen % answers, seen)
    observations = (np.full(values.size, weight), weight * values.ravel())
    prior, ties = Normal(free, equations, *np.zeros((2, replicates))), (np.zeros((0, 0)),) * 2
    drawn = columns.copy()
    regress(drawn, partners, links, observations, ties, prior, overrelaxation, rng)

    design = partners[:, free]
    precision = np.eye(len(free)) + weight * design.T @ design
    mean = (0.5 + weight * (values - partners[:, 1]) @ design) @ np.linalg.inv(precision)
    old, new = ((x[:, free] - mean) @ np.linalg.cholesky(precision) for x in (columns, drawn))
    identity, error = np.eye(len(free)), LIMIT * (2 / replicates) ** 0.5
    reflection = overrelaxation * answers / (answers + len(free))
    np.testing.assert_allclose(new.mean(axis=0), 0, atol=error)
    np.testing.assert_allclose(new.T @ new / replicates, identity, atol=error)
    np.testing.assert_allclose(new.T @ old / replicates, -reflection * identity, atol=error)
    assert (drawn[:, 1] == 1).all()
