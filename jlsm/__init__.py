"""Bayesian joint latent space models for a network and its members' answers."""

from jlsm import conjugate, datasets
from jlsm.bpmf import BPMF
from jlsm.core.priors import Priors
from jlsm.evaluation.comparison import compare
from jlsm.fit import Fit, load
from jlsm.fitting import ConvergenceWarning
from jlsm.model import JLSM
from jlsm.simulation import simulate
from jlsm.version import __version__ as __version__

__all__ = [
    "BPMF",
    "JLSM",
    "ConvergenceWarning",
    "Fit",
    "Priors",
    "compare",
    "conjugate",
    "datasets",
    "load",
    "simulate",
]
