#!/usr/bin/env bash
# Install the committed tree into a clean environment outside the checkout, run the README's quick
# start there, and then the suite.
#
#     tools/check_install.sh sdist|wheel|git PYTHON [REQUIREMENT ...]
set -euo pipefail
how=$1 python=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone -q "$(dirname "$0")/.." "$work/clone"
cd "$work"
"$python" -m venv env
env/bin/pip install -q build

case $how in
    sdist) env/bin/python -m build -q --sdist -o dist clone && source=$(echo dist/*.tar.gz) ;;
    wheel) env/bin/python -m build -q -o dist clone && source=$(echo dist/*.whl) ;;  # from the sdist
    git) source=git+file://$work/clone ;;
esac
env/bin/pip install -q "$source" "$@"
sed -n '/^```python/,/^```$/{/^```/!p}' clone/README.md | env/bin/python
env/bin/fastinv bench --quick "million/normal"

env/bin/pip install -q -r <(env/bin/python clone/tools/requirements.py test) "$@"
cd clone && ../env/bin/pytest -q
