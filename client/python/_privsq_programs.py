"""Starts the programs that the package carries. It stands apart so that they start quickly."""

import os
import signal
import sys
from pathlib import Path


def path(name: str) -> Path:
    return Path(__file__).parent / "privsq" / "bin" / name


def _become(name: str) -> None:
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(path(name), [name, *sys.argv[1:]])


def privsq() -> None:
    _become("privsq")


def privsqd() -> None:
    _become("privsqd")
