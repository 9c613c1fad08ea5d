"""The model and options that a repeated run takes from its folder."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from leafgauge.batch.options import Options
from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.model import Model
from leafgauge.measuring.options import SIZE_OPTIONS, flag_of
from leafgauge.model_folder.catalog import HUB_PREFIX, bundled_models
from leafgauge.results.change import writing
from leafgauge.results.folder import ResultsFolder
from leafgauge.results.stored import recorded_model


def remembered_run(folder: ResultsFolder) -> dict[str, Any] | None:
    if folder.publishing.path.exists():
        with writing(folder):  # This moves a new `run.json` into place, if a kill prevented that.
            pass
    return folder.read_run()


def remembered_options(earlier: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the earlier options that were set and are not given now. A new scale replaces any other."""
    replaced = {name for name, value in given.items() if value is not None}
    if any(given.get(name) for name in SIZE_OPTIONS):
        replaced.update(SIZE_OPTIONS)
    return {
        name: value
        for name, default in Options().as_json().items()
        if name not in replaced and (value := earlier["options"].get(name, default)) != default
    }


def remembered_model(
    folder: ResultsFolder, earlier: Mapping[str, Any], load: Callable[[str | Path], Model]
) -> Model:
    """Load the folder's model. If it has changed since, return it anyway, and the run refuses it."""
    name, revision = earlier["model"]["name"], earlier["model"].get("revision")
    if name.startswith(HUB_PREFIX):
        return load(f"{name.partition('@')[0]}@{revision}" if revision else name)
    found = []
    for path in filter(None, (recorded_model(folder), bundled_models().get(name))):
        with suppress(LeafgaugeError, OSError):
            found.append(model := load(path))
            if model.hash == earlier["model"]["hash"]:
                return model
    if not found:
        raise LeafgaugeError(
            f"{folder.path} was measured with the model {name}. Say where it is, with --model."
        )
    return found[0]


def as_typed(options: Mapping[str, Any]) -> str:
    """Write options as they are typed on the command line."""
    words = []
    for name, value in options.items():
        words.append(flag_of(f"no_{name}" if value is False else name))
        if not isinstance(value, bool):
            words.append(f"{value:g}" if isinstance(value, float) else str(value))
    return " ".join(words)
