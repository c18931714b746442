"""Choose the items, the covariates and the true parameters of a simulation."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import ndtr

from jlsm.core.arguments import require_whole
from jlsm.core.dataset import Item, TieTerm
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.families.items import FAMILIES
from jlsm.inputs.covariates.of_nodes import require_direction
from jlsm.inputs.formula import parse_tie_covariates

_GROUPS = 3


def make_items(counts: int | Mapping[str, int], levels: int, stem: str = "y") -> tuple[Item, ...]:
    """Items named y1, y2 and so on, one family after another. A bare number are Gaussian."""
    items: list[Item] = []
    for family, count in counts.items() if isinstance(counts, Mapping) else [("gaussian", counts)]:
        if family not in FAMILIES:
            raise ValueError(f"items has no family {family!r}. Choose from {list(FAMILIES)}.")
        require_whole(f"The number of {family} items", count, 0)
        holds = FAMILIES[family].holds
        labels = tuple(range(1, levels + 1)) if holds.endswith("levels") else ()
        labels = (0, 1) if holds == "two levels" or len(labels) == 2 else labels
        items += [Item(f"{stem}{len(items) + j + 1}", family, labels) for j in range(count)]
    return tuple(items)


def make_tie_terms(
    labels: list[str],
    columns: dict[str, np.ndarray],
    nodes: int,
    directed: bool,
    rng: np.random.Generator,
) -> tuple[TieTerm, ...]:
    """The terms with these labels. Each column that they need is added to ``columns``."""
    try:
        made: list[Any] = [(t.function, t.name) for (t,) in map(parse_tie_covariates, labels)]
    except ValueError as error:
        raise ValueError(
            f'The keys of tie_effects must look like "same(group)", "absdiff(age)" or "sum(age)", '
            f"not {labels}."
        ) from error
    for kind, name in made:
        require_direction(kind, name, directed)
        if kind == "same":
            columns[name] = rng.integers(_GROUPS, size=nodes)
        elif name not in columns:
            columns[name] = rng.standard_normal(nodes)
    return tuple(TieTerm(f"{kind}({name})", kind, columns[name], name) for kind, name in made)


def make_pair_term(label: str, nodes: int, directed: bool, rng: np.random.Generator) -> TieTerm:
    require_memory(24 * nodes**2, "A pair matrix", "Use tie_effects, which store no matrix.")
    upper, lower = (np.triu(rng.standard_normal((nodes, nodes)), 1) for _ in range(2))
    return TieTerm(label, "matrix", upper + (lower if directed else upper).T)


def draw_sociality(
    nodes: int,
    roles: int,
    limits: tuple[float, float],
    correlation: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Uniform socialities, shaped (node, role), whose roles have the given correlation."""
    # The correlation that two normals need for their ranks to have the given one.
    link = min(1.0, max(-1.0, 2 * np.sin(np.pi * correlation / 6)))
    normal = rng.standard_normal((nodes, 2))
    normal[:, 1] = link * normal[:, 0] + np.sqrt(1 - link**2) * normal[:, 1]
    low, high = limits
    return low + (high - low) * ndtr(normal[:, :roles])


def draw_item_parameters(
    items: tuple[Item, ...],
    dimension: int,
    measures: list[int | None],
    effects: np.ndarray,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """``measures`` has the position of each item. ``effects`` is shaped (item, covariate)."""
    loadings, covariate_effects = [np.empty((0, dimension))], [effects[:0]]
    intercepts, owns = [np.empty(0)], [np.empty(0)]
    for j, item in enumerate(items):
        family = FAMILIES[item.family]
        # How a factor's pull is shared among an item's predictors; simply 1 if there is one.
        direction = rng.standard_normal((family.width(item), 1))
        direction /= np.sign(direction[0]) * np.sqrt(np.mean(direction**2))
        strength = np.zeros(dimension)
        if measures[j] is not None:
            strength[measures[j]] = rng.uniform(0.25, 1.25)
        # Own parameters are logarithms: sd and dispersion 1, and thresholds at most 1 apart.
        own = np.full(family.own_size(item), -np.log(max(1, (len(item.levels) - 1) / 4)))
        intercept = rng.standard_normal(len(direction))
        if threshold := family.reported(item, 0 * intercept, own).get("threshold"):
            intercept = intercept / 2 + threshold[1].mean()
        loadings.append(direction * strength)
        covariate_effects.append(direction * effects[j])
        intercepts.append(intercept)
        owns.append(own)
    parts = {
        "loading": loadings,
        "covariate_effect": covariate_effects,
        "intercept": intercepts,
        "own": owns,
    }
    return {name: np.concatenate(part) for name, part in parts.items()}


def one_draw(**parts: Any) -> Draws:
    """A single raw draw, in which the parts that are not given are empty."""
    return Draws.of(**{name: np.array([part]) for name, part in parts.items()})
