"""Files from earlier releases must keep opening, with the same meaning. ``kinds`` made them."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import jlsm
from jlsm.io.archive import FORMAT
from jlsm.sampler.state.chain_state import first_state
from jlsm.sampler.state.continuation import restore_states
from jlsm.sampler.state.parts import table_of
from jlsm.sampler.state.problem import build_problem
from jlsm.sampler.state.unpacking import orient_traits, unpack
from tests.io.kinds import FIRST_FORMAT, FOLDER, KINDS, NODES, fitted, meaning

pytestmark = pytest.mark.filterwarnings("ignore:jlsm 0.2.0 sampled BPMF")
FORMATS = range(1, FORMAT + 1)
FILES = [f"{number}/{kind}" for number in FORMATS for kind in KINDS if number >= FIRST_FORMAT[kind]]


def opened(name):
    return jlsm.load(FOLDER / f"{name}.nc"), json.loads((FOLDER / f"{name}.json").read_text())


def assert_means(fit, results):
    found = meaning(fit)
    for name, expected in results.items():
        np.testing.assert_allclose(found[name], expected, atol=1e-4, err_msg=name)


@pytest.mark.parametrize("name", FILES)
def test_a_released_file_reports_what_it_did(name):
    fit, record = opened(name)
    assert_means(fit, record["results"])
    assert record["priors"].items() <= vars(fit.priors).items()
    assert fit.specification.dimension == KINDS[name[2:]]().specification.dimension
    assert fit.specification.factorisation == KINDS[name[2:]]().specification.factorisation


def test_the_first_released_file():
    fit, results = opened("format_1")
    assert_means(fit, results)
    assert "reciprocity" in fit.summary()
    assert fit.extend(30, n_jobs=1).run.statistics["acceptance_rate"][:, 10:].mean() > 0.7


@pytest.mark.parametrize("name", FILES)
def test_the_saved_state_is_the_last_draw(name):
    fit, _ = opened(name)
    problem, named = build_problem(fit.dataset, fit.specification), fit.run.continuation
    values = np.array([state.values for state in restore_states(problem, named)])
    state, last = unpack(problem, values, named["dimension"]), fit.draws.at((slice(None), -1))
    parts = "position loading intercept covariate_effect offset own sociality reciprocity"
    parts += " similarity popularity curvature position_slope group_mean group_sociality"
    parts += " tie_weight tie_own cutoff last_named"
    orient_traits(problem, state)
    for part in (*parts.split(), "tie_effect", "sociality_mean", "sociality_covariance"):
        found = getattr(state, part)
        expected = getattr(last, part)[tuple(map(slice, found.shape))]
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4, err_msg=part)
    np.testing.assert_allclose(
        named["tie_log_likelihood"] + named["answer_log_likelihood"],
        fit.run.statistics["total_log_likelihood"][:, -1],
    )


def test_misweighted_row_offsets_are_announced_and_go_no_further():
    with pytest.warns(UserWarning, match="row offsets"):
        fit = jlsm.load(FOLDER / "1/bpmf.nc")
    problem = build_problem(fit.dataset, fit.specification)
    layout, fresh = problem.target.layout, first_state(problem, 2, np.random.default_rng(0))
    for state in (fresh, *restore_states(problem, fit.run.continuation)):
        np.testing.assert_array_equal(table_of(layout, state.values)[1][layout.offset_row], 1)


# With offsets the two releases made different runs, for the reason above.
@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS if kind != "bpmf" and FIRST_FORMAT[kind] == 1]
)
def test_the_migration_gives_what_format_2_saved_of_the_same_run(kind):
    old, new = (jlsm.load(FOLDER / number / f"{kind}.nc") for number in "12")
    assert old.specification == new.specification
    assert old.dataset.reading.keys() <= new.dataset.reading.keys()
    assert old.run.dimensions_reached == new.run.dimensions_reached
    np.testing.assert_equal(vars(old.draws), vars(new.draws))
    # The settings hold the seconds that each run took.
    np.testing.assert_equal(*(fit.run.continuation | {"settings": 0} for fit in (old, new)))


@pytest.mark.parametrize("name", FILES)
def test_a_released_file_extends_and_saves_again(name, tmp_path):
    fit, record = opened(name)
    fit.extend(100, n_jobs=1).save(tmp_path / "longer.nc")
    longer = jlsm.load(tmp_path / "longer.nc")
    statistics = longer.run.statistics
    np.testing.assert_array_equal(longer.draws.intercept[:, :10], fit.draws.intercept)
    np.testing.assert_array_equal(statistics["sweep"][:, 10:15], record["extension"]["sweep"])
    assert statistics["acceptance_rate"][:, 10:].mean() > 0.6


@pytest.mark.parametrize("number", FORMATS)
def test_labels_categories_and_dateutil_zones_come_back(number):
    table = jlsm.load(FOLDER / f"{number}/directed.nc").dataset.table
    assert list(table.index) == NODES
    assert list(table["mood"].cat.categories) == ["low", "middling", "high"]
    assert table["asked"].iloc[-1] == pd.Timestamp("2021-10-28 00:00+02:00")
    assert table["answered"].iloc[-1] == pd.Timestamp("2021-10-28 00:00+01:00")


def test_a_format_1_checkpoint_is_refused_and_left_alone(tmp_path):
    path = shutil.copy(FOLDER / "1/checkpoint.nc", tmp_path / "run.nc")
    with pytest.raises(ValueError, match=r"jlsm 0\.2"):
        fitted("items", checkpoint=path)
    assert path.read_bytes() == (FOLDER / "1/checkpoint.nc").read_bytes()
