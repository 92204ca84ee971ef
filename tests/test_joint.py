"""Joint and Dirichlet."""

import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.stats import qmc

import fastinv as fi

MARGINALS = [fi.Gamma(2.5), fi.Beta(2, 5), fi.Normal(1, 2)]
PEERS = [stats.gamma(2.5), stats.beta(2, 5), stats.norm(1, 2)]
MATRIX = np.array([[1, 0.7, -0.3], [0.7, 1, 0.1], [-0.3, 0.1, 1]])
COPULAS = [(None, None), (MATRIX, None), (MATRIX, 3.5), (None, 0.5)]


@pytest.mark.parametrize(("matrix", "df"), COPULAS)
@pytest.mark.parametrize(
    "rng", [lambda: 0, lambda: qmc.Sobol(3, seed=0), lambda: qmc.LatinHypercube(3, seed=0)]
)
def test_the_latent_vector_has_its_law(matrix, df, rng):
    x = fi.Joint(MARGINALS, matrix, df=df).sample(2**14, rng())
    u = np.column_stack([peer.cdf(column) for peer, column in zip(PEERS, x.T, strict=True)])
    assert min(stats.kstest(column, "uniform").pvalue for column in u.T) > 1e-3
    matrix = np.eye(3) if matrix is None else matrix
    assert abs(stats.kendalltau(x[:, 0], x[:, 1])[0] - 2 / np.pi * np.arcsin(matrix[0, 1])) < 0.02
    latent = stats.t(df).ppf(u) if df else stats.norm.ppf(u)
    squares = np.sum(latent * np.linalg.solve(matrix, latent.T).T, axis=1)
    assert (
        stats.kstest(squares / 3, (stats.f(3, df) if df else stats.chi2(3, 0, 1 / 3)).cdf)[1] > 1e-3
    )


@pytest.mark.parametrize(("matrix", "df"), COPULAS)
def test_a_draw_is_the_ppf_of_its_uniforms(matrix, df):
    J, rng, twin = fi.Joint(MARGINALS, matrix, df=df), fi.default_rng(1), fi.default_rng(1)
    for size, shape in [(None, (3,)), (0, (0, 3)), ((2, 5), (2, 5, 3)), (10**5, (10**5, 3))]:
        assert_array_equal(J.sample(size, rng), J.ppf(twin.random(shape)), strict=True)
    u = qmc.Sobol(3, seed=0).random(8)
    assert_array_equal(J.sample(8, qmc.Sobol(3, seed=0)), J.ppf(u))
    assert_allclose(J.ppf(u)[:, 0], PEERS[0].ppf(u[:, 0]), rtol=1e-12)
    assert_array_equal(pickle.loads(pickle.dumps(J)).rvs(4, 0), J.sample(4, 0))
    assert b"_joint" not in pickle.dumps(J)


@pytest.mark.parametrize("df", [None, 1, 4])
@pytest.mark.parametrize("rho", [0.9, -0.9])
def test_both_tails_keep_their_digits(df, rho):
    J, u = fi.Joint([fi.Exponential(), fi.Exponential()], [[1, rho], [rho, 1]], df=df), 1e-200
    with mpmath.workdps(250):

        def lower_tail(x):
            return (
                mpmath.betainc(df / 2, 0.5, 0, df / (df + x * x), True) / 2
                if df
                else mpmath.ncdf(x)
            )

        start = float((fi.StudentT(df) if df else fi.Normal()).ppf(u))
        factor = mpmath.findroot(lambda s: mpmath.log(lower_tail(start * s) / u), (1, 1 + 1e-9))
        tail = lower_tail(0.9 * start * factor)
        expected = float(-mpmath.log1p(-tail) if rho > 0 else -mpmath.log(tail))
    assert_allclose(J.ppf([u, 0.5]), [u, expected], rtol=1e-11)


def test_singular_matrices_and_other_kinds_of_marginal():
    marginals = [
        fi.Uniform(),
        fi.Uniform(),
        fi.Poisson(4),
        fi.Normal().clip(0),
        fi.Categorical([1, 3]),
    ]
    matrix = np.eye(5)
    matrix[:3, :3] = np.outer([1, -1, 1], [1, -1, 1])
    for df in (None, 3):
        x = fi.Joint(marginals, matrix, df=df).sample(5000, 0)
        assert_allclose(x[:, 0] + x[:, 1], 1, rtol=1e-13)
        assert_array_equal(x[:, 2], stats.poisson(4).ppf(x[:, 0]))
        assert_allclose([np.mean(x[:, 3] == 0), x[:, 4].mean()], [0.5, 0.75], atol=0.03)
    ends = fi.Joint(marginals[:2], [[1, 0], [0, 1]]).ppf([[0, 0.25], [1, 0.25], [0.25, 1]])
    assert_allclose(ends, [[0, 0.25], [1, 0.25], [0.25, 1]], rtol=1e-14)


