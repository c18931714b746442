"""Bayesian joint latent space models for a network and its members' answers."""

from jlsm import conjugate, datasets
from jlsm.bpmf import BPMF
from jlsm.comparison import compare
from jlsm.fitting import ConvergenceWarning
from jlsm.model import JLSM
from jlsm.posterior.fit import Fit
from jlsm.posterior.storage import load
from jlsm.priors import Priors
from jlsm.simulation import simulate

__version__ = "0.2.0"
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
