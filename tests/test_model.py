import threading
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest

import jlsm
from jlsm import JLSM, ConvergenceWarning, Priors, simulate
from jlsm.sampler.run import plan
from jlsm.sampler.run import runner as running

SIMULATED = simulate(40, {"gaussian": 2, "binary": 2, "ordinal": 2}, dimension=1, seed=1)
SHORT = {"chains": 3, "warmup": 120, "draws": 60, "seed": 1, "progress": False}


def assert_same_draws(one, other):
    for name, part in vars(one.draws).items():
        np.testing.assert_array_equal(part, getattr(other.draws, name), err_msg=name)


@pytest.fixture(scope="module")
def short_fit():
    return SIMULATED.model().fit(**SHORT, n_jobs=1)


@pytest.mark.parametrize("update", ["hmc", "gibbs"])
def test_a_seed_gives_the_same_draws_at_any_n_jobs_and_round_length(update, monkeypatch):
    options = SHORT | {"network_update": update}
    alone = SIMULATED.model().fit(**options, n_jobs=1)
    monkeypatch.setattr(running, "ROUND_SECONDS", 0.002)
    assert_same_draws(SIMULATED.model().fit(**options, n_jobs=2), alone)
    other = SIMULATED.model().fit(**options | {"seed": 2})
    assert not np.array_equal(other.draws.sociality, alone.draws.sociality)


def test_chains_use_every_core_unless_joblib_is_told_otherwise(monkeypatch):
    threads, advance = set(), running.advance
    monkeypatch.setattr(
        running, "advance", lambda *a: threads.add(threading.current_thread()) or advance(*a)
    )
    with joblib.parallel_config(n_jobs=1):
        SIMULATED.model().fit(**SHORT)
    assert threads == {threading.current_thread()}
    SIMULATED.model().fit(**SHORT)
    assert len(threads) > 1 or joblib.cpu_count() == 1


def test_threads_within_a_chain_change_no_draw(monkeypatch):
    monkeypatch.setattr("jlsm.sampler.density.workspace.STRIPED_FROM", 0)
    stripes = []
    stripe = jlsm.sampler.density.crew._stripe
    monkeypatch.setattr(
        "jlsm.sampler.density.crew._stripe", lambda *a: stripes.append(1) or stripe(*a)
    )
    options = SHORT | {"chains": 1, "warmup": 30, "draws": 10}
    alone = SIMULATED.model().fit(**options, n_jobs=1)
    assert not stripes
    assert_same_draws(SIMULATED.model().fit(**options, n_jobs=3), alone)
    assert stripes


def test_a_dask_cluster_gives_the_same_draws(short_fit):
    from distributed import Client, LocalCluster, get_task_stream

    with (
        LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
        get_task_stream() as stream,
    ):
        fit = SIMULATED.model().fit(**SHORT)
    assert any("advance" in str(task["key"]) for task in stream.data)
    assert_same_draws(fit, short_fit)


