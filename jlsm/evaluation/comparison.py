"""Compare fits of the same observations by information criteria."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from jlsm.core.arguments import require_whole
from jlsm.core.dataset import Dataset, Item
from jlsm.core.memory import require_memory
from jlsm.evaluation.criteria import count_parameters, pointwise_criteria
from jlsm.inputs.labels import listing
from jlsm.posterior.intervals import label_index
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.observations import (
    chosen_parts,
    count_observations,
    count_pairs,
    item_names,
    observation_numbers,
    relation_numbers,
)

_FEWEST_DRAWS = 100


def compare(
    fits: Mapping[Hashable, Posterior], *, observations: str = "all", draws: int | None = None
) -> pd.DataFrame:
    """LOO, WAIC, DIC, AIC and BIC of several fits, on the deviance scale: lower is better.

    An observation is one pair or one answer, and its likelihood is conditional on the positions.

    Parameters
    ----------
    fits : dict
        Fits by name. Their nodes and items may come in any order.
    observations : {"all", "ties", "answers"}
        The part to compare, which must be the same in every fit.
    draws : int, optional
        Use only this many evenly spaced draws of each fit, to save time.

    Returns
    -------
    DataFrame
        One row a fit, the best by LOO first. ``loo_difference`` is the distance from the best,
        and ``difference_se`` its standard error. The ``p_`` columns are effective numbers of
        parameters; ``parameters`` is the count that AIC and BIC use. ``warning`` says if LOO is
        unreliable, or if the fit has not converged.
    """
    if not (isinstance(fits, Mapping) and all(isinstance(f, Posterior) for f in fits.values())):
        raise TypeError('compare takes fits by name, as in compare({"two": fit2, "three": fit3}).')
    if not fits:
        raise ValueError("compare needs at least one fit.")
    if draws is not None:
        require_whole("draws", draws, _FEWEST_DRAWS)
    (first_name, first), *_ = fits.items()
    parts = chosen_parts(first.dataset, observations)
    for name, fit in fits.items():
        if fit.draws.dimension.size < _FEWEST_DRAWS:
            raise ValueError(f"The fit {name!r} needs at least {_FEWEST_DRAWS} draws for LOO.")
        if reason := _difference(first.dataset, fit.dataset, observations):
            raise ValueError(
                f"The fits {first_name!r} and {name!r} are not of the same observations: {reason}. "
                'If they share all ties or all answers, pass observations="ties" or "answers".'
            )
    count = count_observations(first.dataset, parts)
    require_memory(
        (160 + 8 * len(fits)) * count,
        f"The criteria of {count:,} observations",
        'Pass observations="answers".',
    )
    rows, losses = [], []
    for fit in fits.values():
        pointwise = pointwise_criteria(fit, parts, draws)
        rows.append(_criteria(fit, pointwise, parts, draws))
        losses.append(
            -2 * pointwise["elpd_loo"].to_numpy()[_order(fit.dataset, first.dataset, parts)]
        )
    table = pd.DataFrame(rows, label_index(list(fits), "model"))
    best = losses[table["loo"].argmin()]
    table.insert(3, "loo_difference", table["loo"] - table["loo"].min())
    table.insert(4, "difference_se", [np.sqrt(count * np.var(loss - best)) for loss in losses])
    if any(traits := [len(fit.dataset.traits) for fit in fits.values()]):
        table.insert(0, "traits", traits)
    return table.sort_values("loo", kind="stable")


def _criteria(
    fit: Posterior, pointwise: pd.DataFrame, parts: tuple[str, ...], draws: int | None
) -> dict[str, object]:
    total, count = pointwise.sum(skipna=False), len(pointwise)
    parameters, p_dic = count_parameters(fit, parts), 2 * (total["at_mean"] - total["mean"])
    deviance = -2 * total["at_mean"]
    limit = min(0.7, 1 - 1 / np.log10(min(draws or np.inf, fit.draws.dimension.size)))
    high = int((pointwise["pareto_k"] > limit).sum())
    warnings = [] if fit.verdict.converged else ["The fit has not converged."]
    if high:
        warnings.append(
            f"Pareto k > {limit:.2f} for {high:,} of {count:,} observations: LOO and WAIC may be "
            "optimistic, so use cross_validate() if the choice is close."
        )
    return {
        "dimension": fit.dimension,
        "loo": -2 * total["elpd_loo"],
        "loo_se": 2 * np.sqrt(count * pointwise["elpd_loo"].var(ddof=0)),
        "waic": -2 * (total["fitted"] - total["variance"]),
        "dic": deviance + 2 * p_dic,
        "aic": deviance + 2 * parameters,
        "bic": deviance + np.log(count) * parameters,
        "p_loo": total["fitted"] - total["elpd_loo"],
        "p_waic": total["variance"],
        "p_dic": p_dic,
        "parameters": parameters,
        "observations": count,
        "high_pareto_k": high,
        "warning": " ".join(warnings),
    }


def _difference(one: Dataset, other: Dataset, observations: str) -> str | None:
    """Why two datasets' likelihoods cannot be compared, if they cannot."""
    parts = chosen_parts(one, observations)
    theirs = [part for part in chosen_parts(other, "all") if observations in ("all", part)]
    if lacking := set(parts) ^ set(theirs):
        return f"only one has {min(lacking)}"
    place = other.nodes.get_indexer(one.nodes)
    if len(one.nodes) != len(other.nodes) or (place < 0).any():
        return "their nodes differ"
    if "ties" in parts and not len(twins := _twins(one, other)):
        return "their relations differ"
    for number, ours in enumerate(one.relations if "ties" in parts else ()):
        their = other.relations[twins[number]]
        if ours.directed != their.directed:
            return "only one has directed ties"
        groups = (pd.factorize(code)[0] for code in (ours.pairs.group, their.pairs.group[place]))
        if not np.array_equal(*groups):
            return "their groups differ, and so do the pairs that could be tied"
        for a, b in (ours.outcomes, their.outcomes), (ours.missing, their.missing):
            if (a != b[place][:, place]).nnz:
                return "their ties, or their missing pairs, differ"
    if "answers" in parts:
        names = item_names(other)
        if unshared := set(item_names(one)) ^ set(names):
            return f"only one has the items {listing(sorted(unshared, key=str))}"
        for j, k in enumerate(names.get_indexer(item_names(one))):
            item, twin = one.items[j], other.items[k]
            if item.family != twin.family and not (item.levels and twin.levels):
                return f"{item.name!r} is {item.family} in one and {twin.family} in the other"
            nodes, values = one.answers.of(j)
            if not _answers(item, place[nodes], values).equals(
                _answers(twin, *other.answers.of(k))
            ):
                return f"their answers to {item.name!r} differ"
            if item.edges != twin.edges:
                return f"they cut {item.name!r} into different bins"
    return None


