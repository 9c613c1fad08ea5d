"""What every study does: claim its folder, and run its rows in processes of their own."""

import json
import multiprocessing
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from pathlib import Path
from typing import Any

import cv2

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_json
from leafgauge.core.folders import claim_folder, sole_writer
from leafgauge.training.hardware import limit_threads

SCORES = "scores"  # `evaluate` writes this folder within each row's.
WAIT_S = 60  # Another process of the same study holds the folder only briefly, so it is worth waiting.


def claim_study(
    request_file: Path, command: str, request: dict[str, Any], reports: Collection[str], runs: Collection[str]
) -> None:
    """Rows of one table must share their data and options, so a study that has begun refuses others."""
    out = request_file.parent
    with sole_writer(out, WAIT_S):
        claim_folder(out, command, [request_file.name, *reports, *runs])
        has_begun = request_file.exists() and any((out / run).exists() for run in runs)
        if has_begun and json.loads(request_file.read_bytes()) != request:
            raise LeafgaugeError(f"{out} holds a study with other data or options. Choose another folder.")
        write_json(request_file, request)


def run_each(calls: Iterable[Callable[[], None]], jobs: int) -> None:
    """Run each call in a new process, so that none inherits memory or warm caches. Calls must pickle."""
    threads = max(1, cv2.getNumberOfCPUs() // jobs) if jobs > 1 else None
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        running: set[Future[None]] = set()
        try:
            # Calls are submitted one by one, so that an error or Ctrl-C starts no further row.
            for call in calls:
                if len(running) == jobs:
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    for future in done:
                        future.result()
                running.add(pool.submit(_with_threads, call, threads))
            for future in running:
                future.result()
        except BrokenExecutor:
            raise LeafgaugeError(
                "A row's process was killed, perhaps for lack of memory. Repeat the command to resume it, "
                "with fewer --jobs if you gave several."
            ) from None


def _with_threads(call: Callable[[], None], threads: int | None) -> None:
    if threads:
        limit_threads(threads)
    call()
