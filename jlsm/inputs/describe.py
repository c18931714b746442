"""How a model's data were read, in words."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from jlsm.core.dataset import Covariate, Dataset, Groups, Item, Network
from jlsm.families.items import FAMILIES
from jlsm.families.ties import family_of
from jlsm.inputs.answers.items import is_unordered
from jlsm.inputs.labels import counted, listing

_MOST_LINES = 60
_RULES = {
    None: "undirected",
    "either": "undirected, a tie when either names the other",
    "both": "undirected, a tie when both name each other",
    "directed": "directed",
}
_JOINED: dict[Any, str] = {
    "either": ", the larger of the two ways",
    "both": ", the smaller of the two ways",
}


def describe(dataset: Dataset) -> str:
    """The nodes, groups and ties, each item's family and levels, traits, covariates and notes."""
    lines = [f"Nodes: {len(dataset.nodes):,}"]
    if dataset.groups:
        lines.append(_group_line(dataset, dataset.groups))
    lines += _relation_lines(dataset) or ["Network: none"]
    lines += _item_lines(dataset) if dataset.items else ["Items: none"]
    if dataset.traits:
        lines += ["Traits:", *_trait_lines(dataset)]
    if dataset.covariates:
        lines.append(f"Covariates: {_predictors(dataset.covariates)}")
    if dataset.notes:
        lines += ["Notes:", *(f"  {note}" for note in dataset.notes)]
    return "\n".join(lines)


def describe_dimension(dataset: Dataset | None, dimension: int | str) -> str:
    """The dimension, which beside traits counts the factors that ties or other items measure."""
    if dataset is None or not dataset.traits:
        return f"dimension {dimension}"
    named = {place for trait in dataset.traits for place in trait.items}
    is_measured = dataset.relations or len(named) < len(dataset.items)
    return f"unnamed factors: {dimension if is_measured else 'none'}"


def outline(dataset: Dataset) -> Iterator[str]:
    """The counts of ``describe``, and which level counts as 1 where levels are not 0 and 1."""
    yield f"Nodes: {len(dataset.nodes):,}"
    if dataset.groups:
        yield _group_line(dataset, dataset.groups)
    yield from _relation_lines(dataset)
    if dataset.items:
        yield _item_lines(dataset)[0]
    names: dict[tuple, list] = {}
    for item in dataset.items:
        if FAMILIES[item.family].holds == "two levels" and tuple(item.levels) != (0, 1):
            names.setdefault(tuple(item.levels), []).append(item.name)
    for levels, some in names.items():
        yield f"In {listing(some, most=_MOST_LINES)}: {_keying(levels)}."


def _trait_lines(dataset: Dataset) -> Iterator[str]:
    for trait in dataset.traits:
        first, names = dataset.items[trait.items[0]], [dataset.items[x].name for x in trait.items]
        sign = repr(first.name)
        if is_unordered(first):
            sign += f" being {first.levels[0]!r} and not {first.levels[1]!r}"
        yield f"  {trait.name}: {listing(names, most=_MOST_LINES)}; rises with {sign}"
        if trait.regressors:
            yield f"    regressed on {_predictors(dataset.regressors[x] for x in trait.regressors)}"


def _predictors(covariates: Iterable[Covariate]) -> str:
    return ", ".join(
        f"{c.column} (levels {listing(c.levels[1:])} against {c.levels[0]!r})"
        if c.levels
        else c.label
        for c in {c.column: c for c in covariates}.values()
    )


def _keying(levels: tuple[Any, ...]) -> str:
    return f"{levels[1]!r} counts as 1, {levels[0]!r} as 0"


def _group_line(dataset: Dataset, groups: Groups) -> str:
    sizes = dataset.pairs.sizes
    line = f"Groups: {len(sizes):,} by {groups.column!r}, of {sizes.min():,}"
    if np.ptp(sizes):
        line += f" to {sizes.max():,} nodes (median {np.median(sizes):,g})"
    else:
        line += " nodes each"
    return line + (f", with {counted(dataset.pairs.count, 'pair')}" if dataset.relations else "")


def _relation_lines(dataset: Dataset) -> list[str]:
    return [line for network in dataset.relations for line in _network_lines(dataset, network)]


def _outcome_lines(network: Network, rule: str | None) -> Iterator[str]:
    if network.cap:
        full = int((network.ties.sum(axis=1) == network.cap).sum())
        yield f"  At most {counted(network.cap, 'name')} each, used up by {counted(full, 'node')}"
    if network.values is not None:
        holds, joined = str(family_of(network).holds), _JOINED.get(rule, "")
        found = " < ".join(map(str, network.levels)) or f"up to {network.values.max():,}"
        yield f"  {holds.title()}s {found}{joined}. A tie is a {holds} above {network.floor}"


