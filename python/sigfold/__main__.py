"""The `sigfold` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Run the command line of this process."""
    # Python's default SIGINT handler would run only after the command returns.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["sigfold", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
