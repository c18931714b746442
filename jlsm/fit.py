"""The fitted model that users hold. matplotlib and xarray are imported only when needed."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from jlsm import fitting
from jlsm.core.arguments import Seed
from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws, Run
from jlsm.core.specification import Specification
from jlsm.inputs.labels import counted
from jlsm.inputs.newcomers import read_newcomers
from jlsm.io import storage
from jlsm.posterior.checks.fit_indices import fit_indices
from jlsm.posterior.checks.replication import given_or_run, run_checks
from jlsm.posterior.checks.result import Checks
from jlsm.posterior.posterior import Posterior, for_each_relation
from jlsm.posterior.prediction import predictions
from jlsm.posterior.prediction.ratings import predict_ratings
from jlsm.posterior.scoring.reliability import reliability_table
from jlsm.posterior.scoring.scores import plausible_values, score
from jlsm.posterior.tables import parameters
from jlsm.posterior.tables.curves import item_curves
from jlsm.posterior.tables.factors import (
    communalities,
    describe_factors,
    factor_correlations,
    factor_table,
)
from jlsm.posterior.tables.groups import group_effects
from jlsm.posterior.tables.items import (
    covariate_effects,
    information,
    item_parameters,
    trait_shifts,
)
from jlsm.posterior.tables.traits import homophily, trait_effects
from jlsm.report.summary import Summary, summarise_fit
from jlsm.sampler.state.problem import build_problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Fit(Posterior):
    """The result of ``JLSM.fit``. Start with ``summary()``.

    Tables are labelled like the data and follow its order. Those of factors and items describe
    the draws that have ``dimension`` factors; everything else averages over the dimension.
    Named traits come before the factors, have unit variance and are never rotated.
    With several relations, tables about ties have a first index level, ``relation``.
    Each ``plot_`` method returns a pyplot figure, marked if the fit has not converged.

    A table holds posterior means. With an ``interval``, a probability such as 0.9, it has one row
    an estimate, with its ``mean``, ``sd`` and equal-tailed ``lower`` and ``upper``. A ``seed`` left
    at None follows from the fit's own.
    """

    #: After Ctrl-C in ``extend``, the fit of the draws made until then.
    partial_fit: Fit | None = None

    def __repr__(self) -> str:
        chains, draws = self.draws.dimension.shape
        traits = f"{counted(len(self.dataset.traits), 'trait')}, " * bool(self.dataset.traits)
        return (
            f"<{type(self).__name__}: {len(self.dataset.nodes):,} nodes, "
            f"{len(self.dataset.items):,} items, {traits}dimension {self.dimension}, "
            f"{chains} chains of {draws:,} draws; see .summary()>"
        )

    def summary(self) -> Summary:
        """The findings in words and tables, after anything unsettled and before the data."""
        return summarise_fit(self)

    @property
    def dimension_probabilities(self) -> pd.Series:
        """The posterior probability of each number of factors, from the least seen to the most."""
        return parameters.dimension_probabilities(self)

    @property
    def converged(self) -> bool:
        """Whether the chains agree and are long enough for the results to be reported."""
        return self.verdict.converged

    def diagnostics(self) -> pd.DataFrame:
        """R-hat and bulk effective sample size of the quantities that ``converged`` rests on."""
        return self.verdict.table.copy()

    def positions(
        self,
        rotation: str | None = None,
        standardized: bool = False,
        *,
        target: Any = None,
        interval: float | None = None,
    ) -> pd.DataFrame:
        """Each node's centred position: its factor scores, node by factor.

        The arguments are those of ``loadings``; equal ones give scores and loadings that belong
        together. Standardised or rotated factors have unit variance over the nodes in every draw.
        With ties in groups, a factor that no item measures has its own origin and axis in each.
        """
        return parameters.positions(
            self, self.factor_view(rotation, standardized, target), interval
        )

    def socialities(self, *, interval: float | None = None) -> pd.DataFrame:
        """Each node's term in the logit of its ties, given centred positions.

        The column is ``sociality``, or ``sender`` and ``receiver`` for directed ties.
        """
        return for_each_relation(self, parameters.socialities, interval)

    def loadings(
        self,
        rotation: str | None = None,
        standardized: bool = False,
        *,
        target: Any = None,
        interval: float | None = None,
    ) -> pd.DataFrame:
        """Each item's loadings. A positive one means higher answers.

        Parameters
        ----------
        rotation : {None, "varimax", "oblimin", "promax", "target", "orthogonal_target"}
            Each draw is rotated, on its standardised loadings, within the part of the space that
            the items measure. Rotated factors have unit variance, and an oblique rotation gives
            the pattern matrix. Named traits are never rotated, and are 0 outside their pattern.
        standardized : bool
            Give factors and items unit variance, the items on their link scale. Otherwise a
            loading is a slope on the link scale, or in a Gaussian item's own units.
        target : DataFrame or array, optional
            Standardised loadings to rotate toward, item by factor. NaN leaves one free. Factors
            that have no items need no column.
        interval : float, optional
            The probability of an equal-tailed interval, such as 0.9.

        Returns
        -------
        Posterior means, item by factor; a nominal item has one row a level. With ``interval``, one
        row an item and factor, with ``mean``, ``sd``, ``lower`` and ``upper``.
        """
        view = self.factor_view(rotation, standardized, target)
        return parameters.loadings(self, view, standardized, interval)

    def thresholds(self, *, interval: float | None = None) -> pd.DataFrame:
        """The ordinal items' thresholds, in P(answer ≤ level) = Φ(threshold − loadings·position).

        Item by threshold number, with NaN where an item has fewer levels. With ``interval``, one
        row a threshold, named by the level just below it.
        """
        return parameters.thresholds(self, interval)

    def tie_effects(self, *, interval: float = 0.9) -> pd.DataFrame:
        """The tie covariates' effects on the log odds of a tie, per unit of the data.

        Directed ties add ``reciprocity``, the log odds ratio between the two directions of a pair,
        and ``sender_receiver_correlation``. Ratings add their thresholds, and counts their
        ``dispersion``; effects on counts are on the log of the mean. With several relations, rows
        such as ``sender_correlation[advice]`` relate the socialities to another relation's.
        """
        return parameters.tie_effects(self, interval)

    def homophily(
        self, rotation: str | None = None, *, target: Any = None, interval: float = 0.9
    ) -> pd.DataFrame:
        """How alike tied people are: the correlation of each latent score across the ties.

        It is free of measurement error, and counts likeness from every source. A trait's row uses
        every draw, and does not depend on the rotation. ``rotation`` and ``target`` are as for
        ``loadings``.

        One row a trait or factor. ``chance`` is the correlation to expect if ties ignored it.
        With groups, scores are centred within each, and chance is about −1/(group size − 1).
        """
        view = self.factor_view(rotation, True, target)
        return for_each_relation(self, homophily, view, interval)

    def trait_effects(self, *, interval: float = 0.9) -> pd.DataFrame:
        """Each named trait's effects on the log odds of a tie, and its regressors' effects on it.

        ``similarity`` multiplies the product of the two people's traits, and is positive if the
        alike attract. ``popularity`` is the effect of one standard deviation on ties received,
        and ``activity``, for directed ties, on ties sent. A regressor's effect is in standard
        deviations of the trait for one unit of the data. One row a trait and effect.
        """
        return for_each_relation(self, trait_effects, interval)

    def group_effects(
        self, rotation: str | None = None, *, target: Any = None, interval: float = 0.9
    ) -> pd.DataFrame:
        """How the groups differ. Take one effect with ``.loc``, as in ``.loc["icc"]``.

        ``icc``, by trait or factor, is the share of its variance that lies between groups, beyond
        what a trait's regressors explain. ``mean[name]``, by group, is in standard deviations from
        the mean of everyone, the regressors' part included. Factors that no items measure have
        neither. ``density``, by group, is the expected share of its pairs that are ties.
        ``log_odds`` has the change in the log odds of a tie ``per_log_size`` of its group, and
        their ``sd`` between groups of one size; counts have ``log_rate``. ``rotation`` and
        ``target`` are as for ``loadings``.
        """
        view = self.factor_view(rotation, True, target)
        return for_each_relation(self, group_effects, view, interval)

    def factors(
        self, rotation: str | None = None, *, target: Any = None, interval: float | None = None
    ) -> pd.DataFrame:
        """The share of variance that each factor explains in the ties and in the items.

        Both are on the link scale, residual included, and net of any covariates. ``items`` is
        the mean squared standardised loading, so the column adds up to the mean communality.
        Correlated factors also split their common part evenly. A share in the ties depends on
        the rotation, and is no measure of how alike tied nodes are.

        ``rotation``, ``target`` and ``interval`` are as for ``loadings``.

        Returns
        -------
        One row a factor, with the columns ``ties`` and ``items``. A part that the model lacks has a
        share of zero. With several relations, a factor's ``weight`` in each multiplies the product
        of two people's unit-variance scores, and is negative if the alike keep apart. A trait's
        adds to its ``similarity`` what it owes to the factors that go with it.
        """
        return factor_table(self, self.factor_view(rotation, True, target), interval)

    def describe_factors(self, rotation: str | None = None, *, target: Any = None) -> pd.DataFrame:
        """Who and what each factor stands for. Read it with a ``rotation``, as for ``loadings``.

        One row a trait or factor. ``people`` is the participation ratio of its scores: about the
        size of a clique, or a third of everyone for a normal trait. ``items`` counts those with a
        clear standardised loading of 0.3 or more. ``highest`` and ``lowest`` list the five people
        at each end. ``goes_with`` maps up to five columns of the data, modelled or not, to their
        correlations with the factor. Unrelated columns show in about one table in twenty.

        With groups, ``people`` and ``goes_with`` are within groups. A factor that no item measures
        has its ends in one ``group``, and correlations without a sign.
        """
        return describe_factors(self, self.factor_view(rotation, True, target))

    def communalities(self, *, interval: float | None = None) -> pd.Series | pd.DataFrame:
        """The share of each item's variance, on its link scale, that the factors explain."""
        return communalities(self, interval)

    def factor_correlations(
        self, rotation: str | None = "oblimin", *, target: Any = None, interval: float | None = None
    ) -> pd.DataFrame:
        """The correlations between the factors of ``loadings(rotation, standardized=True)``.

        Only the rotations "oblimin", "promax" and "target" let factors correlate.
        """
        return factor_correlations(self.factor_view(rotation, True, target), interval)

    def reliability(self, rotation: str | None = None, *, target: Any = None) -> pd.DataFrame:
        """The share of each factor's variance that its scores recover.

        This is one minus the mean posterior variance of a unit-variance factor: the empirical
        reliability of item response theory.

        ``rotation`` and ``target`` are as for ``loadings``.

        Returns
        -------
        One row a factor. ``with_network`` is for the fitted scores, and is absent if there is no
        network. ``without_network`` is for the same people scored from their answers alone.
        Named traits add ``omega``, the share of the variance of their items' observed sum that
        they explain: McDonald's for Gaussian items, Green and Yang's for binary and ordinal ones.
        With groups, all are shares of the total variance, within and between groups.
        """
        return reliability_table(self, self.factor_view(rotation, True, target))

    def item_parameters(
        self, rotation: str | None = None, *, target: Any = None, interval: float = 0.9
    ) -> pd.DataFrame:
        """Slopes on unit-variance factors, and every other parameter of each item.

        One row an item, parameter and level, with the item's ``link``. Binary and ordinal items
        with a single slope also get a ``difficulty``: the score at which an answer above the level
        is as likely as not. It is a ratio, whose posterior has no mean or standard deviation, so
        read its ``median``. ``rotation`` and ``target`` are as for ``loadings``.
        """
        return item_parameters(self, self.factor_view(rotation, True, target), interval)

    def information(
        self,
        rotation: str | None = None,
        *,
        by: str = "test",
        scores: Iterable[float] | None = None,
        target: Any = None,
        interval: float | None = None,
    ) -> pd.DataFrame:
        """The Fisher information about each unit-variance factor, along that factor.

        One row a factor and each of the ``scores``, by default from -4 to 4 in steps of 0.25. There
        is one column for all items together, or with ``by="item"`` one an item. The other factors
        and any covariates are held at their means. ``rotation`` and ``target`` are as for
        ``loadings``.
        """
        return information(self, self.factor_view(rotation, True, target), by, scores, interval)

    def item_curves(
        self,
        items: Sequence[Hashable] | None = None,
        rotation: str | None = None,
        *,
        factor: Hashable = None,
        scores: Iterable[float] | None = None,
        target: Any = None,
        interval: float = 0.9,
    ) -> pd.DataFrame:
        """Each level's probability, or else the mean answer, along a unit-variance factor.

        One row an item, factor, level and each of the ``scores``, by default from -3 to 3 in steps
        of 0.1. Each item has the factor on which it loads most, unless ``factor`` names one, such
        as "F2". The other factors and any covariates are held at their means. ``rotation`` and
        ``target`` are as for ``loadings``.
        """
        view = self.factor_view(rotation, True, target)
        return item_curves(self, view, items, factor, scores, interval)

    def covariate_effects(
        self, anchors: Iterable[Hashable] | None = None, *, interval: float = 0.9
    ) -> pd.DataFrame:
        """Each covariate's effect on each item, on the item's link scale, at equal positions.

        Positions are modelled as independent of the covariates, so an effect holds both a real
        difference in the traits and any bias of the item. ``anchors`` are items that are taken to
        be unbiased, at least one a factor. With them, an outer index ``part`` splits the ``total``
        into ``traits``, which the item's loadings and ``trait_shifts`` explain, and ``dif``, the
        differential item functioning.
        """
        return covariate_effects(self, anchors, interval)

    def trait_shifts(
        self,
        anchors: Iterable[Hashable],
        rotation: str | None = None,
        *,
        target: Any = None,
        interval: float = 0.9,
    ) -> pd.DataFrame:
        """How far one unit of each covariate moves each factor, judged by the anchor items.

        Shifts are in the factor's standard deviations at fixed covariates. ``anchors`` are as for
        ``covariate_effects``. ``rotation`` and ``target`` are as for ``loadings``.
        """
        return trait_shifts(self, self.factor_view(rotation, True, target), anchors, interval)

    def predict_ties(self, pairs: Any = None) -> pd.DataFrame | pd.Series:
        """The posterior mean probability of ties.

        A matrix with senders in rows and NaN on the diagonal, or one value for each of ``pairs``,
        an edge list of node ids. With groups there is no matrix, but a Series of the pairs within
        groups by ``source`` and ``target``, in which an undirected pair comes once.

        For an unobserved pair this is the probability that it is a tie, and for an observed one
        that it would be in a replication. If a directed tie is unobserved and the way back is
        observed, the probability takes that into account. Ratings and counts give their expected
        values. Under ``max_nominations`` it is the probability of a nomination without the cap.
        """
        return predictions.predict_relations(self, pairs)

    def predict_attributes(self, items: Sequence[Hashable] | None = None) -> pd.DataFrame:
        """Each node's expected answers to the named ``items``, or to all, answered or not.

        Gaussian, continuous and count items are in the data's units. A binary item gives the
        probability of its level 1. An ordinal item gives the mean of its labels, or of 1, 2, ... if
        they are text. A nominal item has no mean, so it gives the most probable level.
        """
        return predictions.predict_attributes(self, items)

    def predict_categories(self, items: Sequence[Hashable] | None = None) -> pd.DataFrame:
        """Each node's probability of each level of the named ``items``, or of all with levels."""
        return predictions.predict_categories(self, items)

    def impute(self, m: int = 5, *, seed: Seed = None) -> list[pd.DataFrame]:
        """``m`` copies of the data in which every missing answer is drawn from its posterior.

        Each uses another draw, so Rubin's rules apply. They keep the data's own labels and dtypes,
        and columns that are not items stay as they were.
        """
        return predictions.impute(self, m, seed)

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
            ``network`` gets the population's distribution. With groups, their column says who
            joins which. People with a label that was not fitted form a new group, whose mean is
            learned from all their answers.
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
        Posterior means, person by factor. With ``interval``, one row a person and factor, with
        ``mean``, ``sd``, ``lower`` and ``upper``.
        """
        new = read_newcomers(self.dataset, data, network, pair_covariates)
        return score(self, self.factor_view(rotation, standardized, target), new, interval, seed)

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
        """``m`` posterior draws of everyone's position, for analyses that pool by Rubin's rules.

        Each is person by factor, and uses another draw of the parameters. They are of the fitted
        nodes, unless ``data`` has new people. The other arguments are those of ``score``.
        """
        view = self.factor_view(rotation, standardized, target)
        return plausible_values(self, view, m, (data, network, pair_covariates), seed)

    def check(
        self, *, items: Sequence[Hashable] | None = None, replicates: int = 400, seed: Seed = None
    ) -> Checks:
        """Posterior predictive checks of the network and the answers, on observed entries only.

        It checks the named ``items``, or else up to the 200 most answered, against at least 200
        ``replicates``. A model that is right raises any flag at all in at most about one dataset in
        twenty. Print the result, or read its ``summary``, ``flagged``, ``passed`` and ``table``.
        With groups, it checks each one's ties and item means too, and names those that fit badly.
        """
        return run_checks(self, items, replicates, seed)

    def fit_indices(
        self, *, items: Sequence[Hashable] | None = None, interval: float = 0.9
    ) -> pd.DataFrame:
        """How well the model reproduces the items' correlations, net of any ``covariate()``.

        Parameters
        ----------
        items : list, optional
            The items to judge, at most 200; by default all. Nominal and count items have no
            latent correlations, and are left out.
        interval : float
            The probability of the equal-tailed intervals.

        Returns
        -------
        ``mean``, ``sd``, ``lower`` and ``upper`` of ``SRMR`` and, if the items are all Gaussian, of
        ``RMSEA`` and ``CFI``. RMSEA is NaN for a model with under two degrees of freedom. With
        groups there is only SRMR, of the total correlations.
        """
        return fit_indices(self, items, interval)

    def plot_map(
        self,
        color: Any = None,
        *,
        group: Any = None,
        rotation: str | None = None,
        target: Any = None,
        factors: Sequence[Hashable] | None = None,
        items: Sequence[Hashable] | None = None,
        ties: bool | Hashable = True,
        labels: bool | None = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """The nodes at their standardised positions, with their ties and the items' arrows.

        Parameters
        ----------
        color : column name or Series, optional
            Any column of the data, modelled or not, or a Series indexed by node.
        group : label or list of labels, optional
            The group to show, or several as small panels. By default a network in groups shows
            its first five.
        rotation, target
            As for ``loadings``.
        factors : pair of str, optional
            The two factors to show; by default the first two. A single factor is drawn against
            the socialities or, with no network, against the scores' standard deviations.
        items : list, optional
            The items that get arrows; by default the 12 longest. ``[]`` draws none.
        ties : bool or name
            Whether to draw the ties, or the relation whose ties to draw; by default the first.
        labels : bool, optional
            Whether to name the nodes; by default, if there are at most 40.
        ax : Axes, optional
            Where to draw, in place of a new figure.
        """
        from jlsm.plots.latent_map import draw_map

        view = self.factor_view(rotation, True, target)
        return _show(draw_map, self, view, color, factors, items, ties, labels, ax, group)

    def plot_homophily(self, rotation: str | None = None, *, target: Any = None) -> "Figure":
        """``homophily()`` beside chance and the sum scores, and the traits' effects on ties.

        It shows the named traits, or else the factors, with 90% intervals. ``rotation`` and
        ``target`` are as for ``loadings``.
        """
        from jlsm.plots.homophily import draw_homophily

        return _show(draw_homophily, self, self.factor_view(rotation, True, target))

    def plot_dimension(self) -> "Figure":
        """The probability of each number of factors in each chain, and the number in each draw."""
        from jlsm.plots.dimension import draw_dimension

        return _show(draw_dimension, self)

    def plot_loadings(
        self,
        rotation: str | None = None,
        *,
        target: Any = None,
        items: Sequence[Hashable] | None = None,
        sort: bool = True,
    ) -> "Figure":
        """A heat map of ``loadings(rotation, standardized=True)``, for all or some ``items``.

        Of more than 150 rows, those with the largest loadings are shown. ``sort`` groups the items
        by the factor on which they load most.
        """
        from jlsm.plots.loadings import draw_loadings

        return _show(draw_loadings, self, self.factor_view(rotation, True, target), items, sort)

    def plot_items(
        self,
        items: Sequence[Hashable] | None = None,
        rotation: str | None = None,
        *,
        factor: Hashable = None,
        target: Any = None,
    ) -> "Figure":
        """The curves of ``item_curves``, with 90% bands, for some ``items`` or the first 28."""
        from jlsm.plots.items import draw_items

        return _show(draw_items, self, self.factor_view(rotation, True, target), items, factor)

    def plot_information(self, rotation: str | None = None, *, target: Any = None) -> "Figure":
        """The test's ``information()`` about each factor, and that of its four best items.

        ``rotation`` and ``target`` are as for ``loadings``.
        """
        from jlsm.plots.items import draw_information

        return _show(draw_information, self, self.factor_view(rotation, True, target))

    def plot_checks(self, checks: Checks | None = None) -> "Figure":
        """The data beside their replicates, from ``checks`` or from a new ``check()``."""
        from jlsm.plots.checks import draw_checks

        return _show(draw_checks, self, given_or_run(self, checks))

    def report(
        self,
        path: str | os.PathLike,
        *,
        title: str = "Joint latent space model",
        color: Any = None,
        rotation: str | None = "auto",
        target: Any = None,
        checks: Checks | bool = True,
    ) -> None:
        """Write one self-contained HTML page: findings, checks, convergence, data and priors.

        A file already at ``path`` is replaced only once the new one is complete.

        Parameters
        ----------
        path : str or path
            Where to write, such as ``"report.html"``.
        title : str
        color
            As for ``plot_map``.
        rotation, target
            As for ``loadings``. "auto" is oblimin, or none for one factor, fewer items than
            factors, or over 300 items.
        checks : Checks or bool
            A result of ``check()``; True to run it; or False to leave the checks out.
        """
        from jlsm.report.sections import write_report

        write_report(self, path, title, color, rotation, target, checks)

    def to_inference_data(
        self,
        log_likelihood: bool | str = False,
        posterior_predictive: bool | str = False,
        prior: bool | str = False,
    ) -> Any:
        """The aligned draws, the data and the sampler's statistics, for ArviZ.

        Each option may be True, or "ties" or "answers" for that part of the data alone. The ties
        take one number a draw and pair of nodes.

        Parameters
        ----------
        log_likelihood : bool or str
            Add the pointwise log-likelihood, for ``az.loo`` and ``az.compare``.
        posterior_predictive : bool or str
            Add a replicate of the observed data for each draw. Data without replicates then move
            from ``observed_data`` to ``constant_data``.
        prior : bool or str
            Add 500 draws from the prior, and data simulated from each.

        Returns
        -------
        An ``xarray.DataTree``, which is ArviZ's container.
        """
        from jlsm.io.export.tree import to_inference_data

        return to_inference_data(self, log_likelihood, posterior_predictive, prior)

    def extend(
        self,
        draws: int | str = "auto",
        *,
        n_jobs: int | None = None,
        progress: bool = True,
        max_time: float | None = None,
    ) -> Self:
        """A new fit whose chains go on from where these stopped.

        Each keeps ``draws`` more, or with "auto" samples to convergence within a fresh budget. The
        other arguments are those of ``JLSM.fit``.
        """
        problem = build_problem(self.dataset, self.specification)
        resumed = fitting.extended(problem, self.draws, self.run, draws)
        make = partial(type(self), self.dataset, self.specification)
        return fitting.run_chains(
            self.dataset, problem, resumed, None, make, self, n_jobs, max_time, progress
        )

    def save(self, path: str | os.PathLike) -> None:
        """Write the fit, with its data, to one netCDF file such as "fit.nc", for ``jlsm.load``.

        A file already at ``path`` is replaced only once the new one is complete.
        """
        storage.save(self, path)


class BPMFFit(Fit):
    """The result of ``BPMF.fit``: rows are the nodes, and columns the items."""

    def predict(
        self, data: pd.DataFrame, interval: float | None = None
    ) -> pd.Series | pd.DataFrame:
        """Predict the value in each row of ``data``, which names a row and a column.

        A row or column that was not fitted is predicted from the learned prior.

        Parameters
        ----------
        data
            A table with the fit's ``row`` and ``column`` columns.
        interval
            A probability such as 0.9, for the sd and the central interval of a new value.

        Returns
        -------
        A Series of means, or with ``interval`` a DataFrame of mean, sd, lower and upper.
        """
        return predict_ratings(self, data, interval)


def make_fit(dataset: Dataset, specification: Specification, draws: Draws, run: Run) -> Fit:
    return (BPMFFit if specification.factorisation else Fit)(dataset, specification, draws, run)


def load(path: str | os.PathLike) -> Fit:
    """Open a fit that ``fit.save`` wrote. Nothing in the file is evaluated.

    Raises ValueError if the file is cut off or damaged, is not a saved fit, or needs a newer jlsm.
    """
    return make_fit(*storage.read(path))


def _show(draw: Callable, fit: Fit, *arguments: Any) -> "Figure":
    from matplotlib import pyplot

    from jlsm.plots.style import drawn

    return drawn(draw, fit, pyplot.figure, *arguments)
