"""Several relations, ratings, counts and caps in NumPyro, written apart from jlsm's kernels.

It takes complete ties without covariates, traits or groups. Counts must be undirected, as JAX has
no slope of their distribution function, and a cap has no reciprocity, as NUTS moves no last name.
"""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.nn import log_sigmoid, sigmoid


def reciprocity(number):
    return numpyro.sample(f"reciprocity {number}", dist.Normal(0, 10**0.5))


def above(values):
    return jnp.triu(values, 1).sum()


def binary(number, network, y, logits):
    if not network.directed:
        return above(y * logits - jax.nn.softplus(logits))
    odds, returned = jnp.exp(logits), reciprocity(number)
    total = 1 + odds + odds.T + odds * odds.T * jnp.exp(returned)
    return (y * logits).sum() + returned * above(y * y.T) - above(jnp.log(total))


def plackett(u, v, odds):
    total = 1 + (odds - 1) * (u + v)
    return 2 * odds * u * v / (total + jnp.sqrt(total**2 - 4 * odds * (odds - 1) * u * v))


def ordinal(number, network, y, logits):
    gaps = numpyro.sample(f"gaps {number}", dist.LogNormal().expand([len(network.levels) - 2]))
    cuts = jnp.append(0, gaps.cumsum())
    cuts -= cuts[network.levels.index(network.floor)]
    edges, code = jnp.pad(cuts, 1, constant_values=(-30, 30)), np.searchsorted(network.levels, y)
    lower, upper = (sigmoid(edges[code + step] - logits) for step in (0, 1))
    if not network.directed:
        return above(jnp.log(upper - lower))
    odds = jnp.exp(reciprocity(number))
    mass = plackett(upper, upper.T, odds) + plackett(lower, lower.T, odds)
    crossed = plackett(upper, lower.T, odds)
    return above(jnp.log(jnp.maximum(mass - crossed - crossed.T, 1e-7)))


def count(number, network, y, logits):
    dispersion = numpyro.sample(f"tie dispersion {number}", dist.LogNormal(-1, 2))
    return above(
        dist.NegativeBinomialLogits(1 / dispersion, logits + jnp.log(dispersion)).log_prob(y)
    )


def capped(number, network, y, logits):
    full = np.flatnonzero(y.sum(axis=1) == network.cap)
    flat = dist.ImproperUniform(dist.constraints.positive, (), (len(full),))
    logits = logits.at[full].add(-numpyro.sample(f"cutoff {number}", flat)[:, None])
    named = np.take_along_axis(np.indices(y.shape)[1], np.argsort(-y), 1)[full, : network.cap]
    last = jnp.log(sigmoid(-logits[full[:, None], named]).sum(axis=1)).sum()
    return last + (log_sigmoid((2 * y - 1) * logits) * (1 - np.eye(len(y)))).sum()


FAMILIES = {family.__name__: family for family in (binary, ordinal, count)}


def socialities(relations, nodes):
    """By role. The inverse Wishart prior is a regression of each role on those before it."""
    means = numpyro.sample("sociality means", dist.Normal(0, 10).expand([len(relations)]))
    means, found = means.repeat(np.array([network.roles for network in relations])), []
    for role, mean in enumerate(means):
        left = numpyro.sample(f"variance left {role}", dist.InverseGamma(2 + role / 2, 1))
        expected = mean + jnp.zeros(nodes)
        if role:
            slopes = numpyro.sample(
                f"slopes {role}", dist.Normal(0, (left / 2) ** 0.5).expand([role])
            )
            expected += slopes @ (jnp.array(found) - means[:role, None])
        found.append(numpyro.sample(f"role {role}", dist.Normal(expected, left**0.5)))
    return found


def relation_model(position, relations):
    """The sites that are named as in jlsm's draws are those of the first relation."""
    (nodes, factors), count = position.shape, len(relations)
    roles, weights = socialities(relations, nodes), jnp.ones((count, factors))
    if count > 1:
        direction = numpyro.sample("direction", dist.Normal().expand([count, factors]))
        # This keeps it from the origin, where its angle would turn too fast.
        numpyro.factor("length", 4 * jnp.log((direction**2).sum(axis=0)).sum())
        weights = direction / jnp.sqrt((direction**2).mean(axis=0))
    numpyro.deterministic("tie_weight", weights[:1])
    numpyro.deterministic("sociality", jnp.stack(roles[: relations[0].roles], axis=1))
    for number, network in enumerate(relations):
        own, roles = roles[: network.roles], roles[network.roles :]
        logits = own[0][:, None] + own[-1] + position * weights[number] @ position.T
        family = capped if network.cap else FAMILIES[network.family]
        y = network.outcomes.toarray().astype("f4")
        numpyro.factor(f"ties {number}", family(number, network, y, logits))
