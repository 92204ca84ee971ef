"""Write docs/results.md and docs/speed.png from runs of the benchmark for each CPU target.

    FASTINV_ISA=avx512 fastinv bench --quick . --json avx512.json
    FASTINV_ISA=avx2 fastinv bench --quick . --json avx2.json
    python tools/publish_results.py avx512.json avx2.json

A further run for a target replaces the rows that it has, which serves peers that need another
Python or numpy. The chart is of the first target. Copy the README's few figures from the page.
"""

import argparse
import dataclasses
import json
from pathlib import Path

from fastinv.bench import Comparison
from fastinv.bench.cases import LABELS
from fastinv.bench.harness import digits
from fastinv.bench.report import save_chart

TARGETS = {"avx512": "AVX-512", "avx2": "AVX2"}
# In the page's order. Any other group follows, under its own name.
GROUPS = {
    "million": "A million draws a call",
    "scalar": "One draw a call",
    "100": "100 draws a call",
    "programs": "Whole programs",
    "arrays": "Arrays of 100,000 parameter sets",
    "broadcast": "Parameters that broadcast",
    "new": "New parameters at every call",
    "cold": "The first calls in a new process",
    "vectors": "Vector laws",
    "dtypes": "Other dtypes, and bytes",
    "ways": "Other ways in",
    "legacy": "The legacy interface",
    "compiled": "One draw a step in a numba loop",
    "threads": "Two threads, ten million draws",
    "process": "Threads and defaults",
    "rvs million": "Families that numpy lacks, a million draws",
    "rvs arrays": "Families that numpy lacks, arrays of parameters",
    "rvs one": "One value from `rvs`",
    "ppf": "Quantiles",
    "cdf": "CDFs",
    "numeric": "Custom distributions",
    "composed": "Composed laws",
    "transforms": "Transforms and flows",
    "categorical": "Categorical draws",
    "tokens": "Tokens",
}
# Contenders that are fastinv itself, with less to do. Their rows are neither wins nor losses.
OURSELVES = {
    "one thread",
    "standard_normal",
    "no history",
    "fixed settings",
    "five draws",
    "components",
}
INTRODUCTION = """# Benchmark results

`tools/publish_results.py` writes this page from runs of `fastinv bench --json`;
[performance](performance.md) says how the benchmark works. Times are medians, in nanoseconds a
draw, or a run where a row times a program or a set-up. A ratio is the best peer's time over
fastinv's in the same run, and is **bold** where fastinv is slower. A ratio in brackets compares
fastinv with itself, and is neither a win nor a loss. The peers' times are those of the first run,
and they use whatever instructions the CPU has in every run."""


@dataclasses.dataclass
class Run:
    machine: dict[str, object]
    peers: dict[str, str]
    results: dict[str, Comparison]
    versions: dict[str, str] = dataclasses.field(default_factory=dict)  # of rows from another run

    @classmethod
    def read(cls, path: Path) -> "Run":
        data = json.loads(path.read_text("utf-8"))
        fields = [field.name for field in dataclasses.fields(Comparison)]
        results = {row["name"]: Comparison(*map(row.get, fields)) for row in data["results"]}
        return cls(data["machine"], data["peers"], results)

    @property
    def target(self) -> str:
        return TARGETS.get(self.machine["target"], self.machine["target"])


def table(heads: list[str], rows: list[list[str]], align: str = "---") -> list[str]:
    lines = [heads, *rows]
    lines = [" | ".join(cell.replace("|", r"\|") for cell in line) for line in lines]
    first, *others = (f"| {line} |" for line in lines)
    return ["", first, "|---|" + f"{align}|" * (len(heads) - 1), *others]


def own_cells(result: Comparison | None) -> list[str]:
    if result is None:
        return ["", ""]
    if result.subject in result.faults:
        raise SystemExit(f"{result.name} is wrong: {result.faults[result.subject]}")
    ratio = digits(result.ratio) if result.ratio else ""
    if result.best_peer in OURSELVES:
        ratio = f"({ratio})"
    elif ratio and result.ratio < 1:
        ratio = f"**{ratio}**"
    return [digits(result.ns[result.subject]), ratio]


def row(first: Comparison, runs: list[Run]) -> list[str]:
    peer = first.best_peer
    who = f"fastinv, {peer}" if peer in OURSELVES else peer
    return [
        first.name.partition("/")[2] + " †" * bool(runs[0].versions.get(first.name)),
        digits(first.ns["numpy"]) if "numpy" in first.ns else "",
        f"{who} {digits(first.ns[peer])}" if peer not in (None, "numpy") else "",
        *(cell for run in runs for cell in own_cells(run.results.get(first.name))),
    ]


def remarks(results: list[Comparison]) -> list[str]:
    """Return the notes on the peers' set-up, and name each peer that was left out as wrong."""
    notes = [result.note for result in results if result.note]
    notes += [
        f"{who} is left out of `{result.name}`: {fault}."
        for result in results
        for who, fault in result.faults.items()
    ]
    return ["", *(f"- {note}" for note in dict.fromkeys(notes))] if notes else []


def by_target(runs: list[Run]) -> list[Run]:
    """Merge the runs of each target. A row notes the versions that are not those of the first."""
    merged: dict[str, Run] = {}
    for run in runs:
        first = merged.setdefault(run.target, run)
        if first is run:
            continue
        others = [f"{k} {v}" for k, v in run.machine.items() if first.machine.get(k, v) != v]
        first.results |= run.results
        first.peers |= run.peers
        first.versions |= dict.fromkeys(run.results, ", ".join(others))
        first.machine = first.machine | run.machine | first.machine
    return list(merged.values())


def page(runs: list[Run]) -> str:
    lines = [INTRODUCTION, "", "## Machine and peers"]
    facts = [[key, *(str(run.machine.get(key, "")) for run in runs)] for key in runs[0].machine]
    lines += table(["run", *(run.target for run in runs)], facts)
    for versions in dict.fromkeys(filter(None, runs[0].versions.values())):
        lines += ["", f"Rows marked † ran on {versions}, for the sake of their peers."]
    peers = {who: how for run in runs for who, how in run.peers.items()}
    lines += table(["peer", "set-up"], [list(item) for item in peers.items()])
    firsts: dict[str, Comparison] = {}
    for run in runs:
        firsts |= {name: result for name, result in run.results.items() if name not in firsts}
    groups: dict[str, list[Comparison]] = {key: [] for key in GROUPS}
    for name, result in firsts.items():
        groups.setdefault(name.partition("/")[0], []).append(result)
    heads = ["case", "numpy", "faster peer", *(x for run in runs for x in (run.target, "ratio"))]
    for key, results in groups.items():
        if results:
            lines += ["", f"## {GROUPS.get(key, key.capitalize())}"]
            lines += table(heads, [row(result, runs) for result in results], "--:")
            lines += remarks(results)
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("runs", nargs="+", type=Path, metavar="RESULTS.json")
    parser.add_argument("--docs", type=Path, default=Path(__file__).parents[1] / "docs")
    options = parser.parse_args()
    runs = by_target([Run.read(path) for path in options.runs])
    (options.docs / "results.md").write_text(page(runs), "utf-8")
    headlines = [result for name, result in runs[0].results.items() if name in LABELS]
    if headlines:
        save_chart(runs[0].machine, headlines, options.docs / "speed.png")


if __name__ == "__main__":
    main()
