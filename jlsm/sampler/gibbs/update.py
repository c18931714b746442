"""The paper's sweep: augment every observation, then draw each node and each item exactly.

Ties and binary items take Pólya-Gamma weights, and ordinal items Albert and Chib's latent
responses. Nothing augmented outlives the sweep, so the other moves may integrate it out.
Matrix factorisation adds the moves of ``invariances``, and overrelaxes its draws.
"""

from typing import Any

import numpy as np

from jlsm.families.items import FAMILIES
from jlsm.families.items.base import Cells
from jlsm.numerics.compiling import entry
from jlsm.numerics.lanes import padded
from jlsm.numerics.pointers import pointer
from jlsm.numerics.polya_gamma import polya_gamma
from jlsm.sampler.density.answers import AnswerRoom, fill_predictors
from jlsm.sampler.gibbs.invariances import cross_invariances
from jlsm.sampler.gibbs.learned_priors import Learned, draw_learned, draw_noise
from jlsm.sampler.gibbs.regression import Links, Normal, regress
from jlsm.sampler.state.layout import Layout
from jlsm.sampler.state.packed_answers import PackedAnswers
from jlsm.sampler.state.parts import Parts, table_of
from jlsm.sampler.state.problem import Problem

_NO_TIES = (np.zeros((0, 0)), np.zeros((0, 0)))
# Nearer 1, predictors would mix faster, but squares such as the log-likelihood more slowly.
OVERRELAXATION = 0.8


@entry
def _fill_predictors(
    layout: Layout, items: PackedAnswers, factors: int, values: np.ndarray, room: AnswerRoom
) -> None:
    fill_predictors(layout, items, factors, pointer(values, 0), room)


def refuse_unless_conjugate(problem: Problem) -> None:
    layout = problem.target.layout
    obstacles = sorted(
        {f"{item.family} items" for item in problem.items if not FAMILIES[item.family].augment}
    )
    obstacles += ["several relations"] * (layout.relations > 1)
    obstacles += ["rated, counted or capped ties"] * bool(problem.target.pairs.codes.size)
    obstacles += ["directed ties"] * (layout.roles > layout.relations) + ["tie covariates"] * bool(
        layout.terms
    )
    obstacles += ["named traits"] * bool(layout.traits) + ["groups"] * bool(layout.groups)
    obstacles += ["loading_degrees"] * bool(layout.item_scales)
    if obstacles:
        raise ValueError(
            f"The Gibbs update cannot take {' or '.join(obstacles)}. Leave network_update at "
            '"hmc", and use priors other than the Normal-Wishart, which need that update.'
        )


