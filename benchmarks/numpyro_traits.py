"""Named traits for the NumPyro model: their priors, their start and their reported scale."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist


class Design(NamedTuple):
    """``named`` is (item, trait), and ``regressed`` is (trait, regressor). ``x`` is scaled.

    ``group`` has each node's group, if there are groups.
    """

    named: np.ndarray
    regressed: np.ndarray
    x: np.ndarray
    group: np.ndarray | None


def is_binary(values, axis):
    return np.isin(values, (0, 1)).all(axis=axis)


def trait_design(dataset):
    """The design, and the regressors' means and units."""
    named = np.zeros((len(dataset.items), len(dataset.traits)), bool)
    regressed = np.zeros((len(dataset.traits), len(dataset.regressors)), bool)
    for number, trait in enumerate(dataset.traits):
        named[list(trait.items), number] = regressed[number, list(trait.regressors)] = True
    columns = [regressor.values for regressor in dataset.regressors]
    x = np.reshape(columns, (len(columns), len(dataset.nodes))).T
    centre, unit = x.mean(axis=0), np.where(is_binary(x, 0), 1, x.std(axis=0))
    group = dataset.groups and dataset.groups.code
    return Design(named, regressed, (x - centre) / unit, group), centre, unit


def normal(name, scale, free):
    """An array that is normal around zero where ``free``, and zero elsewhere."""
    scale = jnp.broadcast_to(scale, free.shape)
    if not free.any():
        return numpyro.deterministic(name, jnp.zeros(free.shape))
    if free.all():
        return numpyro.sample(name, dist.Normal(0, scale))
    entries = numpyro.sample(f"free {name}", dist.Normal(0, scale[free]))
    return numpyro.deterministic(name, jnp.zeros(free.shape).at[free].set(entries))


def trait_model(design):
    """The traits, and their variance among the people, which scales the other priors."""
    nodes, count = len(design.x), len(design.regressed)
    residual = normal("trait noise", 1.0, np.ones((nodes, count), bool))
    if count > 1:
        residual = residual @ numpyro.sample("trait root", dist.LKJCholesky(count, 1.0)).T
    theta = residual + design.x @ normal("trait slope", 10**0.5, design.regressed).T
    return numpyro.deterministic("trait", theta), theta.var(axis=0)


def tie_effects(theta, square, roles):
    """What the traits add to the tie logits, and to the mean of each role."""
    if not len(square):
        return 0.0, [0.0] * roles
    similarity = numpyro.sample("similarity", dist.Normal(0, 0.5 / square))
    shape = [roles, len(square)]
    popularity = numpyro.sample("popularity", dist.Normal(0, 0.5 / square**0.5).expand(shape))
    curvature = numpyro.sample("curvature", dist.Normal(0, 0.25 / square).expand(shape))
    return (theta * similarity) @ theta.T, popularity @ theta.T + curvature @ (theta**2 - 1).T


def trait_start(table, named):
    """Start at the sum scores, with no similarity, so that no trait turns into a clique."""
    sums = ((table - table.mean(axis=0)) / table.std(axis=0)) @ named
    count = named.shape[1]
    start = {"trait noise": sums / sums.std(axis=0), "similarity": np.zeros(count)}
    return start | {"trait root": np.eye(count)}


def as_reported(sites, design, centre, unit, first_rows):
    """The sites that change when traits get unit variance and the sign of their first item."""
    (draws, _, count), slope = sites["trait"].shape, sites["trait slope"]
    root = sites.get("trait root", np.ones((draws, count, count)))
    spread = np.sqrt(1 + (slope @ design.x.T).var(axis=2) + sites.get("trait root ratio", 0) ** 2)
    scale = (spread * np.sign(sites["loading"][:, first_rows, np.arange(count)]))[:, None]
    factors = sites["position"].shape[2]
    whole = np.pad(scale, ((0, 0), (0, 0), (0, factors)), constant_values=1)

    # Traits and factors are a linear map of the traits' residuals, plus the factors' own.
    coupling = sites.get("coupling", np.zeros((draws, factors, count)))
    lift = np.concatenate([np.broadcast_to(np.eye(count), root.shape), coupling], axis=1)
    own = np.pad(sites.get("position variance", np.ones((draws, factors))), ((0, 0), (count, 0)))
    covariance = lift @ root @ (lift @ root).mT + own[:, None] * np.eye(count + factors)
    reported = {
        "position": np.concatenate([sites["trait"] / scale, sites["position"]], axis=2),
        "loading": sites["loading"] * whole,
        "position_slope": lift @ slope / unit / whole.mT,
        "position_covariance": covariance / whole / whole.mT,
    }
    reported["position_mean"] = -reported["position_slope"] @ centre
    if design.group is not None:
        reported["group_mean"] = sites["group mean"] / whole
        reported["between_covariance"] = sites["between"] / whole / whole.mT
        reported["position"] += reported["group_mean"][:, design.group]
        reported["position_covariance"] += reported["between_covariance"]
    if "similarity" in sites:
        reported["similarity"] = sites["similarity"] * spread**2
        reported["popularity"] = sites["popularity"] * scale
        reported["curvature"] = sites["curvature"] * scale**2
        gained = (reported["curvature"] - sites["curvature"]).sum(axis=2)
        reported["sociality_mean"] = sites["sociality_mean"] + gained
    return reported
