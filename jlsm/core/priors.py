"""The model's hyperparameters."""

import math
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Self

_FLAGS = {"standardize"}
_MAY_BE_ZERO = {"spike_variance", "reciprocity_variance"}
_MAY_BE_NEGATIVE = {"log_dispersion_mean"}
_FACTOR_PRIORS = ("coss", "normal-wishart")


@dataclass(frozen=True, kw_only=True)
class Priors:
    """Hyperparameters. A scale left at None is set from the data, and ``fit.priors`` shows it.

    Parameters
    ----------
    factors
        "coss", or "normal-wishart" for a learned mean and full covariance of both positions and
        loadings at a fixed dimension.
    first_stick, later_sticks
        The COSS sticks are Beta(first_stick, 1) and then Beta(later_sticks, 1). A larger
        ``later_sticks`` favours fewer factors. None is the paper's 7^(1 + nodes / 1000).
    spike_variance
        The variance of positions in the spike. If it is not zero, one spike column stays in the
        likelihood, and the dimension does not count it.
    slab_shape, slab_scale
        A factor's position variance, its strength in the ties, is inverse gamma.
    item_shape, item_scale
        So is its strength in the items, position variance × loading variance.
    strength_ceiling
        Both densities are multiplied by exp(−strength / ceiling), which keeps separable data
        from sending a factor to infinity. None for no such factor.
    loading_variance
        A fixed prior variance for all loadings, in place of a learned one for each factor.
    loading_degrees
        Gives each item a scale of its own, so that its loadings on the unnamed factors are
        multivariate t with these degrees of freedom. None for normal loadings.
    trait_loading_variance, trait_effect_variance
        Normal priors around zero for loadings on named traits, and for their effects on ties.
    coupling_variance
        The same for the slopes of unnamed factors on traits, in units of the factor's own spread.
        With groups it is multiplied by a learned χ²(1).
    group_ratio
        With groups, a score's variance between them over that within is this × χ²(1).
    sociality_variance
        A fixed prior variance of socialities around zero, in place of a learned mean and variance.
    intercept_variance, effect_variance
        Normal priors around zero, for intercepts and the mean sociality, and for the effects
        of covariates and regressors. Numeric covariates are standardised for this.
    reciprocity_variance
        A normal prior around zero. 0 makes the two directions of a pair independent.
    residual_shape, residual_scale
        A Gaussian item's residual variance is inverse gamma.
    log_dispersion_mean, log_dispersion_sd
        The log dispersion of a count item, or of counted ties, is normal.
    standardize
        Whether the priors of a Gaussian item describe its standardised answers.
    wishart_count
        How many rows the Normal-Wishart prior's mean of zero is worth.

    Examples
    --------
    >>> Priors(later_sticks=4).later_sticks
    4
    """

    factors: str = "coss"
    first_stick: float | None = 2.0
    later_sticks: float = 3.0
    spike_variance: float = 0.0
    slab_shape: float = 0.5
    slab_scale: float | None = None
    item_shape: float = 0.5
    item_scale: float | None = None
    strength_ceiling: float | None = 10.0
    loading_variance: float | None = None
    loading_degrees: float | None = None
    trait_loading_variance: float = 4.0
    trait_effect_variance: float = 0.25
    coupling_variance: float = 0.5
    group_ratio: float = 0.5
    sociality_variance: float | None = None
    intercept_variance: float = 100.0
    effect_variance: float = 10.0
    reciprocity_variance: float = 10.0
    residual_shape: float = 0.5
    residual_scale: float = 0.2
    log_dispersion_mean: float = -1.0
    log_dispersion_sd: float = 2.0
    standardize: bool = True
    wishart_count: float = 2.0

    def __post_init__(self) -> None:
        if self.factors not in _FACTOR_PRIORS:
            raise ValueError(f"Priors: factors={self.factors!r} must be one of {_FACTOR_PRIORS}.")
        for field in fields(self)[1:]:
            name, value = field.name, getattr(self, field.name)
            if name in _FLAGS:
                if not isinstance(value, bool):
                    raise TypeError(f"Priors: {name} must be True or False, not {value!r}.")
            elif value is not None or field.type is float:
                _check_number(name, value)
                # NumPy's numbers cannot be saved as JSON.
                object.__setattr__(self, name, value if type(value) is int else float(value))
        if self.later_sticks < 1:
            raise ValueError(f"Priors: later_sticks must be at least 1, not {self.later_sticks}.")

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The hyperparameters of the main simulation in Lv, Tang and Zhang (2025)."""
        settings: dict[str, Any] = {
            "first_stick": None,
            "later_sticks": 8.0,
            "spike_variance": 0.1,
            "slab_shape": 3.0,
            "slab_scale": 3.0,
            "strength_ceiling": None,
            "loading_variance": 1.0,
            "sociality_variance": 100.0,
            "residual_shape": 1.0,
            "residual_scale": 1.0,
            "standardize": False,
        }
        return cls(**(settings | changes))

    def describe(self) -> list[tuple[str, str]]:
        """Each prior's name, and its distribution in words."""
        fixed_loading, fixed_sociality = self.loading_variance, self.sociality_variance
        first = f"{self.first_stick:g}" if self.first_stick else "7^(1 + nodes/1000)"
        factors = [
            ("dimension", f"COSS, sticks Beta({first}, 1) then Beta({self.later_sticks:g}, 1)"),
            ("spike variance", f"{self.spike_variance:g}"),
            ("position variance", self._strength(self.slab_shape, self.slab_scale)),
            ("loading variance", f"{fixed_loading:g}")
            if fixed_loading
            else ("position × loading variance", self._strength(self.item_shape, self.item_scale)),
        ]
        if degrees := self.loading_degrees:
            factors.append(
                ("an item's loadings", f"multivariate t, {degrees:g} degrees of freedom")
            )
        if self.factors == "normal-wishart":
            factors = [("positions and loadings", f"Normal-Wishart, count {self.wishart_count:g}")]
        sociality = f"N(0, {fixed_sociality:g})" if fixed_sociality else "learned mean and variance"
        residual = f"IG({self.residual_shape:g}, {self.residual_scale:g})"
        return [
            *factors,
            ("sociality", sociality),
            ("intercept", f"N(0, {self.intercept_variance:g})"),
            ("covariate effects", f"N(0, {self.effect_variance:g})"),
            ("reciprocity", f"N(0, {self.reciprocity_variance:g})"),
            ("residual variance", residual + (", standardised" if self.standardize else "")),
            ("thresholds", "flat Dirichlet on the levels"),
            ("log dispersion", f"N({self.log_dispersion_mean:g}, {self.log_dispersion_sd:g}²)"),
            ("log gaps between cuts", "N(log(4 / bins), 1)"),
            ("weights in the relations", "uniform among those with a mean square of 1"),
            ("log gaps between ratings", "N(0, 1)"),
            ("trait loadings", f"N(0, {self.trait_loading_variance:g})"),
            ("trait correlations", "uniform on correlation matrices"),
            ("regressor effects", f"N(0, {self.effect_variance:g})"),
            ("similarity, popularity, activity", f"N(0, {self.trait_effect_variance:g})"),
            ("curvature", f"N(0, {self.trait_effect_variance / 4:g})"),
            ("couplings", f"N(0, {self.coupling_variance:g} × position variance)"),
            ("couplings' variance", "multiplied by χ²(1)"),
            ("variance between groups", f"{self.group_ratio:g} × χ²(1) × that within"),
            ("groups' sociality", "half-normal spread, effect of log size N(−0.5, 1)"),
        ]

    def _strength(self, shape: float, scale: float | None) -> str:
        text = f"IG({shape:g}, {f'{scale:.3g}' if scale else 'scaled to the data'})"
        return text + (f" × exp(−x/{self.strength_ceiling:g})" if self.strength_ceiling else "")


def _check_number(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"Priors: {name} must be a number, not {value!r}.")
    if not math.isfinite(value):
        raise ValueError(f"Priors: {name} must be finite, not {value!r}.")
    if name not in _MAY_BE_NEGATIVE and (value < 0 or (value == 0 and name not in _MAY_BE_ZERO)):
        raise ValueError(f"Priors: {name} must be positive, not {value!r}.")
