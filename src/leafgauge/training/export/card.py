"""A model's card: what it was trained on, how well it does, and where it stops."""

import tomllib
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, ConfigDict, ValidationError

from leafgauge.core.errors import LeafgaugeError
from leafgauge.model_folder.config import ModelConfig, first_problem


class About(BaseModel):
    """The parts of a card that only the model's maker can write, from the file that `--about` names."""

    model_config = ConfigDict(extra="forbid")

    crop: str = ""
    limits: str = ""  # `leafgauge models` shows this one line.
    caveat: str = ""  # Every report of the model's results shows this one sentence.
    data: str = "Its source, credit and licence were not recorded."
    lesion: str = "Whatever the training masks mark as one."
    notes: str = ""


def read_about(path: Path | None) -> About:
    try:
        return About(**tomllib.loads(path.read_text(encoding="utf-8-sig"))) if path else About()
    except ValidationError as error:
        raise LeafgaugeError(f"{path}: {first_problem(error)}.") from None
    except ValueError as error:
        raise LeafgaugeError(f"{path} is not UTF-8 TOML: {error}.") from None


def card_text(name: str, config: ModelConfig, about: About, facts: dict[str, Any]) -> str:
    templates = Environment(
        loader=PackageLoader("leafgauge.training.export", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return templates.get_template("card.md.jinja").render(name=name, config=config, about=about, **facts)
