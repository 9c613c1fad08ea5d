"""A taught model's config, and its folder: the graphs of the model that it started from, and a new card."""

import statistics
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_bytes, write_json, write_text
from leafgauge.core.folders import check_free, claim_folder, sole_writer
from leafgauge.evaluation.trained_on import TrainedOn, write_list
from leafgauge.inference.model import Model, load_model
from leafgauge.model_folder.config import (
    CARD_FILE,
    CONFIG_FILE,
    READ_FILES,
    TAUGHT_FORMAT,
    TRAINED_ON_FILE,
    ModelConfig,
)
from leafgauge.model_folder.lessons import MAX_LESSONS, Lesson, Taught
from leafgauge.model_folder.staging import replacing_model
from leafgauge.teaching.examples import Examples

_COMMAND = "teach"
_NETWORK_CARD_FILE = "network.md"
_FILES = (*READ_FILES, _NETWORK_CARD_FILE)
# A taught model flags no leaf as unfamiliar below this many times the median score of its examples.
_UNFAMILIAR_FACTOR = 1.5


def taught_config(start: Model, lesson: Lesson, examples: Sequence[Examples]) -> ModelConfig:
    config = start.config
    earlier = config.taught.lessons if config.taught else ()
    if len(earlier) == MAX_LESSONS:
        raise LeafgaugeError(f"{start.name} was taught {MAX_LESSONS} times, which is the limit.")
    taught = Taught(
        network=config.taught.network if config.taught else start.name,
        network_classes=config.of_network.class_table.names,
        lessons=(*earlier, lesson),
    )
    thresholds = config.thresholds
    if thresholds.unfamiliar and (strange := [one.strangeness for one in examples if one.strangeness]):
        limit = max(thresholds.unfamiliar, round(_UNFAMILIAR_FACTOR * statistics.median(strange), 3))
        thresholds = thresholds.model_copy(update={"unfamiliar": limit})
    # The caveat of a model that names no disease says so, which no longer holds.
    is_named_now = config.class_table.diseases == ("lesion",) and lesson.class_table.diseases != ("lesion",)
    changes = {
        "format": TAUGHT_FORMAT,
        "classes": dict(enumerate(lesson.classes)),
        "thresholds": thresholds,
        "taught": taught,
        "accuracy": {},
        "partly_marked_photos": 0,
        "caveat": "" if is_named_now else config.caveat,
        "limits": "Photos like those that it was taught on.",
    }
    return config.model_copy(update=changes)


def without_last_lesson(model: Model) -> Model:
    taught = model.config.taught
    assert taught
    if not (lessons := taught.lessons[:-1]):
        return replace(model, name=taught.network, config=model.config.of_network)
    changes = {
        "classes": dict(enumerate(lessons[-1].classes)),
        "taught": taught.model_copy(update={"lessons": lessons}),
    }
    return replace(model, config=model.config.model_copy(update=changes))


def check_folder(out: Path) -> None:
    check_free(out, _COMMAND, _FILES)


def write_model(out: Path, taught: Model, examples: Sequence[Examples], *, overwrite: bool) -> None:
    """Write a taught model to `out`, with the graphs of `taught.folder`, which it started from."""
    start = taught.folder
    copied = {name: (start / name).read_bytes() for name in READ_FILES if (start / name).is_file()}
    network_card = start / _NETWORK_CARD_FILE
    copied[_NETWORK_CARD_FILE] = (
        network_card.read_bytes() if network_card.is_file() else copied.get(CARD_FILE, b"")
    )
    digests = TrainedOn.read(start).digests | {one.digest[:64] for one in examples if one.digest}
    with sole_writer(out):
        if (out / CONFIG_FILE).exists() and not (overwrite or _holds(out, taught)):
            raise LeafgaugeError(f"{out} holds another model. Choose another folder, or add --overwrite.")
        claim_folder(out, _COMMAND, _FILES)
        with replacing_model(out, _FILES) as staged:
            for name in copied.keys() - {CONFIG_FILE, CARD_FILE}:
                write_bytes(staged / name, copied[name])
            write_list(staged / TRAINED_ON_FILE, digests)
            write_text(staged / CARD_FILE, _card(taught.config))
            write_json(staged / CONFIG_FILE, taught.config.model_dump(mode="json", exclude_unset=True))


def _holds(folder: Path, model: Model) -> bool:
    with suppress(LeafgaugeError):
        return load_model(folder).hash == model.hash
    return False


def _card(config: ModelConfig) -> str:
    assert config.taught
    paragraphs = [
        "# A taught leafgauge model",
        config.taught.sentence(),
        f"It marks: {', '.join(config.class_table.diseases)}.",
        f"Use it on photos of the crop, camera and light that it was taught on. {config.caveat}",
        "Its accuracy has not been measured. Look at its overlays, or run `leafgauge evaluate`.",
        f"[{_NETWORK_CARD_FILE}]({_NETWORK_CARD_FILE}) is the card of its network, with the credit for the "
        "training data. The figures there are those before teaching.",
    ]
    return "\n\n".join(paragraph.strip() for paragraph in paragraphs) + "\n"
