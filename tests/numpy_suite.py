"""A pytest plugin that runs numpy's own Generator tests against fastinv: `make test-numpy`."""

import numpy as np
import pytest

import fastinv

np.random.Generator = fastinv.Generator
np.random.default_rng = fastinv.default_rng

EXCLUDED = {
    "test_default_is_pcg64": "the default bit generator is ours",
    "test_legacy_pickle": "numpy's pickles open as numpy's class",
    "test_generator_ctor_old_style_pickle": "it builds numpy's old pickle format by hand",
    "test_binomial_btpe_sign_fix": "it is one pinned draw of numpy's rejection method",
}

# These pin the values of numpy's algorithms. Their comparisons check only the shape, the kind of
# number and where NaN is; everything else in them runs unchanged.
PINNED = {
    "TestRandomDist": """
        beta binomial chisquare choice_nonuniform_noreplace dirichlet exponential f gamma geometric
        gumbel hypergeometric lognormal logseries multinomial multivariate_normal
        negative_binomial
        noncentral_chisquare noncentral_f normal pareto power rayleigh standard_cauchy
        standard_gamma standard_gamma_float standard_gammma_float_out standard_gammma_scalar_float
        standard_normal standard_t uniform vonmises vonmises_large_kappa wald weibull zipf
    """,
    "TestMultivariateHypergeometric": "repeatability1 repeatability2 repeatability3",
    "TestBroadcast": """
        beta chisquare exponential f gamma gumbel lognormal logseries multinomial negative_binomial
        noncentral_chisquare noncentral_f noncentral_f_small_df normal pareto poisson power rayleigh
        standard_gamma standard_t vonmises wald weibull zipf
    """,
}
COMPARISONS = ["assert_allclose", "assert_array_almost_equal", "assert_array_equal"]


def same_form(actual, desired, *args, **kwargs):
    actual, desired = np.asarray(actual), np.asarray(desired)
    assert actual.shape == desired.shape
    assert actual.dtype.kind == desired.dtype.kind
    assert np.array_equal(np.isnan(actual), np.isnan(desired))


@pytest.fixture(autouse=True)
def adapt(request, monkeypatch):
    name = request.node.originalname
    if name in EXCLUDED:
        pytest.skip(EXCLUDED[name])
    if name.removeprefix("test_") in PINNED.get(getattr(request.cls, "__name__", ""), "").split():
        for comparison in COMPARISONS:
            monkeypatch.setattr(request.module, comparison, same_form)
        monkeypatch.setattr(np.testing, "assert_array_almost_equal_nulp", same_form)
