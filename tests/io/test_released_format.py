"""Files from earlier releases must keep opening, with the same meaning.

The kept fit is of simulated data. When the format's number rises, keep a file in the new one too:
``python -m tests.posterior.test_released_format``. Never replace the file of a released format.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jlsm
from jlsm.io.archive import FORMAT

FOLDER = Path(__file__).parent / "released"
NODES = ["李", "Ольга", *(f"pupil {number}" for number in range(14))]


def small_model(**options):
    """Every family, both kinds of covariate and directed ties, on one shared factor."""
    rng = np.random.default_rng(0)
    trait = rng.normal(size=len(NODES))
    noisy = trait + rng.normal(0, 0.5, (5, len(NODES)))
    data = pd.DataFrame(
        {
            "height": 160 + 8 * noisy[0],
            "smokes": np.where(noisy[1] > 0, "yes", "no"),
            "mood": pd.cut(noisy[2], 3, labels=["low", "middling", "high"]),
            "office": pd.qcut(noisy[3], 3, labels=["north", "south", "west"]).astype(str),
            "visits": pd.array([None, *rng.poisson(np.exp(noisy[4, 1:]))], dtype="Int64"),
            "age": rng.integers(13, 17, len(NODES)),
        },
        index=NODES,
    )
    ties = (rng.logistic(2 * np.outer(trait, trait) - 1) > 0) & ~np.eye(len(NODES), dtype=bool)
    formula = (
        "height ~ binary(smokes) + ordinal(mood) + nominal(office) + count(visits) + covariate(age)"
    )
    return jlsm.JLSM(ties, formula, data, ties="directed", tie_covariates="absdiff(age)", **options)


def meaning(fit):
    """Results that depend on the saved draws alone, and not on the choice of axes."""
    tables = {
        "dimension": fit.dimension_probabilities,
        "communalities": fit.communalities(),
        "thresholds": fit.thresholds(),
        "socialities": fit.socialities(),
        "tie_effects": fit.tie_effects(),
        "covariate_effects": fit.covariate_effects(),
    }
    return {name: table.to_numpy().tolist() for name, table in tables.items()}


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_file_opens(number):
    fit = jlsm.load(FOLDER / f"format_{number}.nc")
    found = meaning(fit)
    for name, expected in json.loads((FOLDER / f"format_{number}.json").read_text()).items():
        np.testing.assert_allclose(found[name], expected, atol=1e-4, err_msg=name)
    assert list(fit.positions().index) == NODES
    assert list(fit.dataset.table["mood"].cat.categories) == ["low", "middling", "high"]
    assert "reciprocity" in fit.summary()
    longer = fit.extend(30, progress=False)
    np.testing.assert_array_equal(longer.draws.reciprocity[:, :10], fit.draws.reciprocity)
    assert longer.run.statistics["acceptance_rate"][:, 10:].mean() > 0.7


if __name__ == "__main__":
    kept = small_model().fit(chains=2, draws=10, warmup=200, seed=1, n_jobs=1, progress=False)
    FOLDER.mkdir(exist_ok=True)
    kept.save(FOLDER / f"format_{FORMAT}.nc")
    (FOLDER / f"format_{FORMAT}.json").write_text(json.dumps(meaning(kept)) + "\n")
