"""Predict hidden ties and answers, and measure how well."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Answers, Network
from jlsm.core.draws import Draws
from jlsm.evaluation.hiding import HeldOut
from jlsm.families.ties import family_of
from jlsm.families.ties.relations import each_relation
from jlsm.posterior.linear import ItemModel, item_models, pair_logits
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.expectations import (
    enough_draws,
    expected_answers,
    expected_ties,
    level_probabilities,
)
from jlsm.posterior.prediction.observations import item_names, network_of, way_back

MEASURES = ("auc", "log_loss", "rmse")
_COLUMNS = ["observed", "predicted", "log_loss"]
# Single precision rounds a probability nearer than this to exactly 1.
_SUREST = 1e-8


def score_held_out(fit: Posterior, held_out: HeldOut, by: str = "part") -> pd.DataFrame:
    """The ``count``, ``auc``, ``log_loss`` and ``rmse`` of what ``hide`` kept from this fit.

    There is one row for each relation's ties, and one for each family or, with ``by="item"``, for
    each item.
    """
    if by not in ("part", "item"):
        raise ValueError(f'by must be "part" or "item", not {by!r}.')
    return score_predictions(predict_held_out(fit, held_out), by)


def predict_held_out(fit: Posterior, held_out: HeldOut) -> pd.DataFrame:
    """One row a hidden entry, ties first: its part, item, value, prediction and log loss.

    For an item with levels, the value and the prediction count levels from 0.
    """
    dataset, ties = fit.dataset, len(held_out.tie)
    draws = enough_draws(fit, ties + len(held_out.answers.node))
    found = [np.empty((len(_COLUMNS), 0))]
    for number, (one, own) in enumerate(each_relation(dataset, draws)):
        hidden = (
            part[held_out.relation == number]
            for part in (held_out.sender, held_out.receiver, held_out.tie)
        )
        found.append(_predict_pairs(own, network_of(one), *hidden))
    found += [_predict_answers(model, draws, held_out.answers) for model in item_models(dataset)]
    table, count = pd.DataFrame(np.hstack(found).T, columns=_COLUMNS), len(dataset.relations)
    source = np.repeat(np.arange(len(found) - 1), [each.shape[1] for each in found[1:]])
    of_ties = [f"ties[{x.name}]" if count > 1 else "ties" for x in dataset.relations]
    part, names = pd.factorize(pd.Index([*of_ties, *(item.family for item in dataset.items)]))
    two_levels = np.array(
        [x.values is None for x in dataset.relations] + [len(x.levels) == 2 for x in dataset.items]
    )
    return table.assign(
        part=pd.Categorical.from_codes(part[source], names),
        item=pd.Categorical.from_codes(np.maximum(source - count, -1), item_names(dataset)),
        two_levels=two_levels[source],
    )


def score_predictions(predictions: pd.DataFrame, by: str) -> pd.DataFrame:
    """The measures for each value of the column ``by``. NaN marks one that does not apply."""
    squares = (predictions["observed"] - predictions["predicted"]) ** 2
    groups = predictions.assign(square=squares).groupby(by, observed=True)
    table = groups.agg(count=("log_loss", "size"), log_loss=("log_loss", "mean"))
    table["auc"] = [
        area_under_curve(rows["observed"].where(rows["two_levels"]), rows["predicted"])
        for _, rows in groups
    ]
    table["rmse"] = np.sqrt(groups["square"].mean())
    return table[["count", *MEASURES]].set_axis(table.index.astype(object))


def area_under_curve(outcome: np.ndarray, prediction: np.ndarray) -> float:
    """The chance that a 1 has a higher prediction than a 0, or NaN unless there are just those."""
    one, zero = np.asarray(outcome) == 1, np.asarray(outcome) == 0
    if not (one.any() and zero.any() and (one | zero).all()):
        return np.nan
    rank = pd.Series(prediction).rank().to_numpy()
    return float((rank[one].mean() - (one.sum() + 1) / 2) / zero.sum())


def _predict_pairs(
    draws: Draws, network: Network, first: np.ndarray, second: np.ndarray, outcome: np.ndarray
) -> np.ndarray:
    expected = expected_ties(draws, network, first, second)
    if network.values is None:
        return np.array(
            [outcome, expected, -np.log(np.where(outcome, expected, 1 - expected).clip(_SUREST))]
        )
    loss = np.empty(len(first))
    for part in blocks(len(first), len(draws.dimension)):
        ends = first[part], second[part]
        given = partial(
            family_of(network).log_likelihood,
            network,
            draws.tie_own,
            pair_logits(draws, network, *ends),
        )
        each = given(outcome[part], back := way_back(network, *ends)) - given(np.nan, back)
        loss[part] = np.log(len(each)) - logsumexp(each, axis=0)
    return np.array([outcome, expected, loss])


def _predict_answers(model: ItemModel, draws: Draws, answers: Answers) -> np.ndarray:
    nodes, values = answers.of(model.number)
    loss = np.empty(len(nodes))
    for cells, parameters in model.in_blocks(draws, nodes):
        each = model.family.log_likelihood(model.item, values[cells], *parameters)
        loss[cells] = np.log(len(each)) - logsumexp(each, axis=0)
    levels = np.arange(len(model.item.levels))
    # With levels, one node is enough to learn whether the family has a mean.
    expected = expected_answers(model, draws, nodes[:1] if len(levels) else nodes)
    if expected is None:
        expected = np.full(len(nodes), np.nan)
    elif len(levels):
        expected = level_probabilities(model, draws, nodes) @ levels
    return np.array([values, expected, loss])
