"""The ``allow`` argument: how a user says that data which look mistaken are meant."""

from typing import Any

from pandas.api.types import is_list_like

from jlsm.inputs.labels import listing, suggestion

ALLOWANCES = (
    "non-normal",
    "redundant",
    "unlinked",
    "unrelated",
    "raw-scale",
    "two-mode",
    "all-edges",
    "disconnected",
    "unlisted",
    "uncapped",
)


def read_allowances(allow: Any) -> frozenset[str]:
    """One name, a list of names, or None."""
    names = [] if allow is None else list(allow) if is_list_like(allow) else [allow]
    for name in names:
        if not isinstance(name, str) or name not in ALLOWANCES:
            raise ValueError(
                f"allow takes {listing(ALLOWANCES)}, not {name!r}.{suggestion(name, ALLOWANCES)}"
            )
    return frozenset(names)


def insisting(name: str) -> str:
    """The last sentence of a refusal that ``allow`` lifts."""
    return f"To fit the data as they are, pass allow={name!r}."
