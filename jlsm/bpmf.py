"""Bayesian probabilistic matrix factorisation, a thin front on the joint model's sampler."""

from collections.abc import Hashable
from dataclasses import replace
from numbers import Real

import pandas as pd

from jlsm.core.arguments import require_whole
from jlsm.core.priors import Priors
from jlsm.core.specification import Factorisation, Specification
from jlsm.inputs.answers.ratings import read_ratings
from jlsm.model import JLSM


class BPMF(JLSM):
    """value ~ N(row offset + column intercept + u·v, noise), with Normal-Wishart priors on u and v.

    Parameters
    ----------
    data
        One row for each observed value.
    row, column, value
        The names of its three columns.
    dimension
        The rank.
    offsets
        Whether rows and columns have offsets, with learned variances.
    noise_variance
        A fixed variance in the data's units, in place of a learned one. With ``offsets=False``
        this is the model of Salakhutdinov and Mnih (2008).
    priors
        Of a ``Priors``, ``wishart_count``, ``residual_shape``, ``residual_scale`` and
        ``standardize`` apply.

    Examples
    --------
    >>> import jlsm
    >>> wide = jlsm.simulate(40, 12, dimension=2, network=False, seed=1).data
    >>> ratings = wide.rename_axis(index="user", columns="film").stack().reset_index(name="stars")
    >>> model = jlsm.BPMF(ratings, row="user", column="film", value="stars", dimension=2)
    >>> fit = model.fit(draws=100, warmup=100, seed=1, progress=False)
    >>> list(fit.predict(ratings, interval=0.9))
    ['mean', 'sd', 'lower', 'upper']
    """

    def __init__(
        self,
        data: pd.DataFrame,
        *,
        row: Hashable,
        column: Hashable,
        value: Hashable,
        dimension: int = 10,
        offsets: bool = True,
        noise_variance: float | None = None,
        priors: Priors | None = None,
    ) -> None:
        require_whole("dimension", dimension, 1)
        if noise_variance is not None:
            if not (isinstance(noise_variance, Real) and 0 < noise_variance < float("inf")):
                raise ValueError(f"noise_variance must be positive, not {noise_variance!r}.")
            noise_variance = float(noise_variance)
        self._specify(dimension, priors)
        priors = replace(self.priors, factors="normal-wishart")
        factorisation = Factorisation(bool(offsets), noise_variance)
        self.specification = Specification(int(dimension), priors, factorisation)
        self._dataset = read_ratings(data, row, column, value)