def test_the_default_run_stops_once_it_has_converged(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    fit = SIMULATED.model().fit(seed=1)
    table = fit.diagnostics().drop("dimension")
    assert fit.converged
    assert fit.run.stopped == "converged"
    assert table["r_hat"].max() <= 1.01
    assert table["ess_bulk"].min() >= 400
    assert fit.verdict.dimension_error.max() <= 0.02
    assert fit.run.start_dimension == (0, 15, 4, 9)
    assert "Converged" in capsys.readouterr().err


def test_a_spent_budget_is_said_first_and_memory_stays_bounded(monkeypatch):
    monkeypatch.setattr(plan, "MOST_SWEEPS", 900)
    monkeypatch.setattr(plan, "MOST_DRAWS", 70)
    with pytest.warns(ConvergenceWarning, match="not converged"):
        fit = SIMULATED.model().fit(seed=1, progress=False)
    assert (fit.converged, fit.run.stopped) == (False, "budget")
    assert 35 <= fit.draws.dimension.shape[1] <= 70
    assert set(np.diff(fit.run.statistics["sweep"]).flat) == {fit.run.thinning}
    assert "not converged" in str(fit.summary()).lower()[:100]


def test_max_time_stops_a_run_that_would_take_hours():
    fit = SIMULATED.model().fit(**SHORT | {"warmup": 10**9, "draws": 10**5}, max_time=0.3)
    assert fit.run.stopped == "max_time"
    assert 4 <= fit.draws.dimension.shape[1] < 10**5


def test_extending_gives_the_draws_of_one_longer_run(short_fit, tmp_path):
    SIMULATED.model().fit(**SHORT | {"draws": 25}).save(tmp_path / "fit.nc")
    assert_same_draws(jlsm.load(tmp_path / "fit.nc").extend(35, progress=False), short_fit)


def test_extending_automatically_reaches_convergence(short_fit):
    assert not short_fit.converged
    assert short_fit.extend(progress=False).converged


def test_data_may_come_with_fit_and_nothing_of_the_callers_changes(short_fit):
    network, data = SIMULATED.network.copy(), SIMULATED.data.copy()
    model = JLSM(network, SIMULATED.attributes)
    with pytest.raises(ValueError, match="has no data"):
        model.fit()
    assert_same_draws(model.fit(data, **SHORT), short_fit)
    assert "No data yet" in repr(model)
    pd.testing.assert_frame_equal(network, SIMULATED.network)
    pd.testing.assert_frame_equal(data, SIMULATED.data)


def test_the_papers_priors_keep_one_spike_column_after_the_others():
    draws = SIMULATED.model(priors=Priors.paper()).fit(**SHORT).sample()
    variances = np.einsum("dff->df", draws.position_covariance)
    assert np.allclose(variances[np.arange(len(variances)), draws.dimension], 0.1)
    assert ((variances > 0).sum(axis=1) == draws.dimension + 1).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chains": 0}, "chains must be a whole number"),
        ({"draws": "many"}, 'draws must be "auto" or a whole number'),
        ({"draws": 10**12}, "GB.*fewer draws"),
        ({"warmup": -1}, "warmup must be"),
        ({"seed": 1.5}, "seed must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"max_time": 0}, "max_time must be"),
        ({"network_update": "nuts"}, '"hmc" or "gibbs"'),
        ({"start_dimension": [1] * 5}, "from 1 to 4 values"),
        ({"start_dimension": -1}, "start_dimension must be"),
    ],
)
def test_bad_arguments_are_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        SIMULATED.model().fit(**options)


def test_impossible_models_are_refused_with_the_way_out():
    with pytest.raises(ValueError, match='dimension must be "auto" or'):
        SIMULATED.model(dimension=2.5)
    with pytest.raises(TypeError, match=r"Priors\.paper\(\)"):
        SIMULATED.model(priors="paper")
    with pytest.raises(ValueError, match="needs a fixed dimension"):
        SIMULATED.model(priors=Priors(factors="normal-wishart"))
    with pytest.raises(ValueError, match="slab_scale must be positive"):
        Priors(slab_scale=-1)
    with pytest.raises(ValueError, match="cannot take count items or directed ties"):
        simulate(20, {"count": 2}, directed=True, seed=1).model().fit(network_update="gibbs")


@pytest.mark.parametrize("name", ["french_elite", "facebook_414", "glasgow"])
def test_public_networks_fit_straight_from_their_files(shared, name):
    from benchmarks.public_data import GLASGOW

    edges, nodes = (
        pd.read_csv(shared / "data" / name / f"{part}.csv") for part in ("edges", "nodes")
    )
    formula, ties = (GLASGOW, "either") if name == "glasgow" else ('binary("*")', None)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", ConvergenceWarning)
        fit = JLSM(edges, formula, nodes, id="id", ties=ties).fit(**SHORT | {"warmup": 400})
    assert len(fit.dataset.items) == nodes.shape[1] - 1
    assert fit.predict_ties(edges).mean() > 2 * np.nanmean(fit.predict_ties())
