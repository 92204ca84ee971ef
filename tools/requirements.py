"""Print requirements from pyproject.toml: those to `build`, to `run`, or of an extra."""

import sys
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
groups = settings["project"]["optional-dependencies"] | {
    "build": settings["build-system"]["requires"],
    "run": settings["project"]["dependencies"],
}
for name in sys.argv[1:]:
    print(*groups[name], sep="\n")
