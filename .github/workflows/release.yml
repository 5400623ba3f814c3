name: Release builds

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install stable --profile minimal && rustup default stable

      - name: Build the command and run its demo
        run: |
          cargo install --locked --path crates/sigfold --root "$RUNNER_TEMP/sigfold"
          "$RUNNER_TEMP/sigfold/bin/sigfold" demo -o "$RUNNER_TEMP/demo"
          mkdir dist
          cp LICENSE-* README.md crates/sigfold-core/data/demo/NOTICE "$RUNNER_TEMP/sigfold/bin"
          # An archive keeps the permission to execute, which an artifact alone would lose.
          (cd "$RUNNER_TEMP/sigfold/bin" && tar -cz .) > "dist/sigfold-$RUNNER_OS-$RUNNER_ARCH.tar.gz"

      # One wheel serves every Python from 3.10 on.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2_28"

      - name: Run the wheel's demo
        run: |
          python -m pip install dist/*.whl
          cd "$RUNNER_TEMP" && python -m sigfold demo

      - uses: actions/upload-artifact@v4
        with:
          name: sigfold-${{ matrix.runner }}
          path: dist
