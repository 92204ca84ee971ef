"""Check that each contender is right, then time them in turn."""

import pickle
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .._calibration import pit
from .._distribution import Distribution

Call = Callable[[], Any]
# Returns what is wrong with a contender's output, or None.
Check = Callable[[Call], str | None]
Law = Distribution | Check
Contest = tuple[Mapping[str, Call | None], Law | Mapping[str, Law]]
Times = dict[str, list[float]]  # seconds a call, round by round

_ROUNDS, _LEAST_ROUNDS = 25, 3  # aimed at, and needed for a median
_TOO_SHORT_TO_TIME = 1e-4  # seconds; one such call is mostly cache misses
_LEAST_P_VALUE = 1e-7  # of a right sampler, in thousands of checks
# A new process takes about a quarter of a second to start, so a cold case has few rounds.
_COLD_ROUNDS_A_SECOND = 25
_FIRST_CALL = "from fastinv.bench.harness import _time_first_call; _time_first_call()"


@dataclass(frozen=True)
class Case:
    """A row of the benchmark, which is set up only when it is run.

    Parameters
    ----------
    name : str
    draws : int
        The number that one call makes.
    prepare : callable
        Returns the contenders, with None for a peer that is absent, and their law.
    cold : bool
        Time each contender's first call in a new process. `prepare` must then pickle, and draw
        nothing from fastinv.
    note : str
        How a peer is set up, if `peers.SET_UP` does not say.

    Examples
    --------
    >>> calls = {"mine": lambda: fi.Normal().sample(100, rng=0), "absent": None}
    >>> case = fi.bench.Case("normal", 100, lambda: (calls, lambda call: None))
    >>> list(case.run(seconds=0.001).ns)
    ['mine']
    """

    name: str
    draws: int
    prepare: Callable[[], Contest]
    cold: bool = False
    note: str = ""

    def run(self, seconds: float = 0.2) -> "Comparison":
        """Check the contenders, and time each for about `seconds`."""
        contenders, law = self.prepare()
        present = {name: call for name, call in contenders.items() if call}
        time_all = self._time_cold if self.cold else _alternate
        result = _compare(present, law, self.draws, self.name, partial(time_all, seconds=seconds))
        return replace(result, note=self.note)

    def _time_cold(self, contenders: Mapping[str, Call], seconds: float) -> Times:
        times: Times = {who: [] for who in contenders}
        for _ in range(max(_LEAST_ROUNDS, round(seconds * _COLD_ROUNDS_A_SECOND))):
            for who, rounds in times.items():
                command, job = [sys.executable, "-c", _FIRST_CALL], (self.prepare, who)
                printed = subprocess.check_output(command, input=pickle.dumps(job))
                rounds.append(float(printed.split()[-1]))
        return times


def _time_first_call() -> None:
    prepare, who = pickle.load(sys.stdin.buffer)
    print(timeit.timeit(prepare()[0][who], number=1))


@dataclass(frozen=True)
class Comparison:
    """Median ns a draw, and interquartile range over that median, for each right contender.

    Attributes
    ----------
    name : str
    subject : str
        The contender that the others are compared with.
    ns, spread : dict from contender to float
    faults : dict from contender to str
        What is wrong with each that was not timed.
    note : str

    Examples
    --------
    >>> fi.bench.Comparison("normal", "mine", {"mine": 2.0, "peer": 7.0}, {}, {}).ratio
    3.5
    """

    name: str
    subject: str
    ns: dict[str, float]
    spread: dict[str, float]
    faults: dict[str, str]
    note: str = ""

    @property
    def best_peer(self) -> str | None:
        """The name of the fastest contender besides the subject."""
        peers = [name for name in self.ns if name != self.subject]
        return min(peers, key=self.ns.__getitem__, default=None)

    @property
    def ratio(self) -> float | None:
        """How many times faster the subject is than the best of the others."""
        if self.best_peer is None or self.subject not in self.ns:
            return None
        return self.ns[self.best_peer] / self.ns[self.subject]

    def __str__(self) -> str:
        parts = [f"{name} {digits(ns)} ns ±{self.spread[name]:.0%}" for name, ns in self.ns.items()]
        parts += [f"{name} not timed: {fault}" for name, fault in self.faults.items()]
        ratio = f"{digits(self.ratio)}x" if self.ratio else "-"
        return f"{self.name:46} {ratio:>7}  {', '.join(parts)}"


def digits(x: float) -> str:
    return f"{x:,.0f}" if x >= 100 else f"{x:.3g}"


