"""Present comparisons: the machine, JSON and a chart."""

import contextlib
import dataclasses
import importlib.metadata
import json
import platform
import re
from pathlib import Path
from typing import Any

from .._driver.threads import usable_cpus
from .._kernels import TARGET
from .cases import LABELS
from .harness import Comparison, digits
from .peers import SET_UP


def describe_machine(threads: int) -> dict[str, Any]:
    cpu_info = Path("/proc/cpuinfo")
    model = cpu_info.exists() and re.search(r"model name\s*: (.*)", cpu_info.read_text())
    versions = {"python": platform.python_version()}
    for package in ("fastinv", "numpy", "scipy", "mkl_random", "numba", "torch", "transformers"):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    cpu = model[1] if model else platform.machine()
    return {"cpu": cpu, "cpus": usable_cpus(), "target": TARGET, "threads": threads, **versions}


def as_json(machine: dict[str, Any], results: list[Comparison]) -> str:
    rows = [dataclasses.asdict(r) | {"best_peer": r.best_peer, "ratio": r.ratio} for r in results]
    present = {who for result in results for who in (*result.ns, *result.faults)}
    peers = {who: how for who, how in SET_UP.items() if who in present}
    return json.dumps({"machine": machine, "peers": peers, "results": rows}, indent=1)


def save_chart(machine: dict[str, Any], results: list[Comparison], path: Path) -> None:
    from matplotlib.figure import Figure

    rows = sorted((r.ratio, LABELS.get(r.name, r.name), r.best_peer) for r in results if r.ratio)
    figure = Figure(figsize=(8, 1.1 + 0.27 * len(rows)), layout="constrained")
    ax = figure.subplots()
    bars = ax.barh(
        [name for _, name, _ in rows],
        [ratio - 1 for ratio, _, _ in rows],
        left=1,
        color=["tab:blue" if ratio >= 1 else "tab:red" for ratio, _, _ in rows],
    )
    labels = [f"{digits(ratio)}x {str(peer).split()[0]}" for ratio, _, peer in rows]  # the library
    ax.bar_label(bars, labels, padding=3)
    ax.set(xscale="log", xlabel="times as fast as the best peer", ymargin=0.01, xmargin=0.3)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_title("{cpu}, {target}, threads: {threads}".format(**machine))
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
