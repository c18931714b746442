"""Simulate a network and answers from the model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.arguments import Seed, require_whole
from jlsm.core.dataset import Answers, Covariate, Dataset, Item
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.families.items import FAMILIES
from jlsm.posterior.linear import item_models
from jlsm.posterior.prediction.replicates import simulate_answers
from jlsm.simulation.groups import make_groups, with_group_effects
from jlsm.simulation.parameters import (
    draw_item_parameters,
    make_items,
    make_pair_term,
    make_tie_terms,
    one_draw,
)
from jlsm.simulation.relations import RelationPlan, edge_list, simulate_relations
from jlsm.simulation.result import Simulation, Truth, tie_part
from jlsm.simulation.traits import TraitPlan


def simulate(
    nodes: int = 100,
    items: int | Mapping[str, int] | None = None,
    dimension: int = 3,
    *,
    seed: Seed = None,
    levels: int = 5,
    network: bool = True,
    sociality: tuple[float, float] | Mapping[Any, tuple[float, float]] = (-0.5, 0.5),
    tie_only_factors: int = 0,
    item_only_factors: int = 0,
    missing_answers: float = 0.0,
    missing_ties: float = 0.0,
    directed: bool | Mapping[Any, bool] = False,
    sender_receiver_correlation: float = 0.5,
    reciprocity: float | Mapping[Any, float] = 0.0,
    tie_effects: Mapping[str, Any] | None = None,
    pair_effects: Mapping[str, Any] | None = None,
    covariate_effects: Mapping[str, float | Sequence[float]] | None = None,
    traits: Mapping[str, Mapping[str, Any]] | None = None,
    trait_correlations: Any = 0.0,
    groups: int | Sequence[int] | None = None,
    intraclass: float = 0.0,
    group_sociality_sd: float = 0.0,
    relations: Mapping[Any, float | Sequence[float]] | None = None,
    tie_family: str | Mapping[Any, str] | None = None,
    max_nominations: int | Mapping[Any, int] | None = None,
) -> Simulation:
    """Simulate data from the model, by default in the design of Lv, Tang and Zhang (2025).

    Positions are standard normal. The items take the factors in turn, each with one loading from
    U(0.25, 1.25). Intercepts are standard normal; residual sds and dispersions are 1. An ordinal
    item's thresholds are evenly spaced around a centre from N(0, 1/4). A continuous item is
    the exponential of a Gaussian one, whose parameters are its truth.

    Parameters
    ----------
    nodes : int
    items : int or dict, optional
        A number of Gaussian items, by default a fifth of ``nodes``, or numbers by family, such as
        ``{"binary": 10, "ordinal": 5}``. 0 gives a network alone. With ``traits``, these are
        the items in no trait, and there are none by default.
    dimension : int
        The number of unnamed factors of all kinds.
    seed : int, optional
    levels : int
        The levels of each ordinal and nominal item.
    network : bool
        False gives items alone.
    sociality : (float, float)
        The limits of the uniform socialities. (-3, -1) gives a sparse network.
    tie_only_factors, item_only_factors : int
        How many factors only the ties, or only the items, measure. They follow the shared ones.
    missing_answers, missing_ties : float
        The shares of answers and of pairs that are removed completely at random.
    directed : bool
    sender_receiver_correlation, reciprocity : float
        For a directed network. Reciprocity is added to a tie's logit if it is returned.
    tie_effects : dict, optional
        Such as ``{"same(group)": 1.0, "absdiff(age)": -0.5}``. A column in ``same`` is simulated
        as three groups, and any other as standard normal.
    pair_effects : dict, optional
        The effects of standard normal pair matrices, such as ``{"contact": 0.5}``.
    covariate_effects : dict, optional
        Each covariate's effect on all items, or one effect an item, such as ``{"age": 0.3}``.
    traits : dict, optional
        Named traits of variance 1, such as ``{"mood": {"items": 5, "similarity": 0.4}}``. The keys
        of each are ``items`` (as above, by default 5), ``loadings`` (one, or one an item),
        ``similarity``, ``popularity``, ``activity``, ``curvature``, ``couplings`` (a list of the
        unnamed factors' slopes on it), ``regressors`` (such as ``{"age": 0.3}``) and
        ``intraclass``.
    trait_correlations : float or matrix
        The correlation of every two traits, their regressors' part included.
    groups : int or list of int, optional
        A number of equal groups, or their sizes, which add up to ``nodes``. Ties exist only within
        a group. The column is ``classroom``.
    intraclass : float
        The share of variance between groups, of each trait without its own ``intraclass`` and of
        each factor that items measure. Ties see only the distance from the group's mean.
    group_sociality_sd : float
        The sd of a normal term that each group adds to all its socialities.
    relations : dict, optional
        Several relations, each with its weight on every factor or one for each, such as
        ``{"friend": 1, "dislike": [-1, 0]}``. Then ``directed``, ``sociality``, ``reciprocity``,
        the next two, each tie or pair effect, and a trait's effects on ties may be dicts by
        relation.
    tie_family : {"binary", "ordinal", "count"}, optional
        Ratings run from 0 to ``levels`` − 1, with thresholds 1 apart. Counts have dispersion ½.
    max_nominations : int, optional
        With ``directed``, each node names at most this many: those of the highest utility.

    Returns
    -------
    Simulation
        With ``network``, ``data``, ``attributes``, ``truth`` and ``model()``.

    Examples
    --------
    >>> simulated = simulate(50, {"gaussian": 2, "binary": 1}, dimension=1, seed=1)
    >>> simulated.attributes
    'gaussian(y1, y2) + binary(y3, levels=[0, 1])'
    """
    require_whole("nodes", nodes, 2)
    require_whole("dimension", dimension, 0)
    require_whole("levels", levels, 2, 20)
    require_whole("tie_only_factors", tie_only_factors, 0, dimension)
    require_whole("item_only_factors", item_only_factors, 0, dimension - tie_only_factors)
    if items is None:
        items = 0 if traits else max(1, nodes // 5)
    others = make_items(items, levels)
    plan = TraitPlan(traits or {}, levels, len(others), intraclass)
    made_items, named = others + plan.items, len(plan.traits)
    ties = RelationPlan(network, relations, directed, tie_family, max_nominations)
    plan.require(ties, dimension)
    returned, directed = ties.each("reciprocity", reciprocity), all(ties.directed)
    tie_effects, covariate_effects = tie_effects or {}, covariate_effects or {}
    pair_effects = pair_effects or {}
    grouping = None if groups is None else make_groups(groups, nodes)
    for wrong, message in [
        (
            not grouping and any([intraclass, group_sociality_sd, *plan.intraclass]),
            "intraclass and group_sociality_sd need groups.",
        ),
        (
            not all(0 <= share < 1 for share in (intraclass, *plan.intraclass)),
            "intraclass must be a share below 1.",
        ),
        (intraclass and not made_items, "intraclass needs items, as ties see no group's mean."),
        (not group_sociality_sd >= 0, "group_sociality_sd cannot be negative."),
        (group_sociality_sd and not network, "group_sociality_sd needs a network."),
        (grouping and pair_effects, "With groups, use tie_effects in place of pair_effects."),
        (not (network or made_items), "Ask for a network, or for some items."),
        (not 0 <= missing_answers < 1, "missing_answers must be a share below 1."),
        (not 0 <= missing_ties < 1, "missing_ties must be a share below 1."),
        (abs(sender_receiver_correlation) > 1, "A correlation must lie between -1 and 1."),
        (
            any(x and not way for x, way in zip(returned, ties.directed, strict=True)),
            "reciprocity needs directed=True.",
        ),
        (
            not network
            and (directed or tie_effects or pair_effects or missing_ties or tie_only_factors),
            "directed, tie_effects, pair_effects, missing_ties and tie_only_factors need a "
            "network.",
        ),
        (
            not made_items and (covariate_effects or missing_answers or item_only_factors),
            "covariate_effects, missing_answers and item_only_factors need items.",
        ),
        (
            made_items and len(others) < item_only_factors,
            "Each of the item_only_factors needs an item in no trait. Ask for more items.",
        ),
        (named < 2 and np.any(trait_correlations), "trait_correlations needs two traits."),
        (
            set(plan.regressors) & set(covariate_effects),
            "A regressor cannot be in covariate_effects too: no fit could tell the two apart.",
        ),
        (
            any(
                np.shape(one) not in [(), (len(made_items),)] for one in covariate_effects.values()
            ),
            "Each of the covariate_effects must be one number, or one number an item.",
        ),
    ]:
        if wrong:
            raise ValueError(message)
    require_memory(24 * nodes * len(made_items), "The simulated table", "Ask for fewer items.")

    dimension *= bool(network or others)
    rng = np.random.default_rng(seed)
    columns = {name: rng.standard_normal(nodes) for name in (*covariate_effects, *plan.regressors)}
    terms = make_tie_terms(list(tie_effects), columns, nodes, directed, rng)
    matrices = tuple(make_pair_term(label, nodes, directed, rng) for label in pair_effects)
    if taken := [item.name for item in made_items if item.name in columns]:
        raise ValueError(f"{taken[0]!r} is the name of an item. Give the covariate another name.")
    if grouping:
        if grouping.column in columns:
            raise ValueError(f"{grouping.column!r} holds the groups. Rename the covariate.")
        columns[str(grouping.column)] = grouping.code
    code = grouping.code if grouping else None
    networks, tie_own = ties.design(terms + matrices, code, nodes, levels)
    design = Dataset(
        nodes=pd.RangeIndex(nodes, name="node"),
        items=tuple(FAMILIES[item.family].generator(item)[0] for item in made_items),
        answers=Answers(np.zeros(len(made_items) + 1, int), np.empty(0, int), np.empty(0)),
        relations=networks,
        covariates=tuple(Covariate(name, columns[name], name) for name in covariate_effects),
        groups=grouping,
    )
    design = plan.in_design(design, columns)

    tie_factors = dimension - item_only_factors
    measured = [*range(tie_factors, dimension), *range(tie_factors - tie_only_factors)]
    measures = [
        named + measured[j % len(measured)] if measured else None for j in range(len(others))
    ]
    measures += [at for at, trait in enumerate(plan.traits) for _ in trait.items]
    effects = np.empty((len(made_items), len(covariate_effects)))
    for column, effect in zip(effects.T, covariate_effects.values(), strict=True):
        column[:] = effect
    of_ties = {
        "sociality": sociality,
        "sender_receiver_correlation": sender_receiver_correlation,
        "reciprocity": reciprocity,
        "effects": {**tie_effects, **pair_effects},
    }
    draw = one_draw(
        dimension=dimension,
        position=rng.standard_normal((nodes, named + dimension)),
        **ties.parameters(nodes, dimension, of_ties, rng),
        tie_own=tie_own,
        **draw_item_parameters(design.items, named + dimension, measures, effects, rng),
    )
    shares = np.array(
        plan.intraclass + [intraclass * (named + k in measures) for k in range(dimension)]
    )
    if named:
        draw = plan.in_draw(draw, design, ties, trait_correlations, shares)
    elif grouping:
        within = draw.position * np.sqrt(1 - shares)
        draw = replace(draw, position=within, between_covariance=np.diag(shares)[None])
    if grouping:
        draw = with_group_effects(draw, design, group_sociality_sd, rng)

    complete = _table(design, made_items, draw, columns, rng)
    data = complete.copy()
    for item in made_items if missing_answers else ():
        data[item.name] = data[item.name].mask(rng.random(nodes) < missing_answers)
    made = simulate_relations(design, tie_part(draw, named + tie_factors), missing_ties, rng)
    unobserved = [edge_list(x.missing, x.directed) for x in made if missing_ties]
    return Simulation(
        network=ties.by_name([edge_list(x.outcomes, x.directed) for x in made]),
        attributes=_formula(replace(design, items=made_items)),
        data=data,
        traits=plan.text,
        ties=ties.by_name([asked.ties for asked in ties.asked]),
        missing_ties=ties.by_name(unobserved),
        tie_family=tie_family,
        max_nominations=max_nominations,
        tie_covariates=" + ".join(tie_effects) or None,
        pair_covariates={term.label: pd.DataFrame(term.values) for term in matrices} or None,
        groups=grouping.column if grouping else None,
        complete_data=complete,
        truth=Truth(replace(design, relations=made), draw, tie_factors if network else 0),
    )


def _table(
    design: Dataset,
    items: tuple[Item, ...],
    draw: Draws,
    columns: dict[str, np.ndarray],
    rng: np.random.Generator,
) -> pd.DataFrame:
    answers = {}
    for item, model in zip(items, item_models(design), strict=True):
        values = simulate_answers(model, draw, np.arange(len(design.nodes)), rng)[0]
        values = FAMILIES[item.family].generator(item)[1](values)
        levels = np.array(model.item.levels)
        answers[model.item.name] = levels[values.astype(int)] if len(levels) else values
    return pd.DataFrame(answers | columns, index=design.nodes)


def _formula(design: Dataset) -> str | None:
    terms = []
    for (family, levels), items in groupby(design.items, lambda item: (item.family, item.levels)):
        names = ", ".join(str(item.name) for item in items)
        terms.append(
            f"{family}({names}, levels={list(levels)})" if levels else f"{family}({names})"
        )
    terms += [f"covariate({covariate.label})" for covariate in design.covariates]
    return " + ".join(terms) or None
