"""The arguments that may differ between relations become one record for each."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from jlsm.core.arguments import require_whole
from jlsm.core.limits import require_within
from jlsm.families.ties import TIE_FAMILIES
from jlsm.inputs.labels import listing, plain, suggestion

RULES = ("either", "both", "directed")
CHOOSE_A_RULE = (
    "Pass ties='directed' to model each direction, ties='either' for a tie when either names "
    "the other, or ties='both' for a tie when both do."
)


@dataclass(frozen=True, eq=False)
class Asked:
    """One relation's arguments. Its ``name`` is None unless ``network`` was a dict."""

    name: Hashable
    network: Any
    ties: str | None = None
    missing_ties: Any = None
    absent: Any = None
    tie_family: str = "binary"
    max_nominations: int | None = None

    def __post_init__(self) -> None:
        if self.ties is not None and (not isinstance(self.ties, str) or self.ties not in RULES):
            raise ValueError(f"ties={self.ties!r} is not a rule. {CHOOSE_A_RULE}")
        if not isinstance(self.tie_family, str) or self.tie_family not in TIE_FAMILIES:
            raise ValueError(
                f"tie_family takes {listing(TIE_FAMILIES)}, not {self.tie_family!r}."
                + suggestion(self.tie_family, list(TIE_FAMILIES))
            )
        if self.max_nominations is None:
            return
        require_whole("max_nominations", self.max_nominations, 1)
        if self.ties != "directed":
            raise ValueError(
                "max_nominations needs ties='directed', as a cap limits the names that a person "
                "gives. Pass that, or leave max_nominations out."
            )
        if self.holds:
            raise ValueError(
                f"max_nominations cannot go with tie_family={self.tie_family!r}. Model who was "
                "named, with tie_family='binary' and the cap, or leave the cap out."
            )

    @property
    def holds(self) -> str | None:
        """What its weights are called, if they are modelled."""
        return TIE_FAMILIES[self.tie_family].holds


def relation_names(network: Mapping[Any, Any]) -> list[Hashable]:
    require_within(len(network), "relations", "network", "Fit fewer, or merge similar ones.")
    names = [*map(plain, network)]
    are_plain = all(isinstance(name, str | Integral) for name in names)
    if not (names and are_plain) or len({*map(str, names)}) < len(names):
        raise ValueError(
            "A dict of networks needs a distinct text or whole number for each relation, as in "
            f"{{'friend': friends, 'dislike': dislikes}}, but has {listing(names) or 'none'}."
        )
    return names


def by_relation(argument: str, value: Any, names: Sequence[Hashable], default: Any = None) -> list:
    """One value for each relation, from one for all or from a dict of some."""
    if not isinstance(value, Mapping):
        return [default if value is None else value] * len(names)
    if names[0] is None:
        raise TypeError(f"{argument} can be a dict only if there is a dict of relations.")
    if unknown := [name for name in value if name not in names]:
        raise ValueError(
            f"{argument} has {listing(unknown)}, but the relations are {listing(names)}."
        )
    return [default if value.get(name) is None else value[name] for name in names]


def split_relations(network: Any, **arguments: Any) -> list[Asked]:
    """``arguments`` are the later fields of ``Asked``."""
    if network is None:
        return []
    names: list[Hashable] = relation_names(network) if isinstance(network, Mapping) else [None]
    networks = list(network.values()) if isinstance(network, Mapping) else [network]
    each = {
        argument: by_relation(argument, value, names, getattr(Asked, argument))
        for argument, value in arguments.items()
    }
    found = []
    for number, name in enumerate(names):
        with naming(name):
            if networks[number] is None:
                raise ValueError("The network is None. Give one, or leave the relation out.")
            found.append(
                Asked(name, networks[number], **{x: own[number] for x, own in each.items()})
            )
    return found


@contextmanager
def naming(name: Hashable) -> Iterator[None]:
    """Say in which relation an error is, if it has a name."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if name is not None:
            error.args = (f"In the relation {name!r}: {error}",)
        raise
