"""The models that were taught on the page, and the way back from each."""

from pathlib import Path

from leafgauge.core.files import write_text
from leafgauge.model_folder.config import CONFIG_FILE
from leafgauge.review.learning.improve import MODELS


def taught_models(out: Path) -> list[Path]:
    """The oldest first."""
    found = (path.parent for path in (out / MODELS).glob(f"taught-*/{CONFIG_FILE}"))
    return sorted(found, key=lambda folder: (len(folder.name), folder.name))


def note_earlier_model(taught: Path, earlier: str | Path) -> None:
    """`earlier` is an id among the page's models, or a folder elsewhere."""
    write_text(_note(taught), str(earlier))


def earlier_model(out: Path, model_name: str) -> Path | None:
    """What was noted for this model, if it was taught here. An id is a relative path."""
    note = _note(out / MODELS / model_name)
    return Path(note.read_text(encoding="utf-8")) if note.is_file() else None


def _note(taught: Path) -> Path:
    """Hidden, and beside the model's folder, so that a model that is passed on gives away no path."""
    return taught.with_name(f".before-{taught.name}")
