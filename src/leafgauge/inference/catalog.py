"""From what a user calls a model to its folder."""

from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.config import CARD_FILE, CLASSIFIER_FILE, CONFIG_FILE, GRAPH_FILE, WEIGHTS_FILE

DEFAULT_MODEL = "general"
_BUNDLED = Path(__file__).parent.parent / "models"


def bundled_models() -> dict[str, Path]:
    return {config.parent.name: config.parent for config in sorted(_BUNDLED.glob(f"*/{CONFIG_FILE}"))}


def model_folder(model: str | Path) -> Path:
    """A Path is always a folder; text may also be a bundled name or `hf:OWNER/REPO`."""
    bundled = bundled_models()
    if isinstance(model, str):
        if model.lower() in bundled:
            if (Path(model) / CONFIG_FILE).is_file() and not Path(model).samefile(bundled[model.lower()]):
                raise LeafgaugeError(
                    f"'{model}' is both a bundled model and a model folder here. Write ./{model} for the "
                    f"folder, or {bundled[model.lower()]} for the bundled one."
                )
            return bundled[model.lower()]
        if model.startswith("hf:"):
            return _downloaded(model.removeprefix("hf:"))
    if model and Path(model).expanduser().is_dir():
        return Path(model).expanduser()
    raise LeafgaugeError(
        f"Unknown model '{model}'. Give {', '.join(bundled)}, a model folder or hf:OWNER/REPO."
    )


def _downloaded(repository: str) -> Path:
    from huggingface_hub import snapshot_download

    files = [CONFIG_FILE, GRAPH_FILE, CLASSIFIER_FILE, WEIGHTS_FILE, CARD_FILE]
    try:
        return Path(snapshot_download(repository, allow_patterns=files))
    except Exception as error:  # the hub raises its HTTP client's errors as well as its own
        reason = str(error).strip().partition("\n")[0]
        raise LeafgaugeError(f"Could not fetch hf:{repository}: {reason}") from None
