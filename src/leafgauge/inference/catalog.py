"""From what a user calls a model to its folder."""

from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.config import CARD_FILE, CONFIG_FILE, GRAPH_FILE, WEIGHTS_FILE

_BUNDLED = Path(__file__).parent.parent / "models"


def bundled_models() -> dict[str, Path]:
    return {config.parent.name: config.parent for config in sorted(_BUNDLED.glob(f"*/{CONFIG_FILE}"))}


def model_folder(model: str | Path) -> Path:
    """A bundled name wins over a folder of that name, which `./NAME` or a Path reaches."""
    bundled = bundled_models()
    if isinstance(model, str):
        if model.lower() in bundled:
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

    files = [CONFIG_FILE, GRAPH_FILE, WEIGHTS_FILE, CARD_FILE]
    try:
        return Path(snapshot_download(repository, allow_patterns=files))
    except Exception as error:  # the hub raises its HTTP client's errors as well as its own
        reason = str(error).strip().partition("\n")[0]
        raise LeafgaugeError(f"Could not fetch hf:{repository}: {reason}") from None
