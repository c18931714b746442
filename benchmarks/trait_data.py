"""Simulated people with named traits, in plain NumPy, so that no code is shared with the model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

TRAIT_CORRELATION = 0.3
RECIPROCITY = 1.5
THRESHOLDS = (-1.2, -0.4, 0.4, 1.2)
# Each cuts a response of unit variance, whose noise is the one that the family's link assumes.
ANSWERS = {
    "gaussian": lambda response: response,
    "binary": lambda response: (response > 0).astype(int),
    "ordinal": lambda response: 1 + np.digitize(response, THRESHOLDS),
}


@dataclass(frozen=True)
class Truth:
    """``scores`` is (person, trait). The rest have a value for each trait.

    ``likeness`` is the correlation of the scores across the ties, and NaN without a network.
    """

    scores: np.ndarray
    likeness: np.ndarray
    similarity: np.ndarray
    popularity: np.ndarray
    activity: np.ndarray
    curvature: np.ndarray
    slope: np.ndarray


def draw_ties(rng, logits, directed):
    if directed:
        # A tie from its margin, and then the way back given it.
        odds = np.exp(logits)
        first = logits + np.log1p(odds.T * np.exp(RECIPROCITY)) - np.log1p(odds.T)
        upper = np.triu(rng.logistic(size=logits.shape) < first, 1)
        return upper | np.tril(rng.logistic(size=logits.shape) < logits + RECIPROCITY * upper.T, -1)
    upper = np.triu(rng.logistic(size=logits.shape) < logits, 1)
    return upper | upper.T


def draw_answers(rng, score, family, loading):
    size = len(score)
    noise = rng.logistic(0, 3**0.5 / np.pi, size) if family == "binary" else rng.normal(size=size)
    return ANSWERS[family](loading * score + np.sqrt(1 - loading**2) * noise)


def simulate_traits(
    people=150,
    families=("gaussian",) * 5,
    traits=2,
    *,
    similarity=0.0,
    popularity=0.0,
    activity=0.0,
    curvature=0.0,
    factor_correlation=0.0,
    slope=0.0,
    directed=False,
    network=True,
    loading=0.55,
    sociality=-1.6,
    seed=0,
):
    """The keyword arguments of ``JLSM``, and the ``Truth``.

    The traits a, b, … have unit variance, and each has one item for each of ``families``: a1, a2,
    … with the standardised ``loading``. All effects are those of a, and ``slope`` is that of the
    column age on it. One unnamed factor of unit variance shapes the ties alone. ``curvature``
    applies to both roles. Undirected ties have one role, whose effect is ``popularity``.
    """
    if activity and not directed:
        raise ValueError("Only directed ties tell activity from popularity.")
    rng, names = np.random.default_rng(seed), "abcdefgh"[:traits]
    correlation = np.where(np.eye(traits), 1, TRAIT_CORRELATION)
    scores = rng.normal(size=(people, traits)) @ np.linalg.cholesky(correlation).T
    data = pd.DataFrame({"age": rng.normal(size=people), "sex": rng.integers(2, size=people)})
    first = scores[:, 0] = slope * data["age"].to_numpy() + np.sqrt(1 - slope**2) * scores[:, 0]

    terms, statements = [], []
    for name, score in zip(names, scores.T, strict=True):
        items = {f"{name}{number}": family for number, family in enumerate(families, 1)}
        for item, family in items.items():
            data[item] = draw_answers(rng, score, family, loading)
            terms.append(f"{family}({item})")
        statements.append(f"{name} =~ {' + '.join(items)}")
    statements += ["a ~ age"] if slope else []
    arguments = {"attributes": " + ".join(terms), "data": data, "traits": "; ".join(statements)}

    likeness = np.full(traits, np.nan)
    if network:
        own = np.sqrt(1 - factor_correlation**2) * rng.normal(size=people)
        factor = factor_correlation * first + own
        roles = sociality + 0.5 * rng.normal(size=(2, people)) + curvature * (first**2 - 1)
        receiver = roles[1] + popularity * first
        sender = roles[0] + activity * first if directed else receiver
        closeness = similarity * np.outer(first, first) + np.outer(factor, factor)
        ties = draw_ties(rng, sender[:, None] + receiver + closeness, directed)
        arguments |= {"network": ties.astype(int), "ties": "directed" if directed else None}
        ends = np.nonzero(ties)
        likeness = np.array([np.corrcoef(x[ends[0]], x[ends[1]])[0, 1] for x in scores.T])
    effects = np.outer([similarity, popularity, activity, curvature, slope], np.eye(traits)[0])
    return arguments, Truth(scores, likeness, *effects)
