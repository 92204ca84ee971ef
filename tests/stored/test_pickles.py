"""What users stored with a release opens in every later one, and gives the same values."""

import pickle
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from .observations import U, observe

PINS = {
    f"{path.stem}/{name}": pin
    for path in sorted(Path(__file__).parent.glob("release-*.pickle"))
    for name, pin in pickle.loads(path.read_bytes()).items()
}
# 0.1.0 passed over the value whose sf is exactly 0.83, which is 249 of these 300 points. On a step
# either neighbour is within its error bound, and now it is always the lower.
PINS["release-0.1.0/from_samples"][1]["isf"][4] = -0.5902311533371717


def allowed_shift(stored, name):
    """A CDF given with no `sf` is known to 2**-52, which is a wide step far in its upper tail."""
    if name != "isf" or "from_cdf" not in repr(stored):
        return 0
    return abs(stored.isf(U + 2.0**-52) - stored.isf(U - 2.0**-52))


def assert_gives(stored, expected):
    seen = observe(stored)
    assert list(seen) == list(expected)
    for name, value in expected.items():
        assert seen[name].dtype == value.dtype, name
        if value.dtype.kind == "f":
            # Both releases may be off by the bound of 1e-12; a moment is a numerical integral.
            rtol = 1e-9 if name == "mean" else 2e-12
            atol = 1e-14 + allowed_shift(stored, name)
            assert np.all(np.isclose(seen[name], value, rtol, atol, equal_nan=True)), name
        else:
            assert_array_equal(seen[name], value, err_msg=name)


@pytest.mark.parametrize("name", PINS)
def test_a_stored_object_gives_the_same(name):
    data, expected = PINS[name]
    if b"scipy.special._special_ufuncs" in data:  # a callback, by its name in a later SciPy
        pytest.importorskip("scipy.special._special_ufuncs")
    assert_gives(pickle.loads(data), expected)


@pytest.mark.parametrize("group", ["numeric_laws", "composed_laws", "other_objects"])
# To name a ufunc, pickle looks into every module that is loaded, mpmath's deprecated ones too.
@pytest.mark.filterwarnings("ignore:the \\w+ private module is deprecated")
def test_a_new_pickle_names_only_public_things(group):
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools/pin_release.py"))
    for name, made in tool[group]().items():
        data = pickle.dumps(made)
        assert not re.findall(rb"fastinv[\w.]*\._\w+", data), name
        assert_gives(pickle.loads(data), observe(made))
