"""Fits in notebooks, pipes and containers, and on disks that fail."""

import errno
import io
import sys
import tracemalloc
import warnings
from dataclasses import replace
from pathlib import Path

import arviz as az
import matplotlib.pyplot as plt
import nbclient
import nbformat
import numpy as np
import psutil
import pytest

import jlsm
from jlsm import model
from jlsm.core import memory
from jlsm.io import checkpoint
from jlsm.sampler.run import plan
from jlsm.sampler.run import runner as running
from tests.test_model import SHORT, SIMULATED, assert_same_draws

plt.switch_backend("agg")
QUICK = SHORT | {"n_jobs": 1}


@pytest.fixture(scope="module")
def fit():
    return SIMULATED.model().fit(**QUICK)


def test_figures_and_the_bar_show_in_a_jupyter_kernel(fit, tmp_path, monkeypatch):
    fit.save(tmp_path / "fit.nc")
    monkeypatch.setenv("PYTHONPATH", str(Path(jlsm.__file__).parents[1]))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    cells = [
        "import jlsm\nfit = jlsm.load('fit.nc')\nfit.plot_loadings();",
        "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
        "fit.plot_map();",
        "fit.report('report.html')\nplt.plot([2, 1]);",
        "fit.extend(5, n_jobs=1);",
    ]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=600)
    pictures = [
        sum("image/png" in output.get("data", {}) for output in cell.outputs)
        for cell in notebook.cells
    ]
    assert pictures == [1, 1, 1, 1, 0]
    assert "sweeps" in str(notebook.cells[-1].outputs)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "progress", "shown"),
    [(Terminal, True, True), (Terminal, False, False), (io.StringIO, True, False)],
)
def test_the_bar_is_for_terminals(fit, monkeypatch, stream, progress, shown):
    monkeypatch.setattr(sys, "stderr", stream())
    fit.extend(5, n_jobs=1, progress=progress)
    assert bool(sys.stderr.getvalue()) == shown


def test_a_run_needs_no_stderr(fit, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert fit.extend(5, n_jobs=1).draws.dimension.shape == (3, 65)


def test_too_few_draws_warn_but_cross_validation_reports_them_itself(fit):
    with pytest.warns(jlsm.ConvergenceWarning, match="not converged"):
        SIMULATED.model().fit(**QUICK)
    with pytest.warns(jlsm.ConvergenceWarning, match="not converged"):
        fit.extend(5, n_jobs=1)
    with warnings.catch_warnings(action="error", category=jlsm.ConvergenceWarning):
        result = SIMULATED.model().cross_validate(2, seed=1, n_jobs=1, draws=10, warmup=20)
    assert "2 of the fits did not converge" in repr(result)


def test_the_energy_is_the_hamiltonian_and_arviz_plots_it():
    nodes = 40
    alone = jlsm.simulate(nodes, 0, 2, seed=1).model(dimension=2)
    sampled = alone.fit(**QUICK | {"draws": 400})
    statistics = sampled.run.statistics
    draws = sampled.sample()
    variance = np.einsum("dff->df", draws.position_covariance)[:, None]
    squares = (draws.position**2 / variance).sum(axis=(1, 2))
    spread = (draws.sociality - draws.sociality_mean[:, None]) ** 2 / draws.sociality_covariance
    prior = (squares + spread.sum(axis=(1, 2))).mean() / 2
    # The momenta add a half for each position and sociality.
    rest = statistics["energy"] + statistics["total_log_likelihood"]
    assert rest.mean() - prior == pytest.approx(3 * nodes / 2, abs=2)
    az.plot_energy(sampled.to_inference_data())
    assert any(axes.collections for axes in plt.gcf().axes)
    plt.close("all")


def test_a_fit_saved_without_energy_extends_and_exports():
    old = jlsm.load(Path(__file__).parent / "io" / "released" / "format_1.nc")
    statistics = old.extend(5, n_jobs=1).to_inference_data()["sample_stats"]
    assert "energy" not in statistics
    assert statistics.sizes["draw"] == 15


def test_a_disk_that_fills_does_not_cost_the_run(fit, monkeypatch, tmp_path):
    write, options = checkpoint.write_arrays, QUICK | {"checkpoint": tmp_path / "run.nc"}

    def write_once(path, *rest):
        if path.exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "write_arrays", write_once)
        patch.setattr(checkpoint, "_SECONDS_BETWEEN", 0)
        with pytest.warns(UserWarning, match="could not be written") as caught:
            assert_same_draws(SIMULATED.model().fit(**options), fit)
    assert sum("No space" in str(warning.message) for warning in caught) == 1
    assert_same_draws(SIMULATED.model().fit(**options), fit)


