"""Give each group axes of its own where the items give the groups none in common.

Ties cannot tell how a group is shifted, turned or reflected along factors that no item measures,
so positions there would average to zero. Each draw of a group is centred, and turned to the
group's consensus. This is done in the ties' units, in which a turn keeps every product.
"""

from dataclasses import dataclass

import numpy as np

from jlsm.core.blocks import blocks
from jlsm.core.pairs import PairSet
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.frame.moments import evenly, matrix_power
from jlsm.posterior.frame.procrustes import consensus, positive_signs, procrustes

_REFERENCE_DRAWS = 50


@dataclass(frozen=True)
class GroupAxes:
    """Every array starts with the ``chosen`` draws.

    Attributes
    ----------
    to_local, back : from raw positions to the local factors in the ties' units, and back
    origin : (local factor,), the mean of everyone
    centre, turn : each group's mean, and its turn to its consensus
    """

    chosen: np.ndarray
    to_local: np.ndarray
    back: np.ndarray
    origin: np.ndarray
    centre: np.ndarray
    turn: np.ndarray

    def align(self, position: np.ndarray, chosen: np.ndarray, group: np.ndarray) -> np.ndarray:
        """Raw (draw, person, raw factor) positions, of people in these groups, on their axes."""
        rows = np.searchsorted(self.chosen, chosen)
        local, each = position @ self.to_local[rows], (rows[:, None], group)
        turned = np.einsum("dnf,dnfg->dng", local - self.centre[each], self.turn[each])
        return position + (turned + self.origin[rows, None] - local) @ self.back[rows]


def find_group_axes(
    position: np.ndarray, view: FactorView, pairs: PairSet, has_weights: bool
) -> GroupAxes:
    """From all draws' raw ``position`` and the standard ``view``.

    If the factors have weights of their own, each group's axes are those that keep to them best.
    """
    size, count, chosen = len(view.factors), view.local, view.chosen
    plain = view.weighed(np.ones((len(position), size)))
    root, weights = (
        matrix_power(plain[:, -count:, -count:], 0.5),
        view.tie_weights[:, -count:, -count:],
    )
    to_local = view.to_position[..., -count:] @ root
    back = np.linalg.solve(root, np.linalg.inv(view.to_position[:, :size])[:, -count:])
    back = np.pad(back, [(0, 0), (0, 0), (0, position.shape[-1] - size)])
    centre = np.empty((len(chosen), len(pairs.sizes), count), np.float32)
    turn = np.empty((*centre.shape, count), np.float32)

    def centred(rows: slice | np.ndarray, group: int, members: np.ndarray) -> np.ndarray:
        local = position[chosen[rows, None], members] @ to_local[rows]
        centre[rows, group] = local.mean(axis=1)
        return local - centre[rows, group, None]

    some = evenly(np.arange(len(chosen)), _REFERENCE_DRAWS)
    for group, members in enumerate(pairs.members()):
        reference = consensus(centred(some, group, members))
        if has_weights:
            turns = procrustes(centred(some, group, members), reference)
            axes = np.linalg.eigh((turns.mT @ weights[some] @ turns).mean(axis=0)).eigenvectors
            reference = reference @ axes[:, ::-1]
        reference *= positive_signs(reference**3)
        for rows in blocks(len(chosen), len(members) * position.shape[-1]):
            turn[rows, group] = procrustes(centred(rows, group, members), reference)
    origin = np.einsum("df,dfg->dg", view.centre, to_local)
    return GroupAxes(chosen, to_local, back, origin, centre, turn)
