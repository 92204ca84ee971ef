"""The benchmark's checks and reports. No test here asserts a time."""

import json

import numpy as np
import pytest

import fastinv as fi
from fastinv.__main__ import main
from fastinv.bench import Comparison, all_cases, compare


def test_a_wrong_sampler_is_reported_and_not_timed():
    rng = np.random.default_rng(0)
    contenders = {
        "mine": lambda: rng.normal(size=20_000).tolist(),
        "wide": lambda: rng.normal(0, 1.15, 20_000),
        "broken": lambda: np.full(20_000, np.nan),
    }
    result = compare(contenders, fi.Normal(), seconds=0.001)
    assert list(result.ns) == ["mine"]
    assert "wrong law" in result.faults["wide"]
    assert "NaN" in result.faults["broken"]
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
    report = json.loads(data.read_text())
    assert report["machine"]["target"] == fi.TARGET
    assert [row["name"] for row in report["results"]] == ["100/normal(1, 2)", "100/poisson(7.5)"]
    assert all({"fastinv", "numpy"} <= set(row["ns"]) for row in report["results"])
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
