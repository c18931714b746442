import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from jlsm import JLSM, Priors, simulate
from jlsm.evaluation.held_out import area_under_curve
from jlsm.validation import hide, score_held_out
from tests.posterior.oracle import EVERYTHING, FIVE, dataset_of, observed, oracle


@pytest.mark.parametrize("directed", [False, True])
def test_folds_hide_every_observation_exactly_once(directed):
    options = EVERYTHING | {"directed": directed, "reciprocity": 0}
    dataset = dataset_of(simulate(25, FIVE, 1, seed=1, **options))
    whole = {part: set(map(tuple, table.to_numpy())) for part, table in observed(dataset).items()}
    hidden = {"ties": [], "answers": []}
    for fold in range(3):
        training, held = hide(dataset, 1 / 3, 5, fold)
        ties = set(zip(held.sender, held.receiver, held.tie, strict=True))
        answers = {
            (node, item.name, value)
            for j, item in enumerate(dataset.items)
            for node, value in zip(*held.answers.of(j), strict=True)
        }
        for part, entries in {"ties": ties, "answers": answers}.items():
            assert set(map(tuple, observed(training)[part].to_numpy())) == whole[part] - entries
            assert len(entries) == pytest.approx(len(whole[part]) / 3, abs=8)
            hidden[part] += entries
        assert training.network.ties.multiply(training.network.missing).nnz == 0
        assert training.table is None
    assert {part: sorted(rows) for part, rows in hidden.items()} == {
        part: sorted(rows) for part, rows in whole.items()
    }


def test_held_out_scores_match_their_definitions():
    simulated = simulate(60, FIVE, 2, seed=2)
    training, held = hide(dataset_of(simulated), 0.3, 1)
    fit, truth = oracle(simulated, dataset=training), simulated.truth
    table, by_item = score_held_out(fit, held), score_held_out(fit, held, by="item")
    assert list(table.index) == ["ties", *FIVE]
    p = expit(truth.tie_logits().to_numpy()[held.sender, held.receiver])
    auc = np.mean(p[held.tie == 1, None] > p[held.tie == 0])
    loss = -stats.bernoulli.logpmf(held.tie, p).mean()
    assert list(table.loc["ties"]) == pytest.approx(
        [531, auc, loss, np.sqrt(np.mean((held.tie - p) ** 2))], abs=1e-4
    )
    nodes, y = held.answers.of(0)
    error = y - (truth.position @ truth.loading.loc["y1"] + truth.intercept.y1)[nodes]
    assert by_item.rmse["y1"] == pytest.approx(np.sqrt(np.mean(error**2)))
    assert by_item.log_loss["y1"] == pytest.approx(-stats.norm.logpdf(error).mean())
    assert list(table.auc.dropna().index) == ["ties", "binary"]
    assert list(table.index[table.rmse.isna()]) == ["nominal"]


def test_auc_counts_equal_predictions_as_half():
    assert area_under_curve([0, 0, 1, 1], [0.1, 0.5, 0.5, 0.9]) == 0.875
    assert np.isnan(area_under_curve([0, 0], [0.1, 0.5]))


QUICK = {"chains": 2, "draws": 100, "warmup": 100, "n_jobs": 1}


def test_cross_validation_prefers_the_true_dimension_on_the_same_folds():
    simulated = simulate(50, {"gaussian": 4, "binary": 4}, 2, seed=3)
    none, true = (simulated.model(dimension=k).cross_validate(3, seed=1, **QUICK) for k in (0, 2))
    assert list(true.table["count"]) == [50 * 49 // 2, 200, 200]
    assert true.by_fold["count"].equals(none.by_fold["count"])
    assert (true.table.log_loss < none.table.log_loss)[["ties", "gaussian"]].all()
    assert true.table.auc["ties"] > none.table.auc["ties"] + 0.1
    assert len(true.by_item) == 8
    assert list(true.folds["dimension"]) == [2, 2, 2]
    for shown in repr(true), true._repr_html_():
        assert f"{true.table.auc['ties']:.3f}" in shown


@pytest.mark.parametrize("options", [{"items": 0}, {"network": False}])
def test_either_part_alone_is_validated_and_a_seed_repeats(options):
    model = simulate(30, dimension=1, seed=4, **options).model(dimension=1)
    one, again = (model.cross_validate(2, seed=2, **QUICK) for _ in range(2))
    pd.testing.assert_frame_equal(one.table, again.table)
    assert len(one.table) == 1


def test_one_fold_is_refused():
    with pytest.raises(ValueError, match="folds must be a whole number of at least 2"):
        simulate(20, seed=1).model().cross_validate(1)


def test_read_data_are_checked_against_the_priors_of_their_new_model():
    simulated = simulate(30, 3, 1, seed=1)
    dataset = JLSM(simulated.network, simulated.attributes, simulated.data + 500).dataset
    assert JLSM.from_dataset(dataset).dataset is dataset
    with pytest.raises(ValueError, match="standardize=True"):
        JLSM.from_dataset(dataset, priors=Priors.paper())