def _network_lines(dataset: Dataset, network: Network) -> list[str]:
    pairs, groups = network.pairs, dataset.groups
    rule = "directed" if network.directed else (dataset.reading or {}).get("ties")
    rule = rule.get(network.name) if isinstance(rule, dict) else rule
    name = "" if network.name is None else f" {network.name!r}"
    ways = 1 if network.directed else 2
    density = network.ties.nnz / max(2 * pairs.count - network.missing.nnz, 1)
    degree = network.ties.sum(axis=0) + network.ties.sum(axis=1)
    unseen = network.missing.sum(axis=0) + network.missing.sum(axis=1) == 2 * pairs.others
    unseen &= pairs.others > 0
    isolates = int(((degree == 0) & ~unseen).sum())
    line = (
        f"  {counted(network.ties.nnz // ways, 'tie')}, density {density:.3g}"
        f"{' within groups' if groups else ''}, "
        f"{counted(isolates, 'isolate')}, {counted(network.missing.nnz // ways, 'unobserved pair')}"
    )
    if network.directed:
        line += f", {counted(network.ties.multiply(network.ties.T).nnz // 2, 'mutual pair')}"
    lines = [f"Network{name}: {_RULES[rule]}", *_outcome_lines(network, rule), line]
    if unseen.any():
        lines.append(f"  No pair is observed for {listing(dataset.nodes[unseen])}")
    if groups:
        seen = np.bincount(groups.code, ~unseen & (pairs.others > 0)) > 0
        if len(empty := groups.labels[seen & (np.bincount(groups.code, degree) == 0)]):
            lines.append(
                f"  No ties in {counted(len(empty), 'group')}: {listing(empty)}. If they were not "
                "asked, list their members in missing_ties"
            )
    if network.terms:
        lines.append(f"  Tie covariates: {', '.join(term.label for term in network.terms)}")
    return lines


def _item_lines(dataset: Dataset) -> list[str]:
    items, answers, size = dataset.items, dataset.answers, len(dataset.nodes)
    families = Counter(item.family for item in items)
    missing = size - np.diff(answers.start)
    lines = [
        f"Items: {len(items):,} ({', '.join(f'{n:,} {name}' for name, n in families.items())}), "
        f"{counted(len(answers.value), 'answer')}, {int(missing.sum()):,} missing"
    ]
    if silent := int((np.bincount(answers.node, minlength=size) == 0).sum()):
        lines[0] += f", {counted(silent, 'node')} with no answers"
    # With many items, those that were read alike share a line.
    groups: dict[Any, list[int]] = {}
    for place, item in enumerate(items):
        key = place if len(items) <= _MOST_LINES else (item.family, item.levels)
        groups.setdefault(key, []).append(place)
    rows = [
        (
            _names(items, group),
            items[group[0]].family,
            f"{missing[group].sum():,} missing",
            _coding(dataset, group),
        )
        for group in list(groups.values())[:_MOST_LINES]
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    lines += [
        f"  {name:<{widths[0]}}  {family:<{widths[1]}}  {gaps:>{widths[2]}}  {coding}"
        for name, family, gaps, coding in rows
    ]
    if rest := sum(map(len, list(groups.values())[_MOST_LINES:])):
        lines.append(f"  and {counted(rest, 'more item')}, in model.dataset.items")
    return lines


def _names(items: tuple[Item, ...], group: list[int]) -> str:
    if len(group) <= 3:
        return ", ".join(str(items[place].name) for place in group)
    return f"{items[group[0]].name}, ..., {items[group[-1]].name} ({len(group):,} items)"


def _coding(dataset: Dataset, group: list[int]) -> str:
    item = dataset.items[group[0]]
    values = np.concatenate([dataset.answers.of(place)[1] for place in group])
    if not item.levels:
        return f"from {values.min():g} to {values.max():g}" if values.size else ""
    holds = FAMILIES[item.family].holds
    if holds == "two levels":
        text = "0, 1" if repr(item.levels) == "(0, 1)" else _keying(item.levels)
    elif holds == "ordered levels":
        text = " < ".join(map(repr, item.levels))
    else:
        text = listing(item.levels, most=20)
    uses = np.bincount(values.astype(int), minlength=len(item.levels))
    unused = [level for level, count in zip(item.levels, uses, strict=True) if not count]
    return text + (f" (nobody chose {listing(unused)})" if unused else "")
