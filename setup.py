"""Build the Cython modules. One that uses the vector header is compiled once per CPU target.

FASTINV_TARGETS, a comma-separated list, overrides which targets are built.
FASTINV_WINDOWS_PYTHON names the folder of a Windows Python with numpy, to cross-build for.
"""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("src/fastinv")
GENERATED = Path("build/cython", np.__version__)  # C made for one numpy may not compile on another
# Cython's own support code, compiled once here and not into every module.
SHARED_UTILITIES = "fastinv._kernels.cython_utilities"
CROSS_PYTHON = os.environ.get("FASTINV_WINDOWS_PYTHON")

# _kernels/cpu.pyx asks the CPU for all that these enable.
AVX2 = ["-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2"]
TARGET_FLAGS = {
    "scalar": ["-DSIMD_SCALAR"],
    "baseline": [],
    "avx2": AVX2,
    "avx512": [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"],
}
FLAGS = ["-O2", "-g0", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing"]
FLAGS += ["-fno-lto"]  # conda's Pythons ask for it, which compiles each one-file module twice
# Kernels pass formulas to shared loops, which are fast only when every level is inlined.
VECTOR_FLAGS = [
    "-O3",
    "-ffp-contract=fast",
    "-Wno-psabi",
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",
]
# The first three also make the linker add code that flushes subnormals in the whole process.
UNSAFE_FLAGS = {
    "-ffast-math",
    "-funsafe-math-optimizations",
    "-Ofast",
    "-ffinite-math-only",
    "-fassociative-math",
    "-freciprocal-math",
    "-fno-signed-zeros",
    "-fno-honor-nans",
    "-fno-honor-infinities",
}
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "annotation_typing": False,
    "auto_pickle": False,
    "freethreading_compatible": True,
    "emit_code_comments": False,
}


def refuse_unfit_builds() -> None:
    if sys.maxsize < 2**32:
        sys.exit("fastinv needs a 64-bit Python")
    for variable in ("CC", "CFLAGS", "CPPFLAGS", "LDFLAGS", "LDSHARED"):
        for flag in UNSAFE_FLAGS.intersection(os.environ.get(variable, "").split()):
            sys.exit(f"fastinv needs IEEE arithmetic: take {flag} out of {variable}")


def targets() -> list[str]:
    cpu = sysconfig.get_platform().rpartition("-")[2]
    if cpu not in ("x86_64", "amd64", "aarch64", "arm64"):  # such as a Mac's "universal2"
        cpu = platform.machine()
    if cpu in ("x86_64", "amd64"):
        default = "baseline,avx2,avx512"
    else:
        default = "baseline" if cpu in ("aarch64", "arm64") else "scalar"
    chosen = os.environ.get("FASTINV_TARGETS", default).split(",")
    if not set(chosen) <= set(TARGET_FLAGS):
        sys.exit(f"FASTINV_TARGETS must be among {', '.join(TARGET_FLAGS)}, but is {chosen}")
    return chosen


def target_flags(target: str) -> list[str]:
    flags = TARGET_FLAGS[target]
    if sys.platform == "darwin" and target.startswith("avx"):  # spare a universal build's Arm half
        return [word for flag in flags for word in ("-Xarch_x86_64", flag)]
    return flags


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
    flags = VECTOR_FLAGS + target_flags(target)
    return extension(f"{package}.{target}.{name}", alias, flags, [str(source), *module.depends])


def extensions() -> list[Extension]:
    # The Generator's methods are plain Python, compiled to make scalar calls cheap.
    compiled = [PACKAGE / "_generator/base.py", PACKAGE / "_generator/methods.py"]
    sources = sorted([*PACKAGE.rglob("*.pyx"), *compiled])
    modules = [extension(".".join(p.with_suffix("").parts[1:]), p, [], []) for p in sources]
    modules = cythonize(
        [*modules, Extension(SHARED_UTILITIES, [], extra_compile_args=FLAGS)],
        build_dir=str(GENERATED),
        include_path=["src"],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED_UTILITIES,
        nthreads=os.cpu_count(),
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


class BuildForWindows(BuildInParallel):
    """MSVC has no vector extensions, so this uses the Clang in the build requirement `ziglang`."""

    def build_extension(self, module: Extension) -> None:
        python = Path(CROSS_PYTHON or sys.base_prefix)
        includes = [python / "include", *module.include_dirs]
        if CROSS_PYTHON:  # numpy's headers differ by platform
            includes.insert(0, python / "Lib/site-packages/numpy/_core/include")
        macros = [f"{name}={value}" for name, value in module.define_macros]
        macros += ["MS_WIN64"]  # which Python's headers define for MSVC alone
        library = "python" + sysconfig.get_config_var("py_version_nodot")
        if sysconfig.get_config_var("Py_GIL_DISABLED"):
            macros, library = [*macros, "Py_GIL_DISABLED=1"], library + "t"
        # Beside the module, Zig leaves files that the wheel does not need.
        linked = Path(self.build_temp, self.get_ext_filename(module.name))
        output = Path(self.get_ext_fullpath(module.name))
        for path in (linked, output):
            path.parent.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu"]
        command += ["-shared", "-s", "-w", "-fwrapv", "-DNDEBUG", *module.extra_compile_args]
        command += [f"-I{path}" for path in includes] + [f"-D{macro}" for macro in macros]
        command += [*module.sources, str(python / f"libs/{library}.lib"), "-o", str(linked)]
        subprocess.run(command, check=True)
        shutil.copyfile(linked, output)


if __name__ == "__main__":  # Cython's worker processes may import this file
    refuse_unfit_builds()
    for_windows = CROSS_PYTHON or sys.platform == "win32"
    setup(
        ext_modules=extensions(),
        cmdclass={"build_ext": BuildForWindows if for_windows else BuildInParallel},
    )
