"""Wall time and peak memory of a command."""

import contextlib
import subprocess
import tempfile
import time
from typing import NamedTuple

import psutil


class Timed(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def run(command):
    """Memory is sampled, since the peak that the system reports for a child includes its parent's."""
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([str(part) for part in command], stdout=output)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.03)
        seconds = time.perf_counter() - started
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Timed(seconds, peak / 1e6, output.read())
