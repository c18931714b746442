import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import jlsm
from jlsm.io.archive import read_arrays
from jlsm.sampler.run import runner as running
from tests.test_model import SHORT, SIMULATED, assert_same_draws

POSIX = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and permissions")


def interrupt_after(monkeypatch, sweeps):
    """Send this process a real SIGINT from a worker, once a round goes past a sweep."""
    advance, sent = running.advance, threading.Lock()

    def interrupting(problem, schedule, gibbs, chain, until, *rest):
        if chain.state.counters[1] > sweeps and sent.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        return advance(problem, schedule, gibbs, chain, until, *rest)

    monkeypatch.setattr(running, "advance", interrupting)
    monkeypatch.setattr(running, "ROUND_SECONDS", 0.01)


@POSIX
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_leaves_no_worker_and_keeps_the_draws(monkeypatch, request, n_jobs):
    # A shell's background jobs ignore the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    model, threads = SIMULATED.model(), set(threading.enumerate())
    with monkeypatch.context() as patch:
        interrupt_after(patch, 200)
        with pytest.raises(KeyboardInterrupt, match="partial_fit"):
            model.fit(**SHORT | {"draws": 100_000}, n_jobs=n_jobs)
    for worker in set(threading.enumerate()) - threads:
        if "tqdm" not in worker.name:
            worker.join(2)
            assert not worker.is_alive()
    partial = model.partial_fit
    assert partial.run.stopped == "interrupted"
    whole = SIMULATED.model().fit(**SHORT | {"draws": partial.draws.dimension.shape[1] + 10})
    assert_same_draws(partial.extend(10, progress=False), whole)


# The process kills itself after the first checkpoint that has draws, however fast the machine.
SCRIPT = f"""
import os, signal, sys
import jlsm
from jlsm.io.checkpoint import Checkpoint
from jlsm.sampler.run import runner
write, runner.ROUND_SECONDS = Checkpoint.write, 0
def write_and_die(self, progress, now=False):
    if progress.kept:
        write(self, progress, True)
        os.kill(os.getpid(), signal.SIGKILL)
Checkpoint.write = write_and_die
simulated = jlsm.simulate(40, dict(gaussian=2, binary=2, ordinal=2), dimension=1, seed=1)
simulated.model().fit(**{SHORT}, n_jobs=1, checkpoint=sys.argv[1])
"""


@POSIX
def test_a_killed_run_resumes_with_the_draws_of_an_unbroken_one(tmp_path):
    unbroken, path = SIMULATED.model().fit(**SHORT, n_jobs=1), tmp_path / "run.nc"
    assert subprocess.run([sys.executable, "-c", SCRIPT, path]).returncode == -signal.SIGKILL
    *_, arrays = read_arrays(path, "checkpoint")
    assert 0 < arrays["draws/dimension"].shape[1] < SHORT["draws"]
    assert_same_draws(SIMULATED.model().fit(**SHORT, n_jobs=1, checkpoint=path), unbroken)


def test_a_checkpoint_serves_only_its_own_run(tmp_path):
    options = SHORT | {"checkpoint": tmp_path / "run.nc"}
    first = SIMULATED.model().fit(**options)
    assert_same_draws(SIMULATED.model().fit(**options | {"seed": None}), first)
    for model, changes, cause in [
        (SIMULATED.model(network=SIMULATED.network.iloc[1:]), {}, "other data"),
        (SIMULATED.model(data=SIMULATED.data.eval("y1 = 2 * y1")), {}, "other data"),
        (SIMULATED.model(dimension=1), {}, "another dimension"),
        (SIMULATED.model(), {"seed": 2}, "other arguments"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(**options | changes)
    assert_same_draws(SIMULATED.model().fit(**options), first)


def test_a_checkpoint_never_overwrites_another_file(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my notes")
    with pytest.raises(ValueError, match="not a jlsm checkpoint"):
        SIMULATED.model().fit(**SHORT, checkpoint=path)
    assert path.read_text() == "my notes"


@POSIX
def test_a_script_with_no_main_guard_runs_with_nowhere_to_write(tmp_path):
    package = shutil.copytree(
        Path(jlsm.__file__).parent, tmp_path / "jlsm", ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "script.py").write_text(
        "import jlsm\n"
        "fit = jlsm.simulate(30, 0, 1, seed=1).model().fit(draws=9, warmup=9, n_jobs=2)\n"
        "print(jlsm.__file__, fit.draws.dimension.shape)\n"
    )
    before = set(tmp_path.rglob("*"))
    # No user, not even root, can make a folder inside a file.
    blocked = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    command, environment = [sys.executable, "-B", "script.py"], os.environ | blocked
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.stdout == f"{package / '__init__.py'} (4, 9)\n", result.stderr
    assert set(tmp_path.rglob("*")) == before
