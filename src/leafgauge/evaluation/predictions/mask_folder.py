"""A folder of masks as predictions: another tool's, or the results of `measure`."""

from dataclasses import replace
from pathlib import Path

from leafgauge.core.classes import BACKGROUND, UNMARKED
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.core.prediction import Prediction
from leafgauge.labels.classes.class_file import CLASS_FILE, Legend, legend_of, read_legend
from leafgauge.labels.dataset import Dataset, masks_of
from leafgauge.labels.formats.leaf_masks import read_leaf_numbers
from leafgauge.labels.formats.masks import check_fit, read_mask
from leafgauge.labels.formats.two_tone_masks import WHITE
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.reading.photo_index import PhotoIndex, child, files_below
from leafgauge.measuring.masks import fitted_numbers
from leafgauge.results.folder import RUN_FILE, ResultsFolder


class MaskFolder:
    def __init__(self, path: Path, dataset: Dataset) -> None:
        folder = child(path, "masks") or path
        legend = _own_legend(folder) or dataset.legend
        # A tool may well call everything a lesion, or draw in white where the labels leave 255 unmarked.
        further = {
            value: index for value, index in legend.further.items() if (value, index) != (WHITE, UNMARKED)
        }
        self._legend = replace(legend, further=further, is_vouched_for=True)
        self.classes = self._legend.classes
        meanings = zip(self._legend.values, self.classes.names, strict=True)
        self.note = "masks in which " + ", ".join(f"{value} is {name}" for value, name in meanings)
        photos = {photo.name: photo.photo_path for photo in dataset.scored}
        index, scored = PhotoIndex(list(photos)), _below_prefix(folder, dataset.scored[0])
        self._masks, _ = masks_of(photos, index, scored)
        numbered = folder.absolute().parent / LEAF_MASKS / scored.relative_to(folder)
        has_numbers = self.classes.has_leaf and folder.name.lower() == "masks" and numbered.is_dir()
        self._leaf_masks = index.pair(files_below(numbered, {".png"}))[0] if has_numbers else {}
        for photo in dataset.scored:
            check_fit(self._masks[photo.name], photo.photo_path, photo.size_wh)

    def prediction(self, photo: LabelledPhoto) -> Prediction:
        class_map = read_mask(self._masks[photo.name], self._legend)
        if len(self.classes.names) <= UNMARKED and (blank := class_map == UNMARKED).any():
            if (photo.marks()[blank] != UNMARKED).any():
                raise LeafgaugeError(
                    f"{self._masks[photo.name]} holds the value 255, which {self._legend.path} doesn't name, "
                    "where the labels have a class. Give every pixel of a prediction a class."
                )
            class_map[blank] = BACKGROUND
        if (path := self._leaf_masks.get(photo.name)) is None:
            return Prediction(class_map)
        numbers = read_leaf_numbers(path, photo.name, photo.size_wh)
        return Prediction(class_map, leaf_map=fitted_numbers(numbers, class_map))


def _own_legend(folder: Path) -> Legend | None:
    places = [folder, folder.resolve().parent] if folder.resolve().name.lower() == "masks" else [folder]
    for place in places:
        if (run_file := place / RUN_FILE).is_file():
            if not (run := ResultsFolder(place).read_run()):
                raise LeafgaugeError(f"{run_file} lists no classes. Put a {CLASS_FILE} in {folder}.")
            return legend_of(tuple(run["classes"].items()), run_file)
        if class_file := child(place, CLASS_FILE):
            return read_legend(class_file)
    return None


def _below_prefix(folder: Path, photo: LabelledPhoto) -> Path:
    """Find the subfolder with the masks.

    `measure` on a whole set puts them below val/images/, for example.
    """
    images = photo.photo_path.parents[photo.name.count("/")].resolve()
    nested = (folder / images.parent.name / images.name, folder / images.name)
    return next((place for place in nested if (place / f"{photo.name}.png").is_file()), folder)
