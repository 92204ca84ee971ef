"""Imports run one way, and no folder grows past what a reader can take in."""

import re
from collections import defaultdict
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/fastinv"
SOURCES = [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".pyx", ".pxd", ".pyi")]
MOST_MODULES = 25

# A layer may import from itself and from the lines below its own. All else is on top.
LAYERS = [
    "_generator",
    "_tokens",
    "_transforms",
    "_numeric",
    "_categorical",
    "_families",
    "_distribution",
    "_analysis",
    "_driver",
    "bit_generator",
    "_kernels.combinators",
    "_kernels.laws _kernels.tokens",
    "_kernels.engines",
    "_kernels.special _kernels.bits",
    "_kernels.vector",
    "_kernels _types",
]
# The operators of a Distribution load this when they are called.
UPWARD = {("_distribution", "_transforms")}


def layer_of(module):
    """Return the depth and the name of the layer that holds a module."""
    holders = [
        (len(name), depth, name)
        for depth, line in enumerate(LAYERS)
        for name in line.split()
        if f"{module}.".startswith(f"fastinv.{name}.")
    ]
    return max(holders, default=(0, -1, "the top"))[1:]


def imports_of(path):
    package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    pattern = r"^ *from (\.[\w.]*|fastinv[\w.]*) c?import (\([^)]*\)|.*)"
    for module, names in re.findall(pattern, path.read_text("utf-8"), re.MULTILINE):
        for name in re.findall(r"(\w+)(?: as \w+)?", re.sub(r"#.*", "", names)):
            yield f"{resolve_name(module, package)}.{name}"


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_imports_run_downward(path):
    depth, layer = layer_of(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
    reached = {layer_of(module) for module in imports_of(path)}
    upward = {name for level, name in reached if level <= depth and name != layer}
    assert {(layer, name) for name in upward} <= UPWARD


def test_no_folder_is_crowded():
    modules = defaultdict(set)
    for path in [*SOURCES, *ROOT.glob("tests/**/*.py")]:
        modules[path.parent].add(path.stem)
    assert {folder for folder, names in modules.items() if len(names) > MOST_MODULES} == set()


def test_each_package_has_its_folder_of_tests():
    packages = {path.parent.name.strip("_") for path in PACKAGE.glob("*/__init__.py")}
    assert packages <= {path.parent.name for path in ROOT.glob("tests/*/test_*.py")}
