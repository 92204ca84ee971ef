"""The manual's snippets and the examples run, and the manual's links lead somewhere."""

import re
import runpy
from pathlib import Path

import matplotlib
import pytest

import fastinv as fi

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OPTIONAL = ("dask", "numba", "torch", "transformers")
matplotlib.use("agg")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for snippet in re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        for package in OPTIONAL:
            if re.search(rf"^(import|from) .*\b{package}\b", snippet, re.MULTILINE):
                pytest.importorskip(package)
        exec(compile(snippet, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_names_everything_public():
    words = set(re.findall(r"\w+", (ROOT / "docs/api.md").read_text()))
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
