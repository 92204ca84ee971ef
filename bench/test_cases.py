"""The cases of `fastinv bench` under pytest-benchmark, one group a case."""

import functools

import pytest

from fastinv.bench import all_cases, harness, peers

# pytest-benchmark repeats a call in one process, so it cannot time a cold case.
CASES = {case.name: case for case in all_cases() if not case.cold}
MOST_CONTENDERS = 6  # their names are known only once a case is prepared
peers.use_threads(1)


@functools.lru_cache(maxsize=1)
def prepared(name):
    return CASES[name].prepare()


@pytest.mark.parametrize("place", range(MOST_CONTENDERS))
@pytest.mark.parametrize("name", CASES)
def test_speed(benchmark, name, place):
    contenders, law = prepared(name)
    present = [who for who, call in contenders.items() if call]
    assert len(present) <= MOST_CONTENDERS
    if place >= len(present):
        pytest.skip(f"there are {len(present)} contenders")
    who = present[place]
    fault = harness.fault_of(who, contenders[who], law)
    if fault and place > 0:
        pytest.skip(f"{who}: {fault}")
    assert fault is None
    benchmark.name, benchmark.group, benchmark.extra_info["draws"] = who, name, CASES[name].draws
    benchmark(contenders[who])
