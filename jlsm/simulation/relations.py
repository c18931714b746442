"""The relations of a simulation: their design, their true parameters and their ties."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Dataset, Network, TieTerm
from jlsm.core.draws import Draws
from jlsm.evaluation.hiding import hide_pairs
from jlsm.families.ties import family_of
from jlsm.families.ties.relations import each_relation
from jlsm.inputs.networks.relations import by_relation, split_relations
from jlsm.posterior.prediction.observations import without
from jlsm.posterior.prediction.replicates import simulate_networks
from jlsm.simulation.parameters import draw_sociality

_SOCIALITY = (-0.5, 0.5)


class RelationPlan:
    """The arguments of ``simulate`` that may be dicts by relation, checked."""

    def __init__(
        self, network: bool, relations: Any, directed: Any, tie_family: Any, max_nominations: Any
    ) -> None:
        if relations is not None and not (isinstance(relations, Mapping) and len(relations) > 1):
            raise ValueError(
                "relations is a dict of two or more, each with its weights on the factors, such as "
                "{'friend': 1, 'dislike': [-1, 0]}."
            )
        if not network and (relations or tie_family or max_nominations):
            raise ValueError("relations, tie_family and max_nominations need a network.")
        self.names = list(relations or [None])
        self.directed = self.each("directed", directed, False)
        rules = ["directed" if each else None for each in self.directed]
        self.asked = split_relations(
            (relations or 1) if network else None,
            ties=self.by_name(rules),
            tie_family=tie_family,
            max_nominations=max_nominations,
        )

    def each(self, argument: str, value: Any, default: Any = 0.0) -> list:
        return by_relation(argument, value, self.names, default)

    def by_name(self, values: list) -> Any:
        """As ``JLSM`` takes an argument: one relation's value, or a dict of several."""
        return dict(zip(self.names, values, strict=True)) if len(values) > 1 else [*values, None][0]

    def design(
        self, terms: tuple[TieTerm, ...], code: np.ndarray | None, nodes: int, levels: int
    ) -> tuple[tuple[Network, ...], np.ndarray]:
        """The networks without ties, and their families' true parameters."""
        empty, found = sparse.csr_array((nodes, nodes), dtype=bool), []
        for asked in self.asked:
            network = Network(empty, empty, asked.ties is not None, terms, code, asked.name)
            network = replace(network, family=asked.tie_family, cap=asked.max_nominations)
            found.append(family_of(network).generator(network, levels))
        return tuple(x for x, _ in found), np.concatenate([np.zeros(0), *(x for _, x in found)])

    def parameters(
        self, nodes: int, dimension: int, given: dict[str, Any], rng: np.random.Generator
    ) -> dict[str, Any]:
        """``given`` has the arguments of ``simulate`` that the ties' other parameters come from."""
        limits = self.each("sociality", given["sociality"], _SOCIALITY)
        roles = [1 + (asked.ties is not None) for asked in self.asked] or [0]
        link = given["sender_receiver_correlation"]
        drawn = [draw_sociality(nodes, *own, link, rng) for own in zip(roles, limits, strict=True)]
        returned = zip(self.each("reciprocity", given["reciprocity"]), self.directed, strict=True)
        effects = [self.each(*named) for named in given["effects"].items()]
        parts = {
            "sociality": np.hstack(drawn),
            "reciprocity": [value for value, directed in returned if directed],
            "tie_effect": np.ravel(effects, order="F"),
        }
        if len(self.asked) > 1:
            if any(np.shape(asked.network) not in [(), (dimension,)] for asked in self.asked):
                raise ValueError("Each of the relations has one weight, or one for each factor.")
            parts["tie_weight"] = [np.zeros(dimension) + asked.network for asked in self.asked]
        return parts


def simulate_relations(
    design: Dataset, draw: Draws, missing: float, rng: np.random.Generator
) -> tuple[Network, ...]:
    """Under a cap, what goes ``missing`` is all the nominations of some nodes."""
    made = []
    for one, own in each_relation(design, draw):
        (network,) = one.relations
        network = network.with_outcomes(simulate_networks(own, network, rng)[0])
        if missing and network.cap:
            silent = network.pairs.sent_by(np.flatnonzero(rng.random(len(design.nodes)) < missing))
            network = replace(network.with_outcomes(without(network.ties, silent)), missing=silent)
        elif missing:
            network, _ = hide_pairs(network, missing, rng)
        made.append(network)
    return tuple(made)


def edge_list(matrix: sparse.csr_array, directed: bool) -> pd.DataFrame:
    pairs = (matrix if directed else sparse.triu(matrix, format="csr")).tocoo()
    weight = {} if matrix.dtype == bool else {"weight": pairs.data}
    return pd.DataFrame({"source": pairs.row, "target": pairs.col, **weight}, dtype=int)
