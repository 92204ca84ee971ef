"""Every method reads data as users hold it, and takes what numpy's takes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastinv as fi

from .test_promises import ELEMENT_WISE, OTHERS, parameters


def as_series(x):
    pandas = pytest.importorskip("pandas")
    if x.ndim > 1:
        return pandas.DataFrame(x)
    return pandas.Series(x, ["requires_grad", "ndim", *range(len(x) - 2)])


def as_tensor(x):
    torch = pytest.importorskip("torch")
    return torch.tensor(x, requires_grad=x.dtype.kind == "f")


HOLDERS = {
    "list": lambda x: x.tolist(),
    "strided": lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "masked with no mask": np.ma.array,
    "Series": as_series,
    "tensor": as_tensor,
    "list of tensors": lambda x: list(as_tensor(x)),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_any_holder_gives_the_draws_of_a_plain_array(holder):
    hold = HOLDERS[holder]
    for method in [*ELEMENT_WISE, *OTHERS]:
        values = parameters(method, 1, np.array([0.95, 1.0, 1.05]))
        held = [hold(np.asarray(value)) if np.ndim(value) else value for value in values]
        expected = getattr(fi.default_rng(0), method)(*values, size=(2, 3))
        assert_array_equal(getattr(fi.default_rng(0), method)(*held, size=(2, 3)), expected, method)
    p = np.array([0.25, 0.25, 0.5])
    assert_array_equal(
        fi.default_rng(0).choice(3, 9, p=hold(p)), fi.default_rng(0).choice(3, 9, p=p)
    )


@pytest.mark.parametrize("holder", ["list", "Series", "tensor"])
def test_counts_may_be_floats_where_numpy_lets_them(holder):
    n = np.array([10.0, 20.0])
    for method, others in [
        ("binomial", [0.5]),
        ("hypergeometric", [30, 5]),
        ("multinomial", [[0.5, 0.5]]),
        ("integers", []),
    ]:
        expected = getattr(fi.default_rng(0), method)(n.astype(int), *others)
        assert_array_equal(
            getattr(fi.default_rng(0), method)(HOLDERS[holder](n), *others), expected
        )
    assert_array_equal(fi.default_rng(0).integers(np.ma.array(n)), expected)


def test_narrow_floats_that_numpy_lacks():
    torch, ml_dtypes = pytest.importorskip("torch"), pytest.importorskip("ml_dtypes")
    p = np.array([0.25, 0.25, 0.5])
    for narrow in (p.astype(ml_dtypes.bfloat16), torch.tensor(p, dtype=torch.bfloat16)):
        for call in (
            lambda rng, p: rng.gamma(p),
            lambda rng, p: rng.dirichlet(p),
            lambda rng, p: rng.multinomial(9, p),
            lambda rng, p: rng.categorical(logits=p, size=5),
            lambda rng, p: rng.choice(3, 5, p=p),
            lambda rng, p: rng.multivariate_normal(p, np.eye(3)),
        ):
            assert_array_equal(call(fi.default_rng(0), narrow), call(fi.default_rng(0), p))


def test_choice_reads_its_axis_before_it_draws():
    x = np.arange(6).reshape(2, 3)
    assert_array_equal(fi.default_rng(0).choice(x, axis=True), fi.default_rng(0).choice(x, axis=1))
