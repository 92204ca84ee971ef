"""Functions of a variable, against closed forms and mpmath."""

import math
import pickle

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import fastinv as fi

Z = fi.Normal()
DIE = fi.Categorical(np.ones(6), values=range(1, 7))
TAILS = np.array([1e-100, 1e-30, 1e-9, 0.003, 0.21, 0.47])


def close(actual, expected, rtol=1e-12, atol=0):
    assert_allclose(actual, np.array(expected, dtype=float), rtol=rtol, atol=atol)


def test_a_die():
    for Y in ((DIE - 3) ** 2, DIE.map(lambda x: (x - 3) ** 2)):
        assert isinstance(Y, fi.Discrete)
        close(Y.pmf([0, 1, 2, 4, 9]), np.divide([1, 2, 0, 2, 1], 6))
        close([Y.mean(), Y.std(), Y.median()], [19 / 6, math.sqrt(115 / 6 - (19 / 6) ** 2), 1])
        assert Y.support() == (0, 9)
        assert Y.sample(5, 0).dtype == np.int64


def test_square_of_a_uniform():
    X, y = fi.Uniform(-1, 1), np.array([1e-200, 1e-9, 0.25, 0.99])
    for Y in (X**2, np.square(X), abs(X) ** 2, X.map(lambda x: x * x)):
        assert isinstance(Y, fi.Continuous)
        close(Y.cdf(y), np.sqrt(y))
        close(Y.pdf(y), 0.5 / np.sqrt(y), 1e-10)
        close(Y.ppf(TAILS), TAILS**2)
        close([*Y.support(), Y.mean(), Y.std()], [0, 1, 1 / 3, math.sqrt(4 / 45)])


def test_affine_maps_of_a_normal_are_normal():
    assert 1.8 * fi.Normal(20, 3) + 32 == fi.Normal(68, 5.4)
    assert (fi.Normal(0.3, 49) - 0.3) / 49 == Z
    assert 2 - np.array([1, -3]) * fi.Normal(1, 2) == fi.Normal([1, 5], [2, 6])


def test_exponential_of_a_normal():
    y = np.array([1e-10, 0.5, 3, 1e10])
    for Y in (np.exp(Z), math.e**Z, Z.map(math.exp)):
        close([Y.median(), Y.sf(math.e)], [1, 0.15865525393145705])
        close(Y.pdf(y), stats.norm.pdf(np.log(y)) / y, 1e-10)
        close([Y.mean(), Y.std()], [math.exp(0.5), math.sqrt(math.e**2 - math.e)])
        for band, share, length in [((-1.2, -0.7), 0.127, 0.195), ((0.8, 1.3), 0.115, 1.444)]:
            image = Y.ppf(Z.cdf(band))
            close([*np.diff(Y.cdf(image)), *np.diff(image)], [share, length], atol=5e-4)


def test_exponential_by_inversion():
    for Y in (fi.Exponential(), -np.log1p(-fi.Uniform())):
        close(Y.ppf([0.1, 0.3, 0.5, 0.7, 0.9]), [0.105, 0.357, 0.693, 1.204, 2.303], atol=5e-4)


def test_p_value_of_a_fair_coin():
    heads = fi.Binomial(100, 0.5)
    size = 2 * sum(math.comb(100, k) for k in range(40)) / 2**100
    assert round(size, 3) == 0.035
    for p_value in (
        lambda k: np.minimum(1, 2 * heads.cdf(np.minimum(k, 100 - k))),
        lambda k: stats.binomtest(k, 100).pvalue,  # takes one int only
    ):
        close(heads.map(p_value).cdf(0.05), size)


