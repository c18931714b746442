"""A simulated dataset, and its true parameters with labels."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.families.ties import family_of
from jlsm.families.ties.relations import each_relation
from jlsm.inputs.allowances import ALLOWANCES
from jlsm.inputs.labels import listing
from jlsm.inputs.networks.pair_lists import read_pairs
from jlsm.model import JLSM
from jlsm.posterior.frame.factor_view import factor_names
from jlsm.posterior.frame.item_rows import ItemRows, row_label
from jlsm.posterior.likeness import correlation_across
from jlsm.posterior.linear import block_logits, pair_logits, weighted
from jlsm.posterior.prediction.observations import network_of


class Truth:
    """The parameters that made the data. A fit finds positions and loadings only up to rotation.

    Attributes
    ----------
    dimension : int, the number of unnamed factors
    position, loading : DataFrame, one column a trait or factor
    factor_correlations : DataFrame, those of the population
    homophily : Series by trait and factor, the correlation across the observed ties of the scores
        less their group's sample mean; or None
    group_mean : DataFrame, group by trait and factor, a part of ``position``; None without groups
    intraclass : Series by trait and factor, that of the population; None without groups
    group_sociality : Series by group, a part of ``sociality``; None without groups or a network
    trait_effects : Series by trait and effect
    tie_factors : Index, the factors that enter the ties
    sociality : Series, or a DataFrame of sender and receiver if directed; None without a network
    reciprocity : float, or None unless directed
    tie_effect : Series by term
    covariate_effect : DataFrame, item by covariate
    intercept, residual_sd, dispersion : Series by item, for the items that have one
    threshold : Series by item and the level below the threshold
    weight : Series by trait and factor, of each product in the ties
    tie_parameter : Series, the thresholds of ratings or the dispersion of counts
    draw : the same parameters as one raw draw

    With several relations, each attribute that concerns ties is a dict by relation.
    """

    def __init__(self, dataset: Dataset, draw: Draws, tie_factors: int) -> None:
        self._dataset, self.draw = dataset, draw
        self.dimension = draw.position.shape[-1] - len(dataset.traits)
        unnamed, rows = factor_names(self.dimension), ItemRows(dataset.items)
        factors = pd.Index([*(x.name for x in dataset.traits), *unnamed], name=unnamed.name)
        self.tie_factors = unnamed[:tie_factors]
        self.factor_correlations = pd.DataFrame(_correlations(dataset, draw), factors, factors)
        self.position = pd.DataFrame(draw.position[0], dataset.nodes, factors)
        self.loading = pd.DataFrame(rows.contrast(draw.loading[0], 0), rows.labels, factors)
        self.covariate_effect = pd.DataFrame(
            rows.contrast(draw.covariate_effect[0], 0),
            rows.labels,
            [covariate.label for covariate in dataset.covariates],
        )
        self.group_mean, self.intraclass = None, None
        if groups := dataset.groups:
            self.group_mean = pd.DataFrame(draw.group_mean[0], groups.labels, factors)
            self.intraclass = pd.Series(draw.between_covariance[0].diagonal(), factors)
        relations = list(each_relation(dataset, draw)) or [(dataset, draw)]
        each = [_of_ties(*relation, factors) for relation in relations]
        for name, first in each[0].items():
            by_name = {x.name: own[name] for x, own in zip(dataset.relations, each, strict=False)}
            setattr(self, name, by_name if len(each) > 1 else first)

        found: dict[str, dict] = {}
        for j, name, levels, values in rows.reported(draw.intercept[0], draw.own[0]):
            item = dataset.items[j]
            for level, value in zip(levels, values, strict=True):
                key = (item.name, level) if name == "threshold" else row_label(item, level)
                found.setdefault(name, {})[key] = value
        self.intercept, self.residual_sd, self.dispersion, self.threshold = (
            pd.Series(found.get(name), dtype=float, name=name)
            for name in ("intercept", "residual_sd", "dispersion", "threshold")
        )

    def __repr__(self) -> str:
        return f"Truth({', '.join(name for name in vars(self) if not name.startswith('_'))})"

    @property
    def tie_draw(self) -> Draws:
        """``draw`` with only the traits and factors that enter the ties."""
        return tie_part(self.draw, len(self._dataset.traits) + len(self.tie_factors))

    def tie_logits(self, pairs: Any = None, relation: Hashable = None) -> pd.DataFrame | pd.Series:
        """The logits of all pairs as a matrix, or of an edge list of ``pairs`` as a Series.

        For directed binary ties without a cap, this is the logit of a tie that is not returned.
        With several relations, name one.
        """
        found = {
            x.relations[0].name: (x, own) for x, own in each_relation(self._dataset, self.tie_draw)
        }
        if found and relation not in found:
            raise ValueError(f"relation must be one of {listing(found)}, not {relation!r}.")
        dataset, draw = found.get(relation, (self._dataset, self.draw))
        nodes, network = dataset.nodes, network_of(dataset)
        if pairs is not None:
            first, second = read_pairs(self._dataset, pairs)
            index = pd.MultiIndex.from_arrays([first, second], names=["source", "target"])
            return pd.Series(pair_logits(draw, network, first, second)[0][0], index)
        require_memory(32 * len(nodes) ** 2, "The matrix of logits", "Name the pairs you need.")
        everyone = np.arange(len(nodes))
        logits = block_logits(draw, network, everyone, everyone)[0][0]
        logits[~network.pairs.contains(everyone[:, None], everyone)] = np.nan
        return pd.DataFrame(logits, nodes, nodes)


def tie_part(draw: Draws, count: int) -> Draws:
    """``draw`` with only its first ``count`` positions."""
    unnamed = draw.tie_weight.shape[-1] - (draw.position.shape[-1] - count)
    return replace(
        draw,
        position=draw.position[..., :count],
        group_mean=draw.group_mean[..., :count],
        tie_weight=draw.tie_weight[..., : max(unnamed, 0)],
    )


def _of_ties(dataset: Dataset, draw: Draws, factors: pd.Index) -> dict[str, Any]:
    """The attributes of ``Truth`` that concern the dataset's one relation, if it has one."""
    network, sociality = dataset.network, draw.sociality[0]
    terms = [term.label for term in network.terms] if network else []
    found = dict.fromkeys(
        ["sociality", "reciprocity", "homophily", "group_sociality", "weight", "tie_parameter"]
    ) | {
        "trait_effects": _trait_effects(dataset, draw),
        "tie_effect": pd.Series(draw.tie_effect[0], terms, dtype=float),
    }
    if network is None:
        return found
    if dataset.groups:
        found["group_sociality"] = pd.Series(draw.group_sociality[0], dataset.groups.labels)
    if network.directed:
        found["sociality"] = pd.DataFrame(sociality, dataset.nodes, ["sender", "receiver"])
        found["reciprocity"] = draw.reciprocity.item()
    else:
        found["sociality"] = pd.Series(sociality[:, 0], dataset.nodes, name="sociality")
    likeness, own = (
        correlation_across(network.ties, draw.position, network.group)[0],
        draw.tie_own[0],
    )
    return found | {
        "homophily": pd.Series(likeness, factors),
        "weight": pd.Series(weighted(draw, np.ones((1, 1, len(factors)))).ravel(), factors),
        "tie_parameter": pd.Series(family_of(network).reported(network, own), dtype=float),
    }


