"""Examples from a labelled set, or from swatches and a folder of photos."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from leafgauge.core.class_names import class_key
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.files import file_digest
from leafgauge.core.threads import in_threads
from leafgauge.inference.model import Model
from leafgauge.labels.classes.renames import IGNORE, standard_name
from leafgauge.labels.dataset import Dataset
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.photos.decode import open_photo
from leafgauge.photos.find import find_photos
from leafgauge.photos.source import PhotoSource
from leafgauge.teaching.examples import (
    BACKGROUND_NAME,
    LEAF_NAME,
    UNLABELLED_NAME,
    Examples,
    Pixels,
    SeenPhoto,
    joined,
)

Swatches = Mapping[str, str | Path | Sequence[str | Path]]

MOST_PHOTOS = 100  # More photos teach so small a classifier nothing new.
_SWATCH_PX = 3000
_UNMARKED_PHOTOS, _UNMARKED_PX = 8, 20e6  # With swatches, photos are sampled until either limit is reached.


def seen_by(model: Model, photo: np.ndarray, zoom: float | None = None) -> SeenPhoto:
    return SeenPhoto(photo, model.predict(photo, zoom=zoom), model.config)


def spread(count: int, most: int) -> list[int]:
    """Return at most `most` indices below `count`, evenly apart."""
    return [index * count // min(count, most) for index in range(min(count, most))]


def labelled_examples(dataset: Dataset, model: Model) -> list[Examples]:
    """Sample a set's training photos. Its val/ and test/ are left for `evaluate`."""
    if not dataset.train:
        raise LeafgaugeError(f"{dataset.path} has only {dataset.scored_split}/. Add train/ beside it.")
    names = dataset.classes.names
    names = (BACKGROUND_NAME if dataset.classes.has_leaf else UNLABELLED_NAME, *names[1:])

    def examples_of(labelled: LabelledPhoto) -> Examples:
        sample = labelled.load()
        found = seen_by(model, sample.photo).examples(sample.marks, names)
        return replace(found, digest=file_digest(labelled.photo_path))

    return list(in_threads(examples_of, [dataset.train[i] for i in spread(len(dataset.train), MOST_PHOTOS)]))


def swatch_examples(swatches: Swatches) -> list[Examples]:
    if not (isinstance(swatches, Mapping) and all(map(_is_named_pictures, swatches.items()))):
        raise LeafgaugeError(f"swatches is {swatches!r:.60}. Give a dict, such as {{'lesion': 'spots.png'}}.")
    examples: list[Examples] = []
    spellings: dict[str, str] = {}
    for given, paths in swatches.items():
        name = spellings.setdefault(class_key(standard_name(given)), standard_name(given))
        if name == IGNORE:
            raise LeafgaugeError(f"A swatch of '{given}' teaches nothing. Name background, leaf or a lesion.")
        for path in [paths] if isinstance(paths, str | Path) else paths:
            examples.append(Examples("swatch", {name: _swatch_pixels(Path(path).expanduser(), name)}))
    return examples


def _is_named_pictures(item: tuple[object, object]) -> bool:
    name, paths = item
    listed = paths if isinstance(paths, Collection) else [paths]
    return isinstance(name, str) and all(isinstance(path, str | Path) for path in listed)


def check_swatches_have_colour(examples: Sequence[Examples]) -> None:
    """A lesion or a backdrop may well be grey, but a grey swatch of a green leaf was saved wrongly."""
    leaves = [one.marked[LEAF_NAME] for one in examples if one.form == "swatch" and LEAF_NAME in one.marked]
    photos = joined(one.unmarked for one in examples)
    if photos and not _is_grey(photos) and any(map(_is_grey, leaves)):
        raise LeafgaugeError("The swatch of leaf is grey, but the photos have colour. Save it in colour.")


def _is_grey(pixels: Pixels) -> bool:
    return not np.ptp(pixels.colours, axis=1).any()


def _swatch_pixels(path: Path, name: str) -> Pixels:
    try:
        swatch = open_photo(path)
    except PhotoError as error:
        raise LeafgaugeError(f"The swatch of {name} can't be used. {error}") from None
    colours = swatch.pixels.reshape(-1, 3) if swatch.opaque is None else swatch.pixels[swatch.opaque > 0]
    if not len(colours):
        raise LeafgaugeError(f"The swatch of {name}, {path}, is wholly transparent. Save it again.")
    drawn = np.random.default_rng(0).integers(len(colours), size=_SWATCH_PX)
    return Pixels.of_colours(colours[drawn], is_tissue=name != BACKGROUND_NAME)


def photos_in(folder: Path, swatches: Swatches) -> list[PhotoSource]:
    """List a folder's photos without the swatches, which often lie among them."""
    given = [
        path for paths in swatches.values() for path in ([paths] if isinstance(paths, str | Path) else paths)
    ]
    own = {Path(path).expanduser().resolve() for path in given}
    photos = [source for source in find_photos(folder) if source.path and source.path.resolve() not in own]
    if not photos:
        raise LeafgaugeError(f"{folder} has only the swatches. Give the folder of photos that they are for.")
    return photos


def unmarked_examples(
    photos: Sequence[PhotoSource], model: Model, say: Callable[[str], None]
) -> Iterator[Examples]:
    """What the model makes of some of the photos that swatches are for."""
    seen_px = 0
    for index in spread(len(photos), _UNMARKED_PHOTOS):
        try:
            seen = seen_by(model, photos[index].read())
        except PhotoError as error:
            say(str(error))
            continue
        yield seen.examples()
        if (seen_px := seen_px + seen.photo[..., 0].size) >= _UNMARKED_PX:
            return
