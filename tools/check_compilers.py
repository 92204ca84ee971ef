"""Compile the vector modules with the compilers and targets that this machine's build does not use.

Run after a build. Needs Debian's clang, gcc-aarch64-linux-gnu and libc6-dev-ppc64el-cross.
"""

import subprocess
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

COMPILERS = [
    "clang",
    "clang -march=x86-64-v3",
    "clang -march=x86-64-v4",
    "clang --target=aarch64-linux-gnu",
    "aarch64-linux-gnu-gcc",
    "clang --target=powerpc64le-linux-gnu -I/usr/powerpc64le-linux-gnu/include -DSIMD_SCALAR",
]
INCLUDES = [sysconfig.get_path("include"), np.get_include(), "src/fastinv/_kernels/vector"]


def compile_one(compiler: str, source: Path) -> None:
    with tempfile.NamedTemporaryFile() as output:
        options = ["-w", "-c", "-o", output.name, *(f"-I{path}" for path in INCLUDES)]
        subprocess.run([*compiler.split(), *options, source], check=True)


sources = sorted(Path("build/cython", np.__version__, "src").rglob("*.baseline.c"))
if not sources:
    raise SystemExit("no generated sources: build first")
with ThreadPoolExecutor(2) as pool:
    for compiler in COMPILERS:
        list(pool.map(compile_one, [compiler] * len(sources), sources))
        print(f"{compiler}: {len(sources)} modules compile")
