"""Codes and labels such as "Refused" that stand at the end of several items' scale."""

import re
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from jlsm.core.dataset import Answers, Item
from jlsm.inputs.answers.sample import Sample
from jlsm.inputs.labels import as_numbers, fold, listing
from jlsm.inputs.tables.missing import refuse_codes_beside_a_scale

# For labels that too few people chose for their other answers to tell.
_CUSTOMARY = re.compile(
    r"\W*(-?\d+\W+)?(refus(ed|al)( to answer)?|declined to \w+|(don.?t|do not) know|dk|n/?a|missing"
    r"|no (answer|response)|not (applicable|answered|asked|ascertained)|inapplicable|skipped"
    r"|can.?t (choose|say)|prefer not to \w+)( ?[/(,].*)?"
)
_MOST_COMPARED = 100


def refuse_shared_codes(items: Sequence[Item], places: Sequence[int], answers: Answers) -> None:
    """Pool items that end in one value: together they show a gap that each is too short for."""
    pools: dict[float, dict[int, np.ndarray]] = {}
    for place in places[:_MOST_COMPARED]:
        values = as_numbers(answers.of(place)[1], items[place].levels)
        for end in {values.min(), values.max()} & {7, 8, 9, -1}:
            pools.setdefault(end, {})[place] = values
    for pool in pools.values():
        if len(pool) >= 3:
            refuse_codes_beside_a_scale(items[min(pool)].name, np.concatenate([*pool.values()]), ())


def refuse_nonanswers(items: Sequence[Item], places: Sequence[int], sample: Sample) -> None:
    """Check both ends of the items at ``places``, whose order came from a Categorical."""
    scales: dict[tuple, list[int]] = {}
    for place in places:
        scales.setdefault(items[place].levels, []).append(place)
    for levels, scale in scales.items():
        for label in (levels[-1], levels[0]):
            if _CUSTOMARY.fullmatch(str(fold(label))):
                _refuse([items[place] for place in scale], label, "it reads as no answer")
    compared = list(places[:_MOST_COMPARED])
    codes = sample.dense(compared)
    tops = np.array([len(items[place].levels) - 1 for place in compared])
    for end, heights in ((-1, codes), (0, tops - codes)):
        expected = _from_other_items(np.where(heights == tops, np.nan, heights))
        for levels, scale in scales.items():
            columns = np.isin(compared, scale)
            if _falls_back(heights[:, columns], expected[:, columns], len(levels) - 1):
                cause = "those who chose it are not at that end in their other answers"
                _refuse([items[place] for place in scale], levels[end], cause)


def _from_other_items(heights: np.ndarray) -> np.ndarray:
    """What each person's other answers suggest for each item, standardised, or NaN if nothing."""
    table = pd.DataFrame(heights)
    scores = ((table - table.mean()) / table.std()).fillna(0).to_numpy()
    weights = table.corr(min_periods=20).fillna(0).to_numpy() * (1 - np.eye(table.shape[1]))
    weights[abs(weights) < 0.15] = 0
    support = table.notna().to_numpy(float) @ abs(weights)
    expected = pd.DataFrame(scores @ weights / np.where(support, support, np.nan))
    return ((expected - expected.mean()) / expected.std()).to_numpy()


def _falls_back(heights: np.ndarray, expected: np.ndarray, top: int) -> bool:
    """Whether people at the top level are less than half as far up as those at a lower one."""
    known = ~np.isnan(heights + expected)
    level = heights[known].astype(int)
    count = np.bincount(level, minlength=top + 1).clip(1)
    mean = np.bincount(level, expected[known], top + 1) / count
    drop = mean[:top] - mean[top]
    clear = drop > np.maximum(0.4, 3.5 * np.sqrt(1 / count[:top] + 1 / count[top]))
    return bool((level == top).any() and (clear & (drop > mean[:top] / 2)).any())


def _refuse(scale: Sequence[Item], label: Any, cause: str) -> NoReturn:
    raise ValueError(
        f"The ordered levels of {listing(item.name for item in scale)} have {label!r} at one end, "
        f"but {cause}. If it means no answer, add it to missing_values, as in "
        f"missing_values={[label]}. If it is a step of the scale, declare the order: "
        f"ordinal(..., levels={list(scale[0].levels)})."
    )
