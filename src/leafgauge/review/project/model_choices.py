"""The models that the page offers. It names them by these ids, and never by a path."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.model import load_model
from leafgauge.model_folder.catalog import DEFAULT_MODEL, bundled_models, model_folder
from leafgauge.model_folder.config import read_config
from leafgauge.results.folder import ResultsFolder
from leafgauge.results.journal import open_journal
from leafgauge.results.stored import recorded_model
from leafgauge.review.learning.improve import improved_models
from leafgauge.review.learning.outcome import is_judged_worse
from leafgauge.review.learning.taught_models import taught_models
from leafgauge.review.serving.page_words import in_page_words


class ModelChoices:
    def __init__(self, out: Path, given: str | None) -> None:
        self._out = out
        self._journal = ResultsFolder(out).journal_path
        self._given = {"given": model_folder(given).resolve()} if given else {}
        self.described()  # A folder that is no model is refused at once.

    def offer(self, folder: Path) -> str:
        """Add a model folder of the user's, and return its id."""
        read_config(model_folder(folder))
        self._given = {"given": folder.resolve()}
        return "given"

    def folders(self) -> dict[str, Path]:
        bundled = sorted(bundled_models().items(), key=lambda entry: entry[0] != DEFAULT_MODEL)
        improved = {
            folder.name: folder for folder in reversed(improved_models(self._out) + taught_models(self._out))
        }
        known = self._given | dict(bundled) | improved
        own = self._remembered()
        is_new = own and not any(own.samefile(folder) for folder in known.values())
        return self._given | ({"own": own} if own and is_new else {}) | known

    def remember(self, record: dict[str, Any]) -> None:
        """Note where the run's model is, if it was given. In the journal, as run.json holds no path."""
        if (given := self._given.get("given")) and given.name == record["model"]["name"]:
            with suppress(LeafgaugeError), open_journal(self._journal) as journal:
                journal.record_model(self._out, given)

    def _remembered(self) -> Path | None:
        with suppress(LeafgaugeError):
            if folder := recorded_model(ResultsFolder(self._out)):
                read_config(folder)
                return folder
        return None

    def folder(self, model_id: str) -> Path:
        if folder := self.folders().get(model_id):
            return folder
        raise LeafgaugeError(f"There is no model {model_id}. Reload the page.")

    def described(self) -> list[dict[str, Any]]:
        return [
            {
                "id": model_id,
                "name": folder.name,
                "diseases": (config := read_config(folder)).class_table.diseases,
                "crop": config.crop if folder in bundled_models().values() else "",
                "kind": config.kind,
                "limits": in_page_words(f"{config.caveat} {config.limits}".strip()),
            }
            for model_id, folder in self.folders().items()
            if not is_judged_worse(folder) or folder.resolve() == self._remembered()
        ]

    def of_run(self, record: dict[str, Any]) -> str | Path:
        """The model that made a run, known by its name and hash."""
        name, digest = record["model"]["name"], record["model"]["hash"]
        named = [folder for folder in self.folders().values() if folder.name == name]
        nearby = [parent / name for parent in (Path.cwd(), self._out.parent)]
        for folder in (*named, *nearby):
            with suppress(LeafgaugeError, OSError):
                if load_model(folder).hash == digest:
                    return folder
        if name.startswith("hf:") and not self._given:
            return str(name)
        if stand_ins := [*self._given.values(), *named]:  # A bundled model may have been updated since.
            return stand_ins[0]
        raise LeafgaugeError(
            f"These results don't record where the model {name} is. Choose its folder on the Measure page."
        )
