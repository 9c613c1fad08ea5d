"""What the three commands' output folders share."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.folders import MARKER_PREFIX, claim_folder, claimed_paths, sole_writer
from leafgauge.reports.pages import write_page
from leafgauge.results.folder import REPORT_FILE


@contextmanager
def output_folder(
    folder: Path, command: str, files: Collection[str], inputs: Collection[object] = ()
) -> Iterator[None]:
    """Clears the command's earlier files, so that no stale table lies beside the new ones."""
    with sole_writer(folder):
        earlier = {(folder / name).resolve() for name in claimed_paths(folder / f"{MARKER_PREFIX}{command}")}
        for path in inputs:
            if isinstance(path, str | Path) and Path(path).resolve() in earlier:
                raise LeafgaugeError(f"{path} would be written over. Choose another output folder.")
        claim_folder(folder, command, [*files, REPORT_FILE], clear=True)
        yield


def write_report(folder: Path, template: str, **values: Any) -> None:
    write_page(folder / REPORT_FILE, template, package="leafgauge.trials", **values)