class Gibbs:
    """The indices of a problem's observations, which all its chains share."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        layout, items = problem.target.layout, problem.target.items
        # Every family here has one predictor, so slots are cells.
        self.seen = np.flatnonzero(~np.isnan(items.answers)).astype(np.int32)
        start = np.searchsorted(self.seen, items.cell)
        node = items.cell_node[self.seen] if items.is_sparse else self.seen % layout.first_predictor
        self.by_item = Links(start, node.astype(np.int32), self.seen)
        self.by_node = Links(items.node_start, items.node_predictor, items.node_slot)
        self.families = []
        for family, chosen, group in problem.families():
            slots = self.seen[chosen.repeat(np.diff(start))]
            cells = Cells(
                items.answers[slots], np.append(0, np.diff(start)[chosen].cumsum()), group
            )
            self.families.append((family, cells, slots))
        if layout.roles:
            bits = problem.target.pairs.bits.reshape(-1, 2).T.reshape(2, layout.first_predictor, -1)
            flags = np.unpackbits(bits.astype("<u2", "C").view("u1"), axis=2, bitorder="little")
            tied, seen = flags[:, : layout.nodes, : layout.nodes]
            self.pairs = seen.nonzero()
            self.tie_responses = (tied + tied.T) - (seen + seen.T) / 2

    def update(
        self, values: np.ndarray, factors: int, room: AnswerRoom, rng: np.random.Generator
    ) -> Learned:
        model, layout = self.problem.specification, self.problem.target.layout
        rows = layout.first_factor + factors
        used = values[: layout.head + rows * layout.stride]
        (nodes, predictors), parts = table_of(layout, used), Parts(layout, used)
        learned = draw_learned(model, parts, rng)
        if model.factorisation:
            cross_invariances(model, parts, learned, rng)
        node_prior, item_prior = self._priors(parts, learned)
        _fill_predictors(layout, self.problem.target.items, factors, used, room)
        observations = self._augment_answers(room.slots, parts.own, rng)
        ties = self._augment_ties(parts, rng) if layout.roles else _NO_TIES
        people, items = (
            np.zeros((side.shape[1], padded(rows + 1))) for side in (nodes, predictors)
        )
        people[:, :rows], items[:, :rows] = nodes.T, predictors.T
        relaxed = OVERRELAXATION if model.factorisation else 0.0
        if len(node_prior.free):
            regress(people, items, self.by_node, observations, ties, node_prior, relaxed, rng)
        if len(item_prior.free):
            regress(items, people, self.by_item, observations, _NO_TIES, item_prior, relaxed, rng)
        nodes[:], predictors[:] = people[:, :rows].T, items[:, :rows].T
        return learned

    def _augment_answers(
        self, eta: np.ndarray, own: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        items = self.problem.target.items
        weights, responses = np.empty((2, items.slot[-1]))
        if self.problem.specification.factorisation:
            residuals = (items.answers - eta[: len(weights)])[self.seen]
            variance = draw_noise(self.problem, residuals, rng)
            own[:], weights[:] = 0.5 * np.log(variance), 1 / variance
            return weights, items.answers * weights
        for family, cells, slots in self.families:
            assert family.augment is not None
            weights[slots], responses[slots] = family.augment(cells, eta[slots], own, rng)
        return weights, responses

    def _augment_ties(
        self, parts: Parts, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """One PG(1, logit) weight for each observed pair; weight × response is tie − 1/2."""
        logits = np.einsum("fi,fk->ik", parts.position, parts.position)
        logits = logits + parts.sociality + parts.sociality.T
        weights = np.zeros(logits.shape)
        weights[self.pairs] = polya_gamma(logits[self.pairs], rng)
        return weights + weights.T, self.tie_responses

    def _priors(self, parts: Parts, learned: Learned) -> tuple[Normal, Normal]:
        model, layout = self.problem.specification, self.problem.target.layout

        def normal(name: str, leading: list[int], first: tuple[Any, Any]) -> Normal:
            (factors, columns), variance = getattr(parts, name).shape, f"{name}_variance"
            covariance = learned.get(f"{name}_covariance", np.diag(getattr(parts, variance)))
            count, rows = len(leading), layout.first_factor + factors
            free = np.array([*leading, *range(layout.first_factor, rows)], np.int64)
            equations = np.zeros((len(free), padded(rows + 1)))
            equations[count:, layout.first_factor : rows] = precision = np.linalg.inv(covariance)
            equations[count:, -1] = precision @ learned.get(f"{name}_mean", np.zeros(factors))
            equations[range(1, count), leading[1:]] = 1 / model.priors.effect_variance
            own, mean = (np.zeros(columns) + part for part in first)
            return Normal(free, equations, own, own * mean)

        node_rows = [0] * layout.roles
        item_rows = list(range(layout.ones_row, layout.offset_row))
        of_nodes = of_items = (0.0, 0.0)
        if layout.roles:
            of_nodes = (parts.sociality_precision[0], parts.sociality_mean[0])
        if model.has_offsets:
            node_rows, of_nodes = [layout.offset_row], (1 / learned["offset_variance"][0], 0.0)
            of_items = (1 / learned["intercept_variance"][0], learned["intercept_mean"][0])
        elif model.factorisation:
            item_rows = []
        else:
            of_items = self._intercept_prior(parts)
        return normal("position", node_rows, of_nodes), normal("loading", item_rows, of_items)

    def _intercept_prior(self, parts: Parts) -> tuple[Any, Any]:
        """Each intercept's prior precision and mean, given the item's own parameters."""
        target = self.problem.target
        precision = Parts(target.layout, target.precision).intercept.copy()
        mean = np.zeros_like(precision)
        for index in np.flatnonzero(precision == 0):
            own = parts.own[slice(*target.items.own[index : index + 2])]
            family, start = FAMILIES[self.problem.items[index].family], self.problem.starts[index]
            precision[index], mean[index] = family.intercept_prior(start, own)
        return precision, mean
