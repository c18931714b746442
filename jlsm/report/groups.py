"""What a fit found about its groups, in sentences and a table. Intervals are 90%."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from jlsm.core.dataset import Network
from jlsm.families.ties import family_of
from jlsm.posterior.display import Section
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.tables.groups import groups_of, population_effects, scale_name
from jlsm.report.traits import estimate

_FEW_GROUPS = 10


def group_section(fit: Posterior, view: FactorView) -> Iterator[Section]:
    each = [population_effects(one, view, 0.9) for one in fit.by_relation or [fit]]
    parts = {name: table for name, table in each[0].items() if name == "icc"}
    count, lines = len(groups_of(fit).labels), [*_in_scores(fit, parts["icc"])] if parts else []
    for network, effects in zip(fit.dataset.relations, each, strict=False):
        if (scale := scale_name(network)) in effects:
            opening = f"{network.name}: " * (len(each) > 1)
            lines += [opening + line for line in _in_ties(network, effects[scale])]
            parts[opening + scale] = effects[scale]
    if not parts:
        return
    if count < _FEW_GROUPS:
        lines.append(f"With only {count} groups, all this leans on its priors.")
    lines.append("Intervals are 90%. group_effects() has each group's own values.")
    table = pd.concat(parts, names=["effect", "of"])
    yield Section("How do the groups differ?", tuple(lines), table)


def _in_scores(fit: Posterior, table: pd.DataFrame) -> Iterator[str]:
    regressed = {trait.name for trait in fit.dataset.traits if trait.regressors}
    for name, row in table.iterrows():
        beyond = ", beyond what its regressors explain" * (name in regressed)
        yield (
            f"{row['mean']:.0%} of the variance in {name} lies between groups{beyond}: "
            f"ICC = {estimate(row)}."
        )
    yield (
        "The intraclass correlation (ICC) is of the latent score, so it is free of measurement "
        "error. Its interval cannot hold zero, and is no test of whether groups differ."
    )


def _in_ties(network: Network, table: pd.DataFrame) -> Iterator[str]:
    pairs, words = network.pairs, family_of(network).words
    ties = np.bincount(pairs.group, network.ties.sum(axis=1))
    seen = np.bincount(pairs.group, pairs.others - network.missing.sum(axis=1))
    low, middle, high = np.quantile(ties[seen > 0] / seen[seen > 0], [0, 0.5, 1])
    yield f"The groups' observed densities run from {low:.2g} to {high:.2g}, median {middle:.2g}."
    yield (
        f"Between groups of one size, the {words.scale} have an SD of {estimate(table.xs('sd'))}."
    )
    if "per_log_size" in table.index:
        odds = estimate(2 ** table.xs("per_log_size"))
        yield f"Given the rest, a group twice as large has {odds} times the {words.level}."
