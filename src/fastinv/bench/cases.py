"""The one list of benchmark cases."""

import importlib
import re
from pathlib import Path

from .harness import Case

# What `--quick` times when it is given no filter.
HEADLINES = (
    r"million/(random|normal|exponential|gamma\(2|beta\(2|poisson\(7|binomial\(4)"
    r"|scalar/exponential|ppf/normal|from_cdf draws|sample K=1000$|top-p 0.9 V=49"
)


def all_cases(pattern: str = "") -> list[Case]:
    """Return the cases whose name this regular expression is found in, by group."""
    # Each `*_cases.py` lists its own. They load here, since they import scipy.stats, which is slow.
    names = sorted(path.stem for path in Path(__file__).parent.glob("*_cases.py"))
    names.sort(key=lambda name: name != "named_cases")
    modules = [importlib.import_module(f".{name}", __package__) for name in names]
    cases = [case for module in modules for case in module.cases()]
    groups = list(dict.fromkeys(case.name.partition("/")[0] for case in cases))
    cases.sort(key=lambda case: groups.index(case.name.partition("/")[0]))
    return [case for case in cases if re.search(pattern, case.name)]
