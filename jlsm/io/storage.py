"""Save a fit as one netCDF file, and read it."""

import os
from functools import partial
from typing import get_args

from jlsm.core.dataset import TieTerm
from jlsm.families.items import FAMILIES
from jlsm.families.ties import TIE_FAMILIES
from jlsm.io import format_1
from jlsm.io.archive import read_arrays, refusing_damage, require_known, write_arrays
from jlsm.io.encoding import decode, encode
from jlsm.io.schema import Saved, axes_of, chains_in, grouped
from jlsm.posterior.posterior import Posterior

_PARTS = ("dataset", "specification", "run")
_KINDS = (*FAMILIES, *get_args(TieTerm.__annotations__["kind"]))


def save(posterior: Posterior, path: str | os.PathLike) -> None:
    draws, run = vars(posterior.draws), posterior.run
    arrays = grouped(draws=draws, statistics=run.statistics, continuation=run.continuation)
    header = {part: encode(getattr(posterior, part), arrays) for part in _PARTS}
    write_arrays(path, "fit", header, arrays, partial(axes_of, arrays))


def read(path: str | os.PathLike) -> Saved:
    version, header, arrays = read_arrays(path, "fit")
    with refusing_damage(path):
        if version == 1:
            return format_1.migrate(header, arrays)
        require_known(header, _PARTS)
        dataset, specification = decode([header["dataset"], header["specification"]], arrays)
        terms = [term for network in dataset.relations for term in network.terms]
        require_known([network.family for network in dataset.relations], TIE_FAMILIES)
        require_known([*(x.family for x in dataset.items), *(x.kind for x in terms)], _KINDS)
        draws, statistics, continuation = chains_in(arrays)
        if draws is None:
            raise ValueError("it has no draws")
        run = decode(header["run"], arrays, statistics=statistics, continuation=continuation)
        return dataset, specification, draws, run
