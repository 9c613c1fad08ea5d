"""One stage of RDM, trained and scored by itself. Nothing is exported, and the last weights are scored."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from leafgauge.core.errors import LeafgaugeError, first_line
from leafgauge.inference.stands.tile_grid import in_groups
from leafgauge.inference.stands.two_stage import verdicts
from leafgauge.labels.dataset import Dataset
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.methods.published import IF_POSSIBLE
from leafgauge.methods.rdm.boosted import BoostedClassifier
from leafgauge.methods.rdm.dcfm import Dcfm
from leafgauge.methods.rdm.method import Rdm
from leafgauge.methods.rdm.settings import RdmSettings
from leafgauge.methods.rdm.stages import ClassifierStage, SegmenterStage
from leafgauge.methods.rdm.tiles import TileSet, groups_of
from leafgauge.scoring.overlap import pooled_and_mean
from leafgauge.scoring.tiles import classifier_scores, tile_confusion
from leafgauge.studies.comparison_rows import GROUP_SIZES
from leafgauge.training.data.preparation import model_classes, split_for_training, stored_samples
from leafgauge.training.data.working_scale import choose_canopy_framing
from leafgauge.training.linear_probe import FeatureCache, fit_head
from leafgauge.training.loop.fit import fit
from leafgauge.training.loop.validation import LiveRunner
from leafgauge.training.run import Run

S = TypeVar("S", ClassifierStage, SegmenterStage)

_SCORED_AT_ONCE = 16
_PROGRESS_LINES = 4


def classifier_figures(dataset: Dataset, settings: RdmSettings, run: Run) -> dict[str, Any]:
    stage, start, training, scored = prepared(ClassifierStage, dataset, settings, run)
    steps = stage.grow_trees(training) if stage.is_boosted else _fit(stage, training, run)
    return _facts(steps, start, run) | verdict_scores(stage, scored)


def frozen_classifier_figures(
    dataset: Dataset, settings: RdmSettings, run: Run, count: int, cache: Path
) -> dict[str, Any]:
    """Only the head is trained, on `count` tiles that are the same for every classifier."""
    stage, start, training, scored = prepared(ClassifierStage, dataset, settings, run)
    training = training.sample(count, np.random.default_rng(run.seed))
    if isinstance(stage.network, BoostedClassifier):
        steps, probabilities = stage.grow_trees(training), _probabilities(stage, scored)
    else:
        features, pool = FeatureCache(stage.network, start, cache, run.hardware), stage.batches(training).pool
        head, steps = fit_head(features.of(training, pool), pool["label"], stage.network.head.out_features)
        probabilities = head(features.of(scored, _every(scored)))
    return _facts(steps, start, run) | _tile_scores(scored, probabilities)


def verdict_scores(stage: ClassifierStage, tiles: TileSet) -> dict[str, Any]:
    """Return the classifier's confusion matrix on all of `tiles`, and the scores that follow from it."""
    return _tile_scores(tiles, _probabilities(stage, tiles))


def _every(tiles: TileSet) -> np.ndarray:
    return np.concatenate([tiles.lesion, tiles.clear])


def _probabilities(stage: ClassifierStage, tiles: TileSet) -> np.ndarray:
    classify = LiveRunner(stage, "tile_classes")
    batches = in_groups(_every(tiles), _SCORED_AT_ONCE)
    return np.concatenate(
        [classify(np.stack([tiles.pixels(tile) for tile in some]), 0.0)["classes"] for some in batches]
    )


def _tile_scores(tiles: TileSet, probabilities: np.ndarray) -> dict[str, Any]:
    return classifier_scores([tile_confusion(_every(tiles)["label"] > 0, verdicts(probabilities) > 0)])


def grouping_figures(dataset: Dataset, settings: RdmSettings, run: Run) -> dict[str, Any]:
    """Train the segmenter, and score it on groups of diseased tiles from any photos.

    The labels choose the tiles, so that no classifier affects the figures.
    """
    stage, start, training, scored = prepared(SegmenterStage, dataset, settings, run)
    if not len(scored.lesion):
        raise LeafgaugeError(
            f"No tile of the {dataset.scored_split} photos is diseased, so the groups can't be scored. "
            "Add diseased photos, or choose other rows with --row."
        )
    figures = _facts(_fit(stage, training, run), start, run)
    for size in GROUP_SIZES:
        pooled = outline_scores(
            stage, scored, groups_of(scored.lesion, size, np.random.default_rng(run.seed))
        )
        figures |= {f"{key}_in_groups_of_{size}": pooled[key] for key in ("f1", "iou")}
    return figures | boost_activity(stage, scored)


def boost_activity(stage: SegmenterStage, tiles: TileSet) -> dict[str, float]:
    """Measure the effect of DCFM's rank boost on one group of diseased tiles from any photos."""
    assert isinstance(stage.network, Dcfm)
    group = groups_of(tiles.lesion, max(GROUP_SIZES), np.random.default_rng(0))[0]
    return stage.network.boost_activity(np.stack([tiles.pixels(tile) for tile in group]))


def outline_scores(stage: SegmenterStage, tiles: TileSet, groups: Sequence[np.ndarray]) -> dict[str, Any]:
    """Return the segmenter's overlap with the labels, pooled over the `groups` of diseased tiles."""
    segment, counts = LiveRunner(stage, "tile_masks"), []
    for group in groups:
        views = [tiles.load(tile) for tile in group]
        masks = segment(np.stack([view.photo for view in views]), 0.0)["masks"]
        for tile, view, logits in zip(group, views, masks, strict=True):
            truth, found = view.class_map[tiles.covered(tile)] > 0, logits[tiles.covered(tile)] > 0
            counts.append((int((truth & found).sum()), int(truth.sum()), int(found.sum())))
    return pooled_and_mean(counts)["pooled"]


def prepared(
    stage_type: type[S], dataset: Dataset, settings: RdmSettings, run: Run
) -> tuple[S, str, TileSet, TileSet]:
    """Return the untrained stage, what it starts from, and the tiles to train and to score it on."""
    training_photos = split_for_training(dataset, run.seed)[0]
    classes = model_classes(training_photos, Rdm, settings, "canopy")
    stage = stage_type.seeded(classes, settings, run.seed)

    def tiles_of(photos: Sequence[LabelledPhoto], augment: bool) -> TileSet:
        samples = stored_samples(
            photos, choose_canopy_framing(photos, classes, None, native=True), run.folder
        )
        return TileSet(samples, classes, settings.tile, augment=augment)

    training = tiles_of(training_photos, settings.augment)
    training.check_learnable()
    try:
        start = stage.load_published()
    except LeafgaugeError:
        raise
    except Exception as error:  # The hub and timm each raise errors of their own.
        raise LeafgaugeError(
            f"Could not download the starting weights of {run.folder.name}. Go online once, or use "
            f"--set pretrained={IF_POSSIBLE} in another folder. ({first_line(error)})"
        ) from None
    run.say(f"Starting from {start}, on {run.hardware}.")
    run.hardware.adopt(stage)
    return stage, start, training, tiles_of(dataset.scored, False)


def _fit(stage: ClassifierStage | SegmenterStage, tiles: TileSet, run: Run) -> int:
    batches = stage.batches(tiles)
    return fit(stage, batches, batches.steps, run, checks=_PROGRESS_LINES).step


def _facts(steps: int, start: str, run: Run) -> dict[str, Any]:
    return {"training_steps": steps, "training_minutes": run.budget.seconds / 60, "started_from": start}