def _correlations(dataset: Dataset, draw: Draws) -> np.ndarray:
    if not dataset.traits:
        return np.eye(draw.position.shape[-1])
    x = np.reshape([x.values for x in dataset.regressors], (-1, len(dataset.nodes)))
    explained = np.cov(draw.position_slope[0] @ x, bias=True)
    return draw.position_covariance[0] + explained


def _trait_effects(dataset: Dataset, draw: Draws) -> pd.Series:
    rows = []
    for at, trait in enumerate(dataset.traits):
        if dataset.network:
            rows.append((trait.name, "similarity", draw.similarity[0, at]))
            roles = zip(("popularity", "activity"), draw.popularity[0, ::-1, at], strict=False)
            rows += [(trait.name, *role) for role in roles]
        slope = draw.position_slope[0, at]
        rows += [(trait.name, dataset.regressors[x].label, slope[x]) for x in trait.regressors]
    table = pd.DataFrame(rows, columns=["trait", "effect", "value"])
    return table.set_index(["trait", "effect"])["value"].astype(float)


@dataclass(frozen=True, repr=False, eq=False)
class Simulation:
    """Simulated data in the forms that ``JLSM`` takes, under the names of its arguments.

    ``complete_data`` is ``data`` before any answer was removed.
    """

    network: Any
    attributes: str | None
    data: pd.DataFrame
    traits: str | None
    ties: Any
    missing_ties: Any
    tie_family: Any
    max_nominations: Any
    tie_covariates: str | None
    pair_covariates: dict[str, pd.DataFrame] | None
    groups: Hashable
    complete_data: pd.DataFrame
    truth: Truth

    def model(self, **options: Any) -> JLSM:
        """The ``JLSM`` of these data. ``options`` add to its arguments, or replace them."""
        names = vars(self).keys() - {"complete_data", "truth"}
        arguments = {name: getattr(self, name) for name in names} | options
        if arguments["network"] is not None and arguments.get("missing_ties") is None:
            arguments["missing_ties"] = []  # Simulated people without ties truly have none.
        if "data" not in options:
            # Simulated answers are meant, whatever chance makes them look like.
            arguments = {"allow": ALLOWANCES, "missing_values": []} | arguments
        return JLSM(**arguments)

    def __repr__(self) -> str:
        lists = self.network.values() if isinstance(self.network, dict) else [self.network]
        ties = "no network" if self.network is None else f"{sum(map(len, lists)):,} ties"
        return (
            f"Simulation({len(self.data):,} nodes, {ties}, dimension {self.truth.dimension}, "
            f"attributes={self.attributes!r})"
        )
