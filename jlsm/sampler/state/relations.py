"""Relations as the sampler sees them: their start, their ridges, and their draws' units."""

from dataclasses import replace

import numpy as np

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.core.priors import Priors
from jlsm.families.ties import family_of
from jlsm.families.ties.terms import NODE_TERMS, TERM_KINDS
from jlsm.sampler.state.layout import Layout, precision_entries
from jlsm.sampler.state.packed_pairs import PackedPairs, Relation, relations_in
from jlsm.sampler.state.parts import Parts

# A cutoff is this times the softplus of its entry, which keeps it above 0.
CUTOFF_UNIT = 0.5
# A direction's squared length is χ² over its degrees, which are this many beyond the relations.
SPARE_DEGREES = 8


def roles_of(relation: Relation) -> slice:
    return slice(relation.first_role, relation.first_role + relation.roles)


def by_role(pairs: PackedPairs) -> np.ndarray:
    """The number of each role's relation."""
    return np.array([x.number for x in relations_in(pairs) for _ in range(x.roles)], int)


def guess_relations(
    dataset: Dataset, pairs: PackedPairs, layout: Layout, priors: Priors, vectors: np.ndarray
) -> float:
    """Fill in the relations' part of the three vectors. Returns a typical node's information."""
    guess, information, precision = (Parts(layout, vector) for vector in vectors)
    variance, typical = priors.sociality_variance or 1.0, 0.0
    guess.sociality_precision[: layout.roles] = 1 / variance
    precision.tie_effect[:] = 1 / priors.effect_variance
    for network, relation in zip(dataset.relations, relations_in(pairs), strict=True):
        start, number = family_of(network).start(network, priors), relation.number
        guess.sociality[roles_of(relation)] = start.sociality
        information.sociality[roles_of(relation)] = start.information + 1 / variance
        typical += start.typical
        if priors.sociality_variance is None:
            guess.sociality_mean[number] = start.mean
            information.sociality_mean[number] = relation.roles * layout.nodes / variance
            precision.sociality_mean[number] = 1 / priors.intercept_variance
        of_all, terms = start.information.sum() / 4, relation.first_term + np.arange(relation.terms)
        information.tie_effect[terms] = of_all + precision.tie_effect[terms]
        if network.directed and priors.reciprocity_variance:
            precision.reciprocity[number] = 1 / priors.reciprocity_variance
            information.reciprocity[number] = of_all + precision.reciprocity[number]
        own = relation.first_own + np.arange(len(start.own_centre))
        guess.tie_own[own], precision.tie_own[own] = start.own_centre, 1 / start.own_variance
        information.tie_own[own] = start.own_information + precision.tie_own[own]
    is_full = (np.diff(pairs.first_named) > 0).reshape(guess.last_named.shape)
    guess.last_named[is_full] = 1 + pairs.named[pairs.first_named[:-1][is_full.ravel()]]
    information.cutoff[:] = is_full / 2
    return typical


def find_ridges(layout: Layout, pairs: PackedPairs, size: int) -> np.ndarray:
    """Senders can gain what receivers lose, and socialities can absorb a term of node values."""
    ridges = []
    for relation in relations_in(pairs):
        own = roles_of(relation)
        if relation.roles == 2:
            ridges.append(np.zeros(size))
            Parts(layout, ridges[-1]).sociality[own] = [[1], [-1]]
        for term in range(relation.first_term, relation.first_term + relation.terms):
            if roles := NODE_TERMS.get(TERM_KINDS[pairs.term_kind[term]]):
                ridges.append(np.zeros(size))
                ridge = Parts(layout, ridges[-1])
                values = pairs.term_values[pairs.term_start[term] :][: layout.nodes].astype(float)
                ridge.tie_effect[term] = 1
                ridge.sociality[own][list(roles)] = pairs.term_centre[term] / len(roles) - values
    return np.array(ridges).reshape(-1, size)


def with_relations(
    draws: Draws, parts: Parts, layout: Layout, pairs: PackedPairs, term_loss: np.ndarray
) -> Draws:
    """The parts of the ties, with the nodes still in the sampler's order."""
    relations, role = relations_in(pairs), by_role(pairs)
    of_term = np.repeat(np.arange(len(relations)), [x.terms for x in relations])
    shift = parts.tie_effect * term_loss / 2 @ np.eye(len(relations))[of_term]
    sociality = np.array(parts.sociality.mT - shift[:, None, role], np.float32, order="C")
    cutoff = (CUTOFF_UNIT * np.logaddexp(0, parts.cutoff) * (parts.last_named > 0)).mT
    sociality[..., [x.first_role for x in relations if x.cap >= 0]] += cutoff
    precision = parts.sociality_precision[:, precision_entries(layout)].astype(float)
    length = np.sqrt(np.vecdot(parts.direction, parts.direction) / len(relations))
    weight = parts.direction.mT / np.where(length > 0, length, 1)[:, None]
    return replace(
        draws,
        sociality=sociality,
        reciprocity=parts.reciprocity[:, [x.roles == 2 for x in relations]].astype(float),
        tie_effect=parts.tie_effect * pairs.term_scale,
        sociality_mean=(parts.sociality_mean - shift)[:, role],
        sociality_covariance=np.linalg.inv(precision),
        tie_weight=weight if len(relations) > 1 else draws.tie_weight,
        tie_own=parts.tie_own.astype(float),
        cutoff=cutoff.astype(np.float32),
        last_named=parts.last_named.mT.astype(np.int32) - 1,
    )
