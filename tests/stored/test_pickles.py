"""What users stored with a release opens in every later one, and gives the same values."""

import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from .observations import observe

PINS = {
    f"{path.stem}/{name}": pin
    for path in sorted(Path(__file__).parent.glob("release-*.pickle"))
    for name, pin in pickle.loads(path.read_bytes()).items()
}


def assert_gives(stored, expected):
    seen = observe(stored)
    assert list(seen) == list(expected)
    for name, value in expected.items():
        assert seen[name].dtype == value.dtype, name
        if value.dtype.kind == "f":
            # Both releases may be off by the bound of 1e-12; a moment is a numerical integral.
            rtol = 1e-9 if name == "mean" else 2e-12
            assert_allclose(seen[name], value, rtol=rtol, atol=1e-14, err_msg=name)
        else:
            assert_array_equal(seen[name], value, err_msg=name)


@pytest.mark.parametrize("name", PINS)
def test_a_stored_object_gives_the_same(name):
    data, expected = PINS[name]
    assert_gives(pickle.loads(data), expected)
