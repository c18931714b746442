"""Items that were computed from other items, and so would count the same answers twice."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np
from scipy import linalg

from jlsm.core.dataset import Answers, Item
from jlsm.inputs.allowances import insisting
from jlsm.inputs.answers.sample import Sample
from jlsm.inputs.labels import listing

# Columns agree by chance unless this many answers differ from the commonest one.
_FEWEST_TELLING = 10
_FEWEST_TELLING_OF_TWO = 20
_SMALLEST_SHARE_OF_TWO = 0.15
_MOST_PARTS = 120
_SUSPECTS_OF_A_KIND = 25


def refuse_copies(items: Sequence[Item], answers: Answers) -> None:
    """Refuse two items that rank the same people in the same order, or in reverse."""
    seen: dict[int, list[int]] = {}
    for place, item in enumerate(items):
        nodes, values = answers.of(place)
        if len(values) <= _FEWEST_TELLING or (len(item.levels) == 2 and _is_rare(values)):
            continue
        ranks = _ranks(values[:500])
        if _telling(ranks) < _FEWEST_TELLING:
            continue
        alike = seen.setdefault(hash((nodes[:500].tobytes(), ranks.tobytes())), [])
        for other in alike:
            others, theirs = answers.of(other)
            if np.array_equal(nodes, others) and np.array_equal(_ranks(values), _ranks(theirs)):
                _refuse(item, [items[other]])
        alike.append(place)


def refuse_totals(items: Sequence[Item], sample: Sample) -> None:
    """Refuse an item that is a sum, a mean or another linear function of others."""
    if not (suspects := _suspects(items, sample)):
        return
    counts = np.diff(sample.answers.start)
    owner = np.repeat(np.arange(len(items)), counts)
    values = sample.answers.value
    centred = values - (np.bincount(owner, values, len(items)) / counts.clip(1))[owner]
    norms = np.sqrt(np.bincount(owner, centred**2, len(items)))
    scaled = sample.matrix(centred / np.where(norms, norms, 1)[owner])
    families = np.array([item.family for item in items])
    members = families[:, None] == np.unique(families)
    sums, given = (sample.matrix(cells) @ members for cells in (values, np.ones(len(values))))
    for place in suspects:
        rows, total = sample.answers.of(place)
        # The total of a whole family needs no search, however many items or gaps it has.
        for family, own in enumerate(members[place]):
            summed, count = sums[rows, family] - own * total, given[rows, family] - own
            if _is_sum_or_mean(total, summed, count):
                whole = np.flatnonzero(members[:, family]).tolist()
                _refuse(items[place], [items[part] for part in whole if part != place])
        closeness = abs(scaled.T @ scaled[:, [place]].toarray()[:, 0])
        closeness[place] = 0
        near = np.argsort(-closeness)[: min(_MOST_PARTS, len(rows) - _FEWEST_TELLING - 1)]
        near = np.sort(near[closeness[near] > 0])
        if near.size and (found := _relation(total, sample.dense(near)[rows])):
            chosen, weights = found
            group = [place, *near[chosen]]
            # Any member follows from the rest. The total is the one that weighs most.
            first = group.pop(int(np.argmax([1.001, *weights])))
            _refuse(items[first], [items[part] for part in sorted(group)])


def _suspects(items: Sequence[Item], sample: Sample) -> list[int]:
    """Totals and means take the most values, and have the widest or the narrowest spread."""
    found = []
    for place, item in enumerate(items):
        values = sample.answers.of(place)[1]
        scored = len(item.levels) != 2 and item.family != "nominal"
        if scored and _telling(values) > _FEWEST_TELLING:
            found.append((place, len(np.unique(values)), values.std()))
    orders = (lambda f: -f[1], lambda f: -f[2], lambda f: f[2])
    ranked = (sorted(found, key=order)[:_SUSPECTS_OF_A_KIND] for order in orders)
    return list(dict.fromkeys(entry[0] for some in ranked for entry in some))


def _relation(total: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The columns of ``others`` that give ``total``, and their standardised weights."""
    # A mean passes over gaps, and a sum may count them as zero.
    fills = [others, np.nan_to_num(others)] if np.isnan(others).any() else [others]
    weights, left = min((_regress(total, fill) for fill in fills), key=lambda fit: fit[1].var())
    if left.var() > 0.2 * total.var():
        return None
    # Gaps blur the weights, so several cuts between parts and bystanders are tried.
    for cut in (0.5, 0.25, 0.1, 0.001):
        chosen = np.flatnonzero(weights > cut * weights.max())
        parts = others[:, chosen]
        complete = ~np.isnan(parts).any(axis=1)
        if _telling(total[complete]) >= _FEWEST_TELLING + len(chosen):
            exact, left = _regress(total[complete], parts[complete])
            if _is_rounding(left, total[complete]):
                needed = exact > 0.01 * exact.max()
                return chosen[needed], exact[needed]
        count = (~np.isnan(parts)).sum(axis=1)
        if _is_sum_or_mean(total, np.nansum(parts, axis=1), count):
            return chosen, np.zeros(len(chosen))
    return None


def _regress(total: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sizes of the standardised weights, and the residuals. Gaps count as the mean."""
    means = np.nansum(others, axis=0) / (~np.isnan(others)).sum(axis=0).clip(1)
    others, total = np.nan_to_num(others - means), total - total.mean()
    norms = np.linalg.norm(others, axis=0)
    others /= np.where(norms, norms, 1)
    products = others.T @ others + 1e-9 * np.eye(len(norms))
    weights = linalg.cho_solve(linalg.cho_factor(products), others.T @ total)
    return abs(weights) / np.linalg.norm(total), total - others @ weights


def _is_sum_or_mean(total: np.ndarray, summed: np.ndarray, count: np.ndarray) -> bool:
    """Whether ``total`` follows the sum or the mean of whichever parts each person answered."""
    total, summed, count = total[count > 0], summed[count > 0], count[count > 0]
    return _telling(total) > _FEWEST_TELLING and any(
        _is_rounding(_regress(total, score[:, None])[1], total)
        for score in (summed, summed / count)
    )


def _is_rounding(left: np.ndarray, total: np.ndarray) -> bool:
    # One wild row would make any two columns agree, measured against their SD.
    distances = abs(total - np.median(total))
    spread = min(total.std(), 2 * np.median(distances[distances > 0]))
    step = np.diff(np.unique(total)).min()
    return bool(left.std() <= np.clip(step, 1e-4 * spread, 0.06 * spread))


def _telling(values: np.ndarray) -> int:
    return len(values) - int(np.unique(values, return_counts=True)[1].max(initial=0))


def _is_rare(values: np.ndarray) -> bool:
    fewer = min(values.sum(), len(values) - values.sum())
    return fewer < max(_FEWEST_TELLING_OF_TWO, _SMALLEST_SHARE_OF_TWO * len(values))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Ranks, turned so that a column and its reverse have the same."""
    ranks = np.unique(values, return_inverse=True)[1]
    reverse = ranks.max() - ranks
    first = np.argmax(ranks != reverse)
    return ranks if ranks[first] < reverse[first] else reverse


def _refuse(item: Item, sources: Sequence[Item]) -> NoReturn:
    kind = "a total or a mean" if len(sources) > 1 else "a copy, reversed or rescaled,"
    raise ValueError(
        f"Column {item.name!r} follows from {listing(source.name for source in sources)}, as "
        f"{kind} does. Answers that count twice add factors and overstate reliability. Leave it "
        f"out of the formula. {insisting('redundant')}"
    )
