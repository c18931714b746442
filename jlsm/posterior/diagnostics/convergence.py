"""The verdict on whether the chains have converged."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws, Run
from jlsm.core.specification import Specification
from jlsm.posterior.diagnostics.chain_statistics import r_hat_and_ess, standard_error
from jlsm.posterior.diagnostics.lost_traits import lost_traits
from jlsm.posterior.diagnostics.monitored import monitored

LARGEST_R_HAT, SMALLEST_ESS, LARGEST_DIMENSION_ERROR = 1.01, 400, 0.02
# A dimension this certain moves too seldom for an R-hat, so its Monte Carlo error stands alone.
_CERTAIN = 0.95
_DIVERGENT_SHARE = 0.02
# Such an R-hat, after so many sweeps, means that chains seldom or never meet.
_APART_R_HAT, _APART_SWEEPS = 1.3, 3000


@dataclass(frozen=True)
class Verdict:
    """``problems`` say what is unsettled, and ``needs_draws`` whether more draws could mend it.

    ``judged`` is the ``table`` without a dimension that is exempt. Chains of a fixed dimension are
    ``apart`` if they stay in different modes.
    """

    table: pd.DataFrame
    judged: pd.DataFrame
    dimension_error: pd.Series
    problems: tuple[str, ...]
    needs_draws: bool
    apart: bool

    @property
    def converged(self) -> bool:
        return not self.problems

    @property
    def is_mendable(self) -> bool:
        """Whether sampling on is worth advising."""
        return self.needs_draws and not self.apart


def _mixing_problems(table: pd.DataFrame) -> list[str]:
    problems = []
    if high := (table.r_hat > LARGEST_R_HAT).sum():
        problems.append(
            f"R-hat is above {LARGEST_R_HAT} for {high} of {len(table)} quantities; the largest is "
            f"{table.r_hat.max():.4f}, for {table.r_hat.idxmax()}."
        )
    if low := (table.ess_bulk < SMALLEST_ESS).sum():
        problems.append(
            f"Bulk ESS is below {SMALLEST_ESS} for {low} of {len(table)} quantities; the smallest "
            f"is {table.ess_bulk.min():.0f}, for {table.ess_bulk.idxmin()}."
        )
    return problems


def _different_solutions(dimension: int, table: pd.DataFrame) -> str:
    return (
        f"At dimension={dimension} the chains hold different solutions, and stay in them: they "
        f"part on {(table.r_hat > _APART_R_HAT).sum()} of {len(table)} quantities. Results mix "
        "these solutions by their number of chains, not by their probability. The data probably "
        "hold more factors, so raise the dimension or infer it."
    )


def _lasting_problems(draws: Draws, run: Run, inferred: bool) -> list[str]:
    problems = []
    dimension = draws.dimension.flat[0]
    lowest, highest = run.dimensions_reached
    never_left = inferred and (draws.dimension == dimension).all()
    if never_left and (highest <= dimension or lowest >= max(dimension, 1)):
        problems.append(
            f"The dimension never left {dimension}, and chains did not come to it from both "
            "sides. Give start_dimension values below and above it."
        )
    divergent = np.mean(run.statistics.get("diverging", False))
    if divergent > _DIVERGENT_SHARE:
        problems.append(
            f"{divergent:.0%} of Hamiltonian steps diverged, so part of the posterior may have "
            "been missed. Try a longer warmup."
        )
    return problems


def assess(dataset: Dataset, specification: Specification, draws: Draws, run: Run) -> Verdict:
    inferred = specification.dimension is None
    quantities = {"dimension": draws.dimension} if inferred else {}
    if "total_log_likelihood" in run.statistics:
        quantities["log-likelihood"] = run.statistics["total_log_likelihood"]
    quantities |= monitored(dataset, draws)
    r_hat, ess = r_hat_and_ess(np.array(list(quantities.values()), float))
    table = pd.DataFrame({"r_hat": r_hat, "ess_bulk": ess}, pd.Index(quantities, name="quantity"))

    dimensions = np.unique(draws.dimension)
    visits = draws.dimension == dimensions[:, None, None]
    error = pd.Series(standard_error(visits * 1.0), pd.Index(dimensions, name="dimension"))
    certain = visits.mean(axis=(1, 2)).max() >= _CERTAIN
    judged = table.drop("dimension", errors="ignore") if certain else table
    problems = _mixing_problems(judged)
    if error.max() > LARGEST_DIMENSION_ERROR:
        problems.insert(
            0,
            f"The dimension is unsettled: P(K = {error.idxmax()}) has a Monte Carlo error of "
            f"{error.max():.4f}, above {LARGEST_DIMENSION_ERROR}.",
        )
    if table.ess_bulk.isna().all():
        problems.append("No chain has moved.")
    is_long = bool(specification.dimension) and run.sweeps >= _APART_SWEEPS
    if apart := is_long and bool(table.r_hat.max() > _APART_R_HAT):
        problems.insert(0, _different_solutions(draws.dimension.flat[0], table))
    lost, lasting = lost_traits(dataset, draws, inferred), _lasting_problems(draws, run, inferred)
    return Verdict(table, judged, error, (*lost, *problems, *lasting), bool(problems), apart)
