"""Joint-distribution tests (Geweke, 2004), on independent replicates.

Parameters drawn from the prior are a posterior draw for the data that they generate. Any valid
move leaves the pair's joint distribution unchanged, so every statistic of parameters and data has
the same mean before and after. Replicates are independent, so the z scores need no allowance for
autocorrelation.
"""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm import Priors, simulate
from jlsm.core.specification import Specification
from jlsm.families.items import FAMILIES
from jlsm.families.ties.binary import pair_log_likelihood
from jlsm.posterior.linear import item_models, pair_logits
from jlsm.posterior.prediction.observations import observed_nominations
from jlsm.posterior.prediction.replicates import replicate
from jlsm.sampler.density.workspace import make_workspace
from jlsm.sampler.gibbs.learned_priors import with_learned
from jlsm.sampler.gibbs.update import Gibbs
from jlsm.sampler.moves.boost import LEARNING
from jlsm.sampler.moves.sweep import STATISTICS, prepare, run_sweeps
from jlsm.sampler.run.chain import Chain, advance
from jlsm.sampler.run.prior_draws import prior_vectors
from jlsm.sampler.run.record import gather
from jlsm.sampler.state.chain_state import DETOURS, DIMENSION, first_state, with_capacity
from jlsm.sampler.state.grouping import in_group_order
from jlsm.sampler.state.packed_answers import answer_cells, pack_items
from jlsm.sampler.state.packed_pairs import pack_bits
from jlsm.sampler.state.problem import build_problem
from jlsm.sampler.state.unpacking import unpack

# With some forty statistics a test, a right sampler exceeds this about once in 3,700 tests.
LIMIT = 4.5
CAPACITY = 14

# Priors under which simulated data are informative, but seldom all of one value.
MILD = Priors(
    first_stick=0.5,
    later_sticks=1,
    slab_shape=2,
    slab_scale=0.8,
    item_shape=2,
    item_scale=0.6,
    strength_ceiling=4,
    trait_loading_variance=0.7,
    trait_effect_variance=0.4,
    coupling_variance=0.6,
    intercept_variance=0.7,
    effect_variance=0.5,
    reciprocity_variance=1,
    residual_shape=3,
    residual_scale=2,
    log_dispersion_sd=0.7,
)


def small_dataset(nodes=8, items=0, **options):
    """A design to fill with data: its nodes, items, covariates and pattern of missing entries."""
    options = {
        "missing_answers": 0.15 * bool(items),
        "levels": 4,
        "dimension": 1,
        "seed": 3,
    } | options
    if options.get("network", True):
        options.setdefault("missing_ties", 0.15)
    return simulate(nodes, items, **options).model().dataset


def group_statistics(dataset, draws):
    """The groups' means beside their priors, and how the groups' frames lie to each other."""
    mean, between = draws.group_mean.astype(float), draws.between_covariance
    whitened = mean @ np.linalg.pinv(between, 1e-7, hermitian=True)
    ratio = np.einsum("dff->df", between) / (np.einsum("dff->df", draws.position_covariance) + 1e-9)
    within = draws.position - mean[:, dataset.groups.code]
    leaders = within[:, [members[0] for members in dataset.pairs.members()]]
    found = {
        "means given their prior": np.log((whitened * mean).sum(axis=(1, 2)) + 1),
        "centre of the means": np.log((mean.sum(axis=1) ** 2).sum(axis=1) + 0.01),
        "intraclass correlations": np.sqrt(ratio).sum(axis=1),
        "frames": np.arcsinh((leaders[:, 0] * leaders[:, -1]).sum(axis=1)),
    }
    if draws.group_sociality_variance.any():
        size = np.log(dataset.pairs.sizes)
        left = draws.group_sociality - draws.size_effect * (size - size.mean())
        found["groups' socialities"] = np.log(left**2 / draws.group_sociality_variance + 1).sum(1)
    return found


