"""Checking a graph's outputs against docs/formats.md, so that a faulty one can't give numbers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leafgauge.core.errors import LeafgaugeError, PhotoError, first_line
from leafgauge.model_folder.config import ModelConfig
from leafgauge.model_folder.runtime import Outputs, Runner

_TRIED_SHAPE = (64, 96, 3)
_OPTIONAL = ("strangeness", "contact")
_ROUNDING = 0.01
_LARGEST = 1e30  # Beyond this, arithmetic on a logit overflows.

# Each side is a length or a name. Sides with the same name must be equally long.
Shape = tuple[int | str, ...]


@dataclass(frozen=True)
class CheckedRunner:
    run: Runner
    path: Path
    contract: str
    config: ModelConfig

    def __call__(self, pixels: np.ndarray, min_score: float) -> Outputs:
        try:
            outputs = self.run(pixels, min_score)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            reason = first_line(error)
            raise PhotoError(f"The model's {self.path.name} failed to run ({reason:.300}).") from None
        if problem := self._shape_problem(outputs, pixels) or self._value_problem(outputs):
            raise self._refusal(problem)
        return outputs

    def try_out(self) -> None:
        """Run the graph on a grey picture, so that most faults show before the first photo is read."""
        side = self.config.settings.get("tile", 0)
        shape = (1, side, side, 3) if self.config.output == "tiles" else _TRIED_SHAPE
        try:
            self(np.full(shape, 128, np.uint8), self.config.thresholds.score)
        except PhotoError as error:
            raise self._refusal(str(error).removesuffix(".")) from None

    def _refusal(self, problem: str) -> LeafgaugeError:
        return LeafgaugeError(
            f"{self.path} is no '{self.contract}' graph for the classes in its config. {problem}. "
            "Copy or train the model again."
        )

    def _shapes(self, pixels: np.ndarray) -> dict[str, Shape]:
        verdicts = 1 + len(self.config.class_table.diseases)
        match self.contract:
            case "maps":
                planes: dict[str, Shape] = {"tissue": (2, "h", "w"), "diagnosis": (verdicts, "h'", "w'")}
                return planes | {"strangeness": (), "contact": ("h''", "w''")}
            case "instances":
                return {"scores": ("n",), "classes": ("n",), "boxes": ("n", 4), "masks": ("n", "h", "w")}
            case "tile_classes":
                return {"classes": (len(pixels), verdicts)}
        return {"masks": pixels.shape[:3], "response": (len(pixels), "h", "w")}

    def _shape_problem(self, outputs: Outputs, pixels: np.ndarray) -> str | None:
        lengths: dict[str, int] = {}
        for name, shape in self._shapes(pixels).items():
            if name in _OPTIONAL and name not in outputs:
                continue
            dtype = "int64" if (self.contract, name) == ("instances", "classes") else "float32"
            if not isinstance(value := outputs.get(name), np.ndarray) or value.dtype != dtype:
                return f"It has no {dtype} output '{name}'"
            sides = zip(shape, value.shape, strict=False)
            due = tuple(lengths.setdefault(side, n) if isinstance(side, str) else side for side, n in sides)
            if value.ndim != len(shape) or value.shape != due:
                return f"Its '{name}' has the shape {value.shape}, not ({', '.join(map(str, shape))})"
        if not all(0 < n <= max(pixels.shape[-3:-1]) for side, n in lengths.items() if side != "n"):
            return "Its planes are empty, or larger than the photo"
        return None

    def _value_problem(self, outputs: Outputs) -> str | None:
        share = (-_ROUNDING, 1 + _ROUNDING)
        classes = (1, len(self.config.classes) - 1) if self.contract == "instances" else share
        ranges = {"diagnosis": share, "scores": share, "response": share, "classes": classes}
        for name, value in outputs.items():
            if not isinstance(value, np.ndarray) or value.dtype.kind not in "fi" or not value.size:
                continue
            least, most = value.min(), value.max()
            low, high = ranges.get(name, (-_LARGEST, _LARGEST))
            if not (low <= least and most <= high):  # NaN fails this too.
                return f"Its '{name}' runs from {least:g} to {most:g}, which is out of range"
        return None
