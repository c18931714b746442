"""The named traits of a simulation, and what they add to its true parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from jlsm.core.dataset import Covariate, Dataset, Item, Trait
from jlsm.core.draws import Draws
from jlsm.families.items import predictor_slices
from jlsm.inputs.labels import listing
from jlsm.inputs.traits.syntax import parse_traits
from jlsm.simulation.parameters import make_items
from jlsm.simulation.relations import RelationPlan


@dataclass(frozen=True)
class _Settings:
    intraclass: float
    items: int | Mapping[str, int] = 5
    loadings: float | Sequence[float] | None = None
    similarity: float | Mapping[Any, float] = 0.0
    popularity: float | Mapping[Any, float] = 0.0
    activity: float | Mapping[Any, float] = 0.0
    curvature: float | Mapping[Any, float] = 0.0
    couplings: Sequence[float] = ()
    regressors: Mapping[str, float] = field(default_factory=dict)


class TraitPlan:
    """The ``traits`` of ``simulate``, checked. Their items follow ``first`` others."""

    def __init__(
        self, traits: Mapping[str, Mapping[str, Any]], levels: int, first: int, intraclass: float
    ) -> None:
        keys = [setting.name for setting in fields(_Settings)]
        if not isinstance(traits, Mapping) or not all(
            isinstance(given, Mapping) and given.keys() <= set(keys) for given in traits.values()
        ):
            raise ValueError(
                "traits is a dict such as {'mood': {'items': 5, 'similarity': 0.4}}, in which a "
                f"trait's keys are among {listing(keys)}."
            )
        self.settings = [_Settings(**{"intraclass": intraclass, **one}) for one in traits.values()]
        self.intraclass = [one.intraclass for one in self.settings]
        self.regressors = list(dict.fromkeys(x for one in self.settings for x in one.regressors))
        self.items: tuple[Item, ...] = ()
        self.traits: tuple[Trait, ...] = ()
        statements = []
        for name, one in zip(traits, self.settings, strict=True):
            items = make_items(one.items, levels, f"{name}_")
            if not items or np.array(one.loadings).shape not in [(), (len(items),)]:
                raise ValueError(f"{name!r} needs items, with one loading for all or for each.")
            if one.loadings is not None and np.ravel(one.loadings)[0] <= 0:
                raise ValueError(f"The first loading of {name!r} signs it, so make it positive.")
            places = tuple(first + len(self.items) + at for at in range(len(items)))
            self.traits += (Trait(name, places, tuple(map(self.regressors.index, one.regressors))),)
            self.items += items
            statements.append(f"{name} =~ {' + '.join(str(item.name) for item in items)}")
            statements += [f"{name} ~ {' + '.join(one.regressors)}"] * bool(one.regressors)
        self.text = "\n".join(statements) or None
        if names := [x for x in (*traits, *self.regressors) if not str(x).isidentifier()]:
            raise ValueError(f"Name {listing(names)} with letters, digits and underscores only.")
        if self.text:
            parse_traits(self.text)

    def require(self, ties: RelationPlan, dimension: int) -> None:
        """Refuse effects on a network, or on factors, that the simulation lacks."""
        for one in self.settings:
            if np.ndim(one.couplings) != 1 or len(one.couplings) > dimension:
                raise ValueError("couplings is a list with at most one number an unnamed factor.")
            if not ties.asked and any(
                [one.similarity, one.popularity, one.curvature, *one.couplings]
            ):
                raise ValueError("similarity, popularity, curvature and couplings need a network.")
            if np.any(ties.each("activity", one.activity), where=np.logical_not(ties.directed)):
                raise ValueError("activity needs directed=True. Otherwise use popularity.")

    def in_design(self, design: Dataset, columns: Mapping[str, np.ndarray]) -> Dataset:
        """``design`` with the traits and their regressors."""
        regressors = tuple(Covariate(name, columns[name], name) for name in self.regressors)
        return replace(design, traits=self.traits, regressors=regressors)

    def in_draw(
        self,
        draw: Draws,
        design: Dataset,
        ties: RelationPlan,
        correlations: Any,
        shares: np.ndarray,
    ) -> Draws:
        """``draw``, whose first positions are still standard normal, with the traits' effects.

        ``shares`` of the traits' variances, and of what they leave of the factors', are kept free
        for the groups' means.
        """
        count, (nodes, size) = len(self.traits), draw.position.shape[1:]
        correlation = _correlation_matrix(correlations, count)
        slope = np.array(
            [[one.regressors.get(x, 0) for x in self.regressors] for one in self.settings]
        )
        x = np.reshape([regressor.values for regressor in design.regressors], (-1, nodes))
        centred = x.T - x.mean(axis=1)
        explained = centred @ slope.T
        # Every position's regression on the traits.
        spread = np.eye(size, count)
        for column, one in zip(spread.T, self.settings, strict=True):
            column[count : count + len(one.couplings)] = one.couplings
        left = np.diag(1 - np.vecdot(spread @ correlation, spread))
        left[:count, :count] = correlation
        between = left * np.sqrt(np.outer(shares, shares))
        left[:count, :count] -= explained.T @ explained / nodes
        if np.linalg.eigvalsh(left - between)[0] <= 0:
            raise ValueError(
                "Traits and factors have variance 1, which leaves no room for these "
                "trait_correlations, regressors, couplings and intraclass. Make them smaller."
            )
        position = draw.position[0] @ np.linalg.cholesky(left - between).T
        score = position[:, :count] + explained
        position = np.column_stack([score, position[:, count:] + score @ spread[count:].T])
        left[:count, :count], given_x = 0, spread @ left[:count, :count] @ spread.T

        similarity, activity, popularity, curvature = (
            np.array([ties.each(name, getattr(one, name)) for one in self.settings], float).T
            for name in ("similarity", "activity", "popularity", "curvature")
        )
        relation = np.arange(len(design.relations)).repeat([x.roles for x in design.relations])
        is_sender = np.append(np.diff(relation) == 0, False)[: len(relation), None]
        linear, square = (
            np.where(is_sender, activity[relation], popularity[relation]),
            curvature[relation],
        )
        parts = {
            "position": position,
            "loading": self._loadings(draw.loading[0].copy(), design),
            "sociality": draw.sociality[0] + score @ linear.T + (score**2 - 1) @ square.T,
            "similarity": similarity[: len(design.relations)].ravel(),
            "popularity": linear,
            "curvature": square,
            "position_slope": spread @ slope,
            "position_mean": -spread @ slope @ x.mean(axis=1),
            "position_covariance": given_x + left,
        }
        if design.groups:
            reach = np.hstack([spread, np.eye(size)[:, count:]])
            parts["between_covariance"] = reach @ between @ reach.T
        return replace(draw, **{name: 1.0 * part[None] for name, part in parts.items()})

    def _loadings(self, loading: np.ndarray, design: Dataset) -> np.ndarray:
        rows = predictor_slices(design.items)
        for trait, one in zip(self.traits, self.settings, strict=True):
            if one.loadings is not None:
                wanted = np.broadcast_to(one.loadings, len(trait.items))
                for at, size in zip(trait.items, wanted, strict=True):
                    own = loading[rows[at]]
                    own *= size / np.sqrt((own**2).sum() / len(own))
        return loading


def _correlation_matrix(given: Any, count: int) -> np.ndarray:
    matrix = np.where(np.eye(count), 1.0, given) if np.ndim(given) == 0 else np.array(given, float)
    if matrix.shape != (count, count) or not (
        np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)
    ):
        raise ValueError("trait_correlations is one number, or the traits' correlation matrix.")
    return matrix
