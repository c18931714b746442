"""Save a fit as one netCDF file, and read it."""

import os

import numpy as np

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws, Run
from jlsm.core.specification import Specification
from jlsm.io.archive import read_arrays, refusing_damage, write_arrays
from jlsm.io.encoding import decode, encode
from jlsm.posterior.posterior import Posterior

_PARTS = ("dataset", "specification", "draws", "run")


def save(posterior: Posterior, path: str | os.PathLike) -> None:
    arrays: dict[str, np.ndarray] = {}
    header = {part: encode(getattr(posterior, part), arrays, part) for part in _PARTS}
    write_arrays(path, "fit", header, arrays)


def read(path: str | os.PathLike) -> tuple[Dataset, Specification, Draws, Run]:
    header, arrays = read_arrays(path, "fit")
    with refusing_damage(path):
        return tuple(decode([header[part] for part in _PARTS], arrays))
