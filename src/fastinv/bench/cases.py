"""The one list of benchmark cases."""

import re

from .harness import Case

# What `--quick` times when it is given no filter.
HEADLINES = (
    r"million/(random|normal|exponential|gamma\(2|beta\(2|poisson\(7|binomial\(4)"
    r"|scalar/exponential|ppf/normal|from_cdf draws|sample K=1000$|top-p 0.9 V=49"
)


def all_cases(pattern: str = "") -> list[Case]:
    """Return the cases whose name this regular expression is found in, by group."""
    from . import custom_cases, named_cases  # they import scipy.stats, which is slow

    cases = [*named_cases.cases(), *custom_cases.cases()]
    groups = list(dict.fromkeys(case.name.partition("/")[0] for case in cases))
    cases.sort(key=lambda case: groups.index(case.name.partition("/")[0]))
    return [case for case in cases if re.search(pattern, case.name)]
