"""From a few examples to a model folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.model import Model, load_model
from leafgauge.labels.dataset import read_dataset
from leafgauge.labels.reading.layout import is_results_folder
from leafgauge.labels.reading.splits import NoLabelsError
from leafgauge.model_folder.catalog import DEFAULT_MODEL
from leafgauge.results.stored import StoredRun
from leafgauge.teaching.examples import Examples
from leafgauge.teaching.learning import learn_lesson
from leafgauge.teaching.reviewed import ReviewedExamples
from leafgauge.teaching.sources import (
    MOST_PHOTOS,
    Swatches,
    check_swatches_have_colour,
    labelled_examples,
    photos_in,
    spread,
    swatch_examples,
    unmarked_examples,
)
from leafgauge.teaching.taught_folder import check_folder, taught_config, write_model

Source = Literal["results", "labels", "swatches"]


def teach(
    data: str | Path,
    out: str | Path,
    *,
    start_from: str | Path | Model | None = None,
    swatches: Swatches | None = None,
    classes: Mapping[str, str] | None = None,
    photos: str | Path | None = None,
    overwrite: bool = False,
    say: Callable[[str], None] = print,
) -> Model:
    """Teach a model your own idea of a lesion from a few examples, and write it to the folder `out`.

    Args:
        data: A labelled set, whose masks may be mostly unmarked; a results folder with strokes or
            corrections; or, with `swatches`, a folder of photos.
        out: The model folder to write.
        start_from: The model to teach. By default it is a results folder's own, and otherwise `general`.
        swatches: For each class, one or more pictures that show only that class. The classes are
            `background`, `leaf`, and any kinds of lesion.
        classes: New names for a labelled set's classes or mask values, as for `train`.
        photos: Where a results folder's photos are, if they have moved.
        overwrite: Whether a taught model that is already in `out` may be replaced.
        say: Called with each remark.

    Returns:
        The taught model, which `measure` and `evaluate` take like any other.

    Example:
        >>> model = teach("scans", "my-model", swatches={"leaf": "green.png", "pustule": "rust.png"})
        >>> measure("scans", model, out="results")
    """
    data, out = Path(data).expanduser(), Path(out).expanduser()
    check_folder(out)
    if out.resolve() == data.resolve():
        raise LeafgaugeError(f"{out} holds the examples. Give the model a folder of its own.")
    examples = swatch_examples(swatches or {})
    source: Source
    if is_results_folder(data):
        reviewed = ReviewedExamples(
            StoredRun(data, photos=photos), load_model(start_from) if start_from else None
        )
        start, source, names = reviewed.model, "results", list(reviewed.digests)
        if own := reviewed.read(say):
            examples += own
        elif swatches:
            some = [reviewed.run.source(names[index]) for index in spread(len(names), MOST_PHOTOS)]
            examples += unmarked_examples(some, start, say)
    else:
        start = load_model(start_from or DEFAULT_MODEL)
        source = "swatches" if swatches else "labels"
        examples += _from_folder(data, start, swatches, classes, say)
    check_swatches_have_colour(examples)
    model = taught_model(start, examples, source)
    write_model(out, model, examples, overwrite=overwrite)
    assert model.config.taught
    lesson = model.config.taught.lessons[-1]
    say(
        f"Taught {start.name} from {lesson.examples_in_words()}. "
        f"It marks: {', '.join(model.classes.diseases)}."
    )
    if lesson.also_leaf:
        say(
            "Some leaf or lesion examples lie outside the model's leaves, so such colours now count as leaf. "
            "If a shadow or the backdrop has them too, add examples of it as background."
        )
    if not lesson.lesion:
        say(
            "The examples showed no clearly better way to tell lesion from healthy, so that stays as it was. "
            "To change it, stroke the places where the model is wrong."
        )
    return load_model(out)


def taught_model(start: Model, examples: Sequence[Examples], source: Source) -> Model:
    """The model that the examples make of `start`, before it has a folder of its own."""
    if not any(pixels for one in examples for pixels in one.marked.values()):
        raise LeafgaugeError(
            "There are no examples to teach from. Mark some lesions and some healthy tissue first."
        )
    return replace(
        start, config=taught_config(start, learn_lesson(examples, start.classes, source), examples)
    )


def _from_folder(
    data: Path,
    model: Model,
    swatches: Swatches | None,
    classes: Mapping[str, str] | None,
    say: Callable[[str], None],
) -> list[Examples]:
    try:
        dataset = read_dataset(data, classes=classes)
    except NoLabelsError as error:
        if not swatches:
            raise LeafgaugeError(f"{error} To teach without labels, give --swatch CLASS=PICTURE.") from None
        return list(unmarked_examples(photos_in(data, swatches), model, say))
    for note in dataset.notes:
        say(note)
    return labelled_examples(dataset, model)
