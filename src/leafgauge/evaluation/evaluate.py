"""Scoring a model, or saved predictions, on labelled photos."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_json, write_text
from leafgauge.core.folders import claim_folder
from leafgauge.core.prediction import Prediction
from leafgauge.core.version import __version__
from leafgauge.evaluation.leaks import repeated_in_training
from leafgauge.evaluation.predictions.coco_ids import GROUND_TRUTH_FILE, with_ids
from leafgauge.evaluation.predictions.coco_results import CocoResults
from leafgauge.evaluation.predictions.mask_folder import MaskFolder
from leafgauge.evaluation.predictions.sources import ModelSource, SavedSource, Source
from leafgauge.evaluation.remarks import Remarks, remarked_metrics
from leafgauge.evaluation.report import write_report
from leafgauge.evaluation.result import Evaluation
from leafgauge.inference.model import Model, load_model
from leafgauge.labels.dataset import Dataset, read_dataset
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.measuring.options import check_severe_at
from leafgauge.measuring.regions import region_instances
from leafgauge.measuring.summary import SEVERE_AT
from leafgauge.model_folder.catalog import DEFAULT_MODEL
from leafgauge.photos.names import as_text
from leafgauge.results.folder import REPORT_FILE
from leafgauge.scoring.coco import InstanceScorecard, PhotoInstances
from leafgauge.scoring.coco_annotations import labelled_instances, traced_instances
from leafgauge.scoring.scorecard import PhotoScore, Scorecard
from leafgauge.scoring.tiles import labelled_tiles, tile_confusion

FORMAT = 1
METRICS_FILE = "metrics.json"
TABLE_FILE = "scores.csv"
MIN_SCORE = 0.5


def evaluate(
    data: str | Path | Dataset,
    *,
    model: str | Path | Model | None = None,
    predictions: str | Path | None = None,
    out: str | Path | None = None,
    classes: Mapping[str, str] | None = None,
    severe_at: float = SEVERE_AT,
    zoom: float | None = None,
    min_score: float | None = None,
    coco_ids: str | Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Score a model, or another tool's predictions, against labelled photos.

    Args:
        data: A labelled set, as a folder or as `read_dataset` returns it. Its val/ is scored, or else its
            test/, or else all of it.
        model: A bundled name, a model folder, `hf:OWNER/REPO` or a loaded model. If neither this nor
            `predictions` is given, `general` is scored.
        predictions: Saved predictions to score in place of a model: a COCO json, or a folder of masks.
        out: A folder for `metrics.json`, `scores.csv` and the report. Without it, nothing is written.
        classes: New names for the labels' classes or mask values, such as `{"Blatt": "leaf"}`.
        severe_at: The severity, in percent, from which a leaf's grade is severe.
        zoom: A canopy model's working scale, as in `measure`.
        min_score: For COCO predictions, the score from which an instance counts towards severity. By default
            it is 0.5.
        coco_ids: For a list of COCO results, the COCO file that its ids refer to.
        progress: Called with the number of photos done and the number in all.

    Returns:
        The figures, for the whole set and for each photo.

    Example:
        >>> result = evaluate("my-set", model="tomato")
        >>> result.metrics["severity_ccc"]
    """
    if predictions is None:
        model = DEFAULT_MODEL if model is None else model
    elif model is not None:
        raise LeafgaugeError("Give either --model or --predictions: what should be scored?")
    elif zoom is not None:
        raise LeafgaugeError("--zoom applies only to a model. Leave it out with --predictions.")
    check_severe_at(severe_at)
    if classes and isinstance(data, Dataset):
        raise LeafgaugeError("The set has been read already. Give `classes` to read_dataset instead.")
    dataset = data if isinstance(data, Dataset) else read_dataset(data, classes=classes, skip_train=True)
    source = _source(dataset, model, zoom, predictions, min_score, coco_ids)
    folder = None if out is None else Path(out).expanduser()
    if folder:
        claim_folder(folder, "evaluate", [METRICS_FILE, REPORT_FILE, TABLE_FILE, GROUND_TRUTH_FILE])

    maps, instances, remarks = _scorecards(dataset, source, severe_at, progress)
    parts = [
        maps.metrics(),
        instances.metrics(),
        remarked_metrics(maps, remarks),
        source.facts(dataset.scored),
    ]
    details = {key: value for part in parts for key, value in part.items()} | {
        "missing": {key: reason for part in parts for key, reason in part["missing"].items()},
        "data": as_text(dataset.path.resolve().name),
        "split": dataset.scored_split,
        "instance_source": dataset.instance_source,
        "refused_photos": dataset.refused,
        "notes": [as_text(note) for note in dataset.notes],
        "severe_at": severe_at,
        "format": FORMAT,
        "version": __version__,
    }
    figures_first = sorted(details.items(), key=lambda entry: isinstance(entry[1], dict))
    result = Evaluation(dict(figures_first), maps.photos, remarks)
    if folder:
        write_report(folder / REPORT_FILE, result, maps.match, source, dataset.scored)
        result.write_table(folder / TABLE_FILE)
        write_text(folder / GROUND_TRUTH_FILE, json.dumps(with_ids(instances.ground_truth(), dataset)))
        write_json(folder / METRICS_FILE, result.metrics)
    return result


