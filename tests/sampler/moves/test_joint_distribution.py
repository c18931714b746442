from dataclasses import replace

import pytest

from jlsm import Priors
from jlsm.core.specification import Specification
from jlsm.families.items import binary, ordinal
from jlsm.sampler.gibbs import update as gibbs
from jlsm.sampler.moves.schedule import Schedule, default_schedule
from jlsm.sampler.state.problem import build_problem
from tests.sampler.designs import DESIGNS, EVERY_FAMILY, FACTORISATIONS
from tests.sampler.joint import LIMIT, MILD, z_scores

PAPER_FORM = replace(
    MILD, spike_variance=0.2, loading_variance=0.6, sociality_variance=0.5, strength_ceiling=None
)
WITH_TRAITS = ("traits", "directed traits", "named items", "traits alone")
WITH_GROUPS = ("groups", "groups with traits", "directed groups", "groups without ties")
SCALED_ITEMS = replace(MILD, loading_degrees=3)
WISHART = replace(MILD, factors="normal-wishart")


def assert_unchanged(scores, moved):
    assert moved in scores, "the move did not move"
    assert scores.abs().max() < LIMIT, scores.sort_values(key=abs).tail()


@pytest.mark.parametrize(
    "design",
    [
        *(*EVERY_FAMILY, "continuous", "network", "joint", "covariates", "directed"),
        *(*WITH_TRAITS, *WITH_GROUPS),
        *(
            "relations",
            "ratings of pairs",
            "directed ratings",
            "counts of pairs",
            "directed counts",
            "cap",
        ),
    ],
)
def test_hamiltonian_step(design):
    assert_unchanged(z_scores(DESIGNS[design](), Schedule(hamiltonian=1.0)), "position squares")


@pytest.mark.parametrize("design", ["traits alone", "groups with traits"])
def test_hamiltonian_step_of_fourth_order(design):
    scores = z_scores(DESIGNS[design](), Schedule(hamiltonian=1.0, fourth_order=True))
    assert_unchanged(scores, "position squares")


SINGLE_MOVES = [
    ("strengths", "joint", MILD, "position_covariance sum"),
    ("strengths", "joint", PAPER_FORM, "position_covariance sum"),
    ("strengths", "items", MILD, "loading_covariance sum"),
    ("sociality", "network", MILD, "sociality_covariance sum"),
    ("sociality", "directed", MILD, "sociality_covariance sum"),
    ("rotations", "joint", MILD, "standardised position"),
    ("rotations", "joint", PAPER_FORM, "standardised position"),
    ("translations", "joint", MILD, "position means"),
    ("translations", "joint", PAPER_FORM, "position means"),
    ("translations", "items", MILD, "covariate_effect squares"),
    ("translations", "covariates", MILD, "tie_effect squares"),
    ("translations", "directed", MILD, "role gap"),
    ("rescalings", "joint", MILD, "position squares"),
    ("rescalings", "joint", PAPER_FORM, "position squares"),
    ("rescalings", "items", PAPER_FORM, "position squares"),
    ("jumps", "joint", MILD, "dimension"),
    ("jumps", "joint", PAPER_FORM, "dimension"),
    ("jumps", "network", MILD, "dimension"),
    ("jumps", "items", MILD, "dimension"),
    ("jumps", "directed", MILD, "dimension"),
    ("jumps", "two lanes", MILD, "dimension"),
    ("correlations", "traits", MILD, "position_covariance sum"),
    ("correlations", "traits alone", MILD, "position_covariance sum"),
    ("strengths", "traits", MILD, "position_covariance sum"),
    ("sociality", "directed traits", MILD, "sociality_covariance sum"),
    ("rotations", "traits", MILD, "standardised position"),
    ("translations", "directed traits", MILD, "position means"),
    ("rescalings", "traits", PAPER_FORM, "position squares"),
    ("jumps", "traits", MILD, "dimension"),
    ("jumps", "traits", PAPER_FORM, "dimension"),
    ("jumps", "named items", MILD, "dimension"),
    ("group_priors", "groups with traits", MILD, "intraclass correlations"),
    ("group_priors", "directed groups", MILD, "size_effect sum"),
    ("group_means", "groups with traits", MILD, "intraclass correlations"),
    ("group_means", "groups with named items", MILD, "centre of the means"),
    ("group_means", "groups without ties", MILD, "intraclass correlations"),
    ("group_turns", "groups with traits", MILD, "frames"),
    ("group_turns", "groups with named items", MILD, "frames"),
    ("strengths", "groups with traits", MILD, "position_covariance sum"),
    ("rotations", "groups with traits", MILD, "standardised position"),
    ("rescalings", "groups", MILD, "position squares"),
    ("jumps", "groups with traits", MILD, "dimension"),
    ("jumps", "groups", PAPER_FORM, "dimension"),
    ("strengths", "joint", SCALED_ITEMS, "loading_covariance sum"),
    ("rotations", "joint", SCALED_ITEMS, "standardised position"),
    ("jumps", "two lanes", SCALED_ITEMS, "dimension"),
    ("sociality", "relations", MILD, "sociality_covariance sum"),
    ("translations", "relations", MILD, "position means"),
    ("jumps", "relations", MILD, "dimension"),
    ("jumps", "relations", PAPER_FORM, "dimension"),
    ("sharpenings", "relations in groups", MILD, "position squares"),
    ("group_priors", "relations in groups", MILD, "size_effect sum"),
    ("group_turns", "relations in groups", MILD, "frames"),
    ("last_named", "cap", MILD, "last names 0"),
    ("sharpenings", "covariates", MILD, "position squares"),
    ("sharpenings", "directed groups", MILD, "position squares"),
    ("sharpenings", "groups with named items", MILD, "position squares"),
]


