"""What a figure can show of a fit, and which items and groups the user asked for."""

from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from jlsm.inputs.labels import listing
from jlsm.plots.style import label
from jlsm.posterior.linear import item_models
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.tables.groups import groups_of

_GROUPS_UNASKED, _MOST_GROUPS = 5, 24


def require_factors(fit: Posterior, figure: str, items: bool = False) -> None:
    """Refuse a figure of factors, or of ``items`` too, for a fit that has none."""
    if items and not fit.dataset.items:
        raise ValueError(f"This fit has no items, so it has no {figure}. See plot_map().")
    if not fit.factor_count:
        raise ValueError(
            f"This fit's dimension is 0, so it has no {figure}. See plot_dimension(), or fit "
            "with dimension=1 or more."
        )


def item_rows(fit: Posterior, items: Any) -> np.ndarray:
    """The rows of ``fit.loadings()`` that belong to the named items, in the order named."""
    owner = fit.item_rows.item
    if items is None:
        return np.arange(len(owner))
    rows = [np.flatnonzero(owner == model.number) for model in item_models(fit.dataset, items)]
    return np.concatenate([np.empty(0, dtype=int), *rows])


def drawn_relation(fit: Posterior, ties: Any) -> Posterior:
    """The fit as one relation sees it: the one that ``ties`` names, or else the first."""
    names = [network.name for network in fit.dataset.relations]
    if len(names) < 2 or isinstance(ties, bool | np.bool_ | None):
        return fit.by_relation[0] if names else fit
    if ties not in names:
        raise ValueError(f"ties must be True, False or one of {listing(names)}, not {ties!r}.")
    return fit.by_relation[names.index(ties)]


def map_parts(fit: Posterior, group: Any, single: bool) -> tuple[list[tuple[str, np.ndarray]], str]:
    """The title and the nodes of each panel of a map, and a heading if groups were left out."""
    if group is None and not (fit.dataset.groups and fit.dataset.relations):
        return [("", np.arange(len(fit.dataset.nodes)))], ""
    groups, members = groups_of(fit), fit.dataset.pairs.members()
    number = {name: place for place, name in enumerate(groups.labels)}
    if group is None:
        several = [name for name, place in number.items() if len(members[place]) > 1]
        names = several[: 1 if single else _GROUPS_UNASKED]
    else:
        is_one = not is_list_like(group) or (isinstance(group, tuple) and group in number)
        names = [group] if is_one else list(dict.fromkeys(group))
    if unknown := [name for name in names if name not in number]:
        raise ValueError(
            f"{groups.column!r} has no group {listing(unknown)}. Its groups are {listing(number)}."
        )
    if not 0 < len(names) <= (1 if single else _MOST_GROUPS):
        most = "one group with ax=" if single else f"from 1 to {_MOST_GROUPS} groups"
        raise ValueError(f"group must name {most}, not {len(names)}.")
    parts = [(f"{label(groups.column, 14)} {label(x, 20)}", members[number[x]]) for x in names]
    if group is not None or len(names) == len(number):
        return parts, ""
    which = f"{parts[0][0]}, the first" if len(names) == 1 else f"The first {len(names)}"
    return parts, f"{which} of {len(number):,} groups"
