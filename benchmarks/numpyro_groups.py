"""Groups for the NumPyro model: their means of the scores and of the socialities."""

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro_traits import normal

RATIO_SCALE = 0.5


def scaled_noise(name, shape):
    """The root of each column's ratio, which is RATIO_SCALE × χ²(1), and standard normals."""
    root = numpyro.sample(f"{name} root ratio", dist.HalfNormal(RATIO_SCALE**0.5).expand(shape[1:]))
    return root, normal(f"{name} mean noise", 1.0, np.ones(shape, bool))


def group_means(group, coupling, variance):
    """Each node's group's means, for two or more traits and for factors that items measure."""
    groups, (factors, traits) = group.max() + 1, coupling.shape
    root, noise = scaled_noise("trait", (groups, traits))
    of_traits = root[:, None] * numpyro.sample("between root", dist.LKJCholesky(traits, 1.0))
    root, own_noise = scaled_noise("factor", (groups, factors))
    lift = jnp.block(
        [
            [of_traits, jnp.zeros((traits, factors))],
            [coupling @ of_traits, jnp.diag(root * variance**0.5)],
        ]
    )
    numpyro.deterministic("between", lift @ lift.T)
    return numpyro.deterministic("group mean", jnp.hstack([noise, own_noise]) @ lift.T)[group]


def group_socialities(group):
    """What each node's group adds to the prior mean of its socialities."""
    log_size = np.log(np.bincount(group))
    effect = numpyro.sample("size_effect", dist.Normal(-0.5, 1))
    spread = numpyro.sample("group spread", dist.HalfNormal(1))
    numpyro.deterministic("group_sociality_variance", spread**2)
    own = spread * normal("group noise", 1.0, np.ones(len(log_size), bool))
    centre = effect * (log_size - log_size.mean())
    return numpyro.deterministic("group_sociality", centre + own)[group]