E = fi.Exponential()
KNOWN = {
    "affine": (lambda: 3 * E + 0, stats.expon(0, 3)),
    "reflected": (lambda: -fi.Gumbel(), stats.gumbel_l()),
    "log": (lambda: -np.log(E), stats.gumbel_r()),
    "log2": (lambda: np.log2(fi.LogNormal()), stats.norm(0, 1 / math.log(2))),
    "log10": (lambda: np.log10(fi.LogNormal()), stats.norm(0, 1 / math.log(10))),
    "log1p": (lambda: np.log1p(fi.Pareto(2)), stats.expon(0, 0.5)),
    "expm1": (lambda: np.expm1(E / 3), stats.lomax(3)),
    "falling base": (lambda: 0.5**Z, stats.lognorm(math.log(2))),
    "sqrt": (lambda: np.sqrt(2 * E), stats.rayleigh()),
    "power": (lambda: E**0.3, stats.weibull_min(1 / 0.3)),
    "negative power": (lambda: E**-0.2, stats.invweibull(5)),
    "cube": (lambda: fi.Laplace() ** 3, stats.dweibull(1 / 3)),
    "reciprocal": (lambda: 2 / fi.Gamma(3.5, 1), stats.invgamma(3.5, 0, 2)),
    "reciprocal across the pole": (lambda: 1 / fi.Cauchy(), stats.cauchy()),
    "square": (lambda: Z**2, stats.chi2(1)),
    "abs": (lambda: abs(fi.Laplace()), stats.expon()),
    "inverse square": (lambda: Z**-2, stats.levy()),
    "any ufunc": (lambda: np.sinh(Z), stats.johnsonsu(0, 1)),
    "map": (lambda: E.map(lambda x: -math.log(x)), stats.gumbel_r()),
    "map that folds": (lambda: Z.map(lambda x: x * x), stats.chi2(1)),
    "map with a pole": (lambda: fi.Cauchy().map(lambda x: 1 / x), stats.cauchy()),
    "map with help": (
        lambda: Z.map(lambda x: x * x, inverse=np.sqrt, derivative=lambda x: 2 * x),
        stats.chi2(1),
    ),
}


@pytest.mark.parametrize("name", KNOWN)
def test_known_laws_in_both_tails(name):
    make, truth = KNOWN[name]
    Y, low, high = make(), truth.ppf(TAILS), truth.isf(TAILS)
    if "cube" in name:  # SciPy rounds this lower tail away
        low = -high
    if truth.dist.name == "cauchy":  # and older versions round both of these
        low, high = np.outer([-1, 1], 1 / np.tan(np.pi * TAILS))
    close(Y.ppf(TAILS), low, 2e-12)
    close(Y.isf(TAILS), high, 2e-12)
    close(Y.cdf(low), TAILS, 1e-11)
    close(Y.sf(high), TAILS, 1e-11)
    close(Y.logpdf([low, high]), truth.logpdf([low, high]), atol=1e-9)
    if np.isfinite(truth.std()):
        close([Y.mean(), Y.std()], [truth.mean(), truth.std()], 1e-10, 1e-13)
    else:
        assert not np.isfinite(Y.std())
    u = fi.default_rng(0).random(20_000)
    close(Y.sample(u.size, 0), truth.ppf(u), 2e-11, 1e-14)


def test_supports():
    assert np.exp(Z).support() == (1 / E).support() == Z.map(lambda x: np.exp(x)).support()
    assert (1 / -E).support() == (-np.inf, 0)
    assert (1 / fi.Uniform(-1, 2)).support() == (-np.inf, np.inf)
    assert (1 / fi.Uniform(-1, 2)).truncate(0, 9).support() == (0.5, 9)
    assert np.tanh(Z).support() == (-1, 1)
    assert ((fi.Poisson(3) - 2.5) ** 2).support() == (0.25, np.inf)
    assert abs(fi.Mixture([fi.Uniform(-9, -2), fi.Uniform(3, 4)])).support() == (2, 9)


def test_tanh():
    y = np.array([-0.999, 0, 0.4])
    close(np.tanh(Z).pdf(y), stats.norm.pdf(np.arctanh(y)) / (1 - y * y))


def test_cubic_adds_over_three_preimages():
    Y = fi.Normal(0.3, 1.5).map(lambda x: x**3 - 3 * x)
    for y in (-1.9, 0.1, 1.5):
        a, b, c = roots = sorted(2 * mp.cos((mp.acos(y / 2) + 2 * mp.pi * k) / 3) for k in range(3))
        close(Y.cdf(y), sum(s * mp.ncdf(x, 0.3, 1.5) for s, x in ((1, a), (-1, b), (1, c))))
        close(Y.pdf(y), sum(mp.npdf(x, 0.3, 1.5) / abs(3 * x * x - 3) for x in roots), 1e-10)
        close(Y.ppf(Y.cdf(y)), y, 1e-11)


