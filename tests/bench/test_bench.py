"""The benchmark's checks and reports. No test here asserts a time."""

import json
import os
import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import fastinv as fi
from fastinv.__main__ import main
from fastinv.bench import Case, Comparison, all_cases, compare, report
from fastinv.bench.cases import HEADLINES, LABELS
from fastinv.bench.first_call_cases import RANGES, each_follows, spread, sweeps
from fastinv.bench.harness import estimates, fault_of


def test_a_wrong_sampler_is_reported_and_not_timed():
    rng = np.random.default_rng(0)
    contenders = {
        "mine": lambda: rng.normal(size=20_000).tolist(),
        "wide": lambda: rng.normal(0, 1.15, 20_000),
        "broken": lambda: np.full(20_000, np.nan),
        "failing": lambda: 1 / 0,
    }
    result = compare(contenders, fi.Normal(), seconds=0.001)
    assert list(result.ns) == ["mine"]
    assert "wrong law" in result.faults["wide"]
    assert "NaN" in result.faults["broken"]
    assert "ZeroDivisionError" in result.faults["failing"]
    assert result.ratio is None


def test_the_ratio_is_to_the_best_peer():
    ns = {"mine": 2.0, "slow": 50.0, "fast": 7.0}
    result = Comparison("case", "mine", ns, dict.fromkeys(ns, 0.01), {})
    assert (result.best_peer, result.ratio) == ("fast", 3.5)
    assert "3.5x" in str(result)


def test_the_command_writes_json_and_a_chart(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("FASTINV_NUM_THREADS", "1")
    data, chart = tmp_path / "results.json", tmp_path / "chart.png"
    assert (
        main(["bench", "--quick", "^100/(normal|poisson)", f"--json={data}", f"--plot={chart}"])
        == 0
    )
    written = json.loads(data.read_text())
    assert written["machine"]["target"] == fi.TARGET
    assert [row["name"] for row in written["results"]] == ["100/normal(1, 2)", "100/poisson(7.5)"]
    assert all({"fastinv", "numpy"} <= set(row["ns"]) for row in written["results"])
    assert "PCG64" in written["peers"]["numpy"]
    assert chart.read_bytes().startswith(b"\x89PNG")
    assert "100/poisson(7.5)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing like it"], "no case matches"),
        (["("], "not a regular expression"),
        (["--threads=0"], "--threads"),
        (["--json=missing/folder/x.json"], "cannot write"),
        (["--plot=chart.txt"], "must end in"),
    ],
)
def test_bad_options_are_refused_before_any_timing(arguments, message, capsys):
    with pytest.raises(SystemExit):
        main(["bench", *arguments])
    assert message in capsys.readouterr().err


def test_case_names_are_unique():
    names = [case.name for case in all_cases()]
    assert len(names) == len(set(names))
    assert {case.name for case in all_cases(HEADLINES)} == set(LABELS)


def note_the_process(folder):
    with (folder / str(os.getpid())).open("a") as calls:
        calls.write("x")
    return 1.0


def noting_contest(folder):
    calls = {"mine": partial(note_the_process, folder), "wrong": lambda: 2.0, "absent": None}
    return calls, estimates(1.0, 0.1)


def test_a_cold_case_makes_one_call_in_each_new_process(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])  # so that a child finds this module
    result = Case("case", 1, partial(noting_contest, tmp_path), cold=True, note="how").run(0.01)
    assert (list(result.ns), list(result.faults), result.note) == (["mine"], ["wrong"], "how")
    children = [path for path in tmp_path.iterdir() if path.name != str(os.getpid())]
    assert [path.read_text() for path in children] == ["x"] * 3


@pytest.mark.parametrize("method", RANGES)
def test_new_parameters_range_widely_and_seldom_repeat(method):
    parameters = spread(method, (4096,))
    assert len(set(zip(*parameters, strict=True))) > 4000
    assert max(abs(array).max() / abs(array).min() for array in parameters) > 5


def test_a_sweep_moves_on_and_its_check_sees_a_wrong_law():
    calls, _ = sweeps("gamma", (8, 64), 30)
    sweep, seen = calls["fastinv"], set()
    for _ in range(8):
        sweep()
        seen.update(sweep.latest)
    assert len(seen) == 8 * 64
    assert each_follows("gamma", "fastinv")(sweep) is None
    sweep.draw = lambda shape, scale, size: fi.Gamma(shape, 1.1 * scale).sample(size, 0)
    assert "wrong law" in each_follows("gamma", "fastinv")(sweep)


@pytest.mark.parametrize("case", all_cases("^programs/"), ids=lambda case: case.name)
def test_each_program_finds_its_known_answer(case):
    calls, law = case.prepare()
    assert fault_of("fastinv", calls["fastinv"], law) is None


def test_the_results_of_two_targets_share_a_page(tmp_path, monkeypatch):
    def write(target, ns, faults, numpy="2.6"):
        times = {"fastinv": ns, "numpy": 8.0, "MKL": 2.0}
        results = [
            Comparison("unheard/of", "fastinv", {"fastinv": ns}, {}, faults, "A note."),
            Comparison("million/normal(1, 2)", "fastinv", times, {}, {}),
            Comparison("tokens/long", "fastinv", {"fastinv": 2.0, "no history": 1.0}, {}, {}),
        ]
        machine = {"cpu": "any", "target": target, "threads": 1, "numpy": numpy}
        path = tmp_path / (target + numpy)
        path.write_text(report.as_json(machine, results))
        return str(path)

    def publish(*runs):
        monkeypatch.setattr("sys.argv", ["publish", *runs, f"--docs={tmp_path}"])
        tool = Path(__file__).parents[2] / "tools/publish_results.py"
        runpy.run_path(str(tool), run_name="__main__")
        return (tmp_path / "results.md").read_text("utf-8")

    page = publish(write("avx512", 0.5, {"MKL": "it drew NaN"}), write("avx2", 4.0, {}))
    assert "| case | numpy | faster peer | AVX-512 | ratio | AVX2 | ratio |" in page
    assert "| normal(1, 2) | 8 | MKL 2 | 0.5 | 4 | 4 | **0.5** |" in page
    assert "| long |  | fastinv, no history 1 | 2 | (0.5) | 2 | (0.5) |" in page
    assert page.index("SFMT19937") < page.index("## A million") < page.index("## Unheard")
    assert "- A note.\n- MKL is left out of `unheard/of`: it drew NaN." in page
    assert (tmp_path / "speed.png").exists()
    page = publish(write("avx512", 0.5, {}), write("avx512", 1.0, {}, "2.4"))
    assert "| normal(1, 2) † | 8 | MKL 2 | 1 | 2 |" in page
    assert "| numpy | 2.6 |" in page and "† ran on numpy 2.4" in page
    with pytest.raises(SystemExit, match="unheard/of is wrong"):
        publish(write("avx512", 0.5, {"fastinv": "it drew NaN"}))
