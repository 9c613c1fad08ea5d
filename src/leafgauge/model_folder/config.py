"""A model folder's `config.json`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from leafgauge.core.class_names import classes_problem
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.model_folder.lessons import Taught

# A taught model has a format of its own, so that version 0.3.0 refuses it and doesn't skip its lessons.
FORMAT, TAUGHT_FORMAT = 1, 2
CONFIG_FILE = "config.json"
GRAPH_FILE = "model.onnx"
CLASSIFIER_FILE = "classifier.onnx"
WEIGHTS_FILE = "weights.safetensors"
CARD_FILE = "README.md"
TRAINED_ON_FILE = "trained_on.txt"
LOOKS_FILE = "trained_on_looks.txt"
PRETRAINED = "pretrained"  # This is the kind of a folder that `pretrain` wrote.
# No other file is ever read from a model's folder.
READ_FILES = (CONFIG_FILE, GRAPH_FILE, CLASSIFIER_FILE, WEIGHTS_FILE, CARD_FILE, TRAINED_ON_FILE, LOOKS_FILE)

Kind = Literal["leaf", "canopy"]
Output = Literal["maps", "instances", "tiles"]

_Shape = TypeVar("_Shape", bound=BaseModel)

# These limits keep an untrusted config from exhausting memory. No training comes near them.
_MAX_CONFIG_BYTES = 2**20
_MAX_FRAME_PX = 4096**2
_TILE_SIDES, _GROUP_SIZES = range(32, 1025, 32), range(1, 65)
_Width = Annotated[float, Field(ge=0.1, le=100_000)]
_Area = Annotated[float, Field(ge=1, le=1e10)]

FIGURES = {
    "lesion_iou": "lesion IoU",
    "lesion_f1": "lesion F1",
    "leaf_iou": "leaf IoU",
    "severity_ccc": "severity CCC",
    "severity_mae": "severity error (points)",
    "disease_accuracy": "disease accuracy",
    "grade_accuracy": "grade accuracy",
}


class _Finite(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Scale(_Finite):
    """The sizes the network was trained at, in its own pixels."""

    # This is a whole photo's area. A canopy model reduces no photo below it.
    photo_px: int = Field(ge=16, le=_MAX_FRAME_PX)
    # These are the mean widths (area over length) of the narrow, usual and wide leaves, if any are marked.
    leaf_width_px: tuple[_Width, _Width, _Width] | None = None
    fine_leaf_width_px: _Width | None = None  # A leaf is seen this wide where its photo has the detail.
    # For a canopy model, these are the smallest and largest training photos' areas, at the working scale.
    framing_px: tuple[_Area, _Area] | None = None
    lesion_width_px: tuple[_Width, _Width] | None = None
    native: bool = False  # If set, the network sees every photo at its own resolution.
    posed: bool = False  # If set, every view is turned to one pose, so that turning a photo changes nothing.


class Thresholds(_Finite):
    lesion: float = Field(default=0.5, gt=0, lt=1)  # A pixel is lesion from this probability.
    leaf: float = Field(default=0.5, gt=0, lt=1)  # In a map, a pixel is leaf from this probability.
    score: float = Field(default=0.5, gt=0, lt=1)  # An instance is kept from this score.
    min_lesion_px: int = Field(default=8, ge=1, le=_MAX_FRAME_PX)  # This area is in the network's pixels.
    min_severity_pct: float = Field(default=0.0, ge=0, le=100)  # Less than this on a leaf is a stray speck.
    one_disease_per_leaf: bool = False
    # If not set, dead margins are recovered by their colour on a plain backdrop.
    knows_dead_margins: bool = False
    unsure: float | None = None  # A leaf is flagged above this doubt.
    unfamiliar: float | None = None  # A leaf is flagged above this distance from the training photos.


class ModelConfig(_Finite):
    format: int = FORMAT
    method: str
    kind: Kind = "leaf"
    output: Output  # This names the contract that the graphs follow.
    classes: dict[int, str]
    scale: Scale
    thresholds: Thresholds = Thresholds()
    max_instances: int | None = Field(default=None, ge=1, le=10**6)  # One pass returns at most so many.
    parameters: int = Field(default=0, ge=0, le=10**12)
    settings: dict[str, Any] = {}  # `train --from` rebuilds the network from the method's settings.
    accuracy: dict[str, float | None] = {}  # docs/reference/scores.md defines these validation figures.
    # This many validation photos were marked only in part.
    partly_marked_photos: int = Field(default=0, ge=0)
    crop: str = ""
    limits: str = ""
    caveat: str = ""  # Every report of the model's results must say this.
    started_from: str = ""
    training_steps: int | None = None
    training_minutes: float | None = None
    gflops: float | None = None  # This is for 224 x 224 pixels, and a multiply-add counts as two operations.
    taught: Taught | None = None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        classes = self.class_table
        if sorted(self.classes) != list(range(len(self.classes))):
            raise ValueError("classes must be numbered from 0, with no gap")
        if problem := classes_problem(classes.names):
            raise ValueError(problem)
        if self.kind == "leaf" and classes.has_leaf != (self.scale.leaf_width_px is not None):
            raise ValueError("a leaf class and the scale's leaf_width_px go together")
        if classes.has_leaf and self.kind == "canopy":
            raise ValueError("a canopy model has no leaf class")
        if self.output == "instances" and not classes.has_leaf:
            raise ValueError("an instances model needs a leaf class")
        if self.output == "tiles":
            tile, group = self.settings.get("tile"), self.settings.get("group_size")
            is_sized = type(tile) is type(group) is int and tile in _TILE_SIDES and group in _GROUP_SIZES
            if self.kind != "canopy" or not is_sized:
                raise ValueError("a tiles model needs the kind canopy, and a sound tile and group_size")
        if self.taught:
            self.taught.check_leads_to(classes)
        return self

    @property
    def class_table(self) -> Classes:
        return Classes(tuple(name for _, name in sorted(self.classes.items())), self.taught is not None)

    @property
    def of_network(self) -> "ModelConfig":
        """The config that the graphs and the weights have, before any lesson."""
        if self.taught is None:
            return self
        return self.model_copy(
            update={"classes": dict(enumerate(self.taught.network_classes)), "taught": None}
        )

    @property
    def figures(self) -> dict[str, float]:
        return {
            label: value for key, label in FIGURES.items() if (value := self.accuracy.get(key)) is not None
        }

    @property
    def accuracy_line(self) -> str:
        line = ", ".join(f"{label} {value:.3f}" for label, value in self.figures.items())
        return f"{line} (on marked pixels only)" if self.partly_marked_photos else line


class FolderHeader(BaseModel):
    """What the config of a model and that of a pre-trained folder have in common."""

    format: int = FORMAT
    method: str
    kind: str
    settings: dict[str, Any] = {}


class _Version(BaseModel):
    """The one field that a later format is sure to have."""

    format: int = Field(default=FORMAT, ge=1)


def read_header(folder: Path) -> FolderHeader:
    if _parsed(_Version, folder).format > TAUGHT_FORMAT:
        raise LeafgaugeError(f"{folder} was made by a newer leafgauge. Upgrade leafgauge to use it.")
    return _parsed(FolderHeader, folder)


def read_config(folder: Path) -> ModelConfig:
    if read_header(folder).kind == PRETRAINED:
        raise LeafgaugeError(f"{folder} is only pre-trained. Give it to `leafgauge train --from` first.")
    return _parsed(ModelConfig, folder)


def _parsed(shape: type[_Shape], folder: Path) -> _Shape:
    path = folder / CONFIG_FILE
    if not path.is_file():
        raise LeafgaugeError(f"{folder} is not a model folder: it has no {CONFIG_FILE}.")
    if path.stat().st_size > _MAX_CONFIG_BYTES:
        raise LeafgaugeError(f"{path} is not a leafgauge model's config: it is larger than 1 MB.")
    try:
        return shape.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise LeafgaugeError(f"{path} is not a leafgauge model's config: {first_problem(error)}.") from None


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    # The places may be the file's own keys, so they are shortened and escaped.
    places = [repr(str(place)[:60])[1:-1] for place in problem["loc"]]
    return ": ".join([*places, problem["msg"].removeprefix("Value error, ")])
