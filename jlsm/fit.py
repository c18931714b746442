"""The fitted model that users hold."""

from jlsm.io.export import Exporting
from jlsm.io.storage import Saving
from jlsm.plots.plotting import Plotting
from jlsm.posterior.extending import Extending


class Fit(Plotting, Exporting, Saving, Extending):
    """The result of ``JLSM.fit``. Start with ``summary()``.

    Tables are labelled like the data and follow its order. Those of factors and items describe
    the draws that have ``dimension`` factors; everything else averages over the dimension.
    """
