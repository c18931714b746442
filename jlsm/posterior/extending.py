"""More draws for a fit that has too few."""

from functools import partial
from typing import Self

from jlsm.posterior.views import Posterior


class Extending(Posterior):
    #: After Ctrl-C in ``extend``, the fit of the draws made until then.
    partial_fit: "Extending | None" = None

    def extend(
        self,
        draws: int | str = "auto",
        *,
        n_jobs: int | None = None,
        progress: bool = True,
        max_time: float | None = None,
    ) -> Self:
        """A new fit whose chains go on from where these stopped.

        Parameters
        ----------
        draws
            How many more draws each chain keeps, or "auto" to sample until the chains have
            converged, within a fresh budget.
        n_jobs, progress, max_time
            As for ``JLSM.fit``.
        """
        from jlsm import fitting
        from jlsm.sampler.state.problem import build_problem

        problem = build_problem(self.dataset, self.specification)
        resumed = fitting.extended(problem, self.draws, self.run, draws)
        make_fit = partial(type(self), self.dataset, self.specification)
        return fitting.run_chains(
            self.dataset, problem, resumed, None, make_fit, self, n_jobs, max_time, progress
        )
