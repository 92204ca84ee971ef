#!/usr/bin/env bash
# Build for Windows on x86-64, and test the result, on Linux.
#
#     tools/windows.sh wheel            # writes dist/fastinv-*-win_amd64.whl, with all CPU targets
#     tools/windows.sh test [ARGUMENT ...]   # runs pytest on that wheel under Wine
#
# Needs micromamba, Debian's wine and wine64, and Python 3.11: later ones do not start under Wine 8.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/windows
windows=$work/python

install_for_windows() {
    "$work/tools/bin/pip" install -q --no-compile --upgrade --only-binary :all: \
        --platform win_amd64 --target "$windows/Lib/site-packages" "$@"
}

if [ ! -e "$work/ready" ]; then
    rm -rf "$work"
    "${PYTHON:-python3.11}" -m venv "$work/tools"
    "$work/tools/bin/pip" install -q -r <(python3 tools/requirements.py build | sed 's/;.*//')
    micromamba create -q -y -p "$windows" --platform win-64 -c conda-forge python=3.11
    # pip reads markers for Linux, so it would leave out the last two.
    install_for_windows -r <(python3 tools/requirements.py run test) colorama tzdata
    touch "$work/ready"
fi

case ${1:-} in
    wheel)
        FASTINV_WINDOWS_PYTHON=$windows _PYTHON_HOST_PLATFORM=win-amd64 \
            SETUPTOOLS_EXT_SUFFIX=.cp311-win_amd64.pyd \
            "$work/tools/bin/pip" wheel -q --no-build-isolation --no-deps -w dist .
        ls dist/*-win_amd64.whl
        ;;
    test)
        install_for_windows --no-deps "$(ls -t dist/*-win_amd64.whl | head -1)"
        # Wine's own C runtime lacks functions that numpy needs; conda-forge brings Microsoft's.
        export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml="
        export WINEPATH=$windows/Library/bin
        [ -d "$WINEPREFIX" ] || wine winecfg -v win10
        env -u PYTHONPATH wine "$windows/python.exe" -m pytest -q -p no:cacheprovider "${@:2}" \
            </dev/null 2>&1 | cat
        ;;
    *) sed -n '2,7s/^# \?//p' "$0" && exit 2 ;;
esac
