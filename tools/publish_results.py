"""Rewrite the tables of docs/performance.md, and the chart: ``publish_results.py RESULTS.json``."""

import itertools
import json
import re
import sys
from pathlib import Path

from fastinv.bench import Comparison
from fastinv.bench.cases import HEADLINES
from fastinv.bench.harness import digits
from fastinv.bench.report import save_chart

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- tools/publish_results.py writes the rest of this page. -->"
GROUPS = {
    "million": "A million draws a call",
    "scalar": "One draw a call",
    "100": "100 draws a call",
    "arrays": "Arrays of 100,000 parameter sets",
    "changing": "New parameters at every call",
    "ways": "Other ways in",
    "threads": "Two threads, ten million draws",
    "ppf": "Quantiles",
    "cdf": "CDFs",
    "numeric": "Custom distributions",
    "transforms": "Transforms and flows",
    "categorical": "Categorical draws",
    "tokens": "Tokens",
}


def row(result: Comparison) -> str:
    peer, ratio = result.best_peer, digits(result.ratio or 0)
    cells = [
        result.name.partition("/")[2],
        digits(result.ns["fastinv"]),
        digits(result.ns["numpy"]) if "numpy" in result.ns else "",
        f"{peer} {digits(result.ns[peer])}" if peer not in (None, "numpy") else "",
        "" if peer is None else ratio if (result.ratio or 0) >= 1 else f"**{ratio}**",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    data = json.loads(Path(sys.argv[1]).read_text())
    fields = ("name", "subject", "ns", "spread", "faults")
    results = [Comparison(*(item[field] for field in fields)) for item in data["results"]]
    groups = {
        key: list(members)
        for key, members in itertools.groupby(results, lambda r: r.name.partition("/")[0])
    }
    lines = [MARK, "", ", ".join(f"{key}: {value}" for key, value in data["machine"].items())]
    for key, title in GROUPS.items():
        lines += ["", f"### {title}", "", "| case | fastinv | numpy | faster peer | ratio |"]
        lines += ["|---|--:|--:|--:|--:|", *map(row, groups.pop(key))]
    if groups:
        raise SystemExit(f"GROUPS lacks {', '.join(groups)}")
    page = DOCS / "performance.md"
    page.write_text(page.read_text().partition(MARK)[0] + "\n".join(lines) + "\n")
    headlines = [result for result in results if re.search(HEADLINES, result.name)]
    save_chart(data["machine"], headlines, DOCS / "speed.png")


if __name__ == "__main__":
    main()
