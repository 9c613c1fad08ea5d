"""A run in words, for the methods section of a paper."""

from collections.abc import Iterator, Mapping
from typing import Any

from leafgauge.core.classes import Classes
from leafgauge.core.words import count_of
from leafgauge.measuring.reference import parse_reference

_RATING_SCALES = {"horsfall-barratt": "the Horsfall-Barratt scale", "cobb": "the modified Cobb scale"}


def measuring_paragraph(record: Mapping[str, Any]) -> str:
    """From `run.json` alone. It says nothing of what that doesn't record."""
    return " ".join([*_model(record), *_settings(record), *_counts(record), *_review(record)])


def _classes(record: Mapping[str, Any]) -> Classes:
    return Classes(tuple(record["classes"].values()))


def _model(record: Mapping[str, Any]) -> Iterator[str]:
    model, classes = record["model"], _classes(record)
    revision = f", revision {model['revision']}" if model.get("revision") else ""
    marked = "leaves and lesions" if classes.has_leaf else "lesions"
    yield (
        f"Photos were analysed with leafgauge {record['version']} and its model '{model['name']}' (method "
        f"{model['method']}, SHA-256 {model['hash'][:12]}{revision}), which marks {marked} "
        f"({'class' if len(classes.diseases) == 1 else 'classes'}: {', '.join(classes.diseases)})."
    )
    if model.get("caveat"):
        yield model["caveat"]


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
            yield f"Photos were scaled by {zoom:g}."
        elif record["model"].get("method") != "rdm":  # which sees them as they are
            yield "The model chose a working scale for each photo."
    if scale := options.get("scale"):
        named = _RATING_SCALES.get(scale, f"a scale with the bounds {scale} %")
        yield f"These percentages were also put into the classes of {named}."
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
        yield f"The results include {count_of(flagged, 'photo')} that the software flagged for inspection."


def _review(record: Mapping[str, Any]) -> Iterator[str]:
    reviews = record.get("review", {})
    done = {"corrected": "corrected by hand", "accepted": "accepted as marked"}
    if parts := [
        f"{words} in {count_of(reviews[kind], 'photo')}" for kind, words in done.items() if reviews.get(kind)
    ]:
        yield f"On review, outlines were {' and '.join(parts)}."
