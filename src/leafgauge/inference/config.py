"""A model folder's `config.json`."""

from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError

FORMAT = 1
CONFIG_FILE = "config.json"
GRAPH_FILE = "model.onnx"
CLASSIFIER_FILE = "classifier.onnx"
WEIGHTS_FILE = "weights.safetensors"
CARD_FILE = "README.md"
TRAINED_ON_FILE = "trained_on.txt"
PRETRAINED = "pretrained"  # the kind of a folder that `pretrain` wrote

Kind = Literal["leaf", "canopy"]
Output = Literal["maps", "instances", "tiles"]

_Shape = TypeVar("_Shape", bound=BaseModel)

FIGURES = {
    "lesion_iou": "lesion IoU",
    "lesion_f1": "lesion F1",
    "leaf_iou": "leaf IoU",
    "severity_ccc": "severity CCC",
    "severity_mae": "severity error (points)",
    "disease_accuracy": "disease accuracy",
    "grade_accuracy": "grade accuracy",
}


class Scale(BaseModel):
    """The sizes the network was trained at, in its own pixels."""

    photo_px: int = Field(gt=0)  # area of a whole photo; for a canopy model, the least it reduces one to
    # Mean width (area over length) of the narrow, usual and wide leaves. None without a leaf class.
    leaf_width_px: tuple[float, float, float] | None = None
    fine_leaf_width_px: float | None = None  # a leaf is seen this wide where its photo has the detail
    # Of a canopy model: the least and the most that a training photo showed, at the working scale.
    framing_px: tuple[float, float] | None = None
    lesion_width_px: tuple[float, float] | None = None
    native: bool = False  # it sees every photo at its own resolution


class Thresholds(BaseModel):
    lesion: float = Field(default=0.5, gt=0, lt=1)  # probability from which a pixel is lesion
    score: float = Field(default=0.5, gt=0, lt=1)  # score from which an instance is kept
    min_lesion_px: int = Field(default=8, ge=1)  # in the network's pixels
    min_severity_pct: float = Field(default=0.0, ge=0)  # less than this on a whole leaf is a stray speck
    one_disease_per_leaf: bool = False
    unsure: float | None = None  # the doubt, and the strangeness, above which a leaf is flagged
    unfamiliar: float | None = None


class ModelConfig(BaseModel):
    format: int = FORMAT
    method: str
    kind: Kind = "leaf"
    output: Output  # which contract the graphs follow
    classes: dict[int, str]
    scale: Scale
    thresholds: Thresholds = Thresholds()
    max_instances: int | None = None  # the most that one pass of an instance model can return
    parameters: int = 0
    settings: dict[str, Any] = {}  # the method's own, from which `train --from` rebuilds the network
    accuracy: dict[str, float | None] = {}  # on the validation photos; see docs/evaluate.md
    crop: str = ""
    limits: str = ""
    caveat: str = ""  # what every report of its results must say
    started_from: str = ""
    training_steps: int | None = None
    training_minutes: float | None = None
    gflops: float | None = None  # for 224 x 224 pixels, at two operations a multiply-add

    @property
    def class_table(self) -> Classes:
        return Classes(tuple(name for _, name in sorted(self.classes.items())))

    @property
    def figures(self) -> dict[str, float]:
        return {
            label: value for key, label in FIGURES.items() if (value := self.accuracy.get(key)) is not None
        }

    @property
    def accuracy_line(self) -> str:
        return ", ".join(f"{label} {value:.3f}" for label, value in self.figures.items())


class FolderHeader(BaseModel):
    """What the config of a model and that of a pre-trained folder have in common."""

    format: int = FORMAT
    method: str
    kind: str
    settings: dict[str, Any] = {}


def read_header(folder: Path) -> FolderHeader:
    header = _parsed(FolderHeader, folder)
    if header.format > FORMAT:
        raise LeafgaugeError(f"{folder} was made by a newer leafgauge. Upgrade leafgauge to use it.")
    return header


def read_config(folder: Path) -> ModelConfig:
    if read_header(folder).kind == PRETRAINED:
        raise LeafgaugeError(f"{folder} is only pre-trained. Give it to `leafgauge train --from` first.")
    return _parsed(ModelConfig, folder)


def _parsed(shape: type[_Shape], folder: Path) -> _Shape:
    path = folder / CONFIG_FILE
    if not path.is_file():
        raise LeafgaugeError(f"{folder} is not a model folder: it has no {CONFIG_FILE}.")
    try:
        return shape.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise LeafgaugeError(f"{path} is not a leafgauge model's config: {first_problem(error)}.") from None


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return ": ".join([*map(str, problem["loc"]), problem["msg"]])
