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
from jlsm.families.ties import family_of
from jlsm.families.ties.capped import ranked
from jlsm.families.ties.relations import each_relation
from jlsm.posterior.linear import block_logits, item_models, logits_and_outcomes
from jlsm.posterior.prediction.replicates import replicate, simulate_uncapped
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
from jlsm.sampler.state.packed_pairs import pack_outcomes, relations_in
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import build_problem
from jlsm.sampler.state.relations import CUTOFF_UNIT
from jlsm.sampler.state.unpacking import unpack

# With some forty statistics a test, a right sampler exceeds this about once in 3,700 tests.
LIMIT = 4.5
CAPACITY = 14
# The prior makes some counts of millions, each of which the likelihood would walk up to.
LARGEST_COUNT = 300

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
    for number, (_, own) in enumerate(each_relation(dataset, draws)):
        if own.group_sociality_variance.any():
            size = np.log(dataset.pairs.sizes)
            left = own.group_sociality - own.size_effect * (size - size.mean())
            squares = left**2 / own.group_sociality_variance
            found[f"groups' socialities {number}"] = np.log(squares + 1).sum(1)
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
    if len(dataset.relations) > 1:
        found["weights"] = np.abs(draws.tie_weight.prod(axis=1)).sum(axis=1) - draws.dimension / 2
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
    if dataset.groups and dataset.relations:
        by_relation = draws.group_sociality.reshape(len(position), len(dataset.relations), -1)
        by_role = by_relation.repeat([network.roles for network in dataset.relations], axis=1)
        sociality -= by_role.mT[:, dataset.groups.code]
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
    if dataset.relations:
        whitened = sociality @ np.linalg.inv(draws.sociality_covariance)
        found["standardised sociality"] = (whitened * sociality).sum(axis=(1, 2))
        found["roles"] = np.arcsinh((sociality[..., 0] * sociality[..., -1]).sum(axis=1))
        found["role gap"] = np.log(np.diff(sociality.sum(axis=1)).sum(axis=1) ** 2 + 0.1)
        found["sociality by position"] = np.log(((sociality.mT @ position) ** 2).sum((1, 2)) + 0.1)
    first, second = np.triu_indices(len(dataset.nodes), 1)
    for number, (one, own) in enumerate(each_relation(dataset, draws)):
        network, outcomes = one.network, data["ties"][number]
        ways = outcomes[:, first, second], outcomes[:, second, first]
        given = logits_and_outcomes(own, network, first, second, ways)
        fit = family_of(network).log_likelihood(network, own.tie_own, *given)
        found[f"fit to ties {number}"] = fit.sum(axis=1)
        if network.cap:
            sender, last = np.arange(len(dataset.nodes)), own.last_named[..., 0]
            logits = block_logits(own, network, sender, sender)[0]
            at_last = np.take_along_axis(logits, last[..., None], 2)[..., 0] - own.cutoff[..., 0]
            found[f"last names {number}"] = (np.arcsinh(at_last) * (last >= 0)).sum(axis=1)
            is_mutual = np.take_along_axis(outcomes.mT, last[..., None], 2)[..., 0] == 1
            found[f"last names returned {number}"] = (is_mutual * (last >= 0)).sum(axis=1)
    for model in item_models(dataset):
        entries = slice(*dataset.answers.start[model.number : model.number + 2])
        eta, own = model.parameters(draws, dataset.answers.node[entries])
        fit = model.family.log_likelihood(model.item, data["answers"][:, entries], eta, own)
        found[f"fit to {model.item.name}"] = fit.sum(axis=1)
        found[f"own of {model.item.name}"] = own.sum(axis=1)
    return pd.DataFrame(found, dtype=float)


def simulate_data(dataset, draws, rng):
    """Under a cap the cutoffs and last names come with the data, and are put in the draws."""
    data = {"ties": []}
    if dataset.items:
        data["answers"] = replicate(dataset, draws.at(None), rng, "answers")["answers"][0]
    for one, own in each_relation(dataset, draws):
        network, matrices = one.network, []
        for index, made in enumerate(simulate_uncapped(own, network, rng)):
            matrices.append(family_of(network).recorded(network, made).toarray())
            if network.cap:
                entries, place = ranked(made)
                sender, last = (end[place == network.cap - 1] for end in entries.coords)
                own.cutoff[index, sender, 0] = entries.data[place == network.cap - 1]
                own.last_named[index, sender, 0] = last
        nodes = np.arange(len(dataset.nodes))
        is_seen = network.pairs.contains(nodes[:, None], nodes) & ~network.missing.toarray()
        data["ties"].append(np.where(is_seen, matrices, np.nan))
    return data


def put_cutoffs(problem, state, draw):
    """Give a state the cutoffs and last names that came with its data."""
    layout, order = problem.target.layout, problem.order
    parts, mass = Parts(layout, state.values), Parts(layout, state.mass)
    senders = [x.first_role for x in relations_in(problem.target.pairs) if x.cap >= 0]
    cutoff, last = draw.cutoff[order].T.astype(float), draw.last_named[order].T
    parts.sociality[senders] -= cutoff
    parts.cutoff[:] = np.log(np.expm1(np.where(last >= 0, cutoff, 1) / CUTOFF_UNIT))
    parts.last_named[:], mass.cutoff[:] = (np.argsort(order)[last] + 1) * (last >= 0), last >= 0


def given(problem, dataset, data, index):
    """The problem with one replicate's data, and the same priors and scales."""
    target = problem.target
    relations = tuple(
        network.with_outcomes(
            sparse.csr_array(np.nan_to_num(x[index]).astype(network.outcomes.dtype))
        )
        for network, x in zip(dataset.relations, data["ties"], strict=True)
    )
    dataset = in_group_order(
        replace(
            dataset,
            relations=relations,
            answers=replace(dataset.answers, value=data["answers"][index])
            if dataset.items
            else dataset.answers,
        )
    )
    if relations:
        target = target._replace(pairs=target.pairs._replace(**pack_outcomes(dataset.relations)))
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
    # Choosing replicates by their data leaves each one a draw from its posterior.
    kept = np.all([~(x > LARGEST_COUNT).any(axis=(1, 2)) for x in data["ties"]], axis=0)
    if not kept.all():
        vectors, dimensions, before = vectors[kept], dimensions[kept], before.at(kept)
        ties, replicates = [x[kept] for x in data.pop("ties")], kept.sum()
        data = {name: part[kept] for name, part in data.items()} | {"ties": ties}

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
        if layout.caps:
            put_cutoffs(problem, state, before.at(index))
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