def statistics(dataset, draws, data):
    """Bounded or logged summaries, one column each, including the fit to each replicate's data."""
    found = {"dimension": draws.dimension, "no factor": draws.dimension == 0}
    for name, part in vars(draws).items():
        flat = part.reshape(len(part), -1).astype(float)
        if flat.size and name != "dimension":
            found[f"{name} sum"] = np.arcsinh(flat.sum(axis=1))
            found[f"{name} squares"] = np.log((flat**2).sum(axis=1) + 0.1)
            found[f"{name} first"] = np.arcsinh(flat[:, 0])
    position, loading = draws.position.astype(float), draws.loading.astype(float)
    if dataset.groups:
        found |= group_statistics(dataset, draws)
        position -= draws.group_mean[:, dataset.groups.code]
        draws = replace(
            draws, position_covariance=draws.position_covariance - draws.between_covariance
        )
    found["position means"] = np.log((position.sum(axis=1) ** 2).sum(axis=1) + 0.1)
    for name, part in (("position", position), ("loading", loading)):
        variances = np.einsum("dff->df", getattr(draws, f"{name}_covariance"))
        standard = part / np.sqrt(np.where(variances > 0, variances, 1))[:, None]
        gram = standard.mT @ standard
        found[f"standardised {name}"] = np.log(np.einsum("dff->d", gram) + 1)
        found[f"standardised {name} overlap"] = np.log((np.triu(gram, 1) ** 2).sum(axis=(1, 2)) + 1)
    sociality = draws.sociality - draws.sociality_mean[:, None]
    if dataset.groups and dataset.network:
        sociality -= draws.group_sociality[:, dataset.groups.code, None]
    if traits := len(dataset.traits):
        regressors = np.array([regressor.values for regressor in dataset.regressors])
        left = position - draws.position_mean[:, None] - (draws.position_slope @ regressors).mT
        whitened = left @ np.linalg.pinv(draws.position_covariance, 1e-9, hermitian=True)
        found["positions given their prior"] = np.log((whitened * left).sum(axis=(1, 2)))
        own, shared, rest = (
            draws.position_covariance[:, rows, columns]
            for rows, columns in combinations_with_replacement([np.s_[:traits], np.s_[traits:]], 2)
        )
        coupling = np.linalg.solve(own, shared)
        spread = np.einsum("dff->df", rest - shared.mT @ coupling)[:, None] + 1e-300
        found["couplings"] = np.log((coupling**2 / spread).sum(axis=(1, 2)) + 0.1)
        found["couplings a factor"] = (
            np.arcsinh(coupling**2 / spread).sum(axis=(1, 2)) - draws.dimension
        )
        score = position[..., :traits]
        sociality -= score @ draws.popularity.mT + (score**2 - 1) @ draws.curvature.mT
    if network := dataset.network:
        whitened = sociality @ np.linalg.inv(draws.sociality_covariance)
        found["standardised sociality"] = (whitened * sociality).sum(axis=(1, 2))
        found["roles"] = np.arcsinh((sociality[..., 0] * sociality[..., -1]).sum(axis=1))
        found["role gap"] = np.log(np.diff(sociality.sum(axis=1)).sum(axis=1) ** 2 + 0.1)
        found["sociality by position"] = np.log(((sociality.mT @ position) ** 2).sum((1, 2)) + 0.1)
        first, second = np.triu_indices(len(dataset.nodes), 1)
        logit, back, reciprocity = pair_logits(draws, network, first, second)
        ties = data["ties"][:, first, second], data["ties"][:, second, first]
        found["fit to ties"] = pair_log_likelihood(logit, ties[0], back, ties[1], reciprocity).sum(
            1
        )
    for model in item_models(dataset):
        entries = slice(*dataset.answers.start[model.number : model.number + 2])
        eta, own = model.parameters(draws, dataset.answers.node[entries])
        fit = model.family.log_likelihood(model.item, data["answers"][:, entries], eta, own)
        found[f"fit to {model.item.name}"] = fit.sum(axis=1)
        found[f"own of {model.item.name}"] = own.sum(axis=1)
    return pd.DataFrame(found, dtype=float)


def simulate_data(dataset, draws, rng):
    data = {k: v[0] for k, v in replicate(dataset, draws.at(None), rng).items()}
    if network := dataset.network:
        source, target, _ = observed_nominations(network)
        matrices = np.full((len(draws.dimension), *network.ties.shape), np.nan)
        if not network.directed:
            matrices[:, target, source] = data["ties"]
        matrices[:, source, target] = data["ties"]
        data["ties"] = matrices
    return data


