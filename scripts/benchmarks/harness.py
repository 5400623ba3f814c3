"""Benchmark utilities: single-threaded execution of sigfold and its peers, and table output."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

THREADED_LIBRARIES = ["OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"]
os.environ.update(
    {f"{name}_NUM_THREADS": "1" for name in THREADED_LIBRARIES}, POLARS_MAX_THREADS="1"
)

ROOT = Path(__file__).resolve().parents[2]
DATA_DIRECTORY = Path(os.environ.get("SIGFOLD_DATA", ROOT.parent / "shared"))
_temp_directory = tempfile.TemporaryDirectory(prefix="sigfold-bench-")
TEMP_DIRECTORY = Path(_temp_directory.name)

T = TypeVar("T")
_sigfold_peaks_mb: list[float] = []
"""The peak memory, in MB, of each sigfold process since the last printed row."""


@dataclass
class ProcessResult:
    """The resource usage and standard output of a finished process."""

    seconds: float
    """CPU time, user and system."""
    wall_seconds: float
    peak_mb: float
    output: str

    def parse_json(self) -> Any:
        """Parses the last line of `output` as JSON."""
        return json.loads(self.output.splitlines()[-1])


def run_process(*command: object) -> ProcessResult:
    """Runs `command` in `TEMP_DIRECTORY`, and exits if its status is non-zero."""
    # A direct child would inherit this process's peak memory, so GNU time starts the command.
    peak_memory_file, start_time = (
        TEMP_DIRECTORY / f"peak-{threading.get_ident()}",
        time.perf_counter(),
    )
    arguments = map(str, ["time", "--format=%M", f"--output={peak_memory_file}", *command])
    process = subprocess.Popen(arguments, cwd=TEMP_DIRECTORY, stdout=subprocess.PIPE, text=True)
    assert process.stdout is not None
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"command failed with wait status {status}: {command}")
    wall_seconds = time.perf_counter() - start_time
    return ProcessResult(
        usage.ru_utime + usage.ru_stime,
        wall_seconds,
        int(peak_memory_file.read_text()) / 1024,
        output,
    )


def time_call(function: Callable[[], T]) -> tuple[float, T]:
    """Calls `function` and returns its CPU time in seconds and its result."""
    start_time = time.process_time()
    result = function()
    return time.process_time() - start_time, result


def run_r(code: str) -> ProcessResult:
    """Runs R `code`, which can call `print_json(name = value, ...)` and `time_cpu(expression)`."""
    prelude = """
        print_json <- function(...) cat(jsonlite::toJSON(list(...), auto_unbox = TRUE, digits = NA))
        time_cpu <- function(expression) sum(system.time(expression)[1:2])
    """
    script = TEMP_DIRECTORY / "peer.R"
    script.write_text(prelude + code)
    return run_process("Rscript", script)


@cache
def _build_target(*target: str) -> None:
    subprocess.run(["cargo", "build", "--quiet", "--release", *target], cwd=ROOT, check=True)


def _run_and_record_memory(*command: object) -> ProcessResult:
    result = run_process(*command)
    _sigfold_peaks_mb.append(result.peak_mb)
    return result


def run_sigfold(*arguments: object, threads: int = 1) -> ProcessResult:
    """Runs the release build of the CLI."""
    _build_target("--bin", "sigfold")
    program = ROOT / "target/release/sigfold"
    return _run_and_record_memory(program, *arguments, "--quiet", "--force", "--threads", threads)


def run_example(name: str, *arguments: object) -> ProcessResult:
    """Runs a Rust example that times a kernel in isolation."""
    _build_target("--example", name)
    return _run_and_record_memory(ROOT / "target/release/examples" / name, *arguments)


def print_comparison(
    workload: str,
    peer_name: str,
    peer_seconds: float,
    sigfold_seconds: float,
    target_speedup: float,
    agreement: str,
) -> None:
    """Prints one comparison as a row of the table in docs/speed.md."""
    speedup = f"{peer_seconds / sigfold_seconds:.1f}×" + (
        "" if peer_seconds / sigfold_seconds >= target_speedup else " (short)"
    )
    print_row(
        workload,
        [
            peer_name,
            f"{peer_seconds:.3g}",
            f"{sigfold_seconds:.3g}",
            speedup,
            f"{target_speedup:g}×",
        ],
        agreement,
    )


def print_row(workload: str, cells: list[str], agreement: str) -> None:
    """Prints a row, with sigfold's peak memory if sigfold ran as a subprocess."""
    peak_memory = f"{max(_sigfold_peaks_mb):,.0f}" if _sigfold_peaks_mb else ""
    _sigfold_peaks_mb.clear()
    print("| " + " | ".join([workload, *cells, peak_memory, agreement]) + " |", flush=True)
