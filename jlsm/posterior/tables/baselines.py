"""What a trait's likeness across ties is read against: its sum score's, and that of chance."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from jlsm.core.blocks import blocks
from jlsm.families.items import predictor_slices
from jlsm.inputs.answers.items import is_unordered
from jlsm.inputs.labels import as_numbers
from jlsm.posterior.frame.moments import evenly, joined
from jlsm.posterior.likeness import correlation_across
from jlsm.posterior.posterior import Posterior

_SHUFFLES = 1000
# Each block walks through all the groups, which may be thousands.
_BLOCKS_AT_ONCE = 8


def baselines(fit: Posterior, interval: float = 0.9) -> pd.DataFrame:
    """One row a trait. Shuffled scores fall between ``chance_lower`` and ``chance_upper``.

    The interval of a well measured trait is narrow, and would often miss chance's mean by luck.
    """
    assert fit.dataset.network is not None
    ties, group, traits = fit.dataset.network.ties, fit.dataset.network.group, fit.dataset.traits
    shuffled = np.vstack([correlation_across(ties, scores, group) for scores in _shuffled(fit)])
    lower, upper = np.quantile(shuffled, [(1 - interval) / 2, (1 + interval) / 2], axis=0)
    plain = []
    for number in range(len(traits)):
        score = _sum_score(fit, number)
        known = np.flatnonzero(~np.isnan(score))
        among, within = ties[known][:, known], None if group is None else group[known]
        found = correlation_across(among, score[None, known, None], within)
        plain.append(found.item())
    columns = {"chance_lower": lower, "chance_upper": upper, "sum_score": plain}
    return pd.DataFrame(columns, [trait.name for trait in traits], dtype=float)


def _shuffled(fit: Posterior) -> Iterator[np.ndarray]:
    """Some draws of the traits at a time, each dealt out at random within the groups."""
    scores = joined(fit.draws.position)[..., : len(fit.dataset.traits)]
    chosen = np.resize(evenly(np.arange(len(scores)), _SHUFFLES), _SHUFFLES)
    groups, rng = fit.dataset.pairs.members(), fit.generator(None)
    for block in blocks(_SHUFFLES, scores[0].size // _BLOCKS_AT_ONCE):
        some = scores[chosen[block]]
        for members in groups:
            some[:, members] = rng.permuted(some[:, members], axis=1)
        yield some


def _sum_score(fit: Posterior, number: int) -> np.ndarray:
    """Each person's mean centred answer, with items keyed and scaled as for omega."""
    dataset, places = fit.dataset, fit.dataset.traits[number].items
    items = [dataset.items[place] for place in places]
    total, count = np.zeros((2, len(dataset.nodes)))
    if any(map(is_unordered, items)):
        return total * np.nan
    loading = fit.draws.loading[..., number].mean(axis=(0, 1))
    for item, place in zip(items, places, strict=True):
        nodes, answers = dataset.answers.of(place)
        values = pd.Series(as_numbers(answers, item.levels))
        unit = 1 if all(each.levels for each in items) else values.std()
        sign = np.sign(loading[predictor_slices(dataset.items)[place].start])
        total[nodes] += (sign * (values - values.mean()) / unit).fillna(0)
        count[nodes] += 1
    return total / np.where(count, count, np.nan)