def _twins(one: Dataset, other: Dataset) -> np.ndarray:
    """The place of each of one's relations among the other's, or none if they differ."""
    ours, theirs = ([x.name for x in each.relations] for each in (one, other))
    if len(ours) == len(theirs) == 1:
        return np.zeros(1, int)
    return np.array([*map(theirs.index, ours)] if set(ours) == set(theirs) else [], int)


def _answers(item: Item, nodes: np.ndarray, values: np.ndarray) -> pd.Series:
    if item.levels:
        values = np.array(item.levels, dtype=object)[values.astype(int)]
    return pd.Series(values, nodes.astype(np.int64)).sort_index()


def _order(dataset: Dataset, reference: Dataset, parts: tuple[str, ...]) -> np.ndarray:
    """Sorts a dataset's observations by the reference's order of nodes and items."""
    node = reference.nodes.get_indexer(dataset.nodes)
    orders: list[np.ndarray] = []
    for part in parts:
        first, second = observation_numbers(dataset, part)
        if part == "ties":
            relation = np.take(_twins(dataset, reference), relation_numbers(dataset, count_pairs))
            low, high = np.minimum(node[first], node[second]), np.maximum(node[first], node[second])
            keys = relation * len(node) + low, high
        else:
            item = item_names(reference).get_indexer(item_names(dataset))
            keys = item[second], node[first]
        # One key sorts in a single pass where the order is the reference's already.
        key = keys[0].astype(np.int64) * len(node) + keys[1]
        orders.append(np.argsort(key, kind="stable") + sum(map(len, orders)))
    return np.concatenate(orders)
