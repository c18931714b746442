"""Run the posterior predictive checks."""

from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.arguments import Seed, require_whole
from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset
from jlsm.core.memory import require_memory
from jlsm.families.ties.relations import each_relation
from jlsm.posterior.checks.answer_statistics import AnswerStatistics
from jlsm.posterior.checks.group_statistics import ItemMeans
from jlsm.posterior.checks.result import FEWEST_REPLICATES, LEVEL, Checks
from jlsm.posterior.checks.tie_statistics import TieStatistics
from jlsm.posterior.linear import ItemModel, item_models
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.sparse_replicates import replicate_networks
from jlsm.posterior.threads import in_threads

# Pairs of items grow with the square of this.
_MOST_ITEMS = 200
# Each block loops over the items in Python, which costs more than leaving the cache does.
_LARGER_BLOCKS = 4
_COLUMNS = ["check", "statistic", "item", "other"]


def run_checks(
    posterior: Posterior, items: Any = None, replicates: int = 400, seed: Seed = None
) -> Checks:
    """Compare the data with ``replicates`` datasets, each made from one of the draws."""
    require_whole("replicates", replicates, FEWEST_REPLICATES)
    dataset, rng = posterior.dataset, posterior.generator(seed)
    models, notes = _chosen_items(dataset, items)
    # By part: the labels, and the observed values.
    labels: dict[str, pd.DataFrame] = {}
    observed: dict[str, np.ndarray] = {}
    entries_each = 0
    if dataset.relations:
        of_ties = TieStatistics(dataset)
        labels["ties"], observed["ties"] = of_ties.labels, of_ties.observed
        entries_each += sum(x.outcomes.nnz + len(dataset.nodes) for x in dataset.relations)
        notes += of_ties.notes
    if models:
        loadings = posterior.draws.loading[..., : len(dataset.traits)].mean(axis=(0, 1))
        of_answers = AnswerStatistics(dataset, models, loadings)
        real = [values[None] for _, values in of_answers.answered]
        labels["answers"] = pd.DataFrame(of_answers.labels, columns=_COLUMNS)
        observed["answers"] = np.zeros(len(of_answers.labels))
        entries_each += of_answers.entries_each
        if dataset.groups:
            means = ItemMeans(dataset, models)
            labels["means"], observed["means"] = means.labels, means(real)[0]
            notes += means.notes
    names = pd.concat(labels.values(), ignore_index=True)
    # With fewer replicates, no check could raise a flag.
    require_whole("replicates", replicates, round(names["check"].nunique() / LEVEL))
    require_memory(
        32 * replicates * len(names),
        f"{replicates:,} replicates of {len(names):,} statistics",
        "Name fewer items in items=, or ask for fewer replicates.",
    )

    replicated = np.empty((replicates, len(names)))
    ends = np.cumsum([len(part) for part in labels.values()])
    columns = dict(zip(labels, np.split(replicated, ends[:-1], axis=1), strict=True))
    chosen = np.arange(replicates) * posterior.draws.dimension.size // replicates

    def fill(task: tuple[slice, np.random.Generator]) -> np.ndarray | None:
        """Fill some rows of ``replicated``, and sum the real answers' statistics in those draws."""
        part, rng = task
        draws = posterior.take(chosen[part])
        made = [
            replicate_networks(own, one.relations[0], rng)
            for one, own in each_relation(dataset, draws)
        ]
        for row, outcomes in enumerate(zip(*made, strict=True), part.start):
            columns["ties"][row] = of_ties(outcomes)
        real_ties = [[network.ties] for network in dataset.relations]
        ties = [[*map(x.ties_in, own)] for x, own in zip(dataset.relations, made, strict=True)]
        if not models:
            return None
        predictors = of_answers.predictors(draws)
        answers = [
            model.family.simulate(model.item, eta, own, rng)
            for model, (eta, own, _) in zip(models, predictors, strict=True)
        ]
        columns["answers"][part] = of_answers(predictors, answers, ties)
        if dataset.groups:
            columns["means"][part] = means(answers)
        return of_answers(predictors, real, real_ties).sum(axis=0)

    # With a stream for each block, the result does not depend on the number of threads.
    parts = list(blocks(replicates, entries_each // _LARGER_BLOCKS))
    streams = map(np.random.default_rng, rng.integers(2**63, size=(len(parts), 2)))
    for sums in in_threads(fill, zip(parts, streams, strict=True)):
        if sums is not None:
            observed["answers"] += sums / replicates
    return Checks(names, np.concatenate([*observed.values()]), replicated, notes)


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
