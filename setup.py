"""Build the Cython modules. One that uses the vector header is compiled once per CPU target.

FASTINV_TARGETS, a comma-separated list, overrides which targets are built.
"""

import os
import sysconfig
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("src/fastinv")
GENERATED = Path("build/cython")

AVX2 = ["-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2"]
TARGET_FLAGS = {
    "scalar": ["-DSIMD_SCALAR"],
    "baseline": [],
    "avx2": AVX2,
    "avx512": [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"],
}
FLAGS = ["-O2", "-g0", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing"]
# Kernels pass formulas to shared loops, which are fast only when every level is inlined.
VECTOR_FLAGS = [
    "-O3",
    "-ffp-contract=fast",
    "-Wno-psabi",
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",
]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "annotation_typing": False,
    "auto_pickle": False,
}


def targets() -> list[str]:
    on_x86 = sysconfig.get_platform().endswith("x86_64")
    default = "baseline,avx2,avx512" if on_x86 else "baseline"
    return os.environ.get("FASTINV_TARGETS", default).split(",")


def extension(name: str, source: Path, flags: list[str], depends: list[str]) -> Extension:
    return Extension(
        name,
        [str(source)],
        depends=depends,
        include_dirs=[np.get_include(), str(PACKAGE / "_kernels/vector")],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=FLAGS + flags,
    )


def per_target(module: Extension, target: str) -> Extension:
    """Place a copy of the module in the target's folder, which its package adds to its path."""
    package, _, name = module.name.rpartition(".")
    source = Path(module.sources[0])
    # A source of its own gives each target an object file of its own.
    alias = source.with_suffix(f".{target}.c")
    if not alias.exists():
        alias.write_text(f'#include "{source.name}"\n')
    flags = VECTOR_FLAGS + TARGET_FLAGS[target]
    return extension(f"{package}.{target}.{name}", alias, flags, [str(source), *module.depends])


def extensions() -> list[Extension]:
    # The Generator's methods are plain Python, compiled to make scalar calls cheap.
    compiled = [PACKAGE / "_generator/base.py", PACKAGE / "_generator/methods.py"]
    sources = sorted([*PACKAGE.rglob("*.pyx"), *compiled])
    modules = cythonize(
        [extension(".".join(path.with_suffix("").parts[1:]), path, [], []) for path in sources],
        build_dir=str(GENERATED),
        include_path=["src"],
        compiler_directives=DIRECTIVES,
    )
    result = []
    for module in modules:
        if any(Path(header).name.startswith("simd") for header in module.depends):
            result += [per_target(module, target) for target in targets()]
        else:
            result.append(module)
    return result


class BuildInParallel(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def copy_extensions_to_source(self) -> None:
        for module in self.extensions:
            Path("src", *module.name.split(".")).parent.mkdir(exist_ok=True)
        super().copy_extensions_to_source()


setup(ext_modules=extensions(), cmdclass={"build_ext": BuildInParallel})
