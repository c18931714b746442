"""The default model at a known dimension in NumPyro, written apart from jlsm's sampler.

It takes complete data, numeric covariates, and one number of levels for all ordinal and nominal
items.
"""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.scipy.special import ndtr
from numpyro_groups import group_means, group_socialities
from numpyro_traits import normal, tie_effects, trait_model
from scipy.linalg import helmert

EFFECT = dist.Normal(0, 10**0.5)


def strength(name, scale, dimension):
    value = numpyro.sample(name, dist.InverseGamma(0.5, scale).expand([dimension]))
    numpyro.factor(f"{name} ceiling", -value.sum() / 10)
    return value


def bernoulli(values, logits):
    return values * logits - jax.nn.softplus(logits)


def tie_model(position, theta, square, group, ties, directed, terms):
    closeness, gains = tie_effects(theta, square, 1 + directed)
    common = numpyro.sample("sociality mean", dist.Normal(0, 10))
    within = 1.0
    if group is not None:
        common, within = common + group_socialities(group), group[:, None] == group
    mean = common + gains[0]
    spread = numpyro.sample("sender variance", dist.InverseGamma(2, 1)) ** 0.5
    sender = numpyro.sample("sender", dist.Normal(mean, spread).expand([len(ties)]))
    logits = sender[:, None] + position @ position.T + closeness
    if len(terms):
        effect = numpyro.sample("tie effect", EFFECT.expand([len(terms)]))
        logits += sum(effect[index] * term for index, term in enumerate(terms))
    if not directed:
        numpyro.factor("ties", jnp.triu(within * bernoulli(ties, logits + sender), 1).sum())
        return
    # The inverse Wishart prior, as a regression of receivers on senders.
    left = numpyro.sample("receiver variance left", dist.InverseGamma(2.5, 1))
    slope = numpyro.sample("receiver slope", dist.Normal(0, (left / 2) ** 0.5))
    expected = common + gains[1] + slope * (sender - mean)
    logits += numpyro.sample("receiver", dist.Normal(expected, left**0.5))
    reciprocity = numpyro.sample("reciprocity", EFFECT)
    odds = jnp.exp(logits)
    total = 1 + odds + odds.T + odds * odds.T * jnp.exp(reciprocity)
    observed = (ties * logits).sum() + reciprocity * (ties * ties.T).sum() / 2
    numpyro.factor("ties", observed - jnp.triu(within * jnp.log(total), 1).sum())


def ordinal(y, eta, levels):
    items = y.shape[1]
    ordered = dist.ImproperUniform(dist.constraints.ordered_vector, (items,), (levels - 1,))
    thresholds = numpyro.sample("thresholds", ordered)
    numpyro.factor("thresholds prior", -(thresholds**2).sum() / 2)
    edges = jnp.pad(thresholds, ((0, 0), (1, 1)), constant_values=((0, 0), (-1e4, 1e4)))
    lower, upper = (edges[np.arange(items), y.astype(int) + k] - eta for k in (0, 1))
    sign = jnp.where(lower + upper > 0, -1.0, 1.0)
    return jnp.log(sign * (ndtr(sign * upper) - ndtr(sign * lower)) + 1e-30)


def gaussian(y, eta, levels):
    noise = numpyro.sample("residual variance", dist.InverseGamma(0.5, 0.2).expand([y.shape[1]]))
    return dist.Normal(eta, noise**0.5).log_prob(y)


def binary(y, eta, levels):
    return bernoulli(y, eta)


def nominal(y, eta, levels):
    logits = eta.reshape(*y.shape, levels - 1) @ helmert(levels)
    return np.eye(levels)[y.astype(int)] * jax.nn.log_softmax(logits)


def count(y, eta, levels):
    dispersion = numpyro.sample("dispersion", dist.LogNormal(-1, 2).expand([y.shape[1]]))
    return dist.NegativeBinomialLogits(1 / dispersion, eta + jnp.log(dispersion)).log_prob(y)


LIKELIHOODS = {family.__name__: family for family in (gaussian, binary, ordinal, nominal, count)}


def factor_model(theta, dimension, tie_scale, has_network, has_groups):
    """The unnamed factors, their variances given the traits, and their slopes on those."""
    nodes, traits = theta.shape
    coupling, variance = jnp.zeros((dimension, traits)), jnp.ones(dimension)
    if not dimension:
        return numpyro.deterministic("position", jnp.zeros((nodes, 0))), variance, coupling
    if has_network:
        variance = strength("position variance", tie_scale, dimension)
    if has_network and traits:
        prior = dist.Normal(0, (0.5 * variance[:, None]) ** 0.5).expand([dimension, traits])
        if has_groups:
            root = numpyro.sample("root of the couplings' share", dist.HalfNormal(1))
            coupling = numpyro.deterministic("coupling", root * numpyro.sample("unshared", prior))
        else:
            coupling = numpyro.sample("coupling", prior)
    position = dist.Normal(theta @ coupling.T, variance**0.5)
    return numpyro.sample("position", position), variance, coupling


def joint_model(network, answers, covariates, design, dimension, tie_scale, item_scale, levels):
    """``answers`` maps a family to its items' places and their (node, item) array.

    Gaussian answers are standardised. ``network`` may be a model of the ties, given the positions.
    """
    columns = covariates.shape[1]
    theta, square = trait_model(design)
    position, variance, coupling = factor_model(
        theta, dimension, tie_scale, bool(network), design.group is not None
    )
    if callable(network):
        network(position)
    elif network:
        tie_model(position, theta, square, design.group, *network)
    unnamed = ~design.named.any(axis=1, keepdims=True)
    pattern = np.hstack([design.named | unnamed, unnamed.repeat(dimension, axis=1)])
    in_items = dimension and unnamed.any()
    item_strength = strength("item strength", item_scale, dimension) if in_items else 1.0
    spread = jnp.concatenate([4 / square, item_strength / variance]) ** 0.5
    scores = jnp.hstack([theta, position])
    if design.group is not None:
        scores += group_means(design.group, coupling, variance)
    for family, (places, y) in answers.items():
        free = pattern[places].repeat(levels - 1 if family == "nominal" else 1, axis=0)
        rows, eta = len(free), scores @ normal(f"{family} loading", spread, free).T
        if columns:
            eta += covariates @ numpyro.sample(f"{family} effect", EFFECT.expand([rows, columns])).T
        if family != "ordinal":
            eta += numpyro.sample(f"{family} intercept", dist.Normal(0, 10).expand([rows]))
        numpyro.factor(family, LIKELIHOODS[family](y, eta, levels).sum())
