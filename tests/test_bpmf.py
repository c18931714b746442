import numpy as np
import pandas as pd
import pytest

import jlsm
from jlsm.validation import hide

COLUMNS = {"row": "user", "column": "film", "value": "stars"}
RUN = {"chains": 2, "warmup": 100, "draws": 200, "seed": 1, "progress": False, "n_jobs": 1}
NOISE = 5.0


@pytest.fixture(scope="module")
def ratings():
    """Simulated ratings far from unit scale. Most users and films are never fitted."""
    rng = np.random.default_rng(0)
    position, loading = rng.normal(0.5, 1, (800, 2)), rng.normal(0, 6, (800, 2))
    user, film = np.nonzero(rng.random((800, 800)) < 0.12)
    mean = 100 + rng.normal(0, 4, 800)[user] + rng.normal(0, 7, 800)[film]
    mean += (position[user] * loading[film]).sum(axis=1)
    frame = pd.DataFrame(
        {"user": user, "film": [f"f{k}" for k in film], "stars": rng.normal(mean, NOISE)}
    )
    frame["new_user"], frame["new_film"] = user >= 300, film >= 300
    frame["fitted"] = ~frame["new_user"] & ~frame["new_film"] & (rng.random(len(user)) < 0.8)
    return frame


@pytest.fixture(scope="module")
def fit(ratings):
    return jlsm.BPMF(ratings[ratings["fitted"]], **COLUMNS, dimension=2).fit(**RUN)


def test_intervals_cover_for_seen_and_unseen_rows_and_columns(ratings, fit):
    new = ratings[~ratings["fitted"]][::4]
    predicted = fit.predict(new, interval=0.9)
    kinds = [new["new_user"], new["new_film"]]
    covered = new["stars"].between(predicted["lower"], predicted["upper"]).groupby(kinds).mean()
    assert covered.to_numpy() == pytest.approx([0.9] * 4, abs=0.035)
    errors = ((new["stars"] - fit.predict(new)) ** 2).groupby(kinds).mean() ** 0.5
    assert errors[False, False] < 1.2 * NOISE
    np.testing.assert_allclose(
        errors, (predicted["sd"] ** 2).groupby(kinds).mean() ** 0.5, rtol=0.12
    )


def test_the_noise_is_learned_or_fixed(ratings, fit):
    assert np.exp(fit.draws.own).mean() == pytest.approx(NOISE, rel=0.04)
    options = {"dimension": 4, "offsets": False, "noise_variance": 30}
    published = jlsm.BPMF(ratings[ratings["fitted"]], **COLUMNS, **options).fit(**RUN)
    np.testing.assert_allclose(np.exp(2 * published.draws.own), 30, rtol=1e-5)
    np.testing.assert_allclose(
        published.draws.intercept, ratings["stars"][ratings["fitted"]].mean()
    )
    assert published.draws.offset.size == 0
    assert np.isfinite(published.predict(ratings[::50], interval=0.5)).all(axis=None)


def test_it_saves_exports_and_extends_like_any_fit(ratings, fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    loaded = jlsm.load(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(loaded.predict(ratings[:50], 0.9), fit.predict(ratings[:50], 0.9))
    assert str(loaded.summary()) == str(fit.summary())
    assert type(loaded.extend(4, n_jobs=1, progress=False)) is type(fit)

    exported = loaded.to_inference_data(log_likelihood=True, prior=True)
    posterior, row = exported.posterior, ratings[ratings["fitted"]].iloc[0]
    one = posterior.sel(node=row["user"], item=row["film"])
    rebuilt = (one["position"] * one["loading"]).sum("factor") + one["offset"]
    rebuilt = rebuilt + one["intercept"].sel({one["intercept"].dims[-1]: row["film"]})
    assert rebuilt.mean().item() == pytest.approx(fit.predict(row.to_frame().T).item(), abs=0.01)


def test_a_split_keeps_the_whole_model(ratings):
    few = ratings[(ratings["user"] < 60) & ratings["fitted"]]
    model = jlsm.BPMF(few, **COLUMNS, dimension=1, offsets=False, noise_variance=1e8)
    # So much noise leaves each answer the density of that normal at its centre.
    loss = model.cross_validate(2, **RUN | {"draws": 20, "warmup": 5}).table["log_loss"].item()
    assert loss == pytest.approx(np.log(2 * np.pi * 1e8) / 2, abs=0.01)
    training, _ = hide(model.dataset, 0.5, seed=1)
    assert model.with_dataset(training).specification == model.specification
    with pytest.raises(ValueError, match="with_dataset"):
        model.from_dataset(training, 1, model.priors)


def test_repeated_pairs_and_bad_options_are_refused(ratings):
    first = ratings.iloc[0]
    with pytest.raises(ValueError, match=first["film"]):
        jlsm.BPMF(pd.concat([ratings, ratings[:1]]), **COLUMNS)
    with pytest.raises(ValueError, match="dimension must be"):
        jlsm.BPMF(ratings, **COLUMNS, dimension="auto")
    with pytest.raises(ValueError, match="noise_variance must be positive"):
        jlsm.BPMF(ratings, **COLUMNS, noise_variance=0)