@pytest.mark.parametrize(("move", "design", "priors", "moved"), SINGLE_MOVES)
def test_single_move(move, design, priors, moved):
    scores = z_scores(DESIGNS[design](), Schedule(**{move: 1.0}), priors, sweeps=40)
    assert_unchanged(scores, moved)


def test_the_share_of_the_couplings_variance():
    # Draws show the share only through the couplings that follow it.
    schedule = Schedule(group_priors=1.0, hamiltonian=1.0)
    scores = z_scores(DESIGNS["groups with named items"](), schedule, dimension=2, sweeps=40)
    assert_unchanged(scores, "couplings")


@pytest.mark.parametrize("design", ["items", "traits"])
def test_the_items_own_scales(design):
    # Draws show them only through the loadings that follow.
    schedule = Schedule(item_scales=1.0, hamiltonian=1.0)
    scores = z_scores(DESIGNS[design](), schedule, SCALED_ITEMS, dimension=2, sweeps=30)
    assert_unchanged(scores, "standardised loading")


@pytest.mark.parametrize(
    ("move", "design", "moved"),
    [
        ("strengths", "joint", "position_covariance sum"),
        ("strengths", "items", "loading_covariance sum"),
        ("rescalings", "joint", "position squares"),
        ("sharpenings", "network", "position squares"),
        ("jumps", "joint", "dimension"),
        ("jumps", "items", "dimension"),
    ],
)
def test_single_move_with_detours(move, design, moved):
    scores = z_scores(DESIGNS[design](), Schedule(**{move: 1.0}), sweeps=30, boost=(1.2, 2.0))
    assert_unchanged(scores, moved)


def whole_sweep(design, update, priors=MILD, dimension=None, **options):
    dataset = DESIGNS[design]()
    schedule = default_schedule(
        build_problem(dataset, Specification(dimension, priors)), update, warmup=0
    )
    if update == "gibbs":
        options |= {"gibbs": True, "replicates": 1200, "sweeps": 4}
    return z_scores(dataset, schedule, priors, dimension, FACTORISATIONS.get(design), **options)


