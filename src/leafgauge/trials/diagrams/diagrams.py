"""`leafgauge.diagrams`: a standard area diagram set from measured leaves."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.version import __version__
from leafgauge.core.words import count_of
from leafgauge.results.folder import ResultsFolder
from leafgauge.results.stored import StoredRun
from leafgauge.trials.advice import Advice, Choice
from leafgauge.trials.diagrams.choice import default_targets, gap_notes, nearest_leaves, without_strays
from leafgauge.trials.diagrams.pictures import drawn_severity, leaf_picture
from leafgauge.trials.diagrams.report import write_diagrams
from leafgauge.trials.diagrams.result import Diagram, DiagramSet
from leafgauge.trials.measured import read_measured
from leafgauge.trials.options import TrialOptions
from leafgauge.trials.stored_tables import caveat_of, measuring_sentences, results_table, run_record
from leafgauge.trials.tables.cells import folded

MAX_DIAGRAMS = 24
DEFAULT_TITLE = "Standard area diagrams"


def diagrams(
    results: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    count: int | None = None,
    levels: Sequence[float] = (),
    disease: str | None = None,
    style: str = "drawing",
    photos: str | os.PathLike[str] | None = None,
    include_flagged: bool = False,
    title: str = DEFAULT_TITLE,
    results_encoding: str | None = None,
) -> DiagramSet:
    """Make a set of standard area diagrams from measured leaves, to help raters score by eye.

    Args:
        results: A results folder of `measure`.
        out: A folder for the set as PDF, PNG and SVG. Without it, nothing is written.
        count: How many diagrams to make. By default there are 8 to 10.
        levels: The severities to aim for, in percent, in place of `count`.
        disease: Choose only leaves that mainly have this disease.
        style: `drawing` for two colours, or `photo` for leaves cut out of their photos.
        photos: Where the photos are, if they have moved.
        include_flagged: Whether flagged leaves may be chosen too.
        title: The heading of the page.
        results_encoding: The encoding of the results' tables, such as `cp1252`, if a spreadsheet saved them
            in another.

    Returns:
        The chosen leaves, with their pictures and severities.

    Example:
        >>> diagrams("results", out="diagrams", levels=[1, 3, 6, 12, 25, 50])
    """
    folder = Path(results)
    _check(count, levels, style)
    record = run_record(folder)
    measured = read_measured(folder, TrialOptions(results_encoding=results_encoding))
    if measured.canopy:
        raise LeafgaugeError(
            f"{folder} holds canopy results, which have no leaves. Measure photos of leaves."
        )
    leaves = results_table(folder, "leaves", ["leaf", "disease"], results_encoding)
    causes = {
        "excluded in review": measured.excluded,
        "not measured": np.isnan(measured.value),
        "flagged": (measured.flags != 0) & (not include_flagged),
        "healthy": (measured.value == 0) & (0 not in levels),
        "of another disease": (measured.value > 0)
        & bool(disease)
        & ~leaves.says("disease", folded(disease or "")),
    }
    reasons = np.select(list(causes.values()), list(causes), "")
    omitted = "; ".join(f"{n:,} {reason}" for reason in causes if (n := np.count_nonzero(reasons == reason)))
    usable = np.flatnonzero(reasons == "")
    severities = measured.value[usable]
    if len(np.unique(severities.round(1))) < 2:
        raise LeafgaugeError(
            Advice(
                f"{folder} has too few leaves of different severity for a set (left out: "
                f"{omitted or 'none'}). Measure more diseased leaves.",
                "--include-flagged lets flagged ones in.",
                [Choice("Also choose from flagged leaves", {"include_flagged": True})]
                * ("flagged" in reasons),
            )
        )
    targets, numbers = list(levels) or default_targets(severities, count), leaves.numbers("leaf")
    nearest, chosen = nearest_leaves(severities, targets), []
    if count is None and not len(levels) and len(nearest) == len(targets):
        nearest = without_strays(nearest, severities)
        targets = sorted(nearest.values())
    for at, target in nearest.items():
        name = measured.names[measured.sample_photo[measured.sample[usable[at]]]]
        photo = _photo(folder, name, photos) if style == "photo" else None
        chosen.append(_diagram(folder, name, numbers[usable[at]], severities[at], target, photo))
    notes = [*filter(None, [caveat_of(record)]), *gap_notes([diagram.severity_pct for diagram in chosen])]
    if len(chosen) < len(targets):
        notes.append(
            f"Only {len(chosen)} leaves differ in severity, so there are not {len(targets)} diagrams."
        )
    methods = (
        f"{measuring_sentences(record)} A standard area diagram set of {len(chosen)} leaves was made with "
        f"leafgauge {__version__}, by taking from {count_of(len(usable), 'leaf')} the one nearest each "
        f"target severity ({', '.join(f'{target:.3g}' for target in targets)} %). Each is labelled with its "
        f"measured severity. Leaves left out: {omitted or 'none'}."
    )
    result = DiagramSet(tuple(chosen), tuple(notes), methods)
    if out is not None:
        write_diagrams(Path(out), result, title, folder)
    return result


def parsed_levels(text: str) -> list[float]:
    """The severities in a list as people type it, such as `1, 3, 6 %`."""
    try:
        return [float(level.strip(" %")) for level in text.split(",")] if text else []
    except ValueError:
        raise LeafgaugeError(
            f"'{text}' is no list of severities. Give percentages, such as 1,3,6,12,25,50."
        ) from None


def _check(count: int | None, levels: Sequence[float], style: str) -> None:
    if style not in ("drawing", "photo"):
        raise LeafgaugeError(f"--style is '{style}'. Give drawing or photo.")
    if count is not None and len(levels):
        raise LeafgaugeError("Give --count or --levels, not both.")
    if not 2 <= (len(levels) or (8 if count is None else count)) <= MAX_DIAGRAMS:
        raise LeafgaugeError(f"A set has from 2 to {MAX_DIAGRAMS} diagrams. Change --count or --levels.")
    if not all(0 <= level <= 100 for level in levels):
        raise LeafgaugeError("The severities must be percentages from 0 to 100, such as 1,3,6,12,25,50.")


def _photo(folder: Path, name: str, photos: str | os.PathLike[str] | None) -> np.ndarray:
    return StoredRun(folder, photos=Path(photos) if photos else None).source(name).read()


def _diagram(
    folder: Path, name: str, number: float, severity: float, target: float, photo: np.ndarray | None
) -> Diagram:
    masks = ResultsFolder(folder).read_masks(name)
    class_map = masks.class_map
    regions = masks.leaves() if class_map.ndim == 2 and class_map.dtype == np.uint8 else []
    leaf = next((region for place, region in enumerate(regions, 1) if place == number), None)
    if leaf is None or abs((drawn := drawn_severity(class_map, leaf)) - severity) > 0.051:
        raise LeafgaugeError(
            f"The mask of {name} does not show leaf {number:g} as leaves.csv has it. Measure it again."
        )
    if photo is not None and photo.shape[:2] != class_map.shape:
        raise LeafgaugeError(f"{name} has changed since it was measured. Measure it again.")
    return Diagram(name, int(number), drawn, target, leaf_picture(class_map, leaf, photo))
