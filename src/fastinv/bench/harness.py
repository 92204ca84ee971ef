"""Check that each contender is right, then time them in turn."""

import statistics
import time
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._calibration import pit
from .._distribution import Distribution

Call = Callable[[], Any]
# Returns what is wrong with a contender's output, or None.
Check = Callable[[Call], str | None]
Law = Distribution | Check
Contest = tuple[Mapping[str, Call | None], Law | Mapping[str, Law]]


@dataclass(frozen=True)
class Case:
    """`prepare` returns the contenders, with None for a peer that is absent, and their law."""

    name: str
    draws: int
    prepare: Callable[[], Contest]

    def run(self, seconds: float = 0.2) -> "Comparison":
        contenders, law = self.prepare()
        present = {name: call for name, call in contenders.items() if call}
        return compare(present, law, draws=self.draws, name=self.name, seconds=seconds)


@dataclass(frozen=True)
class Comparison:
    """Median ns a draw, and interquartile range over that median, for each right contender."""

    name: str
    subject: str
    ns: dict[str, float]
    spread: dict[str, float]
    faults: dict[str, str]

    @property
    def best_peer(self) -> str | None:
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

    One whose output does not follow `law` is reported and not timed; a mapping gives each its own
    law. `draws` is the number that a call makes, by default the size of the subject's output. Each
    is timed for about `seconds`.
    """
    if not contenders:
        raise ValueError("contenders must hold at least one call")
    subject = next(iter(contenders))
    draws = draws or int(np.size(np.asarray(contenders[subject]())))
    faults = {who: fault for who, call in contenders.items() if (fault := fault_of(who, call, law))}
    timers = {who: timeit.Timer(call) for who, call in contenders.items() if who not in faults}
    times = _alternate(timers, seconds)
    medians = {who: statistics.median(times[who]) for who in times}
    return Comparison(
        name,
        subject,
        ns={who: medians[who] * 1e9 / draws for who in times},
        spread={
            who: float(np.ptp(np.percentile(times[who], [25, 75]))) / medians[who] for who in times
        },
        faults=faults,
    )


def fault_of(who: str, call: Call, law: Law | Mapping[str, Law]) -> str | None:
    own = law[who] if isinstance(law, Mapping) else law
    return (follows(own) if isinstance(own, Distribution) else own)(call)


def _alternate(timers: dict[str, timeit.Timer], seconds: float) -> dict[str, list[float]]:
    """Return seconds a call, round by round, so that a slow spell of the machine hits everyone."""
    calls = {}
    for who, timer in timers.items():
        once = timer.timeit(1)
        once = timer.timeit(20) / 20 if once < 1e-4 else once
        calls[who] = max(1, round(seconds / 25 / once))
    times: dict[str, list[float]] = {who: [] for who in timers}
    deadline = time.perf_counter() + seconds * len(timers)
    while any(len(rounds) < 3 or time.perf_counter() < deadline for rounds in times.values()):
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
        return None if p_value > 1e-7 else f"wrong law (p = {p_value:.1g})"

    return check


def matches(expected: Any) -> Check:
    """Compare a function's values with known ones, loosely: this is no test of accuracy."""

    def check(call: Call) -> str | None:
        close = np.isclose(np.asarray(call()), expected, rtol=1e-6, atol=1e-9)
        return None if close.all() else f"{np.count_nonzero(~close)} wrong values"

    return check