def test_rounding_beside_a_turning_point():
    Y, u = Z.map(lambda x: x * x - 2 * x + 1), np.linspace(0.001, 0.999, 999)
    close(Y.ppf(u), stats.ncx2.ppf(u, 1, 1), atol=1e-14)


def test_sine():
    Y, y = np.sin(fi.Uniform(0, 6 * math.pi)), np.array([-0.99, -0.2, 0.6])
    close(Y.cdf(y), 0.5 + np.arcsin(y) / math.pi)
    close(Y.pdf(y), 1 / (math.pi * np.sqrt(1 - y * y)), 1e-10)
    close(np.cos(2 * Z).mean(), math.exp(-2), 1e-10)


def test_jumps_carry_no_density():
    wrapped, y = E % 1, np.array([0.01, 0.5, 0.99])
    close(wrapped.cdf(y), np.expm1(-y) / np.expm1(-1))
    close(wrapped.pdf(y), np.exp(-y) / -np.expm1(-1), 1e-9)
    for help in ({}, {"derivative": np.ones_like}):
        split = Z.map(lambda x: x + np.sign(x), **help)
        close(split.pdf([0.5, 2]), [0, stats.norm.pdf(1)], 1e-9)
        close(split.cdf([-0.5, 0.5]), [0.5, 0.5])


