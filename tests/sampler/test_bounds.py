"""Short runs through every kernel. They prove most with NUMBA_BOUNDSCHECK=1, as CI runs them."""

import numpy as np
import pytest

from jlsm import JLSM, Priors
from tests.sampler.designs import DESIGNS

pytestmark = pytest.mark.bounds
SHORT = {"chains": 1, "warmup": 30, "draws": 30, "seed": 1, "progress": False}


def assert_runs(design, n_jobs=1, priors=None, **options):
    model = JLSM.from_dataset(DESIGNS[design](), priors=priors)
    fit = model.fit(start_dimension=17, n_jobs=n_jobs, **SHORT | options)
    assert np.isfinite(fit.run.statistics["total_log_likelihood"]).all()
    assert fit.run.dimensions_reached[0] < 17


@pytest.mark.parametrize("sparse_below", [0, 2])
@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_runs(monkeypatch, design, sparse_below):
    monkeypatch.setattr("jlsm.sampler.state.packed_answers.SPARSE_BELOW", sparse_below)
    assert_runs(design)


def test_stripes_run_in_threads(monkeypatch):
    monkeypatch.setattr("jlsm.sampler.density.workspace.STRIPED_FROM", 0)
    assert_runs("directed, two lanes", n_jobs=2)


def test_the_moves_of_large_networks_run(monkeypatch):
    monkeypatch.setattr("jlsm.sampler.moves.schedule._LARGE", 0)
    fit = JLSM.from_dataset(DESIGNS["directed groups"]()).fit(start_dimension=0, **SHORT)
    assert fit.run.dimensions_reached[1] > 0


def test_the_gibbs_update_runs_with_a_spike():
    assert_runs("joint", priors=Priors.paper(), network_update="gibbs")
