"""A progress bar for terminals and notebooks."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Report: TypeAlias = Callable[[float, str], None]
# None shows a bar where someone is watching. A function is told the share done, and the stage.
Progress: TypeAlias = bool | Report | None

_WIDTH = 24


@contextmanager
def reporting(progress: Progress) -> Iterator[Report | None]:
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if progress is not True:
        yield progress or None
        return
    next_draw = time.monotonic() + 0.3
    drawn = 0

    def draw(done: float, stage: str) -> None:
        nonlocal next_draw, drawn
        if time.monotonic() >= next_draw:
            next_draw = time.monotonic() + 0.1
            words = "".join(filter(str.isprintable, stage))[:46]
            line = f"{done:4.0%} |{'█' * round(done * _WIDTH):<{_WIDTH}}| {words}".ljust(drawn)
            drawn = len(line)
            print("\r" + line, end="", file=sys.stderr, flush=True)

    try:
        yield draw
    finally:
        if drawn:
            print("\r" + " " * drawn + "\r", end="", file=sys.stderr, flush=True)
