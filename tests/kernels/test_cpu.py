"""The target that is picked is one that the CPU can run."""

import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fastinv._kernels import cpu

on_x86_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs Linux on x86-64"
)


@on_x86_linux
def test_the_check_agrees_with_the_operating_system():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    avx2 = {"avx2", "fma", "f16c", "bmi1", "bmi2"} <= flags
    avx512 = avx2 and {"avx512f", "avx512dq", "avx512bw", "avx512vl"} <= flags
    expected = ["avx512"] * avx512 + ["avx2"] * avx2 + ["baseline", "scalar"]
    assert cpu.supported_targets() == expected


def test_the_check_covers_every_flag_of_the_build():
    setup = (Path(__file__).parents[2] / "setup.py").read_text("utf-8")
    enabled = set(re.findall(r'"-m(\w\w+)"', setup))
    assert len(enabled) >= 9
    assert enabled <= cpu.NEEDS["avx512"]
    assert {name for name in enabled if "512" not in name} <= cpu.NEEDS["avx2"]


@on_x86_linux
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")
@pytest.mark.parametrize(
    ("model", "best"),
    [
        ("Haswell", "avx2"),
        ("Dhyana", "avx2"),
        ("Haswell,-f16c", "baseline"),
        ("Haswell,-fma", "baseline"),
        ("Haswell,-xsave", "baseline"),
        ("Nehalem", "baseline"),
    ],
)
def test_emulated_cpus(model, best):
    # Bare packages, so that neither numpy nor a kernel has to load under the emulator.
    code = f"""
import sys, types
for name in ("fastinv", "fastinv._kernels"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [{str(Path(cpu.__file__).parent)!r}]
from fastinv._kernels import cpu
print(cpu.supported_targets()[0])
"""
    command = ["qemu-x86_64", "-cpu", model, sys.executable, "-I", "-S", "-c", code]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.split() == [best], done.stderr[-500:]
