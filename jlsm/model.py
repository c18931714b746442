"""The model that users build."""

import os
import warnings
from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, Self

import pandas as pd

from jlsm import fitting
from jlsm.core.dataset import Dataset
from jlsm.core.priors import Priors
from jlsm.core.specification import Specification
from jlsm.evaluation.cross_validation import CrossValidation, cross_validate
from jlsm.fit import Fit, make_fit
from jlsm.inputs.answers.units import refuse_raw_scale
from jlsm.inputs.describe import describe, describe_dimension
from jlsm.inputs.options import Options
from jlsm.inputs.reading import read_dataset
from jlsm.sampler.state.problem import build_problem


class JLSM:
    """A network and its members' answers in one latent space.

    Parameters
    ----------
    network
        An edge-list DataFrame, a labelled adjacency DataFrame, a NumPy or SciPy matrix, a
        networkx graph, or None for items alone. Also the columns of ``data`` that hold the ids
        each person named, as a list or a pattern such as ``"friend*"``, or a DataFrame with one
        column a nomination. For several relations on the same people, a dict of these by name.
    attributes
        A formula such as ``"y1 + y2 ~ binary(y3) + ordinal(y4)"``, or None for a network alone.
    data
        One row a node. It may be given to ``fit`` instead, and defaults to a graph's attributes.
    id
        The column of node ids; the index by default.
    traits
        Named traits in lavaan's syntax, such as ``"depression =~ 'dep*'; depression ~ sex"``.
        Their items are among those of ``attributes``, and the first loads positively.
    groups
        The column of ``data`` that holds each node's class, team or village. Ties can exist only
        within a group, and groups differ in their density and their means. Ids must be unique
        across groups.
    dimension
        "auto" to infer the number of unnamed factors, or that number. Traits are not counted.
    priors
        A ``Priors``; ``Priors.paper()`` gives the paper's.
    ties
        For one-way nominations: "either", "both" or "directed".
    missing_ties
        Unobserved pairs as an edge list, or a list of nodes whose ties are unknown.
    absent
        The nodes that could neither name nor be named, such as pupils who had left by a wave.
    tie_family
        "binary", the default, or "ordinal" for ratings and "count" for counts, which are read
        from a column ``weight`` or the cells of a matrix.
    max_nominations
        The most people that one person could name. With several relations, this, ``ties``,
        ``missing_ties``, ``absent`` and ``tie_family`` take one value or a dict by relation.
    missing_values
        Codes that mean no answer: a list, or a dict by column.
    tie_covariates
        A formula such as ``"same(sex) + absdiff(age)"``. Also ``sum(x)``, and for directed ties
        ``sender(x)`` and ``receiver(x)``.
    pair_covariates
        More tie covariates, as a dict of node-by-node matrices. Cells across groups are not read.
    item, answer
        For long-format ``data``, the columns that hold each row's item and its answer.
    allow
        The name of a refusal to lift, as its message gives it, or a list of such names.

    Examples
    --------
    >>> import jlsm
    >>> survey = jlsm.simulate(nodes=60, items=8, dimension=2, seed=1)
    >>> model = jlsm.JLSM(survey.network, survey.attributes, survey.data)
    >>> model.fit(seed=1, progress=False).dimension
    2
    """

    #: After Ctrl-C, the fit of the draws made until then.
    partial_fit: Fit | None = None

    def __init__(
        self,
        network: Any = None,
        attributes: str | None = None,
        data: pd.DataFrame | None = None,
        *,
        id: Hashable = None,
        traits: str | None = None,
        groups: Hashable = None,
        dimension: int | str = "auto",
        priors: Priors | None = None,
        ties: str | Mapping[Any, str | None] | None = None,
        missing_ties: Any = None,
        absent: Any = None,
        tie_family: str | Mapping[Any, str] | None = None,
        max_nominations: int | Mapping[Any, int | None] | None = None,
        missing_values: Any = None,
        tie_covariates: str | None = None,
        pair_covariates: Mapping[str, Any] | None = None,
        item: Hashable = None,
        answer: Hashable = None,
        allow: str | Sequence[str] | None = None,
    ) -> None:
        self._specify(dimension, priors)
        options: dict[str, Any] = {
            "id": id,
            "traits": traits,
            "groups": groups,
            "ties": ties,
            "missing_ties": missing_ties,
            "absent": absent,
            "tie_family": tie_family,
            "max_nominations": max_nominations,
            "missing_values": missing_values,
            "tie_covariates": tie_covariates,
            "pair_covariates": pair_covariates,
            "item": item,
            "answer": answer,
            "allow": allow,
        }
        self._read = partial(read_dataset, network, attributes, **options)
        ready = data is not None or not Options(network, attributes, **options).needs_data()
        self._dataset = self._checked(data) if ready else None

    def _checked(self, data: pd.DataFrame | None) -> Dataset:
        dataset = self._read(data=data)
        refuse_raw_scale(dataset, self.priors)
        return dataset

    def _specify(self, dimension: int | str, priors: Priors | None) -> None:
        fixed = fitting.whole_or_auto("dimension", dimension, 0, fitting.MOST_DIMENSIONS)
        self.specification = Specification(fixed, Priors() if priors is None else priors)

    @property
    def dimension(self) -> int | str:
        return "auto" if self.specification.dimension is None else self.specification.dimension

    @property
    def priors(self) -> Priors:
        return self.specification.priors

    @classmethod
    def from_dataset(
        cls, dataset: Dataset, dimension: int | str = "auto", priors: Priors | None = None
    ) -> Self:
        """A model of data that were already read, such as a fit's ``dataset``."""
        if dataset.items and dataset.reading and dataset.reading["attributes"] is None:
            raise ValueError(
                "These are a BPMF's ratings, and they do not say what its offsets and noise are. "
                "Use that model's with_dataset(dataset), which keeps all its settings."
            )
        model = cls.__new__(cls)
        model._specify(dimension, priors)
        refuse_raw_scale(dataset, model.priors)
        return model.with_dataset(dataset)

    def with_dataset(self, dataset: Dataset) -> Self:
        """The same model of a part of its data, such as ``validation.hide`` leaves for training."""
        model = copy(self)
        model._dataset = dataset
        return model

    @property
    def dataset(self) -> Dataset:
        """The data as they were read."""
        if self._dataset is None:
            raise ValueError("The model has no data. Give data= to JLSM(...) or to fit(...).")
        return self._dataset

    def _with(self, data: pd.DataFrame | None) -> Self:
        if data is None:
            return self
        if not hasattr(self, "_read"):
            raise ValueError("This model has its data already. Build a new one for other data.")
        return self.with_dataset(self._checked(data))

    def __repr__(self) -> str:
        dimension = "inferred" if self.specification.dimension is None else self.dimension
        reading = describe(self._dataset) if self._dataset else "No data yet: give them to fit()."
        return f"{type(self).__name__}, {describe_dimension(self._dataset, dimension)}\n{reading}"

    def fit(
        self,
        data: pd.DataFrame | None = None,
        *,
        chains: int = 4,
        draws: int | str = "auto",
        warmup: int | str = "auto",
        seed: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
        network_update: str = "hmc",
        start_dimension: int | Sequence[int] | None = None,
        max_time: float | None = None,
        checkpoint: str | os.PathLike | None = None,
    ) -> Fit:
        """Sample the posterior.

        Parameters
        ----------
        data
            The table of nodes, if the model was built without it.
        chains, draws, warmup
            Draws and warm-up sweeps are for each chain. "auto" samples until the chains have
            converged or the budget is spent, and thins the draws that it keeps.
        seed
            The same seed gives the same draws at any ``n_jobs``.
        n_jobs
            Cores to use; by default all, or what ``joblib.parallel_config`` says.
        progress
            Whether to show a progress bar.
        network_update
            "hmc" for Hamiltonian steps, or "gibbs" for the paper's Pólya-Gamma sampler.
        start_dimension
            One number, or one for each chain. By default chains start at 0, 15, 4 and 9.
        max_time
            Seconds after which sampling stops, compiling aside. Warm-up gets at most half.
        checkpoint
            A file to keep the run in. The same call goes on from it after a crash.
        """
        dataset = self._with(data).dataset
        problem = build_problem(dataset, self.specification)
        started = fitting.begin(
            dataset,
            self.specification,
            problem,
            chains=chains,
            draws=draws,
            warmup=warmup,
            seed=seed,
            network_update=network_update,
            start_dimension=start_dimension,
            checkpoint=checkpoint,
        )
        make = partial(make_fit, dataset, problem.specification)
        return fitting.run_chains(
            dataset, problem, *started, make, self, n_jobs, max_time, progress
        )

    def cross_validate(
        self, folds: int = 5, *, data: pd.DataFrame | None = None, **options: Any
    ) -> CrossValidation:
        """Hide each fold of the pairs and answers in turn, refit, and score the predictions.

        Models of the same data get the same folds from the same ``seed``. ``n_jobs`` is how many
        folds are fitted at once, by default one a core. Other options go to ``fit``.
        """
        if "checkpoint" in options:
            raise ValueError("The folds cannot share a checkpoint. Leave it out.")
        seed, n_jobs = options.pop("seed", None), options.pop("n_jobs", -1)
        fit = partial(self._fit_fold, {"progress": False, **options})
        # Folds in threads would undo each other's filters without this one around them all.
        with _without_convergence_warnings():
            return cross_validate(self._with(data).dataset, fit, folds, seed, n_jobs)

    def _fit_fold(self, options: dict[str, Any], training: Dataset, seed: int) -> Fit:
        with _without_convergence_warnings():
            return self.with_dataset(training).fit(**options, seed=seed, n_jobs=1)


def _without_convergence_warnings() -> warnings.catch_warnings:
    """Cross-validation's own result says which fits did not converge."""
    return warnings.catch_warnings(action="ignore", category=fitting.ConvergenceWarning)
