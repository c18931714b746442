"""Whether an automatic run should stop at a check."""

from dataclasses import replace

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws, Run
from jlsm.core.specification import Specification
from jlsm.posterior.diagnostics.convergence import SMALLEST_ESS, assess

# Chains that are still apart after this share of the budget could not converge within it.
_SHARE_BEFORE_PARTING = 0.1


def reason_to_stop(
    dataset: Dataset,
    specification: Specification,
    draws: Draws,
    run: Run,
    spent: float,
    limit: float,
    is_extension: bool,
) -> str | None:
    """``spent`` is the share of the budget that is gone. Overtime may take that to ``limit``."""
    may_part = specification.dimension and spent > _SHARE_BEFORE_PARTING and not is_extension
    # K and the log-likelihood, which need no data, are the cheapest and most often fall short.
    cheap = replace(dataset, items=(), relations=(), traits=())
    if not may_part and spent < 1 and assess(cheap, specification, draws, run).needs_draws:
        return None
    verdict = assess(dataset, specification, draws, run)
    if not verdict.needs_draws:
        return "converged"
    if may_part and verdict.apart:
        return "modes"
    within_reach = spent < limit and verdict.judged.ess_bulk.min() * limit / spent >= SMALLEST_ESS
    return None if spent < 1 or within_reach else "budget"