def _source(
    dataset: Dataset,
    model: str | Path | Model | None,
    zoom: float | None,
    predictions: str | Path | None,
    min_score: float | None,
    coco_ids: str | Path | None,
) -> Source:
    path = Path(predictions or "").expanduser()
    if model is None and not path.exists():
        raise LeafgaugeError(f"{path} does not exist. Give a COCO json or a folder of masks.")
    if model is not None or path.is_dir():
        if min_score is not None or coco_ids is not None:
            raise LeafgaugeError("--min-score and --coco-ids apply only to COCO results. Leave them out.")
        return (
            SavedSource(path, MaskFolder(path, dataset))
            if model is None
            else ModelSource(load_model(model), zoom)
        )
    min_score = MIN_SCORE if min_score is None else min_score
    if not 0 <= min_score <= 1:
        raise LeafgaugeError(f"--min-score is a number from 0 to 1, not {min_score}.")
    return SavedSource(path, CocoResults(path, dataset, min_score, Path(coco_ids) if coco_ids else None))


def _scorecards(
    dataset: Dataset, source: Source, severe_at: float, progress: Callable[[int, int], None] | None
) -> tuple[Scorecard, InstanceScorecard, list[Remarks]]:
    maps = Scorecard(dataset.classes, severe_at, predicted_classes=source.classes)
    instances = InstanceScorecard(dataset.classes, predicted_classes=source.classes)
    repeated = repeated_in_training(dataset)

    def score(
        photo: LabelledPhoto, pixels: np.ndarray, found: Prediction
    ) -> tuple[PhotoScore, PhotoInstances, Remarks]:
        sample, tiles = photo.labelled(pixels, instances=photo.outlines is not None), None
        labelled = (
            traced_instances(sample.class_map, dataset.classes, photo.name)
            if sample.instance_ids is None
            else labelled_instances(sample)
        )
        candidates = region_instances(found, source.classes) if found.candidates is None else found.candidates
        leaked = photo.photo_path in repeated or source.has_seen(photo)
        if found.tiles:
            side, called = found.tiles.side_px, found.tiles.has_lesion
            tiles = tile_confusion(
                labelled_tiles(sample.class_map, dataset.classes.first_disease, side, called.shape), called
            )
        return (
            maps.score(photo.name, sample.class_map, found.class_map, sample.unmarked),
            instances.encode(sample.class_map.shape, labelled, candidates, sample.unmarked),
            Remarks(source.flags(photo.name, pixels, found), leaked, tiles),
        )

    remarks = []
    for photo_score, photo_instances, remark in source.each(dataset.scored, score, candidates=True):
        maps.photos.append(photo_score)
        instances.photos.append(photo_instances)
        remarks.append(remark)
        if progress:
            progress(len(maps.photos), len(dataset.scored))
    return maps, instances, remarks
