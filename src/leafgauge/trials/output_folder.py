"""What the three commands' output folders share."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.folders import MARKER_PREFIX, claim_folder, claimed_paths, sole_writer
from leafgauge.reports.pages import Report
from leafgauge.results.folder import MASKS, OVERLAYS, PICTURES, REPORT_FILE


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


def write_report(folder: Path, report: Report, results: Mapping[str, Path]) -> None:
    """Write a report that links to the pictures in `results`, whose keys start the photos' names."""
    pictures: dict[str, str] = {}
    for label, source in results.items():
        kind = OVERLAYS if (source / OVERLAYS).is_dir() else MASKS
        start, prefix = _address(source, folder), f"{label}/" if len(results) > 1 else ""
        pictures |= {
            name: f"{start}/{kind}/{quote(name.removeprefix(prefix), errors='replace')}{PICTURES[kind]}"
            for name, _, _ in report.photos
            if name.startswith(prefix)
        }
    report.write(folder / REPORT_FILE, pictures)


def _address(target: Path, folder: Path) -> str:
    """Relative, so that the two folders can move together."""
    try:
        return quote(os.fsencode(Path(os.path.relpath(target.resolve(), folder.resolve())).as_posix()))
    except ValueError:  # They are on two drives of Windows.
        return target.resolve().as_uri()
