"""A pytest plugin that runs numpy's own tests of its legacy interface against `fastinv.random`."""

import numpy as np
import pytest

from fastinv import random

from .numpy_suite import COMPARISONS, same_form

for name in random.__all__:
    setattr(np.random, name, getattr(random, name))
np.random.mtrand._rand = random._rand

HASHED = "it compares a hash of the values of numpy's algorithms"
TWISTER = "it reads the fields or the name of MT19937, and the default bit generator is ours"
EXCLUDED = {
    "test_repeatability": HASHED,
    "test_integer_repeat": HASHED,
    "test_binomial_btpe_legacy_stream": "it is one pinned draw of numpy's rejection method",
    "test_pickle": TWISTER,
    "test_state_setting": TWISTER,
    "test_repr": TWISTER,
    "test_randomstate_ctor_old_style_pickle": "it builds numpy's old pickle format by hand",
    "test_shuffle_no_object_unpacking[True-numpy.random]": "it wants a warning of numpy's own bug",
    "test_shuffle_no_object_unpacking[True-random1]": "it wants a warning of numpy's own bug",
}

# These pin the values of numpy's algorithms. Their comparisons check only the shape, the kind of
# number and where NaN is; everything else in them runs unchanged.
LAWS = """
    beta binomial chisquare exponential f gamma geometric gumbel hypergeometric laplace logistic
    lognormal logseries negative_binomial noncentral_chisquare noncentral_f normal pareto poisson
    power rayleigh standard_gamma standard_t triangular uniform vonmises wald weibull zipf
"""
PINNED = {
    "TestBroadcast": f"{LAWS} noncentral_f_small_df",
    "TestRandomDist": f"""{LAWS}
        bytes choice_noninteger choice_nonuniform_noreplace choice_nonuniform_replace
        choice_uniform_noreplace choice_uniform_replace dirichlet multinomial multivariate_normal
        permutation rand rand_singleton randint randn randn_singleton random random_integers
        random_sample shuffle shuffle_memoryview standard_cauchy standard_exponential
        standard_normal tomaxint vonmises_large poisson_large_lambda
    """,
    "TestRandint": "repeatability_32bit_boundary_broadcasting",
    "TestRegression": """
        call_within_randomstate n_zero_stream p_zero_stream permutation_subclass randint_117
        shuffle_mixed_dimension multinomial_btpe_legacy_stream
    """,
    "TestSeed": "array scalar",
}


def same_form_of_any(actual, desired, *args, **kwargs):
    """As `same_form`, also for items that cannot be NaN."""
    actual, desired = np.asarray(actual), np.asarray(desired)
    if desired.dtype.kind == "f":
        same_form(actual, desired)
    assert (actual.shape, actual.dtype.kind) == (desired.shape, desired.dtype.kind)


@pytest.fixture(autouse=True)
def adapt(request, monkeypatch):
    name = request.node.originalname
    if reason := EXCLUDED.get(request.node.name) or EXCLUDED.get(name):
        pytest.skip(reason)
    if name.removeprefix("test_") in PINNED.get(getattr(request.cls, "__name__", ""), "").split():
        for comparison in [*COMPARISONS, "assert_equal"]:
            monkeypatch.setattr(request.module, comparison, same_form_of_any, raising=False)
        monkeypatch.setattr(np.testing, "assert_array_almost_equal_nulp", same_form)
