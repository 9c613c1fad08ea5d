"""One photo's rows and pictures as its review has them, without the model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from leafgauge.batch.job import draw_pictures, picture_kinds
from leafgauge.batch.options import Options
from leafgauge.core.errors import PhotoError
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.counted import counted
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.photo import measure_photo
from leafgauge.measuring.rows import Measurement
from leafgauge.photos.source import PhotoSource
from leafgauge.results.corrections import Corrections, State
from leafgauge.results.folder import MODEL_LEAF_MASKS, MODEL_MASKS
from leafgauge.results.pictures import leaf_mask_png, mask_png
from leafgauge.results.stored import StoredRun

_UNUSED = "Its review is kept but not used, since the photo has changed. Review it again."


@dataclass(frozen=True)
class Recount:
    run: StoredRun
    corrections: Corrections
    find: Callable[[str], PhotoSource]

    def __call__(self, by_model: Measurement, state: State | None) -> tuple[Measurement, dict[str, bytes]]:
        """The rows, and the pictures if they differ from the model's or did until now."""
        name, classes = by_model.photo.photo, self.run.classes
        review = state.review if state else ""
        if by_model.photo.status == "error":
            return _labelled(by_model, review if review == "excluded" else ""), {}
        was_corrected = self.run.files.picture_size(MODEL_MASKS, name) is not None
        if not (was_corrected or (state and state.mask)):
            return _labelled(by_model, review), {}

        options = Options.from_json(self.run.record["options"])
        kinds = picture_kinds(classes, options)
        photo = self.find(name).open(max_pixels=options.max_pixels)
        masks = predicted = self.run.model_masks(name)
        if predicted.class_map.shape != photo.pixels.shape[:2]:
            raise PhotoError(f"{name} has changed since it was measured. Measure the photos again.")
        if state and state.mask:
            if self.corrections.fits(name, photo.pixels):
                masks = self.corrections.masks(name, classes, predicted) or predicted
            else:
                message = " ".join(filter(None, [by_model.photo.message, _UNUSED]))
                by_model, review = replace(by_model, photo=replace(by_model.photo, message=message)), ""
        if masks.equals(predicted):
            pictures = draw_pictures(kinds, photo.pixels, predicted, classes) if was_corrected else {}
            return _labelled(by_model, review), pictures

        # The model's other flags were doubts about outlines that a person has now settled.
        flags = tuple(flag for flag in by_model.photo.flags if flag == "low_resolution")
        prediction = Prediction(
            masks.class_map,
            leaf_map=masks.leaf_map,
            flags=flags,
            doubt=by_model.photo.doubt,
            zoom=by_model.photo.zoom,
        )
        prediction = counted(photo, prediction, options.measuring)
        measured = measure_photo(name, photo, prediction, classes, options.measuring)
        # The model's masks are written first, and its class map only once its leaf mask is safe.
        pictures = {} if predicted.leaf_map is None else {MODEL_LEAF_MASKS: leaf_mask_png(predicted.leaf_map)}
        pictures[MODEL_MASKS] = mask_png(predicted.class_map, classes)
        pictures |= draw_pictures(
            kinds, photo.pixels, Masks(prediction.class_map, prediction.leaf_map), classes
        )
        return _labelled(measured, review), pictures


def _labelled(measured: Measurement, review: str) -> Measurement:
    leaves = tuple(replace(leaf, review=review) for leaf in measured.leaves)
    return Measurement(replace(measured.photo, review=review), leaves, measured.lesions)
