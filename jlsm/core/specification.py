"""What is fitted to a dataset."""

from dataclasses import dataclass, field

from jlsm.core.dataset import Dataset
from jlsm.core.priors import Priors


@dataclass(frozen=True)
class Factorisation:
    """What matrix factorisation adds: one scale and one noise variance for all columns.

    ``noise_variance`` is None if learned. With ``offsets``, rows and columns have intercepts
    with learned variances; without, neither has.
    """

    offsets: bool = True
    noise_variance: float | None = None


@dataclass(frozen=True)
class Specification:
    """``dimension`` is None if it is inferred."""

    dimension: int | None = None
    priors: Priors = field(default_factory=Priors)
    factorisation: Factorisation | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.priors, Priors):
            raise TypeError(
                f"priors must be jlsm.Priors(...) or Priors.paper(), not {self.priors!r}."
            )
        if self.learns_covariances and not self.dimension:
            raise ValueError("The Normal-Wishart prior needs a fixed dimension of at least 1.")

    @property
    def learns_covariances(self) -> bool:
        """Whether the factors have Normal-Wishart priors, which only the Gibbs update takes."""
        return self.priors.factors == "normal-wishart"

    @property
    def spikes(self) -> int:
        """The number of columns that are in the likelihood, and that the dimension leaves out."""
        return int(self.priors.spike_variance > 0 and self.dimension is None)

    @property
    def has_offsets(self) -> bool:
        return self.factorisation is not None and self.factorisation.offsets

    def describe_priors(self, dataset: Dataset) -> dict[str, str]:
        """Each prior's distribution in words."""
        priors = dict(self.priors.describe())
        if self.factorisation is None:
            on_ties = dataset.traits and dataset.relations
            applies = {
                "log gaps between cuts": any(item.family == "continuous" for item in dataset.items),
                "weights in the relations": len(dataset.relations) > 1,
                "log gaps between ratings": any(network.levels for network in dataset.relations),
                "trait loadings": dataset.traits,
                "trait correlations": len(dataset.traits) > 1,
                "regressor effects": dataset.regressors,
                "similarity, popularity, activity": on_ties,
                "curvature": on_ties,
                "couplings": on_ties,
                "couplings' variance": on_ties and dataset.groups,
                "variance between groups": dataset.groups and dataset.items,
                "groups' sociality": dataset.groups
                and dataset.relations
                and not self.priors.sociality_variance,
            }
            return {name: text for name, text in priors.items() if applies.get(name, True)}
        offsets = "normal, with learned variances" if self.has_offsets else "none"
        noise = self.factorisation.noise_variance
        return {
            "positions and loadings": priors["positions and loadings"],
            "row and column offsets": offsets,
            "noise variance": f"fixed at {noise:g}" if noise else priors["residual variance"],
        }
