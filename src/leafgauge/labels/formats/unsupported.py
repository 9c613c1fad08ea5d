"""Label formats that are not read, and what to export from their tools."""

import re
from pathlib import Path

from leafgauge.labels.reading.photo_index import files_below

_FILES_SEEN, _BYTES_SEEN = 200, 1 << 16
# Each row has the format's name, a pattern for its file names, a pattern for its first bytes, and advice.
_FORMATS = (
    ("ISAT's json", r"\.json$", r'"description"\s*:\s*"ISAT', "Convert it to COCO in ISAT"),
    ("Supervisely's json", r"\.json$", r'"classTitle"|"geometryType"', "Export it as COCO or as masks"),
    ("GeoJSON, as from QuPath", r"\.(geo)?json$", r'"Feature(Collection)?"', "Export labelled PNG masks"),
    ("Darwin's json", r"\.json$", r"darwin", "Export it as COCO"),
    ("Label Studio's JSON-MIN", r"\.json$", r'"annotation_id"', "Export it as JSON or COCO"),
    ("Create ML's json of boxes", r"\.json$", r'"coordinates"', "Outline the lesions, and export COCO"),
    ("Labelbox's export", r"\.ndjson$", r'"data_row"', "Convert it to COCO"),
    (
        "Label Studio's brush export",
        r"^task-\d+-annotation-.*\.(png|npy)$",
        "",
        "It names no photo, so export the project as JSON",
    ),
    ("Pascal VOC's XML of boxes", r"\.xml$", "<bndbox", "Outline the lesions, and export masks or COCO"),
    ("VIA's CSV", r"\.csv$", "region_shape_attributes", "Export the annotations as json"),
    ("ImageJ's ROIs", r"\.roi$|roiset\.zip$", "", "Create a mask from them, and save it as PNG in masks/"),
    ("ilastik's HDF5", r"\.ilp$|segmentation\.h5$", "", "Export Simple Segmentation as PNG in masks/"),
)
_SUFFIXES = {".json", ".geojson", ".ndjson", ".png", ".npy", ".xml", ".csv", ".roi", ".zip", ".ilp", ".h5"}


def foreign_format(folder: Path) -> str | None:
    """Return advice for the user if the folder holds labels in one of these formats."""
    paths = [path for path in files_below(folder, _SUFFIXES).values() if path.is_file()]
    for title, name, content, advice in _FORMATS:
        for path in [path for path in paths if re.search(name, path.name, re.IGNORECASE)][:_FILES_SEEN]:
            with path.open("rb") as file:
                if re.search(content.encode(), file.read(_BYTES_SEEN)):
                    return f"{path} is {title}, which leafgauge doesn't read. {advice}."
    return None
