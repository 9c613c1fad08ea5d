"""One results folder or several, such as one for each visit, as one set of photos."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.measured import Measured, read_measured
from leafgauge.trials.options import TrialOptions
from leafgauge.trials.stored_tables import photo_contents, run_record
from leafgauge.trials.tables.table import Table


@dataclass(frozen=True)
class ResultFolders:
    measured: Measured
    records: dict[str, dict[str, Any]]  # The key is the folder's label.
    folder_of: np.ndarray  # This and `contents` have an entry for each photo.
    contents: np.ndarray  # Identical files have the same entry, and unknown ones have None.


def read_folders(folders: Sequence[Path], options: TrialOptions) -> ResultFolders:
    """Read results folders. With several, a photo's name starts with its folder's, as for a date or site."""
    labels = _labels(folders)
    records = dict(zip(labels, map(run_record, folders), strict=True))
    parts = [read_measured(folder, options) for folder in folders]
    for folder, part, record in zip(folders, parts, records.values(), strict=True):
        if part.unit != parts[0].unit:
            raise LeafgaugeError(
                f"Of {folders[0]} and {folder}, one holds leaves and the other canopies. Analyse them apart."
            )
        first, this = model_of(records[labels[0]]), model_of(record)
        if origin_of(record) != origin_of(records[labels[0]]) and not options.mix_models:
            raise LeafgaugeError(
                f"{folders[0]} is from {first}, and {folder} from {this}, so a difference between them may "
                "not be one of disease. Measure them alike, or give --mix-models."
            )
    contents = [photo_contents(folder, part.names) for folder, part in zip(folders, parts, strict=True)]
    folder_of = np.repeat(range(len(parts)), [len(part.names) for part in parts])
    measured = _joined(parts, labels) if parts[1:] else parts[0]
    return ResultFolders(measured, records, folder_of, np.concatenate(contents))


def origin_of(record: dict[str, Any]) -> str:
    """A model that was copied under another name is the same one."""
    model = record.get("model")
    return f"{model.get('hash')} {record.get('version')}" if isinstance(model, dict) else ""


def model_of(record: dict[str, Any]) -> str:
    if not isinstance(model := record.get("model"), dict):
        return "an unrecorded model"
    name, digest = model.get("name"), str(model.get("hash"))[:12]
    return f"the model '{name}' ({digest}) in leafgauge {record.get('version')}"


def _labels(folders: Sequence[Path]) -> list[str]:
    """The last parts of their paths, as few as tell them apart."""
    if not folders:
        raise LeafgaugeError("Give a results folder, or a table of scores.")
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise LeafgaugeError("One results folder is given twice, so it would count double. Give it once.")
    # Not resolved, since a link's own name may hold the date.
    paths = [Path(os.path.abspath(folder)).parts for folder in folders]  # noqa: PTH100
    longest = max(map(len, paths))
    paths = [("_",) * (longest - len(path)) + (path[0].strip("/\\") or "_", *path[1:]) for path in paths]
    depth = next(
        depth for depth in range(1, longest + 1) if len({path[-depth:] for path in paths}) == len(paths)
    )
    return ["/".join(path[-depth:]) for path in paths]


def _joined(parts: list[Measured], labels: list[str]) -> Measured:
    def of_all(field: str, counted: str | None = None) -> np.ndarray:
        """A field that indexes `counted` is moved past the earlier folders' entries."""
        arrays = [getattr(part, field) for part in parts]
        if counted:
            starts = np.cumsum([0, *(len(getattr(part, counted)) for part in parts)])
            arrays = [array + start for array, start in zip(arrays, starts, strict=False)]
        return np.concatenate(arrays)

    flag_names = list(dict.fromkeys(name for part in parts for name in part.flag_names))[:63]
    flags = [np.zeros_like(part.flags) for part in parts]
    for part, bits in zip(parts, flags, strict=True):
        for bit, name in enumerate(part.flag_names):
            bits |= (part.flags >> bit & 1) << (flag_names.index(name) if name in flag_names else 62)
    tables = [part.photos for part in parts]
    photos = Table(
        f"photos.csv of {' or '.join(labels)}",
        ["taken", "review"],
        [np.concatenate([table.names(name) for table in tables]) for name in ("taken", "review")],
        np.concatenate([table.rows for table in tables]),
    )
    return Measured(
        unit=parts[0].unit,
        column=parts[0].column,
        photos=photos,
        names=np.concatenate([f"{label}/" + part.names for label, part in zip(labels, parts, strict=True)]),
        failure=of_all("failure"),
        sample_photo=of_all("sample_photo", "names"),
        sample_code=of_all("sample_code"),
        sample=of_all("sample", "sample_code"),
        value=of_all("value"),
        flags=np.concatenate(flags),
        flag_names=flag_names,
        excluded=of_all("excluded"),
        roots=labels[0].count("/") + 1,
    )
