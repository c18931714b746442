from jlsm import Priors, simulate


def test_what_a_fixed_prior_leaves_out_is_not_reported_as_zero():
    made = simulate(36, 0, 1, groups=[10, 12, 14], group_sociality_sd=0.5, seed=1)
    model = made.model(dimension=1, priors=Priors(sociality_variance=4))
    fit = model.fit(chains=1, warmup=30, draws=30, seed=1, progress=False)
    assert list(fit.group_effects().index.unique("effect")) == ["density"]
    assert "Between groups of one size" not in fit.summary()
