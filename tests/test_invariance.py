"""Changes to the data that mean nothing must change nothing, beyond Monte Carlo error."""

import numpy as np
import pandas as pd
import pytest

from jlsm import JLSM, simulate

SIMULATED = simulate(
    40, {"gaussian": 2, "binary": 2, "ordinal": 2, "nominal": 1}, 2, seed=5, missing_answers=0.1
)
RUN = {"chains": 2, "warmup": 1000, "draws": 10_000, "seed": 1, "progress": False, "n_jobs": 1}


def results(model):
    fit = model.fit(**RUN)
    nodes = SIMULATED.data.index
    return {
        "ties": fit.predict_ties().loc[nodes, nodes],
        "answers": fit.predict_attributes().loc[nodes].drop(columns="y7"),
        "dimension": fit.dimension_probabilities.reindex(range(8), fill_value=0),
    }


@pytest.fixture(scope="module")
def plain():
    return results(SIMULATED.model())


def assert_same(changed, plain):
    for name, tolerance in (("ties", 0.02), ("answers", 0.05), ("dimension", 0.06)):
        np.testing.assert_allclose(changed[name], plain[name], atol=tolerance, err_msg=name)


def test_units_of_a_gaussian_item(plain):
    changed = results(SIMULATED.model(data=SIMULATED.data.eval("y1 = 1e9 - 2500 * y1")))
    changed["answers"]["y1"] = (1e9 - changed["answers"]["y1"]) / 2500
    assert_same(changed, plain)


def test_reversing_an_ordinal_item(plain):
    changed = results(SIMULATED.model(data=SIMULATED.data.assign(y5=6 - SIMULATED.data["y5"])))
    changed["answers"]["y5"] = 6 - changed["answers"]["y5"]
    assert_same(changed, plain)


def test_order_of_the_rows(plain):
    data, network = (
        part.sample(frac=1, random_state=0) for part in (SIMULATED.data, SIMULATED.network)
    )
    assert_same(results(SIMULATED.model(data=data, network=network)), plain)


def test_order_of_nominal_levels(plain):
    levels = sorted(SIMULATED.data["y7"].dropna().unique().tolist())
    others = SIMULATED.attributes.partition("nominal")[0]
    formula = f"{others}nominal(y7, levels={levels[2:] + levels[:2]})"
    assert_same(results(SIMULATED.model(attributes=formula)), plain)


def test_long_format_gives_the_draws_of_wide_format():
    long = SIMULATED.data.rename_axis("id").reset_index().melt("id")
    model = JLSM(
        SIMULATED.network, SIMULATED.attributes, long, id="id", item="variable", answer="value"
    )
    short = RUN | {"draws": 20, "warmup": 50}
    pd.testing.assert_frame_equal(
        model.fit(**short).predict_ties(),
        SIMULATED.model().fit(**short).predict_ties(),
        check_names=False,
    )


def test_sparse_storage_gives_the_posterior_of_a_full_table(plain, monkeypatch):
    monkeypatch.setattr("jlsm.sampler.state.packed_answers.SPARSE_BELOW", 2)
    assert_same(results(SIMULATED.model()), plain)