def compare(
    contenders: Mapping[str, Call],
    law: Law | Mapping[str, Law],
    *,
    draws: int | None = None,
    name: str = "comparison",
    seconds: float = 0.2,
) -> Comparison:
    """Time calls that take no argument and return draws. The first is the subject.

    Parameters
    ----------
    contenders : mapping from name to call
        One whose output does not follow `law` is reported and not timed.
    law : Distribution or check, or a mapping with one for each contender
        A check takes a call, and returns what is wrong with its output, or None.
    draws : int, optional
        The number that a call makes, by default the size of the subject's output.
    name : str
    seconds : float
        About how long each contender is timed.

    Examples
    --------
    >>> rng = fi.default_rng(0)
    >>> calls = {"right": lambda: rng.random(9999), "wrong": lambda: rng.random(9999) ** 2}
    >>> list(fi.bench.compare(calls, fi.Uniform(), seconds=0.001).faults)
    ['wrong']
    """
    if not contenders:
        raise ValueError("contenders must hold at least one call")
    draws = draws or int(np.size(np.asarray(next(iter(contenders.values()))())))
    return _compare(contenders, law, draws, name, partial(_alternate, seconds=seconds))


def _compare(
    contenders: Mapping[str, Call],
    law: Law | Mapping[str, Law],
    draws: int,
    name: str,
    time_all: Callable[[Mapping[str, Call]], Times],
) -> Comparison:
    faults = {who: fault for who, call in contenders.items() if (fault := fault_of(who, call, law))}
    times = time_all({who: call for who, call in contenders.items() if who not in faults})
    medians = {who: statistics.median(times[who]) for who in times}
    return Comparison(
        name,
        next(iter(contenders)),
        ns={who: medians[who] * 1e9 / draws for who in times},
        spread={
            who: float(np.ptp(np.percentile(times[who], [25, 75]))) / medians[who] for who in times
        },
        faults=faults,
    )


def fault_of(who: str, call: Call, law: Law | Mapping[str, Law]) -> str | None:
    own = law[who] if isinstance(law, Mapping) else law
    try:
        return (follows(own) if isinstance(own, Distribution) else own)(call)
    except Exception as error:  # a peer's bug must not end a long run
        return f"it raised {error!r}"


def _alternate(contenders: Mapping[str, Call], seconds: float) -> Times:
    """Let the contenders take turns, so that a slow spell of the machine hits everyone."""
    timers = {who: timeit.Timer(call) for who, call in contenders.items()}
    calls = {}
    for who, timer in timers.items():
        once = timer.timeit(1)
        once = timer.timeit(20) / 20 if once < _TOO_SHORT_TO_TIME else once
        calls[who] = max(1, round(seconds / _ROUNDS / once))
    times: Times = {who: [] for who in timers}
    deadline = time.perf_counter() + seconds * len(timers)
    while any(
        len(rounds) < _LEAST_ROUNDS or time.perf_counter() < deadline for rounds in times.values()
    ):
        for who, timer in timers.items():
            times[who].append(timer.timeit(calls[who]) / calls[who])
    return times


def follows(law: Distribution, wanted: int = 20_000, seconds: float = 0.2) -> Check:
    """Test the probability integral transform of up to `wanted` draws for uniformity."""

    def check(call: Call) -> str | None:
        from scipy.stats import kstest

        deadline = time.perf_counter() + seconds
        outputs = [np.array(call(), dtype=np.float64)]
        while len(outputs) * outputs[0].size < wanted and time.perf_counter() < deadline:
            outputs.append(np.array(call(), dtype=np.float64))
        x = (
            np.stack(outputs)
            if law.shape
            else np.concatenate([x.ravel()[:wanted] for x in outputs])
        )
        if np.isnan(x).any():
            return "it drew NaN"
        p_value = kstest(pit(law, x, rng=0).ravel()[:wanted], "uniform").pvalue
        return None if p_value > _LEAST_P_VALUE else f"wrong law (p = {p_value:.1g})"

    return check


def matches(expected: Any) -> Check:
    """Compare a function's values with known ones, loosely: this is no test of accuracy."""

    def check(call: Call) -> str | None:
        close = np.isclose(np.asarray(call()), expected, rtol=1e-6, atol=1e-9)
        return None if close.all() else f"{np.count_nonzero(~close)} wrong values"

    return check


def estimates(expected: float, within: float) -> Check:
    """Compare a program's estimate with its known value."""

    def check(call: Call) -> str | None:
        found = float(call())
        return None if abs(found - expected) <= within else f"it found {found:g}, not {expected:g}"

    return check


def follows_as(law: Distribution, view: Callable[[Any], Any]) -> Check:
    """As `follows`, for output that `view` turns into draws of the law, such as a marginal."""
    return lambda call: follows(law)(lambda: view(call()))
