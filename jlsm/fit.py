"""The fitted model that users hold."""

import os

from jlsm.io import storage
from jlsm.io.export import Exporting
from jlsm.plots.plotting import Plotting
from jlsm.posterior.extending import Extending


class Fit(Plotting, Exporting, Extending):
    """The result of ``JLSM.fit``. Start with ``summary()``.

    Tables are labelled like the data and follow its order. Those of factors and items describe
    the draws that have ``dimension`` factors; everything else averages over the dimension.
    """

    def save(self, path: str | os.PathLike) -> None:
        """Write the fit, with its data, to one netCDF file that ``jlsm.load`` opens.

        A file already at ``path`` is replaced only once the new one is complete.
        """
        storage.save(self, path)


def load(path: str | os.PathLike) -> Fit:
    """Open a fit that ``fit.save`` wrote. Nothing in the file is evaluated.

    Raises ValueError if the file is cut off or damaged, is not a saved fit, or needs a newer jlsm.
    """
    from jlsm.bpmf import BPMFFit

    parts = storage.read(path)
    return (BPMFFit if parts[1].factorisation else Fit)(*parts)
