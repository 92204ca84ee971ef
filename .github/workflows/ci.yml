name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { part: everything, python: "3.11" }
          - { part: newest, python: "3.15" }
          - { part: free-threaded, python: "3.14t" }
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install PyTorch's CPU build, which spares gigabytes of CUDA
        if: matrix.part == 'everything'
        run: |
          make .venv/created
          pipx run uv pip install --python .venv --torch-backend cpu torch==2.13.0
      - run: bash .ci/run ${{ matrix.part }}
        env:
          OTHER_PYTHON: python

  # pyproject.toml names the Pythons. On Linux each has a wheel for glibc and one for musl.
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - run: pipx run --spec "cibuildwheel==4.*" cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v7
        with:
          name: wheels-${{ matrix.os }}
          path: dist/*.whl

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist/*.tar.gz
