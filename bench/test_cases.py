"""The cases of `fastinv bench` under pytest-benchmark, one group a case."""

import functools

import pytest

from fastinv.bench import all_cases, harness, peers

CASES = {case.name: case for case in all_cases()}
CONTENDERS = [
    "fastinv",
    "numpy",
    "MKL",
    "SciPy",
    "SciPy alias",
    "SciPy guide",
    "torch",
    "transformers",
    "random",
    "one thread",
    "standard_normal",
]
peers.use_threads(1)


@functools.lru_cache(maxsize=1)
def prepared(name):
    return CASES[name].prepare()


@pytest.mark.parametrize("who", CONTENDERS)
@pytest.mark.parametrize("name", CASES)
def test_speed(benchmark, name, who):
    contenders, law = prepared(name)
    assert set(contenders) <= set(CONTENDERS)
    if not contenders.get(who):
        pytest.skip(f"{who} does not take part")
    fault = harness.fault_of(who, contenders[who], law)
    if fault and who != "fastinv":
        pytest.skip(f"{who}: {fault}")
    assert fault is None
    benchmark.group, benchmark.extra_info["draws"] = name, CASES[name].draws
    benchmark(contenders[who])
