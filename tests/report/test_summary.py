from dataclasses import replace

import numpy as np
import pandas as pd

from jlsm.core.dataset import Item
from jlsm.fit import Fit
from jlsm.posterior.display import as_text
from tests.posterior.synthetic import ordinal_items, synthetic


def test_what_is_unsettled_comes_first():
    fit, _ = synthetic(counts=[2] * 41 + [3] * 39)
    fit = Fit(fit.dataset, fit.specification, fit.draws, replace(fit.run, stopped="max_time"))
    text = str(fit.summary())
    assert fit.converged is False
    assert text.startswith("Not converged")
    assert 0 < text.index(fit.verdict.problems[0]) < text.index("Nodes: 30")
    assert "stopped at max_time" in text
    assert "extend() samples on" in text
    assert f"{fit.verdict.dimension_error[2]:.3f}" in text.split("Monte Carlo error\n")[-1]


def test_a_converged_directed_fit():
    fit, _ = synthetic(nodes=8, directed=True, covariates=True, shape=(2, 1000))
    text = str(fit.summary())
    assert fit.converged is True
    assert "Not converged" not in text
    assert "Fixed at 2." in text
    assert f" {fit.dataset.network.ties.sum()} ties" in text
    assert " 2 unobserved" in text
    for term, row in fit.tie_effects().iterrows():
        assert [term, *(f"{x:.3f}" for x in row)] in [line.split() for line in text.splitlines()]


def test_labels_are_escaped_in_html():
    fit, _ = synthetic((Item("<script>x</script>", "gaussian"), *ordinal_items(2)))
    html = fit.summary()._repr_html_()
    assert "<script>" not in html
    assert "&lt;script&gt;" in html


def test_a_long_list_of_items_is_cut():
    assert len(str(synthetic(ordinal_items(300))[0].summary()).splitlines()) < 100


def test_only_an_estimate_that_would_vanish_gets_an_exponent():
    effects = pd.DataFrame({"mean": [2e-5, -1e-4], "sd": [1e-5, 0.3]})
    assert as_text(effects).to_numpy().tolist() == [["2.0e-05", "1.0e-05"], ["0.000", "0.300"]]
    assert as_text(pd.DataFrame({"F1": [2e-5]})).to_numpy().tolist() == [["0.000"]]


def test_more_draws_are_not_advised_where_they_cannot_help():
    fit, _ = synthetic(nodes=8, directed=True, covariates=True, shape=(2, 1000))
    statistics = fit.run.statistics | {"diverging": np.ones((2, 1000), bool)}
    fit = Fit(fit.dataset, fit.specification, fit.draws, replace(fit.run, statistics=statistics))
    assert "more draws will not help" in fit.summary()
    assert "extend()" not in fit.summary()
