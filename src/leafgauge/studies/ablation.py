"""DS-DETR's ablation: each row adds one part to the row before, on the same budget."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.evaluation.evaluate import METRICS_FILE, evaluate
from leafgauge.labels.dataset import Dataset, read_dataset
from leafgauge.methods.ds_detr.method import check_queries
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.model_folder.config import CONFIG_FILE
from leafgauge.photos.find import find_photos
from leafgauge.studies.ablation_report import REPORT_FILES, write_report
from leafgauge.studies.ablation_rows import PRETRAINING, ROWS, SWITCHES, Row
from leafgauge.studies.running import SCORES, claim_study, run_each
from leafgauge.training.loop.budget import Budget
from leafgauge.training.pretrain import pretrain
from leafgauge.training.starting_point import choose_kind, method_settings, resolve_settings
from leafgauge.training.train import train
from leafgauge.training.workspace import check_apart, dataset_digest, files_digest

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
    settings: dict[str, Any]  # Each setting goes to the methods in which it means the same.
    classes: dict[str, str] | None = None

    def run(self, jobs: int, say: Callable[[str], None]) -> str:
        """Train what is not yet trained, and return the table. `say` must pickle."""
        self._check()
        run_each([partial(self._pretrain, say)], 1)
        run_each([partial(self._row, row, say) for row in ROWS], jobs)
        return write_report(self.out)

    def _check(self) -> None:
        """Refuse bad options and data now, rather than hours into the study."""
        for minutes in (self.minutes, self.pretrain_minutes):
            Budget(minutes, self.steps)
        for row in ROWS:
            method_settings(row.method, row.settings(self.settings))
        _, digests = checked_inputs(self.data, self.unlabelled, self.out, self.settings, self.classes)
        request = asdict(self) | digests | {"out": None}
        del request["classes"]  # The data's digest already covers the classes.
        runs = [PRETRAINING, *(row.folder for row in ROWS)]
        claim_study(self.out / _REQUEST_FILE, "ablate", request, REPORT_FILES, runs)

    def _pretrain(self, say: Callable[[str], None]) -> None:
        if not (self.out / PRETRAINING / CONFIG_FILE).exists():
            pretrain(
                self.unlabelled,
                self.out / PRETRAINING,
                minutes=self.pretrain_minutes,
                steps=self.steps,
                seed=self.seed,
                settings=self.settings,
                say=lambda line: say(f"[pre-training] {line}"),
            )

    def _row(self, row: Row, say: Callable[[str], None]) -> None:
        folder = self.out / row.folder
        if not (folder / CONFIG_FILE).exists():
            train(
                self.data,
                folder,
                method=row.method,
                classes=self.classes,
                start_from=self.out / PRETRAINING if row.pretrained else None,
                minutes=self.minutes,
                steps=self.steps,
                seed=self.seed,
                settings=row.settings(self.settings),
                track_ap=True,
                say=lambda line: say(f"[{row.label}] {line}"),
            )
        if not (folder / SCORES / METRICS_FILE).exists():
            evaluate(self.data, model=folder, out=folder / SCORES, classes=self.classes)


def checked_inputs(
    data: Path,
    unlabelled: tuple[Path, ...],
    out: Path,
    settings: dict[str, Any],
    classes: dict[str, str] | None,
) -> tuple[Dataset, dict[str, str]]:
    """Return the labelled set, and digests of it and of the unlabelled photos.

    Inputs that no ablation can use are refused.
    """
    if fixed := [name for name in SWITCHES if name in settings]:
        raise LeafgaugeError(f"The ablation sets {fixed[0]} itself. Leave it out.")
    dataset = read_dataset(data, classes=classes)
    choose_kind("ds-detr", dataset, None, None)
    if not dataset.train or not dataset.val:
        raise LeafgaugeError(f"The ablation needs train/ and val/ below {data}.")
    sizes: dict[str, Any] = {name: settings[name] for name in ("preset", "queries") if name in settings}
    check_queries(resolve_settings(DsDetrSettings, sizes).queries, dataset.classes)
    check_apart(out, dataset)
    paths = (source.path for source in find_photos(unlabelled, skip=out))
    return dataset, {
        "data": dataset_digest(dataset),
        "unlabelled": files_digest(path for path in paths if path),
    }
