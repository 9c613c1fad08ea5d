"""DS-DETR's ablation: each row adds one part to the row before, on the same budget."""

import json
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import leafgauge
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_json
from leafgauge.core.folders import claim_folder
from leafgauge.evaluation.evaluate import METRICS_FILE
from leafgauge.inference.config import CONFIG_FILE
from leafgauge.labels.dataset import read_dataset
from leafgauge.photos.find import find_photos
from leafgauge.studies.ablation_report import REPORT_FILES, write_report
from leafgauge.studies.ablation_rows import PRETRAINING, ROWS, SCORES, SWITCHES, Row
from leafgauge.training.budget import Budget
from leafgauge.training.hardware import limit_threads
from leafgauge.training.sources import check_classes, method_settings
from leafgauge.training.workspace import dataset_digest, files_digest

_REQUEST_FILE = "ablation.json"


@dataclass(frozen=True)
class Ablation:
    data: Path
    unlabelled: tuple[Path, ...]
    out: Path
    minutes: float
    pretrain_minutes: float
    steps: int | None
    seed: int
    settings: dict[str, Any]  # each goes to every method that has it

    def run(self, jobs: int, say: Callable[[str], None]) -> str:
        """Train what is not yet trained, and return the table. `say` must pickle."""
        self._check()
        threads = max(1, (os.cpu_count() or 1) // jobs) if jobs > 1 else None
        # A process for each run, so that none inherits another's memory or warm caches.
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(jobs, context, max_tasks_per_child=1) as pool:
            pool.submit(self._pretrain, say).result()
            running: set[Future[None]] = set()
            for row in ROWS:  # handed over one by one, so that an error or Ctrl-C starts no further row
                if len(running) == jobs:
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    for future in done:
                        future.result()
                running.add(pool.submit(self._row, row, threads, say))
            for future in running:
                future.result()
        return write_report(self.out)

    def _check(self) -> None:
        """All that can be refused is refused now, and not hours in."""
        for minutes in (self.minutes, self.pretrain_minutes):
            Budget(minutes, self.steps)
        if fixed := [name for name in SWITCHES if name in self.settings]:
            raise LeafgaugeError(f"The ablation sets {fixed[0]} itself. Leave it out.")
        for row in ROWS:
            method_settings(row.method, row.settings(self.settings))
        dataset = read_dataset(self.data)
        check_classes("ds-detr", dataset)
        if not dataset.train or not dataset.val:
            raise LeafgaugeError(f"The ablation needs train/ and val/ below {self.data}.")
        unlabelled = (source.path for source in find_photos(self.unlabelled, skip=self.out))
        request = asdict(self) | {
            "data": dataset_digest(dataset),
            "unlabelled": files_digest(path for path in unlabelled if path),
            "out": None,
        }
        runs, saved = [PRETRAINING, *(row.folder for row in ROWS)], self.out / _REQUEST_FILE
        claim_folder(self.out, "ablate", [_REQUEST_FILE, *REPORT_FILES, *runs])
        has_begun = saved.exists() and any((self.out / run).exists() for run in runs)
        if has_begun and json.loads(saved.read_bytes()) != request:
            raise LeafgaugeError(
                f"{self.out} holds an ablation with other data or options. Choose another folder."
            )
        write_json(saved, request)

    def _pretrain(self, say: Callable[[str], None]) -> None:
        if not (self.out / PRETRAINING / CONFIG_FILE).exists():
            leafgauge.pretrain(
                self.unlabelled,
                self.out / PRETRAINING,
                minutes=self.pretrain_minutes,
                steps=self.steps,
                seed=self.seed,
                settings=self.settings,
                say=lambda line: say(f"[pre-training] {line}"),
            )

    def _row(self, row: Row, threads: int | None, say: Callable[[str], None]) -> None:
        folder = self.out / row.folder
        if threads:
            limit_threads(threads)
        if not (folder / CONFIG_FILE).exists():
            leafgauge.train(
                self.data,
                folder,
                method=row.method,
                start_from=self.out / PRETRAINING if row.pretrained else None,
                minutes=self.minutes,
                steps=self.steps,
                seed=self.seed,
                settings=row.settings(self.settings),
                track_ap=True,
                say=lambda line: say(f"[{row.label}] {line}"),
            )
        if not (folder / SCORES / METRICS_FILE).exists():
            leafgauge.evaluate(self.data, model=folder, out=folder / SCORES)
