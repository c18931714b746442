"""A dataset and its priors, arranged for sampling. Nothing here changes while chains run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from jlsm.core.dataset import Covariate, Dataset, Item
from jlsm.core.priors import Priors
from jlsm.core.specification import Specification
from jlsm.families.items import FAMILIES, own_slices, predictor_slices
from jlsm.families.items.base import Family, Group, Start
from jlsm.families.ties import family_of
from jlsm.sampler.state.factor_prior import FactorPrior, factor_prior
from jlsm.sampler.state.grouping import PackedGroups, guess_groups, in_group_order, pack_groups
from jlsm.sampler.state.layout import Layout
from jlsm.sampler.state.named_traits import PackedTraits, guess_traits, pack_traits
from jlsm.sampler.state.packed_answers import PackedAnswers, pack_items
from jlsm.sampler.state.packed_pairs import PackedPairs, pack_pairs
from jlsm.sampler.state.parts import Parts, table_of
from jlsm.sampler.state.relations import by_role, find_ridges, guess_relations


class Target(NamedTuple):
    """What compiled code needs of the posterior.

    ``precision`` holds the fixed normal priors of everything before the factors, which are centred
    on zero but for the tie families' own. Each row of ``ridges`` is a direction there that leaves
    the likelihood unchanged. ``answer_share`` is each node's share of all answers.
    """

    layout: Layout
    pairs: PackedPairs
    items: PackedAnswers
    traits: PackedTraits
    groups: PackedGroups
    factors: FactorPrior
    precision: np.ndarray
    tie_own_centre: np.ndarray
    learns_sociality: bool
    ridges: np.ndarray
    answer_share: np.ndarray


class Scaled(NamedTuple):
    """Columns of the data as centred rows. All but those of zeros and ones have unit variance."""

    rows: np.ndarray
    centre: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(cls, columns: tuple[Covariate, ...], nodes: int) -> Scaled:
        rows = np.array([column.values for column in columns], float).reshape(-1, nodes)
        centre, spread = rows.mean(axis=1), rows.std(axis=1)
        unit = np.where(np.isin(rows, (0, 1)).all(axis=1) | (spread == 0), 1.0, spread)
        return cls(((rows.T - centre) / unit).T, centre, unit)


@dataclass(frozen=True)
class Problem:
    """The target, a first guess at everything before the factors, and the way back to the data.

    ``information`` is a guess at each entry's posterior precision, and zero for the entries that
    Hamiltonian steps leave alone. The specification's priors have their open scales
    filled in. ``scales`` has each item's centre, and then its unit. The sampler has the dataset's
    nodes in this ``order``.
    """

    target: Target
    guess: np.ndarray
    information: np.ndarray
    specification: Specification
    items: tuple[Item, ...]
    starts: tuple[Start, ...]
    scales: np.ndarray
    term_loss: np.ndarray
    covariates: Scaled
    regressors: Scaled
    order: np.ndarray

    def families(self) -> Iterator[tuple[Family, np.ndarray, Group]]:
        """Each family in use, a mask of its items, and their group."""
        items, families = self.target.items, list(FAMILIES.values())
        details = (items.predictor[:-1], items.own[:-1], items.size, items.settings, self.scales[1])
        for code in np.unique(items.family):
            chosen = items.family == code
            yield families[code], chosen, Group(*(part[chosen] for part in details))


def _item_starts(dataset: Dataset, priors: Priors, shared: bool) -> tuple[Start, ...]:
    if shared:
        first = dataset.items[0]
        return (FAMILIES[first.family].start(first, dataset.answers.value, priors),) * len(
            dataset.items
        )
    return tuple(
        FAMILIES[item.family].start(item, dataset.answers.of(index)[1], priors)
        for index, item in enumerate(dataset.items)
    )


def _guess_items(
    dataset: Dataset, starts: tuple[Start, ...], layout: Layout, priors: Priors, vectors: np.ndarray
) -> np.ndarray:
    """Fill in the items' part of the three vectors. Returns each predictor's Σ information²."""
    guess, information, precision = (Parts(layout, vector) for vector in vectors)
    parts = zip(predictor_slices(dataset.items), own_slices(dataset.items), strict=True)
    squares = np.zeros(layout.predictors)
    for item, start, count, (predictors, own) in zip(
        dataset.items, starts, np.diff(dataset.answers.start), parts, strict=True
    ):
        guess.intercept[predictors], guess.own[own] = start.intercept, start.own
        information.intercept[predictors] = count * start.information + 1
        information.own[own] = start.own_information
        if not FAMILIES[item.family].has_intercept_prior:
            precision.intercept[predictors] = 1 / priors.intercept_variance
        squares[predictors] = count * start.information**2
    guess.item_precision[:] = 1
    information.covariate_effect[:] = information.intercept
    precision.covariate_effect[:] = 1 / priors.effect_variance
    return squares


def build_problem(dataset: Dataset, specification: Specification) -> Problem:
    priors, factorisation = specification.priors, specification.factorisation
    order, dataset = dataset.pairs.order, in_group_order(dataset)
    relations, nodes = dataset.relations, len(dataset.nodes)
    starts = _item_starts(dataset, priors, shared=factorisation is not None)
    items = pack_items(dataset, starts)
    pairs, term_loss = pack_pairs(dataset)
    covariates, regressors = (Scaled.of(x, nodes) for x in (dataset.covariates, dataset.regressors))
    traits = pack_traits(dataset, regressors.rows, priors)
    if not relations and not traits.is_open.any():
        if specification.dimension:
            raise ValueError(
                "Every item is in a trait and there is no network, so nothing could measure an "
                "unnamed factor. Leave dimension out."
            )
        specification = replace(specification, dimension=0)
    layout = Layout.of(
        nodes=nodes,
        predictors=int(items.predictor[-1]),
        relations=len(relations),
        roles=sum(network.roles for network in relations),
        caps=sum(bool(network.cap) for network in relations),
        tie_own_size=sum(family_of(network).own_size(network) for network in relations),
        terms=len(pairs.term_kind),
        covariates=len(dataset.covariates),
        offsets=int(specification.has_offsets),
        spikes=specification.spikes,
        own_size=int(items.own[-1]),
        traits=len(dataset.traits),
        regressors=len(dataset.regressors),
        couplings=len(dataset.traits) * bool(relations),
        open_predictors=int(traits.is_open.sum()),
        groups=len(dataset.groups.labels) if dataset.groups else 0,
        item_scales=int(items.predictor[-1]) * bool(priors.loading_degrees),
    )
    vectors = np.zeros((3, layout.length(-layout.spikes)))
    guess, information, precision = vectors
    node_information = (
        guess_relations(dataset, pairs, layout, priors, vectors) if relations else None
    )
    squares = _guess_items(dataset, starts, layout, priors, vectors) @ traits.is_open

    if dataset.traits:
        guess_traits(dataset, layout, priors, vectors)
    answered = np.diff(items.node_start)
    answer_share = answered / max(answered.sum(), 1)
    groups = pack_groups(dataset, answer_share, priors)
    if dataset.groups:
        guess_groups(groups, by_role(pairs), layout, vectors)
    node_guess, predictor_guess = table_of(layout, guess)
    node_guess[layout.ones_row] = 1
    node_guess[layout.ones_row + 1 : layout.offset_row] = covariates.rows
    predictor_guess[layout.offset_row : layout.first_trait] = 1
    if factorisation and not factorisation.offsets:
        Parts(layout, vectors).intercept[:] = 0

    factors = factor_prior(
        priors, nodes, node_information, squares if layout.open_predictors else None
    )
    target = Target(
        layout,
        pairs,
        items,
        traits,
        groups,
        factors,
        precision.copy(),
        tie_own_centre=Parts(layout, guess).tie_own.copy(),
        learns_sociality=bool(relations) and priors.sociality_variance is None,
        ridges=find_ridges(layout, pairs, len(guess)),
        answer_share=np.pad(answer_share, (0, layout.first_predictor - nodes)),
    )
    priors = replace(priors, slab_scale=factors.tie.scale, item_scale=factors.item.scale)
    return Problem(
        target,
        guess,
        information,
        replace(specification, priors=priors),
        dataset.items,
        starts,
        np.array([(start.centre, start.unit) for start in starts]).reshape(-1, 2).T,
        term_loss,
        covariates,
        regressors,
        order,
    )
