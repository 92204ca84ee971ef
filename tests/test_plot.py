"""What the plots draw, read back from their artists."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import stats

import fastinv as fi

Z = fi.Normal()


@pytest.fixture(autouse=True)
def headless():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def test_a_million_draws_lie_under_their_density():
    ax = fi.plot.histogram(fi.Exponential(2), 1_000_000, rng=0)
    heights, edges, _ = ax.patches[0].get_data()
    expected = 1e6 * np.diff(stats.expon.cdf(edges, scale=2))
    assert np.all(abs(1e6 * heights * np.diff(edges) - expected) < 4.5 * np.sqrt(expected))
    x, density = ax.lines[0].get_data()
    assert_allclose(density, np.exp(-x / 2) / 2)


def test_a_cut_off_tail_does_not_inflate_the_histogram():
    heights, edges, _ = fi.plot.histogram(fi.Cauchy(), rng=0).patches[0].get_data()
    assert_allclose(heights @ np.diff(edges), 2 / np.pi * np.arctan(edges[-1]), atol=0.003)
    assert edges[-1] < 20


def test_atoms_are_bars():
    ax = fi.plot.histogram(fi.Categorical([0.5, 0.3, 0.2]), rng=0)
    assert_allclose([bar.get_height() for bar in ax.patches], [0.5, 0.3, 0.2], atol=0.006)
    density, atoms = fi.plot.histogram(Z.clip(0), rng=0).figure.axes
    assert_allclose(atoms.lines[0].get_xydata(), [[0, 0.5]])
    assert_allclose(density.patches[0].get_data()[0].max(), 0.4, atol=0.04)


def test_crowded_atoms_are_binned():
    ax = fi.plot.histogram((1000 * Z).round(), rng=0)
    x, density = ax.lines[0].get_data()
    assert_allclose(density, stats.norm.pdf(x, 0, 1000), rtol=0.01)


def test_inversion_goes_across_and_down():
    paths = fi.plot.inversion(fi.Exponential()).lines[1::2]
    for u, path in zip([0.1, 0.3, 0.5, 0.7, 0.9], paths, strict=True):
        assert_allclose(path.get_xydata()[1:], [[-np.log1p(-u), u], [-np.log1p(-u), 0]])


def area(band):
    x, y = band.get_paths()[0].vertices.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def test_bands_of_equal_probability_have_equal_areas():
    shapes = fi.plot.change_of_variables(Z, lambda x: np.exp(x / 2), 6).collections
    for side in (shapes[0::4], shapes[1::4]):
        assert_allclose([area(band) for band in side], area(side[2]), rtol=0.02)


def test_chosen_bands_show_their_probabilities():
    ax = fi.plot.change_of_variables(Z, np.exp, [(-1.2, -0.7), (0.8, 1.3)])
    assert [text.get_text() for text in ax.get_legend().texts] == ["P = 0.127", "P = 0.115"]


def test_pit_histogram():
    ax = fi.plot.pit_histogram(Z, [-1, 1, 2, 3], bins=2)
    assert [bar.get_height() for bar in ax.containers[0]] == [0.5, 1.5]


def test_each_plot_draws_on_the_axes_given():
    figure, axes = pyplot.subplots(4)
    assert fi.plot.histogram(Z**2, 100, ax=axes[0]) is axes[0]
    assert fi.plot.inversion(Z.round(), ax=axes[1]) is axes[1]
    assert fi.plot.change_of_variables(Z, np.square, ax=axes[2]) is axes[2]
    assert fi.plot.pit_histogram(Z, [0.5], ax=axes[3]) is axes[3]
    figure.canvas.draw()
    assert pyplot.get_fignums() == [figure.number]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: fi.plot.histogram(fi.Normal([0, 1])), "scalar parameters"),
        (lambda: fi.plot.histogram(Z, 0), "size and bins"),
        (lambda: fi.plot.inversion(Z, [0, 0.5]), "between 0 and 1"),
        (lambda: fi.plot.change_of_variables(Z, np.floor), "density"),
        (lambda: fi.plot.change_of_variables(Z, np.exp, [(1, 0)]), "bands"),
    ],
)
def test_refusals(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


def test_missing_matplotlib_says_what_to_install():
    code = "import sys; sys.modules['matplotlib'] = None; import fastinv; fastinv.plot"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install matplotlib" in result.stderr


def test_a_distant_light_mode_is_shown():
    Z = fi.Normal()
    low, high = fi.plot.histogram(fi.Mixture([Z - 30, Z, Z + 30], [3, 94, 3]), 1000, 0).get_xlim()
    assert low < -31 and high > 31


@pytest.mark.parametrize("unit", [0.01, 1, 3])
def test_crowded_atoms_make_no_spikes(unit):
    X = fi.Categorical(np.ones(333), values=unit * np.arange(333))
    (curve,) = fi.plot.histogram(X, 1000, 0).lines
    np.testing.assert_allclose(curve.get_ydata()[:-1], 1 / (333 * unit))
