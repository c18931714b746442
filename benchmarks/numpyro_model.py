"""The default model at a known dimension in NumPyro, written apart from jlsm's sampler.

It takes complete data, numeric covariates, and one number of levels for all ordinal and nominal
items.
"""

import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.scipy.special import ndtr
from numpyro.infer import NUTS, init_to_uniform
from scipy.linalg import helmert

from jlsm.families.ties.binary import term_values
from jlsm.posterior.linear import covariate_matrix

EFFECT = dist.Normal(0, 10**0.5)


def strength(name, scale, dimension):
    value = numpyro.sample(name, dist.InverseGamma(0.5, scale).expand([dimension]))
    numpyro.factor(f"{name} ceiling", -value.sum() / 10)
    return value


def bernoulli(values, logits):
    return values * logits - jax.nn.softplus(logits)


def tie_model(position, ties, directed, terms):
    mean = numpyro.sample("sociality mean", dist.Normal(0, 10))
    spread = numpyro.sample("sender variance", dist.InverseGamma(2, 1)) ** 0.5
    sender = numpyro.sample("sender", dist.Normal(mean, spread).expand([len(ties)]))
    logits = sender[:, None] + position @ position.T
    if len(terms):
        effect = numpyro.sample("tie effect", EFFECT.expand([len(terms)]))
        logits += sum(effect[index] * term for index, term in enumerate(terms))
    if not directed:
        numpyro.factor("ties", jnp.triu(bernoulli(ties, logits + sender), 1).sum())
        return
    # The inverse Wishart prior, as a regression of receivers on senders.
    left = numpyro.sample("receiver variance left", dist.InverseGamma(2.5, 1))
    slope = numpyro.sample("receiver slope", dist.Normal(0, (left / 2) ** 0.5))
    logits += numpyro.sample("receiver", dist.Normal(mean + slope * (sender - mean), left**0.5))
    reciprocity = numpyro.sample("reciprocity", EFFECT)
    odds = jnp.exp(logits)
    total = 1 + odds + odds.T + odds * odds.T * jnp.exp(reciprocity)
    observed = (ties * logits).sum() + reciprocity * (ties * ties.T).sum() / 2
    numpyro.factor("ties", observed - jnp.triu(jnp.log(total), 1).sum())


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


def joint_model(network, answers, covariates, dimension, tie_scale, item_scale, levels):
    """``answers`` maps a family to its (node, item) array; Gaussian ones are standardised."""
    nodes, columns = covariates.shape
    variance = strength("position variance", tie_scale, dimension) if network else 1.0
    position = numpyro.sample("position", dist.Normal(0, variance**0.5).expand([nodes, dimension]))
    if network:
        tie_model(position, *network)
    loading = dist.Normal(0, (strength("item strength", item_scale, dimension) / variance) ** 0.5)
    for family, y in answers.items():
        rows = y.shape[1] * (levels - 1 if family == "nominal" else 1)
        eta = position @ numpyro.sample(f"{family} loading", loading.expand([rows, dimension])).T
        if columns:
            eta += covariates @ numpyro.sample(f"{family} effect", EFFECT.expand([rows, columns])).T
        if family != "ordinal":
            eta += numpyro.sample(f"{family} intercept", dist.Normal(0, 10).expand([rows]))
        numpyro.factor(family, LIKELIHOODS[family](y, eta, levels).sum())


def sample(arguments, warmup, draws, seed):
    kernel = NUTS(joint_model, init_strategy=init_to_uniform(radius=0.5))
    state = kernel.init(jax.random.key(seed), warmup, model_args=arguments)
    step = jax.jit(lambda state: kernel.sample(state, arguments, {}))
    for _ in range(warmup):
        state = step(state)
    jax.block_until_ready(state)
    began, states = time.perf_counter(), []
    for _ in range(draws):
        state = step(state)
        states.append(state.z)
    jax.block_until_ready(state)
    seconds = time.perf_counter() - began
    stacked = {name: np.stack([draw[name] for draw in states]) for name in states[0]}
    sites = jax.vmap(kernel.postprocess_fn(arguments, {}))(stacked)
    return jax.tree.map(np.asarray, sites), seconds


def scaled_terms(network):
    """The tie covariates as centred matrices, and their centres and units."""
    nodes = np.arange(network.ties.shape[0])
    terms = np.array([term_values(term, nodes[:, None], nodes) for term in network.terms])
    terms = terms.reshape(-1, len(nodes), len(nodes))
    pairs = terms[:, nodes[:, None] != nodes]
    centre, unit = pairs.mean(axis=1), pairs.std(axis=1)
    unit[[term.kind == "same" for term in network.terms]] = 1
    return ((terms.T - centre) / unit).T.astype("f4"), centre, unit


def run_nuts(dataset, dimension, tie_scale, item_scale, warmup, draws, seed=0):
    """Draws by site, and the seconds that they took after compiling and warm-up.

    The sites that are named as in jlsm's raw draws are in the dataset's order and units too.
    """
    table = dataset.answers.value.reshape(len(dataset.items), -1).T
    names = np.array([item.family for item in dataset.items])
    centre = np.where(names == "gaussian", table.mean(axis=0), 0)
    unit = np.where(names == "gaussian", table.std(axis=0), 1)
    answers = {name: ((table - centre) / unit)[:, names == name] for name in dict.fromkeys(names)}
    x, levels = covariate_matrix(dataset), max(len(item.levels) for item in dataset.items)
    if network := dataset.network:
        terms, term_centre, term_unit = scaled_terms(network)
        network = (network.ties.toarray().astype("f4"), network.directed, terms)
    data = (network, answers, (x - x.mean(axis=0)) / x.std(axis=0))
    sites, seconds = sample((*data, dimension, tie_scale, item_scale, levels), warmup, draws, seed)

    if network:
        sites["tie_effect"] = sites.get("tie effect", np.zeros((draws, 0))) / term_unit
        roles = np.stack([sites["sender"], sites.get("receiver", sites["sender"])], axis=2)
        sites["sociality"] = roles - (sites["tie_effect"] @ term_centre)[:, None, None] / 2
    if "thresholds" in sites:
        sites["ordinal intercept"] = -sites["thresholds"][..., 0]
    widths = np.where(names == "nominal", levels - 1, 1)
    names, centre, unit = (np.repeat(part, widths) for part in (names, centre, unit))
    order = np.argsort(np.concatenate([np.flatnonzero(names == name) for name in answers]))

    def of_all_items(part):
        return np.concatenate([sites[f"{name} {part}"] for name in answers], axis=1)[:, order]

    effect = of_all_items("effect") / x.std(axis=0) if x.size else np.zeros((draws, len(names), 0))
    sites["covariate_effect"] = effect * unit[:, None]
    sites["loading"] = of_all_items("loading") * unit[:, None]
    sites["intercept"] = (of_all_items("intercept") - effect @ x.mean(axis=0)) * unit + centre
    return sites, seconds
