"""Run NUTS on the NumPyro model of a dataset, and give its draws in jlsm's names and units."""

import time
from functools import partial

import jax
import numpy as np
from numpyro.infer import NUTS, init_to_uniform
from numpyro_model import joint_model
from numpyro_relations import relation_model
from numpyro_traits import as_reported, is_binary, trait_design, trait_start

from jlsm.families.ties.terms import term_values
from jlsm.posterior.linear import covariate_matrix


def starting_value(site, given):
    return given[site["name"]] if site["name"] in given else init_to_uniform(site, radius=0.5)


def sample(arguments, start, warmup, draws, seed):
    # The groups' variances make funnels, in which the usual steps diverge.
    acceptance = 0.8 if arguments[3].group is None else 0.97
    starts = partial(starting_value, given=start)
    kernel = NUTS(joint_model, init_strategy=starts, target_accept_prob=acceptance)
    state = kernel.init(jax.random.key(seed), warmup, model_args=arguments)
    step = jax.jit(lambda state: kernel.sample(state, arguments, {}))
    for _ in range(warmup):
        state = step(state)
    jax.block_until_ready(state)
    began, states = time.perf_counter(), []
    for _ in range(draws):
        state = step(state)
        states.append((state.z, state.diverging))
    jax.block_until_ready(state)
    seconds = time.perf_counter() - began
    stacked = {name: np.stack([draw[name] for draw, _ in states]) for name in state.z}
    sites = jax.jit(jax.vmap(kernel.postprocess_fn(arguments, {})))(stacked)
    sites["diverging"] = np.array([diverging for _, diverging in states])
    return jax.tree.map(np.asarray, sites), seconds


def scaled_terms(network):
    """The tie covariates as centred matrices, and their centres and units."""
    nodes = np.arange(network.ties.shape[0])
    terms = np.array([term_values(term, nodes[:, None], nodes) for term in network.terms])
    terms = terms.reshape(-1, len(nodes), len(nodes))
    pairs = terms[:, network.pairs.contains(nodes[:, None], nodes)]
    centre, unit = pairs.mean(axis=1), pairs.std(axis=1)
    unit[is_binary(pairs, 1)] = 1
    return ((terms.T - centre) / unit).T.astype("f4"), centre, unit


def run_nuts(dataset, dimension, tie_scale, item_scale, warmup, draws, seed=0):
    """Draws by site, and the seconds that they took after compiling and warm-up.

    The sites that are named as in jlsm's raw draws are in the dataset's order and units too.
    """
    table = dataset.answers.value.reshape(len(dataset.items), -1).T
    names = np.array([item.family for item in dataset.items])
    centre = np.where(names == "gaussian", table.mean(axis=0), 0)
    unit = np.where(names == "gaussian", table.std(axis=0), 1)
    table = (table - centre) / unit
    answers = {name: (names == name, table[:, names == name]) for name in dict.fromkeys(names)}
    x, levels = covariate_matrix(dataset), max(len(item.levels) for item in dataset.items)
    is_plain = len(dataset.relations) < 2 and not any(
        x.cap or x.values is not None for x in dataset.relations
    )
    network = dataset.network if is_plain else partial(relation_model, relations=dataset.relations)
    if network and is_plain:
        terms, term_centre, term_unit = scaled_terms(network)
        network = (network.ties.toarray().astype("f4"), network.directed, terms)
    design, *regressor_units = trait_design(dataset)
    data = (network, answers, (x - x.mean(axis=0)) / x.std(axis=0), design)
    arguments = (*data, dimension, tie_scale, item_scale, levels)
    sites, seconds = sample(arguments, trait_start(table, design.named), warmup, draws, seed)

    if not is_plain:
        sites["tie_effect"] = np.zeros((draws, 0))
    elif network:
        sites["tie_effect"] = sites.get("tie effect", np.zeros((draws, 0))) / term_unit
        roles = np.stack([sites["sender"], sites.get("receiver", sites["sender"])], axis=2)
        shift = (sites["tie_effect"] @ term_centre)[:, None] / 2
        sites["sociality"] = roles - shift[:, None]
        sites["sociality_mean"] = sites["sociality mean"][:, None] - shift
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
    first_rows = (widths.cumsum() - widths)[[trait.items[0] for trait in dataset.traits]]
    return sites | as_reported(sites, design, *regressor_units, first_rows), seconds
