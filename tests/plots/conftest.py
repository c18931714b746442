import matplotlib
import pandas as pd
import pytest
from matplotlib import pyplot

import jlsm

AWKWARD = [
    "cost in $ or US$",
    "$\\bad{$",
    "_курит",
    "<script>alert(1)</script>",
    "office",
    "visits",
]


@pytest.fixture(autouse=True)
def _off_screen():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="package")
def fit():
    """A short, unconverged fit with every family, directed ties and awkward labels."""
    items = {"gaussian": 2, "binary": 1, "ordinal": 1, "nominal": 1, "count": 1}
    simulated = jlsm.simulate(30, items, 2, levels=3, directed=True, sociality=(-1.5, 0), seed=1)
    data = simulated.data.set_axis(AWKWARD, axis=1)
    data["office"] = pd.factorize(data["office"])[0]
    data["office"] = data["office"].map({0: "_north", 1: "$5 to $10", 2: "<b>west</b>"})
    data["team"] = ["Red", "red ", "blue", None, "99"] * 6
    data["age"] = [*range(20, 49), 99]
    terms = ["gaussian", "gaussian", "binary", "ordinal", "nominal", "count"]
    attributes = " + ".join(f"{term}(`{name}`)" for term, name in zip(terms, AWKWARD, strict=True))
    options = {"ties": "directed", "missing_values": {"team": [99], "age": [99]}}
    model = jlsm.JLSM(simulated.network, attributes, data, dimension=2, **options)
    with pytest.warns(jlsm.ConvergenceWarning):
        return model.fit(chains=2, draws=100, warmup=100, seed=1, n_jobs=1, progress=False)
