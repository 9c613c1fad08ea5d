"""The results folder: its layout, and what may be replaced in it."""

import errno
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.files import write_json
from leafgauge.core.folders import MARKER_PREFIX, claim_folder
from leafgauge.measuring.rows import Measurement
from leafgauge.results.tables import ROW_TYPES, Table

FORMAT = 1
RUN_FILE = "run.json"
REPORT_FILE = "report.html"

_MARKER = "measure"


def mask_name(photo: str) -> str:
    return f"masks/{photo}.png"


def overlay_name(photo: str) -> str:
    return f"overlays/{photo}.jpg"


@dataclass(frozen=True)
class ResultsFolder:
    path: Path

    def table_path(self, table: str) -> Path:
        return self.path / f"{table}.csv"

    def start(self, run: dict[str, Any], photos: Sequence[str], *, overwrite: bool) -> None:
        """Clear out the earlier run and record this one as unfinished, or refuse and touch nothing."""
        if not overwrite:
            self._check_same_work(run)
        pictures = [mask_name(photo) for photo in photos]
        pictures += [overlay_name(photo) for photo in photos] if run["options"]["overlays"] else []
        folders = {name[:end] for name in pictures for end, char in enumerate(name) if char == "/"}
        files = [RUN_FILE, REPORT_FILE, *(self.table_path(table).name for table in ROW_TYPES)]
        claim_folder(self.path, _MARKER, [*files, *sorted(folders), *pictures], clear=True)
        self.write_run(run)

    def write_run(self, run: dict[str, Any]) -> None:
        write_json(self.path / RUN_FILE, run)

    def write_picture(self, name: str, content: bytes) -> None:
        path = self.path / name
        try:
            try:
                path.write_bytes(content)
            except FileNotFoundError:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        except OSError as error:
            # Anything else, such as a full disk, would fail for every photo, and ends the run.
            if error.errno not in (errno.ENAMETOOLONG, errno.EINVAL, errno.EISDIR, errno.ENOTDIR):
                raise
            raise PhotoError(f"Can't save {name}: {error.strerror}. Rename the photo.") from None

    @contextmanager
    def tables(self, classes: Classes) -> Iterator[Callable[[Measurement], None]]:
        """Yield a function that appends one photo's rows to the three tables."""
        tables = {name: Table(name, classes) for name in ROW_TYPES}
        with ExitStack() as files:
            writers = {
                n: files.enter_context(table.writer(self.table_path(n))) for n, table in tables.items()
            }

            def append(measured: Measurement) -> None:
                rows = {"photos": [measured.photo], "leaves": measured.leaves, "lesions": measured.lesions}
                for name, table in tables.items():
                    writers[name].writerows(map(table.cells, rows[name]))

            yield append

    def _check_same_work(self, run: dict[str, Any]) -> None:
        record = self.path / RUN_FILE
        if not (record.exists() and (self.path / f"{MARKER_PREFIX}{_MARKER}").exists()):
            return  # nothing to lose, or not ours, which claiming the folder will say
        try:
            earlier = json.loads(record.read_bytes())
            if earlier["model"]["hash"] != run["model"]["hash"]:
                holds = f"the results of another model ({earlier['model']['name']})"
            elif earlier["inputs"] != run["inputs"]:
                holds = "the results of other photos"
            else:
                return
        except (ValueError, KeyError, TypeError):
            holds = f"results whose {RUN_FILE} can't be read"
        raise LeafgaugeError(
            f"{self.path} holds {holds}. Choose another output folder, or replace them with --overwrite."
        )
