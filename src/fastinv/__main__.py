"""The command line: `fastinv bench`."""

import argparse
import re
import sys
from pathlib import Path

from . import __version__
from .bench import Case, Comparison, all_cases, peers, report
from .bench.cases import HEADLINES


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="fastinv")
    top.add_argument("--version", action="version", version=__version__)
    bench = top.add_subparsers(required=True, dest="command").add_parser(
        "bench", help="time fastinv beside the peers that are installed"
    )
    bench.add_argument("filter", nargs="?", help="a regular expression found in the cases' names")
    bench.add_argument(
        "--quick", action="store_true", help="time briefly, and only headline cases unless filtered"
    )
    bench.add_argument("--list", action="store_true", help="print the cases' names and stop")
    bench.add_argument("--threads", type=int, default=1, help="for every contender (default 1)")
    bench.add_argument("--json", type=Path, metavar="FILE", help="write the results as JSON")
    bench.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the ratios (needs matplotlib)"
    )
    return top


def run_with_progress(cases: list[Case], seconds: float, results: list[Comparison]) -> None:
    for done, case in enumerate(cases):
        if sys.stderr.isatty():
            bar = "#" * (20 * done // len(cases))
            print(f"[{bar:20}] {done}/{len(cases)} {case.name}", end="\r", file=sys.stderr)
        results.append(case.run(seconds))
        if sys.stderr.isatty():
            print("\x1b[K", end="", file=sys.stderr, flush=True)
        print(results[-1], flush=True)


def main(argv: list[str] | None = None) -> int:
    arguments = parser()
    options = arguments.parse_args(argv)
    try:
        cases = all_cases(options.filter or (HEADLINES if options.quick else ""))
    except re.error as error:
        arguments.error(f"the filter is not a regular expression: {error}")
    if not cases:
        arguments.error(f"no case matches {options.filter!r}; `fastinv bench --list` names them")
    if options.threads < 1:
        arguments.error(f"--threads must be >= 1, but is {options.threads}")
    if options.plot and not peers.optional("matplotlib"):
        arguments.error("--plot needs matplotlib")
    if options.plot and options.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        arguments.error(f"--plot must end in .png, .svg or .pdf, but is {options.plot}")
    for path in (options.json, options.plot):
        if path and (path.is_dir() or not path.parent.is_dir()):
            arguments.error(f"cannot write a file at {path}")
    if options.list:
        print(*(case.name for case in cases), sep="\n")
        return 0

    peers.use_threads(options.threads)
    machine = report.describe_machine(options.threads)
    print(", ".join(f"{key}: {value}" for key, value in machine.items()))
    print(f"{'case':46} {'speed':>7}  median time a draw ± interquartile range")
    results: list[Comparison] = []
    try:
        run_with_progress(cases, 0.05 if options.quick else 0.2, results)
    except KeyboardInterrupt:
        print(f"\nStopped after {len(results)} of {len(cases)} cases.", file=sys.stderr)
    if options.json:
        options.json.write_text(report.as_json(machine, results))
    if options.plot:
        report.save_chart(machine, results, options.plot)
    return int(len(results) < len(cases) or any(r.subject in r.faults for r in results))


if __name__ == "__main__":
    sys.exit(main())
