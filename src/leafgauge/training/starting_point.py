"""Where a run's settings and first weights come from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError, first_line
from leafgauge.labels.dataset import Dataset
from leafgauge.methods.base import Method, Settings
from leafgauge.methods.checkpoints import Tensors
from leafgauge.methods.registry import method_type
from leafgauge.model_folder.catalog import model_folder
from leafgauge.model_folder.config import (
    PRETRAINED,
    WEIGHTS_FILE,
    Kind,
    first_problem,
    read_config,
    read_header,
)
from leafgauge.training.untrusted_models import check_inherited, no_larger_than_weights
from leafgauge.training.weight_files import load_tensors

S = TypeVar("S", bound=Settings)
M = TypeVar("M", bound=Method)


@dataclass(frozen=True)
class StartingModel:
    """A model, or a pre-trained folder, to start from."""

    folder: Path
    method: str
    settings: dict[str, Any]
    classes: Classes | None  # It is None for a folder that is only pre-trained.
    is_taught: bool = False

    def tensors(self) -> Tensors:
        return load_tensors(self.folder / WEIGHTS_FILE)[0]


def read_starting_model(name: str | Path) -> StartingModel:
    folder = model_folder(name)
    header = read_header(folder)
    if header.kind == PRETRAINED:
        return StartingModel(folder, header.method, header.settings, None)
    config = read_config(folder)
    classes = config.of_network.class_table
    return StartingModel(folder, header.method, header.settings, classes, is_taught=bool(config.taught))


def resolve_settings(settings_type: type[S], given: dict[str, Any], source: StartingModel | None = None) -> S:
    """Merge the settings: those `given` win over the starting model's, which win over the defaults."""
    known = settings_type.model_fields
    if unknown := [name for name in given if name not in known]:
        raise LeafgaugeError(f"This method has no setting '{unknown[0]}'. It has {', '.join(sorted(known))}.")
    inherited = source.settings if source else {}
    fields = settings_type.network_fields
    # A preset's switches are inherited too, except from a pre-training, which doesn't use them, or when the
    # user names another preset.
    if source and source.classes and given.get("preset", inherited.get("preset")) == inherited.get("preset"):
        fields += settings_type.switch_fields
    kept = {name: value for name, value in inherited.items() if name in fields and name not in given}
    if source:
        check_inherited(kept, source.folder)
    try:
        return settings_type.resolve(kept | given)
    except ValidationError as error:
        raise LeafgaugeError(f"Bad setting {first_problem(error)}.") from None


def method_settings(method: str, given: dict[str, Any], source: StartingModel | None = None) -> Settings:
    settings_type = method_type(method).settings_type
    if source and source.method != method:
        raise LeafgaugeError(
            f"{source.folder} is for --method {source.method}, so {method} can't start from it."
        )
    return resolve_settings(settings_type, given, source)


def choose_kind(
    method: str, dataset: Dataset, given: str | None, source: StartingModel | None
) -> tuple[Kind, str]:
    """Return the kind of model to train, and a phrase that says why."""
    network_type, has_leaf = method_type(method), dataset.classes.has_leaf
    if network_type.output == "instances" and not has_leaf:
        raise LeafgaugeError(
            f"{method} needs a 'leaf' class to grade by, and {dataset.path} has none. "
            "Mark the leaves, or use --method swift."
        )
    kinds = network_type.kinds
    for kind in kinds:
        if kind == given:
            return kind, "as --kind says"
    if given is not None:
        raise LeafgaugeError(f"--kind is '{given}', but {method} trains only {' or '.join(kinds)} models.")
    if len(kinds) == 1:
        return kinds[0], f"the only kind that {method} makes"
    if has_leaf:
        return "leaf", "since the labels mark leaves; --kind canopy would map lesions alone"
    if source and source.classes and not source.classes.has_leaf:
        return read_config(source.folder).kind, "like the model that it starts from"
    return "canopy", "since the labels mark no leaves; --kind leaf would see each photo whole"


def built(network_type: type[M], classes: Classes, settings: Settings, source: StartingModel | None) -> M:
    if source is None:
        return network_type(classes, settings)
    with no_larger_than_weights(source.folder):
        return network_type(classes, settings)


def continue_from(network: Method, source: StartingModel) -> str:
    try:
        if source.classes is None:
            return network.load_pretrained(source.tensors())
        return network.load_trained(source.tensors(), source.classes)
    except (LookupError, RuntimeError, ValueError):
        raise LeafgaugeError(f"{source.folder / WEIGHTS_FILE} does not fit the config beside it.") from None


def first_weights(network: Method, source: StartingModel | None, init: str | Path | None) -> str:
    """Load the network's first weights, and return a phrase that says what they are."""
    if source is None:
        return published_weights(network.load_published, init)
    if init:
        raise LeafgaugeError("--from and --init both give the first weights. Keep one.")
    return f"'{source.folder.resolve().name}': {continue_from(network, source)}"


def published_weights(load: Callable[[Path | None], str], init: str | Path | None) -> str:
    if init and not Path(init).is_file():
        raise LeafgaugeError(f"--init {init} is not a file.")
    try:
        return load(Path(init) if init else None)
    except LeafgaugeError:
        raise
    except Exception as error:  # The hub, timm and torch each raise errors of their own.
        reason = first_line(error)
        if init:
            raise LeafgaugeError(f"{init} holds no weights for this network: {reason}") from None
        raise LeafgaugeError(
            f"Could not download the starting weights. Go online once, or train --from a model. ({reason})"
        ) from None
