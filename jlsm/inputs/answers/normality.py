"""Gaussian items that are so far from normal that the fit would explain it with a factor."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from jlsm.core.dataset import Answers, Item
from jlsm.inputs.allowances import insisting
from jlsm.inputs.answers.sample import Sample
from jlsm.inputs.labels import clean, listing
from jlsm.inputs.tables.columns import FEW_LEVELS

_FEWEST_ANSWERS = 20
# Values are wild if they lie this many SDs out and hold this share of their column's variance.
_WILD_ALONE = ((12, 0.4), (20, 0.1))
_WILD_TOGETHER = (7, 0.1)
_FEWEST_SKEWED = 3
_MOST_COMPARED = 100
_WILD = (
    "In Gaussian items, wild values distort the loadings and can add a factor. Correct them, list "
    f"them in missing_values, or use continuous(), which resists them. {insisting('non-normal')}"
)


def refuse_wild_values(items: Sequence[Item], answers: Answers, nodes: pd.Index) -> None:
    """Refuse values that swamp their column, or less extreme ones that one person has in two."""
    earlier: dict[int, tuple[Item, float]] = {}
    for place in _gaussian(items, answers):
        item, (people, values) = items[place], answers.of(place)
        distance = _distances(values, values)
        far = _beyond(distance, *_WILD_TOGETHER)
        if not far.size or _is_a_long_tail(values, far):
            continue
        if any(_beyond(distance, *rule).size for rule in _WILD_ALONE):
            rest = np.delete(values, far)
            raise ValueError(
                f"Column {item.name!r} has {listing(map(clean, values[far]))} at id "
                f"{listing(nodes[people[far]])}, far outside its other values ({rest.min():g} to "
                f"{rest.max():g}). {_WILD}"
            )
        for person, value in zip(people[far], values[far], strict=True):
            other, theirs = earlier.setdefault(person, (item, value))
            if other is not item:
                raise ValueError(
                    f"Columns {other.name!r} and {item.name!r} have {theirs:g} and {value:g} at id "
                    f"{listing(nodes[[person]])}, far outside their other values. {_WILD}"
                )


def refuse_skewed_scales(items: Sequence[Item], answers: Answers, sample: Sample) -> None:
    """Refuse several skewed items that go together. Their relations are curved."""
    skews, beyond_chance = {}, set()
    for place in _gaussian(items, answers):
        values = answers.of(place)[1]
        # A short scale has no tail, so it takes more skew to do the same harm.
        limit = 1 if len(np.unique(values[:1000])) <= FEW_LEVELS else 0.7
        if (skew := _skewness(values)) > limit:
            skews[place] = skew
        if skew > limit + 3 / np.sqrt(len(values)):
            beyond_chance.add(place)
    if len(skews) < _FEWEST_SKEWED:
        return
    places = np.array(list(skews)[:_MOST_COMPARED])
    table = pd.DataFrame(sample.dense(places)).rank()
    given = table.notna().to_numpy(float)
    chance = 3 / np.sqrt((given.T @ given).clip(1))
    related = abs(table.corr().to_numpy()) > np.maximum(0.2, chance)
    group = connected_components(related, directed=False)[1]
    scale = places[group == np.bincount(group).argmax()]
    if len(beyond_chance & {*scale}) >= _FEWEST_SKEWED or len(scale) >= 2 * _FEWEST_SKEWED:
        raise ValueError(
            f"Columns {listing(items[place].name for place in scale)} go together and are strongly "
            f"skewed (skewness up to {max(skews[place] for place in scale):.1f} in size). As "
            "Gaussian items, which bare names are, they would add a factor that is not there. Put "
            "ratings in ordinal(), two values in binary(), and other numbers in continuous(). "
            f"{insisting('non-normal')}"
        )


def _gaussian(items: Sequence[Item], answers: Answers) -> list[int]:
    enough = np.diff(answers.start) >= _FEWEST_ANSWERS
    return [at for at, item in enumerate(items) if item.family == "gaussian" and enough[at]]


def _distances(values: np.ndarray, bulk: np.ndarray) -> np.ndarray:
    """Distances from the median of ``bulk``, in an SD that its furthest tenth cannot move."""
    centre = np.median(bulk)
    spread = np.quantile(abs(bulk - centre), 0.9) / 1.645
    return abs(values - centre) / (spread or np.inf)


def _beyond(distance: np.ndarray, limit: float, share: float) -> np.ndarray:
    far = np.flatnonzero(distance > limit)
    return far if (distance[far] ** 2).sum() >= share * (distance**2).sum() else far[:0]


def _is_a_long_tail(values: np.ndarray, far: np.ndarray) -> bool:
    """Whether the far values are ordinary on a log scale, as large incomes are."""
    sizes = values * np.sign(values[far[0]] - np.median(values))
    if sizes[far].min() <= 0 or (sizes < 0).mean() > 0.1:
        return False
    # A normal bulk near zero has a long lower tail in logs, so the upper half sets the scale.
    logs = np.log(sizes[sizes > 0])
    centre, upper = np.quantile(logs, [0.5, 0.9])
    return bool(logs.max() - centre <= 6 * (upper - centre) / 1.282)


def _skewness(values: np.ndarray) -> float:
    """Its size, with the extremes pulled in so that a few values cannot make it."""
    values = values.clip(*np.quantile(values, [0.025, 0.975]))
    if np.ptp(values) == 0:
        return 0.0
    return abs(float((((values - values.mean()) / values.std()) ** 3).mean()))
