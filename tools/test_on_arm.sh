#!/usr/bin/env bash
# Cross-build for 64-bit Arm and run the kernel tests under emulation; arguments go to pytest.
# Needs Debian 12 with gcc-aarch64-linux-gnu and qemu-user, and `python` 3.11 with the build tools.
set -euo pipefail
cd "$(dirname "$0")/.."
arm=$PWD/build/arm

if [ ! -d "$arm/site" ]; then
    mkdir -p "$arm"/apt/{lists,archives}/partial
    touch "$arm/apt/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64
        -o "Dir::State=$arm/apt" -o "Dir::State::status=$arm/apt/status" -o "Dir::Cache=$arm/apt")
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends \
        python3.11 libpython3.11-dev libstdc++6
    for package in "$arm"/apt/archives/*.deb; do dpkg -x "$package" "$arm/root"; done
    python -m pip install -q --target "$arm/site" --only-binary :all: --python-version 3.11 \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        numpy scipy pytest hypothesis mpmath pandas
fi

compiler=${ARM_CC:-aarch64-linux-gnu-gcc}
CC=$compiler LDSHARED="aarch64-linux-gnu-gcc -shared" FASTINV_TARGETS=baseline \
    CPPFLAGS="-I$arm/root/usr/include/python3.11 -idirafter $arm/root/usr/include" \
    SETUPTOOLS_EXT_SUFFIX=.cpython-311-aarch64-linux-gnu.so \
    python setup.py -q build --build-lib "$arm/lib" --build-temp "$arm/objects"

# A test that starts another Python cannot run here: the emulator does not follow exec.
PYTHONPATH=$arm/lib:$arm/site PYTHONHOME=$arm/root/usr \
    qemu-aarch64 -L "$arm/root" "$arm/root/usr/bin/python3.11" -m pytest -q -k "not child_forked" \
    $(grep -rl --include "test_*.py" "mark.kernels" tests) "$@"
