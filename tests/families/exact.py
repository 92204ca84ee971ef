"""The special functions that the records' formulas use. They want mpmath at 70 digits."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate, count

from mpmath import mp, mpf
from mpmath.calculus.quadrature import GaussLegendre

TOL = mpf(10) ** -64
Tails = tuple[mpf, mpf]  # (CDF, SF), each to full relative precision

lgamma = cache(mp.loggamma)


def fraction(first: mpf, terms: Iterable[tuple[mpf, mpf]]) -> mpf:
    """Evaluate first + a1 / (b1 + a2 / (b2 + ...)) by Lentz's method."""
    value, c, d = first, first, mp.zero
    for a, b in terms:
        c, d = b + a / c, 1 / (b + a * d)
        step = c * d
        value *= step
        if abs(step - 1) < TOL:
            break
    return value


def gamma(x: mpf, a: mpf) -> Tails:
    front = mp.exp(a * mp.log(x) - x - lgamma(a))
    if x < a + 15:
        terms = (((-a - n // 2 if n % 2 else n // 2) * x, a + n) for n in count(1))
        p = front / fraction(a, terms)
        return p, 1 - p
    b = x + 1 - a
    q = front / fraction(b, ((n * (a - n), b + 2 * n) for n in count(1)))
    return 1 - q, q


def beta_fraction(x: mpf, a: mpf, b: mpf) -> mpf:
    """x**a (1 - x)**b over the integral of t**(a - 1) (1 - t)**(b - 1) from 0 to x."""

    def terms() -> Iterator[tuple[mpf, mpf]]:
        for m in count():
            yield -(a + m) * (a + b + m) * x, a + (2 * m + 1)
            yield (m + 1) * (b - (m + 1)) * x, a + (2 * m + 2)

    return fraction(a, terms())


def beta(u: mpf, v: mpf, a: mpf, b: mpf) -> Tails:
    """Tails of Beta(a, b) at u / (u + v)."""
    if u * (b + 1) > v * (a + 1):
        return beta(v, u, b, a)[::-1]
    x, y = u / (u + v), v / (u + v)
    front = mp.exp(a * mp.log(x) + b * mp.log(y) + lgamma(a + b) - lgamma(a) - lgamma(b))
    p = front / beta_fraction(x, a, b)
    return p, 1 - p


def normal(z: mpf) -> Tails:
    return mp.ncdf(z), mp.ncdf(-z)


def normal_mass(a: mpf, b: mpf) -> mpf:
    if b < -1:
        a, b = -b, -a
    a, b = a / mp.sqrt(2), b / mp.sqrt(2)
    return (mp.erfc(a) - mp.erfc(b) if a > 0.5 else mp.erf(b) - mp.erf(a)) / 2


def truncated(x: mpf, low: mpf, high: mpf, loc: mpf = 0, scale: mpf = 1) -> Tails:
    with mp.extradps(330 if loc and abs(x) < 1e-20 else 0):  # x - loc must keep x
        return standard_truncated(*((v - loc) / scale for v in (x, low, high)))


def standard_truncated(x: mpf, low: mpf, high: mpf) -> Tails:
    p, q = normal_mass(low, x), normal_mass(x, high)
    return p / (p + q), q / (p + q)


def student(x: mpf, df: mpf) -> Tails:
    tail = beta(df, x * x, df / 2, mpf(0.5))[0] / 2
    return (tail, 1 - tail) if x < 0 else (1 - tail, tail)


def wald(x: mpf, mean: mpf, scale: mpf) -> Tails:
    with mp.extradps(30):
        r = mp.sqrt(scale / x)
        p, q = normal(r * (x / mean - 1))
        extra = mp.exp(2 * scale / mean) * mp.ncdf(-r * (x / mean + 1))
        return p + extra, q - extra


@cache
def legendre_rule() -> list[tuple[mpf, mpf]]:
    return GaussLegendre(mp).calc_nodes(6, mp.prec)  # 96 points on [-1, 1]


@cache
def von_mises_area(x: mpf, kappa: mpf) -> mpf:
    """Integrate exp(kappa cos t) from x >= 0 to pi, or until it has fallen by e**-130."""
    half = (mp.acos(max(-1, mp.cos(x) - 130 / kappa)) - x) / 2
    rule = legendre_rule()
    return half * mp.fdot((w, mp.exp(kappa * mp.cos(x + half * (t + 1)))) for t, w in rule)


def von_mises(x: mpf, mu: mpf, kappa: mpf) -> Tails:
    mu -= 2 * mp.pi * mp.nint(mu / (2 * mp.pi))
    if mu < 0:
        return von_mises(-x, -mu, kappa)[::-1]

    def beyond(distance: mpf) -> mpf:
        return von_mises_area(distance, kappa) / von_mises_area(mp.zero, kappa) / 2

    wrapped = beyond(mp.pi - mu)  # the mass that passes pi and comes back in at -pi
    if x >= mu:
        q = beyond(x - mu) - wrapped
        return 1 - q, q
    p = wrapped + (beyond(mu - x) if mu - x < mp.pi else -beyond(2 * mp.pi - mu + x))
    return p, 1 - p


def poisson_mixture(
    mean: mpf, tails: Callable[[int], Tails], first_drop: mpf, growth: Callable[[int], mpf]
) -> Tails:
    """Average tails(j) over Poisson j. From j to j + 1 the CDF falls by drop j, and drop j + 1
    is growth(j) times that. Each sum runs in the direction in which nothing cancels."""
    weights, drops = [mp.exp(-mean)], [first_drop]

    def extend() -> None:
        drops.append(drops[-1] * growth(len(drops) - 1))
        weights.append(weights[-1] * mean / len(weights))

    while len(weights) < mean or weights[-1] > TOL:
        extend()
    lower = accumulate(drops[-2::-1], initial=tails(len(drops) - 1)[0])
    p = mp.fdot(weights[::-1], lower)
    if p < 0.5:
        return p, 1 - p
    upper = list(accumulate(drops[:-1], initial=tails(0)[1]))
    q = mp.fdot(weights, upper)
    while weights[-1] * upper[-1] > q * TOL:
        upper.append(upper[-1] + drops[-1])
        extend()
        q += weights[-1] * upper[-1]
    return 1 - q, q


def noncentral_chi_square(x: mpf, df: mpf, nonc: mpf) -> Tails:
    x, a = x / 2, df / 2
    drop = mp.exp(a * mp.log(x) - x - lgamma(a + 1))
    return poisson_mixture(nonc / 2, lambda j: gamma(x, a + j), drop, lambda j: x / (a + (j + 1)))


def noncentral_f(x: mpf, dfnum: mpf, dfden: mpf, nonc: mpf) -> Tails:
    u, v, a, b = dfnum * x, dfden, dfnum / 2, dfden / 2
    y = u / (u + v)
    drop = y**a * (v / (u + v)) ** b * mp.exp(lgamma(a + b) - lgamma(a + 1) - lgamma(b))
    return poisson_mixture(
        nonc / 2, lambda j: beta(u, v, a + j, b), drop, lambda j: y * (a + b + j) / (a + (j + 1))
    )


@cache
def power_sum(start: mpf, a: mpf) -> mpf:
    """Sum n**-a from n = start on, by the Euler-Maclaurin formula."""
    n = max(start, mpf(200))
    total = mp.fsum(mpf(j) ** -a for j in range(int(start), 200))
    total += n**-a * (n / (a - 1) + 0.5)
    term = a * n ** (-a - 1) / 2
    for j in range(2, 80, 2):
        total += mp.bernoulli(j) * term
        term *= (a + j - 1) * (a + j) / ((j + 1) * (j + 2) * n * n)
    return total


def zipf(k: mpf, a: mpf) -> Tails:
    """Conditioned on fitting int64."""
    whole, rest, overflow = (power_sum(mpf(start), a) for start in (1, k + 1, 2**63))
    return (whole - rest) / (whole - overflow), (rest - overflow) / (whole - overflow)


def log_series(k: mpf, p: mpf) -> Tails:
    """The upper tail is the integral of t**k / (1 - t) from 0 to p, over -log(1 - p)."""
    y = 1 - p
    if y < 0.5 and k * y < 20:
        terms = (-mp.binomial(k, j) * (-y) ** j / j for j in range(1, int(min(k, 160)) + 1))
        lower = (mp.harmonic(k) - mp.fsum(terms)) / -mp.log(y)
        return lower, 1 - lower
    upper = p ** (k + 1) / beta_fraction(p, k + 1, mp.zero) / -mp.log(y)
    return 1 - upper, upper


def hypergeometric(k: mpf, good: mpf, bad: mpf, n: mpf) -> Tails:
    if k + 0.5 > n * good / (good + bad):
        good, bad, k, side = bad, good, n - k - 1, -1
    else:
        side = 1
    term = mp.binomial(good, k) * mp.binomial(bad, n - k) / mp.binomial(good + bad, n)
    p = mp.zero
    while term > p * TOL:
        p += term
        term *= k * (bad - n + k) / ((good - k + 1) * (n - k + 1))
        k -= 1
    return (p, 1 - p)[::side]


def bent(y: mpf, xi: mpf) -> mpf:
    return mp.expm1(xi * y) / xi if xi else y


def owen(h: mpf, a: mpf) -> mpf:
    """Owen's T, by his series in the slope."""
    if a > 1:
        outer, inner = mp.ncdf(-h), mp.ncdf(-a * h)
        return (outer + inner) / 2 - outer * inner - owen(a * h, 1 / a)
    y, total = h * h / 2, mp.atan(a)
    mass, beyond, power = mp.exp(-y), -mp.expm1(-y), a
    for j in count():
        total -= power * beyond / (2 * j + 1)
        mass, power = mass * y / (j + 1), -power * a * a
        beyond -= mass
        if abs(power) * beyond < 2**16 * mp.eps:
            return total / (2 * mp.pi)


def skew_normal(x: mpf, a: mpf) -> Tails:
    if a < 0:
        return skew_normal(-x, -a)[::-1]
    depth = x * x * (1 + a * a) / 2
    with mp.extradps(min(int(depth / 2), 400)):
        # Past a depth of 800 the thin tail is below every double, and only its order matters.
        thin = mp.ncdf(-abs(x)) - 2 * owen(abs(x), a) if depth < 800 else mp.exp(-depth) / 1e9
        if x < 0:
            return thin, 1 - thin
        return mp.erf(x / mp.sqrt(2)) + thin, 2 * mp.ncdf(-x) - thin


@cache
def beta_binomial_sums(n: mpf, a: mpf, b: mpf) -> tuple[list[mpf], list[mpf]]:
    masses = [mp.one]
    for k in range(int(n)):
        masses.append(masses[-1] * (n - k) * (a + k) / ((k + 1) * (b + (n - k - 1))))
    return list(accumulate(masses)), list(accumulate(masses[::-1]))[::-1]


def beta_binomial(k: mpf, n: mpf, a: mpf, b: mpf) -> Tails:
    if n > 10**5:  # whole shapes can swap roles with the counts
        return beta_binomial(a - 1, a + b - 1, k + 1, n - k)[::-1]
    lower, upper = beta_binomial_sums(n, a, b)
    return lower[int(k)] / lower[-1], upper[int(k) + 1] / lower[-1]


def skellam(k: mpf, first: mpf, second: mpf) -> Tails:
    if k < 0:
        return skellam(-k - 1, second, first)[::-1]
    return noncentral_chi_square(2 * first, 2 * k + 2, 2 * second)[::-1]
