"""Keeping Ctrl-C from the processes that a command starts."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker


@contextmanager
def ctrl_c_held_back() -> Iterator[None]:
    """Block Ctrl-C for a while.

    A process started meanwhile inherits the block, which protects its imports.
    """
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Its start would let the signal through again.
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
