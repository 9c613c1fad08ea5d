"""RDM beside its baselines, every row on the same budget."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_json
from leafgauge.core.folders import sole_writer
from leafgauge.evaluation.evaluate import evaluate
from leafgauge.labels.dataset import Dataset, read_dataset
from leafgauge.methods.published import can_download
from leafgauge.methods.rdm.settings import RdmSettings
from leafgauge.methods.swift.settings import SwiftSettings
from leafgauge.model_folder.config import CONFIG_FILE
from leafgauge.studies.comparison_report import FIGURES_FILE, REPORT_FILES, figures_of, write_report
from leafgauge.studies.comparison_rows import ROWS, Row
from leafgauge.studies.running import SCORES, WAIT_S, claim_study, run_each
from leafgauge.studies.stage_runs import classifier_figures, frozen_classifier_figures, grouping_figures
from leafgauge.training.hardware import Hardware
from leafgauge.training.loop.budget import Budget
from leafgauge.training.run import Run
from leafgauge.training.starting_point import method_settings, resolve_settings
from leafgauge.training.train import train
from leafgauge.training.workspace import check_apart, dataset_digest

_REQUEST_FILE = "comparison.json"
_FEATURES = "features"


def chosen_rows(names: Sequence[str]) -> list[Row]:
    """Choose rows by their own names or their tables'. Without any name, all are chosen."""
    known = dict.fromkeys([*(row.table for row in ROWS), *(row.name for row in ROWS)])
    if unknown := [name for name in names if name not in known]:
        raise LeafgaugeError(f"There is no row '{unknown[0]}'. Choose from {', '.join(known)}.")
    return [row for row in ROWS if not names or row.name in names or row.table in names]


@dataclass(frozen=True)
class Comparison:
    data: Path
    out: Path
    minutes: float
    steps: int | None
    seed: int
    settings: dict[str, Any]
    classes: dict[str, str] | None = None
    # If set, the classifiers are frozen, and their heads learn from this many tiles.
    frozen_tiles: int | None = None

    def run(self, rows: Sequence[Row], jobs: int, say: Callable[[str], None]) -> str:
        """Train the `rows` that are not done, and tabulate all that are. `say` must pickle."""
        for note in self._check().notes:
            say(note)
        left = [row for row in rows if not (self.out / row.name / FIGURES_FILE).exists()]
        run_each([partial(self._row, row, say) for row in left], min(jobs, max(1, len(left))))
        with sole_writer(self.out, WAIT_S):
            return write_report(self.out)

    def _check(self) -> Dataset:
        """Refuse bad options and data now, rather than hours into the study."""
        Budget(self.minutes, self.steps)
        for row in ROWS:
            method_settings(row.method, row.settings(self.settings))
        dataset = read_dataset(self.data, classes=self.classes)
        if not dataset.train or not (dataset.val or dataset.test):
            raise LeafgaugeError(f"The comparison needs train/, and val/ or test/, below {self.data}.")
        check_apart(self.out, dataset)
        request = asdict(self) | {"data": dataset_digest(dataset), "out": None}
        del request["classes"]  # The data's digest already covers the classes.
        if self.frozen_tiles is None:  # Studies that 0.3.0 began lack this key, and must still resume.
            del request["frozen_tiles"]
        folders = [_FEATURES, *(row.name for row in ROWS)]
        claim_study(self.out / _REQUEST_FILE, "compare", request, REPORT_FILES, folders)
        return dataset

    def _row(self, row: Row, say: Callable[[str], None]) -> None:
        folder, settings = self.out / row.name, row.settings(self.settings)

        def tell(line: str) -> None:
            say(f"[{row.name}] {line}")

        if row.table == "segmenters":
            write_json(folder / FIGURES_FILE, self._whole_model(row, settings, tell))
            return
        run = Run(Budget(self.minutes, self.steps), self.seed, folder, Hardware.best(), tell)
        with run.holding_folder():
            dataset = read_dataset(self.data, classes=self.classes)
            figures = self._one_stage(row, dataset, resolve_settings(RdmSettings, settings), run)
            write_json(folder / FIGURES_FILE, figures)
            run.checkpoint.unlink(missing_ok=True)

    def _one_stage(self, row: Row, dataset: Dataset, settings: RdmSettings, run: Run) -> dict[str, Any]:
        if row.table == "groups":
            return grouping_figures(dataset, settings, run)
        if self.frozen_tiles is None:
            return classifier_figures(dataset, settings, run)
        return frozen_classifier_figures(dataset, settings, run, self.frozen_tiles, self.out / _FEATURES)

    def _whole_model(self, row: Row, settings: dict[str, Any], say: Callable[[str], None]) -> dict[str, Any]:
        folder = self.out / row.name
        if not (folder / CONFIG_FILE).exists():
            if row.method == "swift" and settings["pretrained"]:
                settings = settings | {"pretrained": can_download(SwiftSettings(**settings).encoder)}
            train(
                self.data,
                folder,
                method=row.method,
                kind="canopy",
                classes=self.classes,
                minutes=self.minutes,
                steps=self.steps,
                seed=self.seed,
                settings=settings,
                say=say,
            )
        metrics = evaluate(self.data, model=folder, out=folder / SCORES, classes=self.classes).metrics
        return {key: metrics[key] for key in figures_of(row.table)}
