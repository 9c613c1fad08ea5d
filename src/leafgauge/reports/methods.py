"""A run in words, for the methods section of a paper."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from leafgauge.core.classes import Classes
from leafgauge.core.words import count_of
from leafgauge.measuring.calibration.reference import parse_reference
from leafgauge.model_folder.catalog import bundled_models
from leafgauge.model_folder.config import ModelConfig, read_config
from leafgauge.reports.glossary import in_words

_RATING_SCALES = {"horsfall-barratt": "the Horsfall-Barratt scale", "cobb": "the modified Cobb scale"}
_NETWORKS = {
    "swift": "a convolutional neural network",
    "ds-detr": "a transformer neural network (DS-DETR)",
    "mask-rcnn": "a convolutional neural network (Mask R-CNN)",
    "rdm": "a pair of neural networks that pick out diseased tiles of a photo and outline their lesions",
    "unet-apf": "a convolutional neural network (U-Net)",
    "unet": "a convolutional neural network (U-Net)",
    "deeplabv3plus": "a convolutional neural network (DeepLabV3+)",
    "segformer": "a transformer neural network (SegFormer)",
}
# As training writes `started_from` when the first weights were another model's.
_EARLIER_MODEL = re.compile(r"(?:the bundled )?'(.+?)': ")
# Results and models of 0.3.0 may hold this caveat, which ends in a command.
_WHEAT_RUST_CAVEAT = "The wheat-rust model learned from model-labelled masks, and its areas"


def measuring_paragraph(record: Mapping[str, Any]) -> str:
    """How a run was measured, from the content of its `run.json` alone."""
    return " ".join([*_model(record), *_settings(record), *_counts(record), *_review(record)])


def model_origin(config: ModelConfig) -> dict[str, str | None]:
    """What a record keeps of how a model came about: `taught`, and the model that it was `trained_from`.

    The stages in which a bundled network was built are no further training.
    """
    earlier = _EARLIER_MODEL.match(config.started_from)
    bundled = (read_config(folder) for folder in bundled_models().values())
    if any(
        (each.started_from, each.training_steps) == (config.started_from, config.training_steps)
        for each in bundled
    ):
        earlier = None
    return {
        "trained_from": earlier[1] if earlier else None,
        "taught": config.taught.sentence() if config.taught else None,
    }


def model_in_words(model: Mapping[str, Any]) -> str:
    """The end of a sentence that names the model, and then where it came from, and its caveat.

    `model` is as `run.json` has it.
    """
    revision = f", revision {model['revision']}" if model.get("revision") else ""
    sentences = [
        f"the model '{model['name']}' (SHA-256 checksum {model['hash'][:12]}{revision}), "
        f"{_NETWORKS.get(model['method'], 'a neural network')}."
    ]
    if earlier := model.get("trained_from"):
        sentences.append(f"Its network was made by training '{earlier}' further on other labelled photos.")
    return " ".join(filter(None, [*sentences, model.get("taught"), plain_caveat(model.get("caveat") or "")]))


def plain_caveat(caveat: str) -> str:
    """A model's caveat as reports give it."""
    if not caveat.startswith(_WHEAT_RUST_CAVEAT):
        return caveat
    return (
        "The wheat-rust model learned from outlines that software drew, and its areas have not been checked "
        "against outlines drawn by people."
    )


def scale_in_words(name: str) -> str:
    """`name` is a rating scale's, or its bounds."""
    return _RATING_SCALES.get(name, f"a scale with class bounds at {name.replace(',', ', ')} %")


def _classes(record: Mapping[str, Any]) -> Classes:
    return Classes(tuple(record["classes"].values()))


def _model(record: Mapping[str, Any]) -> Iterator[str]:
    model, classes = record["model"], _classes(record)
    diseases = "" if classes.diseases == ("lesion",) else f" ({', '.join(map(in_words, classes.diseases))})"
    yield (
        f"{'Leaves and lesions' if classes.has_leaf else 'Lesions'}{diseases} were outlined in each photo "
        f"with the software leafgauge {record['version']} and {model_in_words(model)}"
    )


def _settings(record: Mapping[str, Any]) -> Iterator[str]:
    options = record["options"]
    if _classes(record).has_leaf:
        yield (
            "Severity is the percentage of a leaf's area that is lesion; a diseased leaf was graded severe "
            f"from {options['severe_at']:g} %, and mild below that."
        )
    else:
        yield "Lesion cover is the percentage of a photo's plant pixels (green or lesion) that is lesion."
        zoom = options.get("zoom")
        if zoom:
            yield f"Photos were resized by a factor of {zoom:g}."
        elif record["model"].get("method") != "rdm":  # RDM sees photos at their own resolution.
            yield "The software resized each photo to suit the model."
    if scale := options.get("scale"):
        yield f"These percentages were also put into the classes of {scale_in_words(scale)}."
    scaled = record.get("counted", {}).get("scale_sources", {})
    if options.get("dpi"):
        yield f"Areas in mm² follow from a resolution of {options['dpi']:g} dpi."
    elif options.get("px_per_mm"):
        yield f"Areas in mm² follow from a scale of {options['px_per_mm']:g} pixels per mm."
    elif options.get("reference") and scaled:
        words = parse_reference(options["reference"]).words
        yield f"In {count_of(sum(scaled.values()), 'photo')}, {words} gave the scale."
    elif marked := scaled.get("marker"):
        yield (
            f"In {count_of(marked, 'photo')}, a printed marker sheet gave the scale and corrected "
            "perspective."
        )
    if scanned := scaled.get("scanner"):
        yield (
            f"In {count_of(scanned, 'photo')}, areas in mm² follow from the resolution that the scanner "
            "stored."
        )
    if smallest_px := record.get("smallest_lesion_px"):
        smallest_mm2 = record.get("smallest_lesion_mm2")
        in_mm2 = f" ({float(f'{smallest_mm2:.2g}'):g} mm²)" if smallest_mm2 else ""
        yield f"Lesions smaller than {max(1, smallest_px):,.0f} pixels{in_mm2} may not have been detected."


def _counts(record: Mapping[str, Any]) -> Iterator[str]:
    statuses, counted = record.get("photos"), record.get("counted", {})
    if not statuses:
        yield "The run was not finished."
        return
    total, used = sum(statuses.values()), counted.get("photos", statuses["ok"])
    leaves = f" ({count_of(counted['leaves'], 'leaf')})" if counted.get("leaves") else ""
    yield f"Results are from {used:,} of {count_of(total, 'photo')}{leaves}."
    reasons = {
        "in which no leaf was found": statuses["no_leaf"],
        "that could not be measured": statuses["error"],
        "excluded on review": statuses["ok"] - used,
    }
    if left_out := [f"{count_of(count, 'photo')} {reason}" for reason, count in reasons.items() if count]:
        yield f"Left out: {'; '.join(left_out)}."
    if outdated := record.get("outdated_photos"):
        yield f"The results of {count_of(outdated, 'photo')} are from an earlier model, version or settings."
    if flagged := counted.get("flagged_photos"):
        yield f"The results include {count_of(flagged, 'photo')} that automatic quality checks had flagged."


def _review(record: Mapping[str, Any]) -> Iterator[str]:
    reviews = record.get("review", {})
    done = {"corrected": "corrected by hand", "accepted": "accepted as marked"}
    if parts := [
        f"{words} in {count_of(reviews[kind], 'photo')}" for kind, words in done.items() if reviews.get(kind)
    ]:
        yield f"On review, outlines were {' and '.join(parts)}."
