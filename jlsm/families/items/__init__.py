"""The families of items, by the name that a formula gives them."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from jlsm.core.dataset import Item
from jlsm.families.items import binary, continuous, count, gaussian, nominal, ordinal
from jlsm.families.items.base import Family

FAMILIES: dict[str, Family] = {
    "gaussian": gaussian.Gaussian(),
    "binary": binary.Binary(),
    "ordinal": ordinal.Ordinal(),
    "nominal": nominal.Nominal(),
    "count": count.Count(),
    "continuous": continuous.Continuous(),
}


def _slices(sizes: Iterable[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def predictor_slices(items: Sequence[Item]) -> list[slice]:
    """Each item's place among the linear predictors."""
    return _slices(FAMILIES[item.family].width(item) for item in items)


def own_slices(items: Sequence[Item]) -> list[slice]:
    """Each item's place among the families' own parameters."""
    return _slices(FAMILIES[item.family].own_size(item) for item in items)
