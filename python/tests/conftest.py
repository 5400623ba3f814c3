import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

DEMO_DIRECTORY = Path(__file__).parents[2] / "crates/sigfold-core/data/demo"


def read_table(source):
    return pd.read_table(source, index_col=0, converters={0: str}, float_precision="round_trip")


@pytest.fixture(scope="session")
def samples():
    return read_table(DEMO_DIRECTORY / "samples.tsv")


@pytest.fixture(scope="session")
def expr():
    return read_table(DEMO_DIRECTORY / "expression.tsv.gz").T


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    """A function that runs the CLI in a directory with the demo files and returns its stdout."""
    monkeypatch.chdir(tmp_path)
    for name in ["expression.tsv.gz", "samples.tsv"]:
        (tmp_path / name).write_bytes((DEMO_DIRECTORY / name).read_bytes())

    def run_sigfold(command_line):
        arguments = [sys.executable, "-m", "sigfold", *command_line.split()]
        return subprocess.run(arguments, check=True, capture_output=True, text=True).stdout

    return run_sigfold