@pytest.mark.parametrize("df", [None, 0.1, 3])
def test_an_end_or_a_nan_reaches_only_the_columns_that_depend_on_it(df):
    J = fi.Joint(2 * [fi.Normal()], [[1, -0.7], [-0.7, 1]], df=df)
    u = [[0, 0.3], [1, 0.5], [0.5, 1], [0.5, np.nan], [np.nan, 0.5]]
    expected = [[-np.inf, np.inf], [np.inf, -np.inf], [0, np.inf], [0, np.nan], [np.nan, np.nan]]
    assert_array_equal(J.ppf(u), expected)
    assert_allclose(J.ppf([1e-40, 0.5])[0], stats.norm.ppf(1e-40), rtol=1e-13)


def test_a_vast_df_is_the_gaussian_copula():
    laws = [fi.Joint(MARGINALS, MATRIX, df=df) for df in (None, 1e300)]
    assert_array_equal(*(J.sample(5, 0) for J in laws))


def test_the_variance_of_a_share_near_one():
    assert_allclose(fi.Dirichlet([[1e17, 1], [1, 1e12]]).var(), [2 * [1e-34], 2 * [1e-24]], 1e-11)


def test_parameters_of_the_marginals_broadcast():
    J = fi.Joint([fi.Normal([0, 100], 1), fi.Gamma([[1], [2], [3]])], [[1, 0.5], [0.5, 1]], df=5)
    assert J.sample(rng=0).shape == J.ppf([0.3, 0.6]).shape == (3, 2, 2)
    means = J.sample((50_000, 3, 2), 0).mean(axis=0)
    assert_allclose(means, np.stack(np.broadcast_arrays([0, 100], [[1], [2], [3]]), -1), atol=0.03)
    with pytest.raises(ValueError, match="do not fit"):
        J.sample(2)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.eye(2), r"must have shape \(3, 3\)"),
        (4 * MATRIX, r"in \[-1, 1\], but correlation\[0, 0\] is 4"),
        (MATRIX / 2, "1 on its diagonal"),
        (np.tril(MATRIX), r"symmetric, but correlation\[0, 1\]"),
        (MATRIX * np.nan, "is nan"),
        (1.9 * np.eye(3) - 0.9, "least eigenvalue"),
    ],
)
def test_other_matrices_are_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        fi.Joint(MARGINALS, matrix)


def test_other_bad_input_is_refused():
    for error, message, call in [
        (ValueError, "must not be empty", lambda: fi.Joint([])),
        (TypeError, "from_scipy", lambda: fi.Joint(PEERS)),
        (TypeError, "labels", lambda: fi.Joint([fi.Categorical([1, 1], values=["1", "2"])])),
        (ValueError, "df must be >= 0.1", lambda: fi.Joint(MARGINALS, df=np.nan)),
        (ValueError, "df must be one number", lambda: fi.Joint(MARGINALS, df=[3, 4])),
        (ValueError, "dimension must be 3", lambda: fi.Joint(MARGINALS).sample(4, qmc.Sobol(2))),
        (ValueError, "last axis of 3", lambda: fi.Joint(MARGINALS).ppf([0.5])),
        (AttributeError, "immutable", lambda: setattr(fi.Joint(MARGINALS), "df", 3)),
        (TypeError, "Joint", lambda: fi.Normal() + fi.Gamma(2)),
        (ValueError, r"alpha\[1, 0\] is -1", lambda: fi.Dirichlet([[1, 1], [-1, 3]])),
        (ValueError, "is nan", lambda: fi.Dirichlet([1, np.nan])),
        (ValueError, "total of alpha", lambda: fi.Dirichlet([[1, 0], [0, 0]])),
        (ValueError, "last axis", lambda: fi.Dirichlet(2.0)),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize("law", [fi.Normal(), fi.Joint(MARGINALS[:2]), fi.Dirichlet([1, 2])])
def test_an_engine_outside_the_unit_cube_is_refused(law):
    class Stretched(qmc.Halton):
        def random(self, n):
            return 3 * super().random(n)

    class Boxed(qmc.Halton):
        u_bounds = (1, 0.5)

    with pytest.raises(ValueError, match="unit cube"):
        law.sample(16, Stretched(2))
    with pytest.raises(ValueError, match=r"u_bounds\[1\] is 0.5"):
        law.sample(16, Boxed(2))
    with pytest.raises(ValueError, match="must give 500 points"):
        law.sample(500, qmc.PoissonDisk(2, radius=0.4))


@pytest.mark.parametrize("rng", [lambda: 0, lambda: qmc.LatinHypercube(4, seed=0)])
def test_each_row_of_alpha_is_a_dirichlet_law(rng):
    alpha = np.array([[1, 2, 3, 4], [0.3, 50, 0, 7], [1e-4, 3e-4, 0, 0]])
    D = pickle.loads(pickle.dumps(fi.Dirichlet(alpha)))
    x = D.sample((8000, 3), rng())
    assert_allclose(x.sum(axis=-1), 1, rtol=1e-15)
    assert not x[:, alpha == 0].any()
    for row, j in [(0, 0), (0, 3), (1, 0), (1, 3)]:
        share = stats.beta(alpha[row, j], alpha[row].sum() - alpha[row, j])
        assert stats.kstest(x[:, row, j], share.cdf).pvalue > 1e-3
        assert_allclose([D.mean()[row, j], D.var()[row, j]], share.stats(), rtol=1e-13)
    assert abs(x[:, 2, 0].mean() - 0.25) < 0.02
    assert D.sample(rng=rng()).shape == alpha.shape
