"""Finding a model's folder from the name that a user gives."""

import os
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError, first_line, missing_extra
from leafgauge.model_folder.config import CONFIG_FILE, READ_FILES

DEFAULT_MODEL = "general"
HUB_PREFIX = "hf:"
_BUNDLED = Path(__file__).parent.parent / "models"


def bundled_models() -> dict[str, Path]:
    return {config.parent.name: config.parent for config in sorted(_BUNDLED.glob(f"*/{CONFIG_FILE}"))}


def model_folder(model: str | Path) -> Path:
    """Find the folder. A Path is always one, but text may also be a bundled name or `hf:OWNER/REPO[@REV]`."""
    bundled = bundled_models()
    if isinstance(model, str):
        if model.lower() in bundled:
            if (Path(model) / CONFIG_FILE).is_file() and not Path(model).samefile(bundled[model.lower()]):
                raise LeafgaugeError(
                    f"'{model}' is both a bundled model and a model folder here. Write ./{model} for the "
                    f"folder, or {bundled[model.lower()]} for the bundled one."
                )
            return bundled[model.lower()]
        if model.startswith(HUB_PREFIX):
            return _downloaded(model)
    if model and (folder := Path(model).expanduser()).is_dir():
        if folder not in bundled.values():  # Some installers link a package's files to their cache.
            _check_links(folder)
        return folder
    raise LeafgaugeError(
        f"Unknown model '{model}'. Give {', '.join(bundled)}, a model folder or hf:OWNER/REPO."
    )


def _check_links(folder: Path) -> None:
    homes = [home := folder.resolve()]
    if home.parent.name == "snapshots" and home.parent.parent.name.startswith("models--"):
        # The Hub's cache keeps the files' content there.
        homes += [above / "blobs" for above in home.parents[1:3]]
    for path in (folder / name for name in READ_FILES):
        if not any(Path(os.path.realpath(path)).is_relative_to(each) for each in homes):
            raise LeafgaugeError(
                f"{path} is a link to a file outside its model folder. If you trust it, copy it in."
            )
        if path.exists() and not path.is_file():
            raise LeafgaugeError(f"{path} is not a plain file. Copy or train the model again.")


def _downloaded(model: str) -> Path:
    """Fetch a model from the Hub. Without a connection, the Hub's library gives what it cached last."""
    try:
        from huggingface_hub import snapshot_download
    except ModuleNotFoundError:
        raise LeafgaugeError(missing_extra("hub", f"The model {model}")) from None

    repository, _, revision = model.removeprefix(HUB_PREFIX).partition("@")
    try:
        folder = snapshot_download(repository, revision=revision or None, allow_patterns=list(READ_FILES))
    except Exception as error:  # The Hub raises its HTTP client's errors as well as its own.
        reason = first_line(error)
        raise LeafgaugeError(
            f"Could not fetch {model}. Check the name and the connection; a private model needs "
            f"`hf auth login`. ({reason})"
        ) from None
    if not Path(folder, CONFIG_FILE).is_file():
        raise LeafgaugeError(f"{model} is not a leafgauge model: it has no {CONFIG_FILE}.")
    return Path(folder)
