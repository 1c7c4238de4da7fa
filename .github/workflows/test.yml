name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make lint test

  # TextWorld does not build everywhere, so the other systems test the compiler and what stands on it.
  core:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install ".[dev,data,cluster,rl]"
      - run: python benchmarks/fingerprint.py
      - run: >
          python -m pytest --numprocesses auto
          tests/vgdl tests/ir tests/mechanisms tests/native tests/scm tests/engine
          tests/planning tests/inference tests/explain tests/validate tests/rl
