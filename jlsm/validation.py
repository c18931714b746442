"""A single split into training and held-out data. ``JLSM.cross_validate`` makes several."""

from jlsm.evaluation.held_out import score_held_out
from jlsm.evaluation.hiding import HeldOut, hide

__all__ = ["HeldOut", "hide", "score_held_out"]
