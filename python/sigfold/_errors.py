"""Exceptions and warnings."""

import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

_PACKAGE_DIRECTORY = str(Path(__file__).parent)


class Error(Exception):
    """The base class of sigfold's exceptions."""


class InputError(Error, ValueError):
    """The settings or the data are invalid. The message gives the location and a hint."""


class WriteError(Error, OSError):
    """A result could not be saved."""


class SigfoldWarning(UserWarning):
    """A condition that may affect the interpretation of a result."""


class Note(UserWarning):
    """An assumption about the input, such as the scale that was detected."""


def issue_warnings(notes: Iterable[tuple[bool, str]]) -> None:
    """Issue `notes` as warnings, attributed to the first stack frame outside this package."""
    frame: FrameType | None = sys._getframe()
    stack_level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE_DIRECTORY):
        frame, stack_level = frame.f_back, stack_level + 1
    for is_warning, message in notes:
        warnings.warn(message, SigfoldWarning if is_warning else Note, stacklevel=stack_level)
