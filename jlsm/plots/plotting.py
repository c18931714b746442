"""The fit's figures and its report. matplotlib is imported only when one is asked for."""

import os
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

from jlsm.files import replacing
from jlsm.posterior.checks.result import Checks
from jlsm.posterior.prediction.labelled import Predicting
from jlsm.posterior.tables.curves import Curves
from jlsm.report.summary import Summarising

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Plotting(Summarising, Predicting, Curves):
    """Each ``plot_`` method returns a pyplot figure, marked if the fit has not converged."""

    def plot_map(
        self,
        color: Any = None,
        *,
        rotation: str | None = None,
        target: Any = None,
        factors: Sequence[Hashable] | None = None,
        items: Sequence[Hashable] | None = None,
        ties: bool = True,
        labels: bool | None = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """The nodes at their standardised positions, with their ties and the items' arrows.

        Parameters
        ----------
        color : column name or Series, optional
            Any column of the data, modelled or not, or a Series indexed by node.
        rotation, target
            As for ``loadings``.
        factors : pair of str, optional
            The two factors to show; by default the first two. A single factor is drawn against
            the socialities or, with no network, against the scores' standard deviations.
        items : list, optional
            The items that get arrows; by default the 12 longest. ``[]`` draws none.
        ties : bool
            Whether to draw the ties.
        labels : bool, optional
            Whether to name the nodes; by default, if there are at most 40.
        ax : Axes, optional
            Where to draw, in place of a new figure.

        Returns
        -------
        Figure
        """
        from jlsm.plots.latent_map import draw_map

        turn = {"rotation": rotation, "target": target}
        return self._draw(draw_map, turn, color, factors, items, ties, labels, ax)

    def plot_dimension(self) -> "Figure":
        """The probability of each number of factors in each chain, and the number in each draw.

        Returns
        -------
        Figure
        """
        from jlsm.plots.dimension import draw_dimension

        return self._draw(draw_dimension)

    def plot_loadings(
        self,
        rotation: str | None = None,
        *,
        target: Any = None,
        items: Sequence[Hashable] | None = None,
        sort: bool = True,
    ) -> "Figure":
        """A heat map of ``loadings(rotation, standardized=True)``.

        Parameters
        ----------
        rotation, target
            As for ``loadings``.
        items : list, optional
            The items to show. Of more than 150 rows, those with the largest loadings are shown.
        sort : bool
            Whether to group the items by the factor on which they load most.

        Returns
        -------
        Figure
        """
        from jlsm.plots.loadings import draw_loadings

        return self._draw(draw_loadings, {"rotation": rotation, "target": target}, items, sort)

    def plot_items(
        self,
        items: Sequence[Hashable] | None = None,
        rotation: str | None = None,
        *,
        factor: Hashable = None,
        target: Any = None,
    ) -> "Figure":
        """The curves of ``item_curves()``, with 90% bands, one panel an item.

        Parameters
        ----------
        items : list, optional
            The items to show; by default the first 28.
        rotation, factor, target
            As for ``item_curves``.

        Returns
        -------
        Figure
        """
        from jlsm.plots.items import draw_items

        return self._draw(draw_items, {"rotation": rotation, "target": target}, items, factor)

    def plot_information(self, rotation: str | None = None, *, target: Any = None) -> "Figure":
        """The test's ``information()`` about each factor, and that of its four best items.

        Parameters
        ----------
        rotation, target
            As for ``loadings``.

        Returns
        -------
        Figure
        """
        from jlsm.plots.items import draw_information

        return self._draw(draw_information, {"rotation": rotation, "target": target})

    def plot_checks(self, checks: Checks | None = None) -> "Figure":
        """The data's statistics beside those of datasets replicated from the fit.

        Parameters
        ----------
        checks : Checks, optional
            A result of ``check()``, which is otherwise called with its defaults.

        Returns
        -------
        Figure
        """
        from jlsm.plots.checks import draw_checks

        return self._draw(draw_checks, self._checks(checks))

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
        """Write one self-contained HTML page: data, priors, convergence, results and checks.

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
        from jlsm.report.sections import build_report

        with replacing(path) as stream:
            page = build_report(self, title, color, rotation, target, checks)
            stream.write(page.encode("utf-8", "replace"))

    def _checks(self, checks: Any) -> Checks:
        if checks is None or checks is True:
            return self.check()
        if not isinstance(checks, Checks):
            raise TypeError(f"checks must be a result of fit.check(), not {checks!r}.")
        return checks

    def _draw(self, draw: Callable[..., Any], *arguments: Any) -> "Figure":
        from matplotlib import pyplot

        from jlsm.plots import style

        with style.styled():
            drawn = draw(self, pyplot.figure, *arguments)
            if not self.converged:
                style.mark_unsettled(drawn)
        return drawn.figure.figure
