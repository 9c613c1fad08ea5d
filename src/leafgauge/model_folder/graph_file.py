"""What a graph file must be before ONNX Runtime may open it."""

import mmap
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError

_MAX_BYTES = 2**31  # No protocol buffer can be larger.
# Wherever in a graph a tensor lies, it can name a file only under the key "location". A string's bytes follow
# its length, which ends in the byte 8 or, written the long way, in 0.
_FILE_KEYS = (b"\x08location", b"\x00location")


def check_graph_file(path: Path) -> None:
    """Refuse a graph that is empty, too large, or names other files.

    Operator libraries need no check, since only the program that opens a graph can load one.
    """
    if not 0 < (size := path.stat().st_size) < _MAX_BYTES:
        raise LeafgaugeError(f"{path} is damaged; copy or train the model again (it has {size:,} bytes).")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if any(content.find(key) >= 0 for key in _FILE_KEYS):
            raise LeafgaugeError(
                f"{path} names other files (ONNX external data), which a model may not. "
                "Ask its author for a graph that holds its weights."
            )
