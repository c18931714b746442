"""The families of ties, by the name that ``tie_family`` gives them."""

from jlsm.core.dataset import Network
from jlsm.families.ties import binary, capped, count, ordinal
from jlsm.families.ties.base import TieFamily

TIE_FAMILIES: dict[str, TieFamily] = {
    "binary": binary.Binary(),
    "ordinal": ordinal.Ordinal(),
    "count": count.Count(),
}
_CAPPED = capped.Capped()
# The sampler knows a family by its place here.
ALL_FAMILIES = (*TIE_FAMILIES.values(), _CAPPED)


def family_of(network: Network) -> TieFamily:
    return _CAPPED if network.cap else TIE_FAMILIES[network.family]
