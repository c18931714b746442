"""Cut a model of several relations into models of one, which is all that most code knows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise

from jlsm.core.dataset import Dataset, Network
from jlsm.core.draws import Draws
from jlsm.families.ties import family_of


def _counts(dataset: Dataset, network: Network) -> dict[str, int]:
    """How much of each axis a relation takes."""
    groups = len(dataset.groups.labels) if dataset.groups else 0
    return {
        "role": network.roles,
        "relation": 1,
        "reciprocity": int(network.directed),
        "tie_effect": len(network.terms),
        "tie_own": family_of(network).own_size(network),
        "similarity": len(dataset.traits),
        "group_sociality": groups,
        **dict.fromkeys(["group_sociality_variance", "size_effect"], min(groups, 1)),
        **dict.fromkeys(["cutoff", "last_named"], int(bool(network.cap))),
    }


def relation_slices(dataset: Dataset) -> list[dict[str, slice]]:
    """Each relation's place among the roles, the relations, and the last axis of other parts."""
    counts = [_counts(dataset, network) for network in dataset.relations]
    slices: list[dict[str, slice]] = [{} for _ in counts]
    for name in counts[0] if counts else ():
        ends = pairwise(accumulate((each[name] for each in counts), initial=0))
        for found, (start, stop) in zip(slices, ends, strict=True):
            found[name] = slice(start, stop)
    return slices


def each_relation(dataset: Dataset, draws: Draws) -> Iterator[tuple[Dataset, Draws]]:
    """The data and views of the draws, as if each relation were the only one."""
    for network, places in zip(dataset.relations, relation_slices(dataset), strict=True):
        role, number = places.pop("role"), places.pop("relation")
        parts = {name: getattr(draws, name)[..., place] for name, place in places.items()}
        yield (
            replace(dataset, relations=(network,)),
            replace(
                draws,
                **parts,
                sociality=draws.sociality[..., role],
                sociality_mean=draws.sociality_mean[..., role],
                sociality_covariance=draws.sociality_covariance[..., role, role],
                popularity=draws.popularity[..., role, :],
                curvature=draws.curvature[..., role, :],
                tie_weight=draws.tie_weight[..., number, :],
            ),
        )