def test_a_checkpoint_that_cannot_be_written_fails_before_sampling(monkeypatch, tmp_path):
    monkeypatch.setattr(running, "advance", lambda *_: pytest.fail("sampling began"))
    with pytest.raises(FileNotFoundError, match="does not exist"):
        SIMULATED.model().fit(**QUICK, checkpoint=tmp_path / "absent" / "run.nc")


def test_a_checkpoint_ignores_last_digits_and_unmodelled_columns(fit, monkeypatch, tmp_path):
    options, build = QUICK | {"checkpoint": tmp_path / "run.nc"}, model.build_problem
    SIMULATED.model().fit(**options)

    def elsewhere(*arguments):
        problem = build(*arguments)
        priors = replace(
            problem.specification.priors,
            slab_scale=np.nextafter(problem.specification.priors.slab_scale, 9),
        )
        specification = replace(problem.specification, priors=priors)
        return replace(problem, specification=specification, guess=problem.guess * (1 + 1e-15))

    monkeypatch.setattr(model, "build_problem", elsewhere)
    monkeypatch.setattr(running, "advance", lambda *_: pytest.fail("sampling began again"))
    assert_same_draws(SIMULATED.model(data=SIMULATED.data.assign(note="x")).fit(**options), fit)
    with pytest.raises(ValueError, match="other priors"):
        SIMULATED.model(priors=jlsm.Priors(effect_variance=7.0)).fit(**options)


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        ("0::/", {"memory.max": "1000\n"}, 1000),
        ("0::/", {"memory.max": "max\n"}, None),
        ("0::/job/step", {"job/memory.max": "700", "job/step/memory.max": "max"}, 700),
        ("0::/job", {"job/memory.max": "900", "other/memory.max": "5"}, 900),
        ("5:cpu,cpuacct:/a\n4:memory:/docker/a:b", {"memory/memory.limit_in_bytes": "800"}, 800),
        ("4:memory:/job\n0::/", {"memory/job/memory.limit_in_bytes": "600"}, 600),
        ("4:memory:/", {"memory/memory.limit_in_bytes": str(2**63 - 4096)}, None),
        (None, {}, None),
    ],
)
def test_the_guard_respects_control_groups(monkeypatch, tmp_path, membership, files, limit):
    for name, text in (files | ({"cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    limit = limit or psutil.virtual_memory().total
    memory.require_memory(0.39 * limit, "It", "")
    with pytest.raises(ValueError, match="may use"):
        memory.require_memory(0.41 * limit, "It", "")


def test_gibbs_is_guarded_by_what_it_takes(monkeypatch):
    large = jlsm.simulate(600, 0, 1, seed=1).model(dimension=1)
    options = {"chains": 1, "draws": 4, "warmup": 0, "n_jobs": 1, "network_update": "gibbs"}
    assert "energy" not in large.fit(**options, seed=1).to_inference_data()["sample_stats"]
    sizes = []
    with monkeypatch.context() as patch:
        patch.setattr(plan, "require_memory", lambda size, *_: sizes.append(size))
        tracemalloc.start()
        large.fit(**options, seed=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert max(sizes) == pytest.approx(peak, rel=0.3)
    monkeypatch.setattr(memory, "memory_limit", lambda: peak)
    with pytest.raises(ValueError, match=r"Gibbs update of 600 nodes.*hmc"):
        large.fit(**options, seed=1)
