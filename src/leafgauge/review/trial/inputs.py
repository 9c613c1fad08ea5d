"""The tables that were dropped on the trial page and the choices made there, kept in the project's folder."""

import json
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_bytes, write_json

TRIAL_INPUTS = "trial_inputs"
TABLE_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".csv", ".tsv", ".txt")

_UNFIT_FOR_A_NAME = re.compile(r'[\x00-\x1f<>:"|?*]|^[.~ ]')
_LONGEST_STEM = 60
# These describe one file. Another that was read by them could be misread without a word.
_OF_ONE_FILE = ("encoding", "sheet", "date_order")


class Inputs:
    """The inputs of one part of the page: its table in `trial_inputs/<part>/`, and choices in `<part>.json`.

    With `is_second`, the table is the one in `<part>/second/`, and the choices are the same.
    """

    def __init__(self, out: Path, part: str, *, is_second: bool = False) -> None:
        folder = out / TRIAL_INPUTS / part
        self._folder = folder / "second" if is_second else folder
        self._choices_file = folder.with_suffix(".json")

    @property
    def table(self) -> Path | None:
        """The newest, if replacing one was cut short. Excel's lock files start with a tilde."""
        tables = (path for path in self._folder.glob("[!.~]*") if path.suffix.lower() in TABLE_SUFFIXES)
        return max(tables, key=lambda path: path.stat().st_mtime_ns, default=None)

    def keep_table(self, name: str, content: bytes) -> None:
        """Store a table in place of any earlier one, which stays if this one is refused."""
        given = PureWindowsPath(name)  # A Windows path splits at both kinds of slash.
        if given.suffix.lower() not in TABLE_SUFFIXES:
            raise LeafgaugeError(
                f"{given.name} is not a table that can be read. Save it as an Excel workbook (.xlsx) or as "
                "CSV, and drop that."
            )
        if not content.strip():
            raise LeafgaugeError(f"{given.name} is empty. Save it again, and drop it once more.")
        earlier = self.table
        path = self._folder / (_UNFIT_FOR_A_NAME.sub("_", given.stem[:_LONGEST_STEM]) + given.suffix)
        self.choose(dict.fromkeys(_OF_ONE_FILE))
        self._folder.mkdir(parents=True, exist_ok=True)
        write_bytes(path, content)
        if earlier and not earlier.samefile(path):
            earlier.unlink()

    def remove_table(self) -> None:
        while table := self.table:
            table.unlink()

    @property
    def choices(self) -> dict[str, Any]:
        try:
            choices = json.loads(self._choices_file.read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        return choices if isinstance(choices, dict) else {}

    def choose(self, changes: dict[str, Any]) -> None:
        """A change to None takes that choice back."""
        choices = self.choices | changes
        self._choices_file.parent.mkdir(exist_ok=True)
        write_json(self._choices_file, {name: value for name, value in choices.items() if value is not None})

    def forget_choices(self) -> None:
        self._choices_file.unlink(missing_ok=True)
