"""Progress reporting on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Callback: TypeAlias = Callable[[str, float], object]
Progress: TypeAlias = bool | Callback
_DISPLAY_DELAY_SECONDS = 1.0


@contextmanager
def open_progress_callback(progress: Progress) -> Iterator[Callback | None]:
    """Yield `progress` if it is callable, else a callback for a terminal or notebook, or None."""
    if callable(progress):
        yield progress
        return
    is_interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    start_time, line_width = time.monotonic(), 0

    def print_progress(stage: str, fraction: float) -> None:
        nonlocal line_width
        if time.monotonic() - start_time > _DISPLAY_DELAY_SECONDS:
            line = f"{stage}: {fraction:.0%}".ljust(line_width)
            line_width = len(line)
            print(line, end="\r", file=sys.stderr, flush=True)

    try:
        yield print_progress if progress and is_interactive else None
    finally:
        if line_width:
            print(" " * line_width, end="\r", file=sys.stderr, flush=True)
