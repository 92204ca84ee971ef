"""The one list of benchmark cases."""

import importlib
import re
from pathlib import Path

from .harness import Case

# What `--quick` times when it is given no filter, and what a chart calls each.
LABELS = {
    "million/random()": "A million uniforms",
    "million/normal(1, 2)": "A million normal draws",
    "million/exponential(2)": "A million exponential draws",
    "million/gamma(2.5, 2)": "A million gamma draws",
    "million/beta(2, 5.5)": "A million beta draws",
    "million/poisson(7.5)": "A million Poisson draws",
    "million/binomial(40, 0.3)": "A million binomial draws",
    "scalar/exponential(2)": "One exponential draw",
    "ppf/normal": "Normal quantiles",
    "numeric/from_cdf draws": "Draws from your own CDF",
    "categorical/sample K=1000": "Draws from 1,000 weights",
    "tokens/rows, top-p 0.9": "One token, with top-p",
}
HEADLINES = f"^({'|'.join(map(re.escape, LABELS))})$"


def all_cases(pattern: str = "") -> list[Case]:
    """Return the cases whose name this regular expression is found in, by group.

    Parameters
    ----------
    pattern : str
        By default, every case.

    Examples
    --------
    >>> [case.name for case in fi.bench.all_cases("^million/normal")]
    ['million/normal(1, 2)']
    """
    # Each `*_cases.py` lists its own. They load here, since they import scipy.stats, which is slow.
    names = sorted(path.stem for path in Path(__file__).parent.glob("*_cases.py"))
    names.sort(key=lambda name: name != "named_cases")
    modules = [importlib.import_module(f".{name}", __package__) for name in names]
    cases = [case for module in modules for case in module.cases()]
    groups = list(dict.fromkeys(case.name.partition("/")[0] for case in cases))
    cases.sort(key=lambda case: groups.index(case.name.partition("/")[0]))
    return [case for case in cases if re.search(pattern, case.name)]
