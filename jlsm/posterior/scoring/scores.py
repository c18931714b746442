"""Scores and plausible values, in the frame of the reported positions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.arguments import Seed, require_whole
from jlsm.core.dataset import Network
from jlsm.inputs.newcomers import Newcomers, read_newcomers
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.intervals import summarise
from jlsm.posterior.scoring.evidence import NewTies
from jlsm.posterior.scoring.new_positions import draw_positions
from jlsm.posterior.views import Posterior

# More draws of the parameters cost Newton's method again; more positions for each one do not.
_PARAMETER_DRAWS = 200
_POSITION_DRAWS = 1000


class Scoring(Posterior):
    """New people are placed in the fitted space, which they do not change."""

    def score(
        self,
        data: pd.DataFrame,
        network: Any = None,
        *,
        pair_covariates: Mapping[str, pd.DataFrame] | None = None,
        rotation: str | None = None,
        standardized: bool = False,
        target: Any = None,
        interval: float | None = None,
        seed: Seed = None,
    ) -> pd.DataFrame:
        """The positions of new people, from their answers, their ties to known people, or both.

        Parameters
        ----------
        data : DataFrame
            The new people, in the form of the fitted data. Someone with no answers and no
            ``network`` gets the population's distribution.
        network : edge list, graph or DataFrame, optional
            Ties between the new people and fitted nodes. A pair that an edge list leaves out is
            no tie. In a matrix of new by fitted nodes, NaN is unobserved.
        pair_covariates : dict of DataFrame, optional
            With ``network``, the fit's pair matrices between the new people and fitted nodes,
            labelled by id. Directed ties need both directions.
        rotation, standardized, target, interval
            As for ``positions``, whose scale the scores share.
        seed : int, optional
            By default it follows from the fit's seed.

        Returns
        -------
        DataFrame
            Posterior means, person by factor. With ``interval``, one row a person and factor,
            with ``mean``, ``sd``, ``lower`` and ``upper``.
        """
        new = read_newcomers(self.dataset, data, network, pair_covariates)
        view = self.factor_view(rotation, standardized, target, _PARAMETER_DRAWS)
        keep = -(-_POSITION_DRAWS // len(view.chosen))
        values = _place_newcomers(self, view, new, keep, self._generator(seed))
        return summarise(values, new.nodes, view.factors, interval)

    def plausible_values(
        self,
        m: int = 5,
        data: pd.DataFrame | None = None,
        network: Any = None,
        *,
        pair_covariates: Mapping[str, pd.DataFrame] | None = None,
        rotation: str | None = None,
        standardized: bool = False,
        target: Any = None,
        seed: Seed = None,
    ) -> list[pd.DataFrame]:
        """Posterior draws of everyone's position, for analyses that pool by Rubin's rules.

        Parameters
        ----------
        m : int
            The number of sets. Each uses another draw of the parameters.
        data, network, pair_covariates, seed
            New people, as for ``score``. By default the values are those of the fitted nodes.
        rotation, standardized, target
            As for ``positions``.

        Returns
        -------
        list of DataFrame
            Each is person by factor.
        """
        view = self.factor_view(rotation, standardized, target)
        require_whole("m", m, 1, len(view.chosen))
        view = view.thinned(m)
        if data is not None:
            new = read_newcomers(self.dataset, data, network, pair_covariates)
            values, people = _place_newcomers(self, view, new, 1, self._generator(seed)), new.nodes
        elif network is not None or pair_covariates:
            raise ValueError(
                "network and pair_covariates are of new people, so pass their data too."
            )
        else:
            values, people = view.place(self.take(view.chosen).position), self.dataset.nodes
        return [pd.DataFrame(one, people, view.factors, dtype=float) for one in values]

    def _generator(self, seed: Seed) -> np.random.Generator:
        """By default, a stream that follows from the fit's seed and that no chain used."""
        return np.random.default_rng([1, self.run.seed] if seed is None else seed)


def _place_newcomers(
    posterior: Posterior, view: FactorView, new: Newcomers, keep: int, rng: np.random.Generator
) -> np.ndarray:
    """``keep`` positions for each draw of ``view``, as (draw, person, factor)."""
    dataset = posterior.dataset
    covariates = zip(dataset.covariates, new.covariates.T, strict=True)
    people = replace(
        dataset,
        nodes=new.nodes,
        answers=new.answers,
        covariates=tuple(replace(covariate, values=values) for covariate, values in covariates),
    )
    ties = None
    if dataset.network is not None and new.sent is not None:
        ties = NewTies(
            new.sent,
            new.received if dataset.network.directed else None,
            _known_means(posterior, dataset.network),
            new.terms,
        )
    raw = draw_positions(people, posterior.take(view.chosen), rng, keep, ties)
    return np.concatenate([view.place(position) for position in raw])


def _known_means(posterior: Posterior, network: Network) -> np.ndarray:
    view = posterior.factor_view(count=2 * _PARAMETER_DRAWS)
    draws = posterior.take(view.chosen)
    means = (part.mean(axis=0) for part in (view.place(draws.position), draws.sociality))
    # The effect of a sum(x) term trades off against the socialities.
    summed = [term.values - term.values.mean() for term in network.terms if term.kind == "sum"]
    return np.column_stack([np.ones(len(posterior.dataset.nodes)), *means, *summed])
