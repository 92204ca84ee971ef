"""Right or refused: no ordinary way of writing a law gives a wrong one."""

import numpy as np
import pytest

import fastinv as fi

from .as_typed import REFUSED, RIGHT

U = np.array([1e-6, 0.013, 0.21, 0.47, 0.62, 0.83, 0.9951, 1 - 1e-6])


@pytest.mark.parametrize("name", RIGHT)
def test_right(name):
    build, truth = RIGHT[name]
    law = build()
    x = law.ppf(U)
    if isinstance(law, fi.Discrete):
        assert np.all((truth.cdf(x - 1) < U) & (truth.cdf(x) >= U))
    else:
        grain = 2 * np.spacing(abs(x))
        assert np.all((truth.cdf(x - grain) - 1e-11 < U) & (truth.cdf(x + grain) + 1e-11 > U))
    np.testing.assert_allclose(law.cdf(x), truth.cdf(x), rtol=0, atol=1e-9)
    assert law.mean() == pytest.approx(truth.mean(), rel=1e-8, abs=1e-10 * np.ptp(x))
    assert law.u_error < 1e-9


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    build, message = REFUSED[name]
    with pytest.raises(ValueError, match=message):
        build()


def test_a_missing_branch_is_named():
    with pytest.raises(TypeError, match=r"returned None at x = 1\.0.*every branch"):
        fi.from_pdf(lambda x: x if x < 1 else None, (0, 1))


def test_an_exception_says_where_it_was_raised():
    with pytest.raises(IndexError) as caught:
        fi.from_pmf(lambda k: [0.1, 0.2, 0.7][k])
    assert caught.value.__notes__ == ["pmf raised this at k = 3; is the domain right?"]