def test_flats_become_atoms():
    for Y in (Z.map(lambda x: x if x > 1 else 1.0), np.maximum(Z, 1), Z.clip(1)):
        close(Y.pmf([1, 2]), [stats.norm.cdf(1), 0])
        close(Y.pdf([0, 2]), [0, stats.norm.pdf(2)], 1e-10)
        close(Y.mean(), stats.norm.cdf(1) + stats.norm.pdf(1))
    indicator = Z.map(lambda x: abs(x) < 1)
    assert isinstance(indicator, fi.Discrete)
    close(indicator.pmf([1, 0]), [math.erf(0.5**0.5), math.erfc(0.5**0.5)])
    close((E // 2).pmf(range(5)), stats.geom.pmf(range(1, 6), -math.expm1(-2)))


def test_rounding_noise_is_neither_a_turn_nor_an_atom():
    Y = fi.Uniform().map(lambda x: np.exp(x) - 1 - x)
    assert isinstance(Y, fi.Continuous)
    close(Y.cdf(math.exp(0.5) - 1.5), 0.5)
    close(fi.Logistic().map(lambda x: np.exp(x) / (1 + np.exp(x))).cdf([0.1, 0.7]), [0.1, 0.7])
    close(special.ndtr(Z).pdf([0.1, 0.7]), [1, 1], 1e-10)


def test_a_single_precision_function_has_a_density():
    y = np.array([-0.7, 0.1, 0.5])
    close(Z.map(lambda x: np.tanh(x.astype(np.float32))).pdf(y), np.tanh(Z).pdf(y), 1e-3)


def test_a_narrow_dip_is_found():
    Y = fi.Uniform().map(lambda x: np.where((x > 0.61) & (x < 0.6101), x - 5, x))
    close(Y.cdf(-1), 1e-4, 1e-10)


def test_clip():
    Y = Z.clip(-1, 2)
    close(Y.pmf([-1, 0, 2, 3]), [stats.norm.cdf(-1), 0, stats.norm.sf(2), 0])
    close(Y.pdf([-2, 0.5, 3]), [0, stats.norm.pdf(0.5), 0])
    close(Y.cdf([-1.1, -1, 1.9, 2]), [0, stats.norm.cdf(-1), stats.norm.cdf(1.9), 1])
    close(Y.mean(), mp.quad(lambda x: min(max(x, -1), 2) * mp.npdf(x), [-40, -1, 2, 40]))
    draws, z = Y.sample(100_000, 0), Z.sample(100_000, 0)
    close(draws, z.clip(-1, 2), atol=1e-14)
    assert_array_equal(draws == 2, z >= 2)
    assert np.clip(Z, -1, 2).pmf(2) == Y.pmf(2) and np.round(Y).support() == (-1, 2)
    assert fi.Uniform().clip(3, 4).pmf(3) == 1
    assert fi.Poisson(3).clip(high=5).sample(3, 0).dtype == np.int64


def test_round():
    Y, k = fi.Normal(0.3, 2).round(), np.array([-60, -1, 0, 4, 70])
    masses = [
        mp.quad(lambda x: mp.npdf(x, 0.3, 2), np.linspace(j - 0.5, j + 0.5, 9)) for j in k[1:4]
    ]
    close(Y.pmf(k[1:4]), masses)
    close(Y.pmf(70), mp.ncdf(-69.2 / 2) - mp.ncdf(-70.2 / 2), 1e-11)
    close([Y.pmf(0.5), Y.mean(), Y.std(), Y.median()], [0, 0.3, math.sqrt(4 + 1 / 12), 0])
    assert_array_equal(Y.sample(9999, 0), fi.Normal(0.3, 2).sample(9999, 0).round())
    assert isinstance(Y, fi.Discrete) and isinstance(Y.sample(rng=0), int)
    close(round(fi.Uniform(), 1).pmf([0, 0.3, 0.35, 0.7]), [0.05, 0.1, 0, 0.1])
    close((DIE / 2).round().pmf([0, 1, 2, 3]), np.divide([1, 1, 3, 1], 6))  # halves go to even
    for step, zero in [(np.floor, 0.2), (np.ceil, 0.2), (np.trunc, 0.4)]:
        close(step(fi.Uniform(-2, 3)).pmf([0, 1]), [zero, 0.2])


def test_endless_atoms():
    X = fi.Cauchy(0, 1000)
    assert_array_equal(X.round().sample(20_000, 0), X.sample(20_000, 0).round())
    with pytest.raises(OverflowError, match="int64"):
        fi.Cauchy(0, 1e19).round().sample(100, 0)


def test_atoms_survive_inexact_arithmetic():
    k = np.arange(40)
    for g in (lambda x: 0.1 * x + 0.7, lambda x: np.sqrt(x) / -3, lambda x: 1 / (x + 1)):
        for Y in (g(fi.Poisson(9)), fi.Poisson(9).map(g)):
            close(Y.pmf(g(k)), stats.poisson.pmf(k, 9), 1e-11)
            assert not Y.pmf(np.nextafter(g(k), np.inf)).any()
    close((fi.Poisson(9) + 1).logpmf(1001), stats.poisson.logpmf(1000, 9))


def test_falling_map_keeps_the_rule_at_a_step():
    assert_array_equal((-DIE).ppf(np.arange(1, 7) / 6), -np.arange(6, 0, -1))
    assert_array_equal((-fi.Mixture([fi.Uniform(0, 1), fi.Uniform(5, 6)])).median().round(9), -5)


def test_unbounded_discrete_laws():
    X = fi.Poisson(3)
    close(X.map(lambda k: k % 2).pmf(0), (1 + math.exp(-6)) / 2)
    close(((X - 3) ** 2).pmf([0, 1, 16]), [X.pmf(3), X.pmf(2) + X.pmf(4), X.pmf(7)])
    close(np.exp(X).mean(), math.exp(3 * (math.e - 1)))
    assert X.map(lambda k: k * k).support() == (0, np.inf)
    assert fi.Geometric(0.5).map(lambda k: 2**k).mean() == np.inf  # St Petersburg
    close(fi.Zipf(2).map(lambda k: 1 / k).pmf(0.25), 6 / (4 * math.pi) ** 2)
    close(abs(fi.Zipf(2) - 2).pmf(1), 6 / math.pi**2 * (1 + 1 / 9))


def test_a_table_of_payouts():
    payouts = np.array([0, 5, 0, 0, 5, 0, 2.5])
    close(DIE.map(lambda k: payouts[k]).pmf([0, 2.5, 5]), np.divide([3, 1, 2], 6))


def test_array_parameters():
    scale, slope = np.array([1.0, 2, 3]), np.array([[2], [-1], [0]])
    Y, u = slope * fi.Exponential(scale) + 1, fi.default_rng(0).random((5, 3, 3))
    close(Y.sample((5, 3, 3), 0), 1 - slope * scale * np.log(np.where(slope < 0, u, 1 - u)))
    close(Y.cdf(0.5), [[0] * 3, np.exp(-0.5 / scale), [0] * 3])
    close(Y.pmf(1), [[0] * 3, [0] * 3, [1] * 3])
    close([Y.mean(), Y.std()], [1 + slope * scale, abs(slope) * scale])
    square = fi.Normal(0, scale) ** 2
    close(square.ppf(0.3), stats.chi2.ppf(0.3, 1) * scale**2)
    close([square.mean(), square.pdf(2)], [scale**2, stats.chi2.pdf(2, 1, 0, scale**2)])
    close(
        (fi.Poisson(scale) * [0.1, 0.3, 0.7]).pmf([3 * 0.1, 3 * 0.3, 3 * 0.7]),
        stats.poisson.pmf(3, scale),
    )
    close(Z.clip(-scale, scale).pmf(2), [0, stats.norm.sf(2), 0])
    with pytest.raises(ValueError, match="not compatible"):
        Y.sample(3)


def test_constants_are_copied():
    shift = np.zeros(2)
    Y = E + shift
    shift += 1
    assert_array_equal(Y.mean(), [1, 1])


def test_dtype_out_and_quasi_random_draws():
    for Y in (np.exp(Z), np.exp(fi.Normal([0, 1]))):
        out = np.empty((8, 2), np.float32)
        assert Y.sample(rng=0, out=out) is out
        close(out, Y.sample((8, 2), 0), 1e-6)
        u = stats.qmc.Sobol(2, seed=0).random(8)
        close(Y.sample(8, stats.qmc.Sobol(2, seed=0)), Y.ppf(u))
    assert (2 * fi.Poisson([1, 2])).sample(8, stats.qmc.Sobol(2, seed=0)).dtype == np.int64
    close(np.exp(Z).from_normal([-30, 8.3]), np.exp([-30, 8.3]))


@pytest.mark.parametrize(
    "make",
    [
        lambda: 1 - 2 / np.sqrt(E + np.arange(1, 3)),
        lambda: abs(Z).clip(0.5, 2).round(1),
        lambda: Z.map(math.sinh, inverse=math.asinh),
        lambda: fi.Uniform(0, 3) % 2,
    ],
)
def test_pickle(make):
    Y = make()
    copy = pickle.loads(pickle.dumps(Y))
    assert repr(copy) == repr(Y)
    assert_array_equal(copy.sample((50, 2), 0), Y.sample((50, 2), 0))


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Z + E, TypeError, "joint law"),
        (lambda: Z * Z, TypeError, "joint law"),
        (lambda: np.maximum(Z, E), TypeError, "joint law"),
        (lambda: Z + "1", TypeError, "must be real"),
        (lambda: Z * [1, np.inf], ValueError, r"finite, but the constant in multiply\[1\] is inf"),
        (lambda: Z / 0, ValueError, "divisor"),
        (lambda: (-2) ** Z, ValueError, "base"),
        (lambda: np.log(Z), ValueError, "not a real number.*truncate"),
        (lambda: Z**0.5, ValueError, "not a real number"),
        (lambda: np.log(fi.Poisson(100)), ValueError, "infinite on an atom"),
        (lambda: 1 / Z.clip(0), ValueError, "infinite on an atom"),
        (lambda: fi.Poisson(3).map(lambda k: np.log(k)), ValueError, "infinite on an atom"),
        (lambda: DIE.map(lambda k: np.sqrt(k - 2)), ValueError, "NaN at x = 1"),
        (lambda: Z.map(lambda x: np.sqrt(x)), ValueError, "NaN at x = -"),
        (lambda: np.sin(fi.Cauchy()), ValueError, "at most 64 pieces"),
        (lambda: np.sin(2**17 * math.pi * fi.Uniform()), ValueError, "at most 64 pieces"),
        (lambda: fi.Zipf(2) % 2, ValueError, "at most 64 pieces"),
        (lambda: fi.Zipf(2).map(math.factorial), ValueError, "takes only ints"),
        (lambda: Z.map(np.sinh, inverse=np.arctan), ValueError, "inverse must undo g"),
        (lambda: Z.map(np.sinh, derivative=np.sinh), ValueError, "derivative must be the slope"),
        (lambda: Z.map(lambda x: {}["key"]), KeyError, "key"),
        (lambda: Z.map(lambda x: x - x.mean()), ValueError, "element by element"),
        (lambda: Z.map(3), TypeError, "callable"),
        (lambda: fi.Normal([0, 1]).map(np.sin), ValueError, "scalar parameters"),
        (lambda: Z.clip(2, 1), ValueError, "low must be at most high = 1, but low is 2"),
        (lambda: Z.round(0.5), TypeError, "integer"),
    ],
)
def test_refusals(make, error, message):
    with pytest.raises(error, match=message):
        make()