def given(problem, dataset, data, index):
    """The problem with one replicate's data, and the same priors and scales."""
    target, network = problem.target, dataset.network
    dataset = in_group_order(
        replace(
            dataset,
            network=network and replace(network, ties=sparse.csr_array(data["ties"][index] == 1)),
            answers=replace(dataset.answers, value=data["answers"][index])
            if dataset.items
            else dataset.answers,
        )
    )
    if network:
        target = target._replace(pairs=target.pairs._replace(bits=pack_bits(dataset.network)))
    if dataset.items:
        scales = [(start.centre, start.unit) for start in problem.starts]
        centre, unit = np.repeat(scales, np.diff(dataset.answers.start), axis=0).T
        answers = target.items.answers.copy()
        cells = answer_cells(dataset, target.items.cell, target.items.is_sparse)
        values = np.split(dataset.answers.value, dataset.answers.start[1:-1])
        coded = [FAMILIES[i.family].coded(i, y) for i, y in zip(dataset.items, values, strict=True)]
        answers[cells] = (np.concatenate(coded) - centre) / unit
        target = target._replace(items=target.items._replace(answers=answers))
    return replace(problem, target=target)


def z_scores(
    dataset,
    schedule,
    priors=MILD,
    dimension=None,
    factorisation=None,
    gibbs=False,
    sparse_answers=False,
    sampled_priors=None,
    replicates=3000,
    sweeps=12,
    boost=(0.0, 0.0),
):
    """The z score of the change in each statistic that the moves changed at all.

    ``sampled_priors`` gives the sampler the wrong priors, so that a test must fail.
    """
    rng = np.random.default_rng(2024)
    truth = build_problem(dataset, Specification(dimension, priors, factorisation))
    problem = build_problem(
        dataset, Specification(dimension, sampled_priors or priors, factorisation)
    )
    items = pack_items(in_group_order(dataset), problem.starts, is_sparse=sparse_answers)
    problem = replace(problem, target=problem.target._replace(items=items))
    layout = problem.target.layout
    vectors, dimensions, learned = prior_vectors(truth, replicates, rng)
    before = with_learned(truth, unpack(truth, vectors, dimensions), learned)
    data = simulate_data(dataset, before, rng)

    blank = first_state(problem, 0, rng)
    blank.tuning[:], blank.counters[DETOURS] = (0.2, 1.2, *boost), LEARNING
    work = make_workspace(problem.target, CAPACITY)
    sweep = prepare(problem.target, blank, work, schedule)
    ends = np.zeros((replicates, layout.length(CAPACITY)), np.float32)
    rows, records = np.zeros((replicates, len(STATISTICS))), []
    detours = 0
    for index, vector in enumerate(vectors):
        state = with_capacity(layout, blank, CAPACITY)
        state.values[: len(vector)], state.counters[DIMENSION] = vector, dimensions[index]
        case = given(problem, dataset, data, index)
        if gibbs:
            records += advance(case, schedule, Gibbs(case), Chain(state, rng), sweeps, sweeps)[1]
            rng = rng.spawn(1)[0]
        else:
            arguments = (sweeps, sweeps, ends[index:], rows[index:])
            while not run_sweeps(case.target, state, work, sweep, rng, *arguments):
                assert state.counters[DIMENSION] + schedule.jumps <= CAPACITY
            detours += state.counters[DETOURS] - LEARNING
    assert (detours > replicates) == (boost[0] > 0)
    after = (
        gather([records]).at(0).draws if gibbs else unpack(problem, ends, rows[:, 0].astype(int))
    )

    old, new = statistics(dataset, before, data), statistics(dataset, after, data)
    assert np.isfinite(new).all(axis=None)
    if not gibbs:
        # The log-likelihood that the sampler carries along is that of its last state.
        units = np.repeat([start.unit for start in problem.starts], np.diff(dataset.answers.start))
        fit = new.filter(like="fit to").sum(axis=1) + np.log(units).sum()
        np.testing.assert_allclose(rows[:, 1], fit, rtol=1e-3, atol=1e-2)
    change = new - old.reindex(columns=new.columns, fill_value=0)
    change = change.loc[:, change.std() > 1e-3]
    return change.mean() / change.sem()
