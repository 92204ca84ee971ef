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
    """Return every public function, class and method by name, once for each docstring."""
    things = {name: getattr(fi, name) for name in fi.__all__ if name != "TARGET"}
    for module in (fi.random, fi.plot, fi.flows, fi.bench):
        things |= {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
    things = {name: thing for name, thing in things.items() if is_ours(thing)}
    for name, owner in list(things.items()):
        if isinstance(owner, type):
            for member, method in inspect.getmembers(owner, inspect.isroutine):
                is_public = member == "__call__" or not member.startswith("_")
                if is_public and callable(method) and is_ours(method):
                    things[f"{name}.{member}"] = method
    del things["fastinv.bench.Case.run"]  # the class's example runs it
    return list({thing.__doc__: (name, thing) for name, thing in things.items()}.values())


def is_ours(thing):
    """The legacy methods show numpy's own text."""
    numpys = getattr(np.random.RandomState, getattr(thing, "__name__", ""), None)
    is_inherited = numpys is not None and numpys.__doc__ == thing.__doc__
    return (getattr(thing, "__module__", "") or "").startswith("fastinv") and not is_inherited


@pytest.mark.parametrize(("name", "thing"), documented(), ids=[name for name, _ in documented()])
def test_a_docstring_has_parameters_and_an_example_that_holds(name, thing):
    if set(inspect.signature(thing).parameters) - {"self"}:
        assert re.search(r"(Parameters|Attributes)\n *---", thing.__doc__)
    names = {"fi": fi, "np": np}
    examples = doctest.DocTestParser().get_doctest(thing.__doc__, names, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    plt.close("all")
    assert attempted > failed == 0


def test_a_legacy_function_shows_numpys_text():
    assert fi.random.randn.__doc__ == np.random.RandomState.randn.__doc__


def test_a_class_shows_its_source_and_pickles_by_its_public_name():
    public = [getattr(fi, name) for name in sorted(set(fi.__all__) - {"Xoshiro256x16"})]  # compiled
    public += [getattr(fi.flows, name) for name in fi.flows.__all__]
    for cls in filter(inspect.isclass, public):
        lines = Path(inspect.getsourcefile(cls)).read_text("utf-8")  # getsource parses it each time
        assert f"class {cls.__name__}(" in lines
        assert pickle.loads(pickle.dumps(cls)) is cls
        assert b"._" not in pickle.dumps(cls)
    assert inspect.getsource(fi.GEV).startswith("class GEV(")
