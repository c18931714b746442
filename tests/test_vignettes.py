"""Run the code that users are shown: the vignettes, the README and the docstrings' examples."""

import doctest
import importlib
import re
from pathlib import Path

import joblib
import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import jlsm
from benchmarks.make_classes import make_classes
from benchmarks.make_school import make_school
from jlsm.posterior.likeness import correlation_across
from jlsm.posterior.tables.baselines import baselines

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
VIGNETTES = sorted(set((ROOT / "vignettes").glob("*.md")) - {ROOT / "vignettes" / "README.md"})
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in (ROOT / "jlsm").rglob("*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    with joblib.parallel_config(n_jobs=1):
        yield
    pyplot.close("all")


def run_page(page):
    """The page's variables after all its blocks. A traceback has the page's own line numbers."""
    text, names = page.read_text(encoding="utf-8"), {}
    blocks = list(BLOCK.finditer(text))
    assert blocks, f"{page.name} has no python block"
    for block in blocks:
        above = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(above + block[1], str(page), "exec"), names)
    for written in re.findall(r'\.(?:savefig|report|save|to_csv)\("([^"]+)"', text):
        assert Path(written).stat().st_size > 0
    return names


def claims_of_first_analysis(names):
    fit, traits = names["fit"], ["study", "sport"]
    likeness, effects = names["likeness"].loc[traits], names["effects"]
    true_scores = make_school()[2].loc[fit.dataset.nodes, traits].to_numpy()
    truth = correlation_across(fit.dataset.network.ties, true_scores[None])[0]
    assert (abs(likeness["mean"] - truth) < 3 * likeness["sd"]).all()
    assert likeness["mean"].between(0.35, 0.5).all()
    assert (baselines(fit)["sum_score"] < likeness["mean"]).all()
    assert all(f"Tied people are alike in {trait}" in fit.summary() for trait in traits)
    similarity = effects.xs("similarity", level="effect")
    assert (similarity["lower"] > 0).all()
    assert np.exp(2 * similarity["mean"]).between(2, 4).all()
    absent = effects.drop("similarity", level="effect")
    assert set(absent.index.get_level_values("effect")) == {"popularity", "sex[girl]"}
    assert (absent["mean"].abs() < 3 * absent["sd"]).all()
    assert (names["reliability"].loc[traits].eval("with_network > without_network")).all()
    assert fit.dimension == 1
    assert {"drinks", "stays_out_late"} <= set(names["described"]["goes_with"]["F1"])
    assert abs(fit.loadings(standardized=True).loc["has_smoked", "F1"]) > 0.4


def claims_of_mixed_and_missing(names):
    spread, silent = names["spread"], names["silent"]
    assert silent.sum() == 3
    assert (spread[silent].mean() > spread[~silent].mean()).all()
    assert names["copies"][0]["grade"].max() < 200


def claims_of_dimension(names):
    assert names["fit"].dimension == 3
    assert names["checks"].flagged["check"].str.startswith("residual").any()
    assert names["comparison"]["loo"].idxmin() == "inferred"


def claims_of_arviz(names):
    assert names["odds_ratio"].median() > 1


def claims_of_directed(names):
    effects = names["fit"].tie_effects()
    truth = {"same(classroom)": 0.5, "same(sex)": 0, "reciprocity": 2}
    for term, value in truth.items():
        assert abs(effects.loc[term, "mean"] - value) < 3 * effects.loc[term, "sd"]
    z = names["dif"]["mean"] / names["dif"]["sd"]
    assert z.idxmin() == ("watches_sport", "sex[girl]")


def claims_of_classrooms(names):
    fit, traits = names["fit"], ["engagement", "daring"]
    likeness, icc = names["likeness"].loc[traits], names["effects"].loc["icc"]
    network, true_scores = fit.dataset.network, make_classes()[2].to_numpy()
    truth = correlation_across(network.ties, true_scores[None], network.group)[0]
    assert (abs(likeness["mean"] - truth) < 3 * likeness["sd"]).all()
    assert names["pooled"] == pytest.approx(0.2, abs=0.02)
    assert (len(fit.dataset.nodes), network.ties.nnz, fit.dimension) == (725, 2993, 2)
    quoted = ["mean", "lower", "upper"]
    np.testing.assert_allclose(likeness["chance"], -0.04, atol=0.005)
    np.testing.assert_allclose(
        [*likeness[quoted].to_numpy(), *icc[quoted].to_numpy()],
        [[-0.01, -0.04, 0.01], [0.23, 0.21, 0.26], [0.26, 0.17, 0.37], [0.09, 0.05, 0.15]],
        atol=0.02,
    )
    flagged = names["checks"].flagged
    assert flagged["group"].tolist() == ["c12"]
    assert "daring4" in flagged["statistic"].item()
    scores, best = names["class_scores"], names["class_means"]["mean"].iloc[-1]
    assert scores["engagement"].mean() == pytest.approx(best, abs=0.15)
    assert scores[["F1", "F2"]].isna().all(axis=None)
    assert names["her_scores"].loc[("new", "daring"), "lower"] > 0


def claims_of_bfi(names):
    loadings = names["fit"].loadings(standardized=True, **names["scales"])
    assert loadings.loc["A1", "A"] < 0 < loadings.loc["A2", "A"]
    own_scale = loadings.abs().idxmax(axis=1) == loadings.index.str[0]
    assert own_scale.mean() > 0.9


def claims_of_relations(names):
    likeness, effects, weights = names["likeness"], names["effects"], names["weights"]
    assert "Pass max_nominations={'friend': 5}" in names["refusal"]
    assert (names["fit"].dataset.relations[0].ties.sum(axis=1) == 5).mean() == pytest.approx(
        1 / 3, abs=0.05
    )
    assert likeness.loc["friend", "lower"] > 0 > likeness.loc["dislike", "upper"]
    assert weights.loc["friend", "lower"] > 0 > weights.loc["dislike", "upper"]
    similarity = effects.xs("similarity", level="effect")
    assert similarity.loc["friend", "lower"] > 0 > similarity.loc["dislike", "upper"]
    truth = {name: true["daring"] for name, true in names["survey"].truth.trait_effects.items()}
    assert (
        abs(effects["mean"] - pd.concat(truth).rename_axis(effects.index.names)) < 3 * effects["sd"]
    ).all()


def claims_of_movielens(names):
    assert names["rmse"] < names["baseline"]
    assert 0.88 < names["scored"]["covered"].mean() < 0.92
    assert names["by_group"]["sd"].is_monotonic_decreasing


@pytest.mark.parametrize("page", VIGNETTES, ids=lambda page: page.stem)
def test_a_vignette_runs_and_shows_what_it_says(page):
    names = run_page(page)
    fits = {name: value for name, value in names.items() if isinstance(value, jlsm.Fit)}
    for name, fit in fits.items():
        excused = "This run is too short to converge" in page.read_text(encoding="utf-8")
        assert fit.converged is not excused, (name, fit.verdict.problems)
    globals()[f"claims_of_{page.stem.replace('-', '_')}"](names)


def test_the_readme_runs():
    assert run_page(ROOT / "README.md")["fit"].converged


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples(module):
    result = doctest.testmod(importlib.import_module(module), optionflags=doctest.ELLIPSIS)
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("folder", [".", "docs", "vignettes"])
def test_links_lead_to_files(folder):
    for page in (ROOT / folder).glob("*.md"):
        prose = re.sub(
            r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL
        )
        links = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", prose)
        assert [link for link in links if not (page.parent / link).exists()] == [], page.name
