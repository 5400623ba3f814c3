import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

DOCUMENTATION = (Path(__file__).parents[2] / "docs/python.md").read_text()
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def run_examples(program, language, directory):
    code = "\n".join(re.findall(rf"```{language}\n(.*?)```", DOCUMENTATION, re.DOTALL))
    (directory / "example").write_text(code)
    # With -c there is no main module file for Dask's workers to re-execute.
    arguments = [program, "-c", code] if language == "python" else [program, "example"]
    process = subprocess.run(
        arguments, cwd=directory, env=ENVIRONMENT, check=False, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_the_python_examples_run(tmp_path):
    stdout = run_examples(sys.executable, "python", tmp_path)
    assert "ABL1" in stdout and "relapse" in stdout and (tmp_path / "top.json").is_file()


@pytest.mark.skipif(shutil.which("Rscript") is None, reason="R is not installed")
def test_the_r_example_runs(tmp_path):
    subprocess.run([sys.executable, "-m", "sigfold", "demo", "-qo", tmp_path / "demo"], check=True)
    stdout = run_examples("Rscript", "r", tmp_path)
    assert "held-out" in stdout and "ALL01005" in stdout
