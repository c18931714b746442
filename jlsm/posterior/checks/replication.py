"""Run the posterior predictive checks."""

from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.arguments import Seed, require_whole
from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset
from jlsm.core.memory import require_memory
from jlsm.posterior.checks.answer_statistics import AnswerStatistics
from jlsm.posterior.checks.network_statistics import NetworkStatistics
from jlsm.posterior.checks.result import FEWEST_REPLICATES, Checks
from jlsm.posterior.linear import ItemModel, item_models
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.replicates import simulate_answers, simulate_network

# Pairs of items grow with the square of this.
_MOST_ITEMS = 200
# Each block loops over the items in Python, which costs more than leaving the cache does.
_LARGER_BLOCKS = 8


def run_checks(
    posterior: Posterior, items: Any = None, replicates: int = 400, seed: Seed = None
) -> Checks:
    """Compare the data with ``replicates`` datasets, each made from one of the draws."""
    require_whole("replicates", replicates, FEWEST_REPLICATES)
    dataset, network, rng = posterior.dataset, posterior.dataset.network, posterior.generator(seed)
    models, notes = _chosen_items(dataset, items)
    labels: list[tuple[str, str, str, str]] = []
    entries_each = 0
    if network is not None:
        of_network = NetworkStatistics(network)
        network_values = of_network(network.ties)
        labels += [(*label, "", "") for label in network_values]
        entries_each += network.ties.nnz + len(dataset.nodes)
    split = len(labels)
    if models:
        loadings = posterior.draws.loading[..., : len(dataset.traits)].mean(axis=(0, 1))
        of_answers = AnswerStatistics(dataset, models, loadings)
        labels += of_answers.labels
        entries_each += of_answers.entries_each
    require_memory(
        32 * replicates * len(labels),
        f"{replicates:,} replicates of {len(labels):,} statistics",
        "Name fewer items in items=, or ask for fewer replicates.",
    )

    observed, replicated = np.zeros(len(labels)), np.empty((replicates, len(labels)))
    chosen = np.arange(replicates) * posterior.draws.dimension.size // replicates
    for part in blocks(replicates, entries_each // _LARGER_BLOCKS):
        draws = posterior.take(chosen[part])
        real_ties, ties = [], []
        if network is not None:
            real_ties = [network.ties]
            for draw in range(len(draws.dimension)):
                ties.append(simulate_network(draws.at([draw]), network, rng))
            observed[:split] = list(network_values.values())
            replicated[part, :split] = [list(of_network(one).values()) for one in ties]
        if models:
            real = [values[None] for _, values in of_answers.answered]
            answers = [
                simulate_answers(model, draws, nodes, rng)
                for model, (nodes, _) in zip(models, of_answers.answered, strict=True)
            ]
            observed[split:] += of_answers(draws, real, real_ties).sum(axis=0) / replicates
            replicated[part, split:] = of_answers(draws, answers, ties)
    names = pd.DataFrame(labels, columns=["check", "statistic", "item", "other"])
    return Checks(names, observed, replicated, notes)


def given_or_run(posterior: Posterior, checks: Any) -> Checks:
    """The user's result of ``check()`` or, for None and True, a new one."""
    if checks is None or checks is True:
        return run_checks(posterior)
    if not isinstance(checks, Checks):
        raise TypeError(f"checks must be a result of fit.check(), not {checks!r}.")
    return checks


def _chosen_items(dataset: Dataset, names: Any) -> tuple[list[ItemModel], tuple[str, ...]]:
    counts = np.diff(dataset.answers.start)
    models = [model for model in item_models(dataset, names) if counts[model.number]]
    if names is not None or len(models) <= _MOST_ITEMS:
        return models, ()
    note = (
        f"Only the {_MOST_ITEMS} most answered of {len(models):,} items were checked. "
        "Name others in items=."
    )
    most_answered = sorted(models, key=lambda model: -counts[model.number])[:_MOST_ITEMS]
    return sorted(most_answered, key=lambda model: model.number), (note,)
