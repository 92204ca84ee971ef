"""The manual's snippets and the examples run, and the manual's links lead somewhere."""

import doctest
import inspect
import pickle
import re
import runpy
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest

import fastinv as fi
from fastinv._families.base import FAMILIES, Family

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
OPTIONAL = ("dask", "numba", "torch", "transformers")
matplotlib.use("agg")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for snippet in re.findall(
        r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    ):
        for package in OPTIONAL:
            if re.search(rf"^(import|from) .*\b{package}\b", snippet, re.MULTILINE):
                pytest.importorskip(package)
        exec(compile(snippet, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)[^)]*\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_names_everything_public():
    words = set(re.findall(r"\w+", (ROOT / "docs/api.md").read_text("utf-8")))
    assert set(fi.__all__) - words == set()


@pytest.mark.parametrize(("name", "least"), [("basket_option", 100), ("queue_designs", 5)])
def test_examples_save_variance(name, least, capsys):
    runpy.run_path(str(ROOT / f"examples/{name}.py"))
    assert int(re.search(r"Variance divided by (\d+)", capsys.readouterr().out)[1]) >= least


def test_the_example_of_functions_of_variables_holds(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["example", str(tmp_path / "plots.png")])
    runpy.run_path(str(ROOT / "examples/functions_of_variables.py"), run_name="__main__")
    assert "0.035" in capsys.readouterr().out
    assert (tmp_path / "plots.png").read_bytes().startswith(b"\x89PNG")


def documented():
    """Yield the public laws and their tools, and each public method under the class that has it."""
    laws = [getattr(fi, name) for name in fi.__all__ if name != "TARGET"]
    owners = [each for each in laws if isinstance(each, type) and issubclass(each, Family)]
    yield from ((each.__name__, each) for each in (*owners, fi.pit, fi.calibration))
    for owner in (fi.Distribution, fi.Continuous, fi.Discrete, fi.Joint, fi.Dirichlet):
        yield owner.__name__, owner
        methods = inspect.getmembers(owner, inspect.isroutine)
        for name, method in methods:
            if not name.startswith("_") and name in vars(owner) and callable(method):
                yield f"{owner.__name__}.{name}", method
    for name in ("histogram", "inversion", "change_of_variables", "pit_histogram"):
        yield f"plot.{name}", getattr(fi.plot, name)


@pytest.mark.parametrize(
    ("name", "thing"), list(documented()), ids=[name for name, _ in documented()]
)
def test_a_docstring_has_an_example_that_holds(name, thing):
    examples = doctest.DocTestParser().get_doctest(
        thing.__doc__, {"fi": fi, "np": np}, name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(examples)
    plt.close("all")
    assert attempted > failed == 0


def test_a_class_shows_its_source_and_pickles_by_its_public_name():
    for name in [*FAMILIES, "Distribution", "Joint", "Dirichlet", "Calibration"]:
        cls = getattr(fi, name)
        lines = Path(inspect.getsourcefile(cls)).read_text("utf-8")  # getsource parses it each time
        assert f"class {name}(" in lines
        assert pickle.loads(pickle.dumps(cls)) is cls
        assert b"fastinv._" not in pickle.dumps(cls)
    assert inspect.getsource(fi.GEV).startswith("class GEV(")
