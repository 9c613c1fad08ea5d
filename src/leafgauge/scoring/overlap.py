"""Pixel scores: IoU, F1, precision and recall."""

from typing import Any

import numpy as np

_BAND_PX = 1 << 20  # `bincount` works in 8-byte integers, so a large photo is counted in bands.


def pixel_confusion(truth: np.ndarray, predicted: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Count the pixels of each labelled class (rows) that were given each predicted class (columns)."""
    if truth.shape != predicted.shape:
        raise ValueError(f"Class maps differ in shape: {truth.shape} and {predicted.shape}.")
    truth, predicted = truth.ravel(), predicted.ravel()
    counts = np.zeros(shape[0] * shape[1], np.int64)
    for start in range(0, truth.size, _BAND_PX):
        band = slice(start, start + _BAND_PX)
        counts += np.bincount(truth[band] * np.uint16(shape[1]) + predicted[band], minlength=counts.size)
    return counts.reshape(shape)


def overlap_counts(confusion: np.ndarray, rows: slice, columns: slice) -> tuple[int, int, int]:
    """Return the pixels in both, the labelled pixels and the predicted pixels, of one class or several."""
    return int(confusion[rows, columns].sum()), int(confusion[rows].sum()), int(confusion[:, columns].sum())


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def mean_of(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return share(sum(known), len(known))


def overlap_scores(both: int, labelled: int, predicted: int) -> dict[str, float | None]:
    return {
        "iou": share(both, labelled + predicted - both),
        "f1": share(2 * both, labelled + predicted),
        "precision": share(both, predicted),
        "recall": share(both, labelled),
    }


def pooled_and_mean(counts: list[tuple[int, int, int]]) -> dict[str, Any]:
    """Score all photos' pixels together, and also average each score over the photos where it is defined."""
    both, labelled, predicted = (sum(photo[part] for photo in counts) for part in range(3))
    pooled = overlap_scores(both, labelled, predicted)
    by_photo = [overlap_scores(*photo) for photo in counts]
    return {
        "pooled": pooled,
        "mean": {key: mean_of([scores[key] for scores in by_photo]) for key in pooled},
        # The RDM paper averages over every photo, with 0 where a score is undefined.
        "mean_with_zeros": {key: mean_of([scores[key] or 0.0 for scores in by_photo]) for key in pooled},
        "photos": sum(scores["iou"] is not None for scores in by_photo),
        "labelled_px": labelled,
        "predicted_px": predicted,
        "missing": None if labelled or predicted else "neither labelled nor predicted in any photo",
    }


def unscored(reason: str) -> dict[str, Any]:
    return pooled_and_mean([]) | {"labelled_px": None, "predicted_px": None, "missing": reason}
