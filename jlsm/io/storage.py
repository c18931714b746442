"""Save a fit as one netCDF file, and load it."""

import os
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from jlsm.io.archive import read_arrays, refusing_damage, write_arrays
from jlsm.io.encoding import decode, encode
from jlsm.posterior.views import Posterior

if TYPE_CHECKING:
    from jlsm.fit import Fit

_PARTS = ("dataset", "draws", "run", "priors")


class Saving(Posterior):
    """Saving. A direct subclass of ``Fit`` that sets its own ``kind`` is loaded as itself."""

    kind: ClassVar[str] = "joint"

    def save(self, path: str | os.PathLike) -> None:
        """Write the fit, with its data, to one netCDF file that ``jlsm.load`` opens.

        A file already at ``path`` is replaced only once the new one is complete.

        Parameters
        ----------
        path : str or path
            Where to write, such as ``"fit.nc"``.
        """
        arrays: dict[str, np.ndarray] = {}
        header = {part: encode(getattr(self, part), arrays, part) for part in _PARTS}
        write_arrays(path, "fit", {"kind": self.kind, **header}, arrays)


def load(path: str | os.PathLike) -> "Fit":
    """Open a fit that ``fit.save`` wrote. Nothing in the file is evaluated.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Fit

    Raises
    ------
    ValueError
        If the file is cut off or damaged, is not a saved fit, or needs a newer jlsm.
    """
    from jlsm.fit import Fit

    header, arrays = read_arrays(path, "fit")
    with refusing_damage(path):
        kind, parts = header["kind"], [decode(header[part], arrays) for part in _PARTS]
    classes: list[type[Fit]] = [Fit, *Fit.__subclasses__()]
    for fit_class in classes:
        if fit_class.kind == kind:
            return fit_class(*parts)
    raise ValueError(f"{path} holds a {kind!r} fit, which this jlsm does not know. Upgrade jlsm.")
