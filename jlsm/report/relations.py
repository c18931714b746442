"""What a fit found about each relation, and the effects on its ties. Intervals are 90%."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from jlsm.core.dataset import Network
from jlsm.families.ties import family_of
from jlsm.posterior.display import Section
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.tables.parameters import tie_effects


def for_each(fit: Posterior, section: Callable[[Posterior], Section]) -> Iterator[Section]:
    """A section for each relation, which its title names if there are several."""
    for one, network in zip(fit.by_relation, fit.dataset.relations, strict=True):
        found = section(one)
        yield found if one is fit else replace(found, title=f"{found.title} ({network.name})")


def what_a_tie_is(network: Network) -> list[str]:
    holds = family_of(network).holds
    return [f"A tie is a {holds} above {network.floor}."] if holds else []


def tie_sections(fit: Posterior) -> Iterator[Section]:
    if not fit.dataset.relations or not len(table := tie_effects(fit)):
        return
    if len(fit.dataset.relations) == 1:
        yield Section("Tie effects", _scale_lines(fit.dataset.relations[0]), table)
        return
    between = "A correlation with another relation is of how sociable people are in the two."
    for network in fit.dataset.relations:
        lines = (*_scale_lines(network), *[between] * (fit.priors.sociality_variance is None))
        if network.name in table.index.unique("relation"):
            yield Section(f"Tie effects ({network.name})", lines, table.xs(network.name))


def _scale_lines(network: Network) -> tuple[str, ...]:
    lines = [f"Effects are on the {family_of(network).words.scale}, with 90% intervals."]
    if network.cap:
        lines.append(f"They describe whom people would name without the cap of {network.cap}.")
    if network.directed and family_of(network).kernel:
        lines.append(
            "They do not hold the way back fixed. Reciprocity is the log odds ratio between the "
            "two ways of a pair, given the rest."
        )
    if len(network.levels) > 2:
        lines.append(
            "A threshold is what the log odds lose from a rating above "
            f"{max(x for x in network.levels if x <= network.floor)} to one above its level."
        )
    return tuple(lines)
