"""The arguments that may differ between relations become one record for each."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import pandas as pd

from jlsm.core.arguments import require_whole
from jlsm.core.limits import require_within
from jlsm.families.ties import TIE_FAMILIES
from jlsm.inputs.labels import listing, plain, suggestion
from jlsm.inputs.networks.edge_lists import split_ends
from jlsm.inputs.networks.nominations import CHOOSE_A_RULE, RULES

_ADVICE = re.compile(
    r"(?<!with )\b(ties|missing_ties|absent|tie_family|max_nominations)=(\[[^\]]*\]|\d+|'\w+')"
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
        if isinstance(self.max_nominations, bool):
            raise TypeError("max_nominations must be the survey's number of names, such as 5.")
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


def _name(key: Any) -> Hashable:
    """A key as groupby gives it may be a tuple of one, or a whole number as a float."""
    key = plain(key[0] if isinstance(key, tuple) and len(key) == 1 else key)
    return int(key) if isinstance(key, float) and key.is_integer() else key


def relation_names(network: Mapping[Any, Any]) -> list[Hashable]:
    require_within(len(network), "relations", "network", "Fit fewer, or merge similar ones.")
    names = [*map(_name, network)]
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
    value = {_name(key): own for key, own in value.items()}
    if unknown := [name for name in value if name not in names]:
        raise ValueError(
            f"{argument} has {listing(unknown)}, but the relations are {listing(names)}."
        )
    return [default if value.get(name) is None else value[name] for name in names]


def _refuse_stacked(missing_ties: Any, names: Sequence[Hashable]) -> None:
    """Refuse one list of unobserved pairs for all relations, if a column of it names them."""
    if len(names) < 2 or not isinstance(missing_ties, pd.DataFrame) or missing_ties.shape[1] < 3:
        return
    for label, column in split_ends(missing_ties, "missing_ties")[1].items():
        if len(column) and column.isin(names).all():
            raise ValueError(
                f"missing_ties would hold for every relation, but its {label!r} names them. Pass "
                f"missing_ties=dict(list(pairs.groupby({label!r})))."
            )


def split_relations(network: Any, **arguments: Any) -> list[Asked]:
    """``arguments`` are the later fields of ``Asked``."""
    if network is None:
        return []
    names: list[Hashable] = relation_names(network) if isinstance(network, Mapping) else [None]
    networks = list(network.values()) if isinstance(network, Mapping) else [network]
    _refuse_stacked(arguments.get("missing_ties"), names)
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
            # Advice to pass one value would change the other relations too.
            text = _ADVICE.sub(lambda found: f"{found[1]}={{{name!r}: {found[2]}}}", str(error))
            error.args = (f"In the relation {name!r}: {text}",)
        raise
