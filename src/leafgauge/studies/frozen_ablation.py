"""DS-DETR's ablation at a laptop's size: a small transformer, from nothing, on frozen features."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.dataset import Dataset
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.model_folder.config import WEIGHTS_FILE
from leafgauge.photos.find import find_photos
from leafgauge.studies.ablation import checked_inputs
from leafgauge.studies.ablation_report import REPORT_FILES
from leafgauge.studies.ablation_rows import FROZEN_PRETRAININGS, FROZEN_ROWS, PRETRAINING, Row
from leafgauge.studies.frozen_ablation_report import write_report
from leafgauge.studies.running import claim_study, run_each
from leafgauge.training.cached_detr import CachedRun
from leafgauge.training.data.feature_cache import fill_caches
from leafgauge.training.loop.budget import Budget
from leafgauge.training.starting_point import resolve_settings

DEFAULT_STEPS = 24_000
_REQUEST_FILE = "ablation.json"
_CACHES = "features"
_SMALL: dict[str, Any] = {
    "size": 256,
    "backbone": "resnet18",
    "width": 32,
    "heads": 2,
    "hidden": 128,
    "encoder_layers": 1,
    "decoder_layers": 3,
    "queries": 20,
    "patches": 20,
    "batch_size": 8,
    **dict.fromkeys(("rate", "new_rate", "switch_rate"), 2e-3),
}
_FROM_NOTHING = {"neutral_start": False}  # There is no trained network for a switch to start from.
_ALSO_SETTABLE = (
    "pretrained",
    "backbone_width",
    "dropout",
    "weight_decay",
    "clip_norm",
    "schedule",
    "patch_px",
)


@dataclass(frozen=True)
class FrozenAblation:
    data: Path
    unlabelled: tuple[Path, ...]
    out: Path
    steps: int  # Each pre-training and each row takes this many steps.
    seed: int
    settings: dict[str, Any]
    classes: dict[str, str] | None = None

    def run(self, jobs: int, say: Callable[[str], None]) -> str:
        """Train what is not yet trained, and return the tables. `say` must pickle."""
        dataset = self._check()
        for note in dataset.notes:
            say(note)
        unlabelled = find_photos(self.unlabelled, skip=self.out)
        fill_caches(self.out / _CACHES, dataset, unlabelled, self._resolved({}), self.seed, say)
        pretrainings = [folder for folder in FROZEN_PRETRAININGS if self._is_due(folder)]
        run_each([partial(self._pretrain, folder, say) for folder in pretrainings], jobs)
        rows = [row for row in FROZEN_ROWS if self._is_due(row.folder)]
        run_each([partial(self._train, row, dataset.classes, say) for row in rows], jobs)
        return write_report(self.out)

    def _check(self) -> Dataset:
        Budget(steps=self.steps)
        dataset, digests = checked_inputs(self.data, self.unlabelled, self.out, self.settings, self.classes)
        settings = self._resolved({})
        if unused := [name for name in self.settings if name not in (*_SMALL, *_ALSO_SETTABLE)]:
            known = ", ".join(sorted([*_SMALL, *_ALSO_SETTABLE]))
            raise LeafgaugeError(f"--frozen has no use for {unused[0]}. It takes {known}.")
        if not settings.size or settings.size % 32:
            raise LeafgaugeError("With --frozen, size must be a multiple of 32.")
        if settings.patches > settings.queries:
            raise LeafgaugeError(
                f"{settings.queries} queries can't find {settings.patches} patches. Set fewer patches."
            )
        if not 0 <= self.seed < 2**32 - 1:
            raise LeafgaugeError(f"--seed must be from 0 to {2**32 - 2}, not {self.seed}.")
        request = digests | {"steps": self.steps, "seed": self.seed, "frozen": _SMALL | self.settings}
        runs = [_CACHES, *FROZEN_PRETRAININGS, *(row.folder for row in FROZEN_ROWS)]
        claim_study(self.out / _REQUEST_FILE, "ablate", request, REPORT_FILES, runs)
        return dataset

    def _is_due(self, folder: str) -> bool:
        return not (self.out / folder / WEIGHTS_FILE).exists()

    def _resolved(self, own: dict[str, Any]) -> DsDetrSettings:
        return resolve_settings(DsDetrSettings, _SMALL | self.settings | _FROM_NOTHING | own)

    def _pretrain(self, folder: str, say: Callable[[str], None]) -> None:
        settings = self._resolved({"match_own_patch": folder == PRETRAINING})
        self._cached_run(folder, settings, self.steps, self.seed, say).pretrain()

    def _train(self, row: Row, classes: Classes, say: Callable[[str], None]) -> None:
        settings, seed = self._resolved(row.switches()), self.seed + row.seed_offset
        start = self.out / PRETRAINING if row.pretrained else None
        self._cached_run(row.folder, settings, self.steps, seed, say).train(classes, start)

    def _cached_run(
        self, folder: str, settings: DsDetrSettings, steps: int, seed: int, say: Callable[[str], None]
    ) -> CachedRun:
        return CachedRun(
            self.out / _CACHES,
            self.out / folder,
            settings,
            steps,
            seed,
            lambda line: say(f"[{folder}] {line}"),
        )
