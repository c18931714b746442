"""What a family of ties provides.

The methods take the ``Logits`` of some pairs, and ``own`` as (draw, parameter). Outcomes are in the
data's units, with NaN for a direction that was not observed. They and the logits end in one axis
of pairs.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit

from jlsm.core.dataset import Network
from jlsm.core.priors import Priors

# The logits of a set of pairs, then those of the way back and the reciprocity, if directed.
Logits = tuple[np.ndarray, np.ndarray | None, np.ndarray | None]


class TieStart(NamedTuple):
    """A first guess at the socialities, shaped (role, node), and at their Fisher information.

    ``typical`` is that of a node of its group's density, in all its roles, and ``mean`` the
    sociality of such a node. Own parameters start at the centre of their normal prior.
    """

    sociality: np.ndarray
    information: np.ndarray
    mean: float
    typical: float
    own_centre: Any = ()
    own_variance: float = 1.0
    own_information: Any = ()


class Words(NamedTuple):
    """How results speak of a predictor, of its exponential, of their ratio, and of a mean."""

    scale: str = "log odds of a tie"
    level: str = "odds of a tie"
    ratio: str = "odds ratio"
    unit: str = "log odds"
    mean: str = "probability"


def typical_outcomes(network: Network, outcomes: sparse.csr_array) -> tuple[np.ndarray, ...]:
    """By role and node, the count of observed pairs and their mean; and that of its group."""
    axes, group = (1, 0)[: network.roles], network.pairs.group
    degree = np.array([outcomes.sum(axis=axis) for axis in axes])
    seen = network.pairs.others - np.array([network.missing.sum(axis=axis) for axis in axes])
    tied, pairs = (np.bincount(group, x.sum(axis=0)) for x in (degree, seen))
    density = ((tied + 0.5) / (pairs + 1))[group]
    return seen, (degree + density) / (seen + 1), density


class TieFamily:
    words: ClassVar[Words] = Words()
    # What a pair's weight is called, if the family reads weights as they are.
    holds: ClassVar[str | None] = None
    # The compiled likelihood of ``marginal.py``. That of plain ties is a part of the pass itself.
    kernel: ClassVar[Any] = None

    def adapted(self, network: Network, subject: str) -> Network:
        """The network with the ties and levels of its values, or an error about the ``subject``."""
        return network

    def generator(self, network: Network, levels: int) -> tuple[Network, np.ndarray]:
        """With no data to adapt to: the network to simulate, and its true own parameters."""
        return network, np.zeros(0)

    def own_size(self, network: Network) -> int:
        return 0

    def start(self, network: Network, priors: Priors) -> TieStart:
        seen, share, density = typical_outcomes(network, network.ties)
        return TieStart(
            logit(share) - logit(density) / 2,
            seen * share * (1 - share),
            np.median(logit(density)) / 2,
            float((seen * density * (1 - density)).sum() / len(density)),
        )

    def reported(self, network: Network, own: np.ndarray) -> dict[str, np.ndarray]:
        """The own parameters as results name them."""
        return {}

    def residual_variance(self, network: Network, own: np.ndarray) -> Any:
        """That of one direction on the scale of its predictor."""
        return np.pi**2 / 3

    def log_likelihood(
        self, network: Network, own: np.ndarray, logits: Logits, there: Any, back: Any
    ) -> np.ndarray:
        """That of each pair, whose outcomes are ``there`` and, if directed, ``back``."""
        raise NotImplementedError

    def expected(self, network: Network, own: np.ndarray, logits: Logits) -> np.ndarray:
        """The mean outcome, whatever comes back."""
        raise NotImplementedError

    def expected_given(
        self, network: Network, own: np.ndarray, logits: Logits, back: np.ndarray
    ) -> np.ndarray:
        """The mean outcome given the way back. It need only be right on average over the draws."""
        raise NotImplementedError

    def tie_probability(self, network: Network, own: np.ndarray, logits: Logits) -> np.ndarray:
        """That of an outcome above the network's floor, whatever comes back."""
        raise NotImplementedError

    def simulate(
        self, network: Network, own: np.ndarray, logits: Logits, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Both directions of each pair, which are equal if there is no way back."""
        raise NotImplementedError

    def recorded(self, network: Network, simulated: sparse.csr_array) -> sparse.csr_array:
        """What a survey keeps of all the observed pairs that ``simulate`` made."""
        return simulated.astype(network.outcomes.dtype)