@pytest.mark.parametrize(
    ("design", "priors", "sparse_answers"),
    [
        ("two lanes", MILD, False),
        ("two lanes", MILD, True),
        ("directed", MILD, False),
        ("directed, two lanes", MILD, False),
        ("items", MILD, False),
        ("continuous", MILD, True),
        ("directed traits", MILD, False),
        ("traits alone", MILD, True),
        ("directed groups", MILD, True),
        ("networks of groups", MILD, False),
        ("cap, two lanes", MILD, False),
        ("every kind of tie", MILD, False),
        ("joint", PAPER_FORM, False),
        ("joint", Priors(intercept_variance=1, residual_shape=3, residual_scale=2), False),
    ],
)
def test_default_sweep(design, priors, sparse_answers):
    assert_unchanged(whole_sweep(design, "hmc", priors, sparse_answers=sparse_answers), "dimension")


@pytest.mark.parametrize(("design", "priors"), [("joint", MILD), ("groups", SCALED_ITEMS)])
def test_default_sweep_with_detours(design, priors):
    assert_unchanged(whole_sweep(design, "hmc", priors, boost=(0.8, 2.0)), "dimension")


@pytest.mark.parametrize(
    ("design", "priors", "dimension", "sparse_answers"),
    [
        ("joint", MILD, None, False),
        ("joint", PAPER_FORM, None, True),
        ("network", MILD, 2, False),
        ("items", MILD, 2, False),
        ("continuous", MILD, 2, False),
        ("joint", WISHART, 2, False),
        ("ratings", WISHART, 2, True),
        ("published ratings", WISHART, 2, False),
    ],
)
def test_gibbs_sweep(design, priors, dimension, sparse_answers):
    scores = whole_sweep(design, "gibbs", priors, dimension, sparse_answers=sparse_answers)
    assert_unchanged(scores, "position squares")


@pytest.mark.parametrize(
    ("move", "design", "wrong"),
    [
        ("hamiltonian", "gaussian", {"residual_shape": 4}),
        ("hamiltonian", "binary", {"intercept_variance": 1}),
        ("hamiltonian", "count", {"log_dispersion_mean": -0.8}),
        ("hamiltonian", "directed", {"effect_variance": 0.9}),
        ("hamiltonian", "traits", {"trait_loading_variance": 1.0}),
        ("hamiltonian", "directed counts", {"log_dispersion_mean": -0.7}),
        ("hamiltonian", "cap", {"reciprocity_variance": 1.6}),
        ("jumps", "traits", {"coupling_variance": 0.9}),
        ("group_means", "groups", {"group_ratio": 0.8}),
        ("strengths", "joint", {"item_shape": 2.5}),
        ("rescalings", "joint", {"slab_scale": 1}),
        ("jumps", "joint", {"later_sticks": 1.4}),
    ],
)
def test_a_slightly_wrong_prior_is_caught(move, design, wrong):
    sampled = replace(MILD, **wrong)
    scores = z_scores(DESIGNS[design](), Schedule(**{move: 1.0}), sampled_priors=sampled, sweeps=40)
    assert scores.abs().max() > LIMIT


def test_wrong_degrees_of_the_loadings_are_caught():
    schedule, wrong = Schedule(item_scales=1.0, hamiltonian=1.0), replace(MILD, loading_degrees=5)
    scores = z_scores(DESIGNS["items"](), schedule, SCALED_ITEMS, 2, sampled_priors=wrong)
    assert scores.abs().max() > LIMIT


@pytest.mark.parametrize(
    ("module", "name", "design"),
    [
        (gibbs, "polya_gamma", "network"),
        (binary, "polya_gamma", "binary"),
        (ordinal, "truncated_normal", "ordinal"),
        (gibbs, "draw_noise", "ratings"),
    ],
)
def test_a_wrong_augmentation_is_caught(monkeypatch, module, name, design):
    right = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: 1.3 * right(*arguments))
    priors = WISHART if design == "ratings" else MILD
    assert whole_sweep(design, "gibbs", priors, 2).abs().max() > LIMIT
