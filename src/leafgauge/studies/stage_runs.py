"""One stage of RDM, trained and scored by itself. Nothing is exported, and the last weights are scored."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leafgauge.inference.grouped import verdicts
from leafgauge.labels.dataset import Dataset
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.methods.rdm.method import Rdm
from leafgauge.methods.rdm.settings import RdmSettings
from leafgauge.methods.rdm.stages import ClassifierStage, SegmenterStage, Stage
from leafgauge.methods.rdm.tiles import TileSet, groups_of
from leafgauge.scoring.overlap import pooled_and_mean
from leafgauge.scoring.tiles import classifier_scores, tile_confusion
from leafgauge.studies.comparison_rows import GROUP_SIZES
from leafgauge.training.data import model_classes, split_for_training, stored_samples
from leafgauge.training.framing import choose_canopy_framing
from leafgauge.training.loop import fit
from leafgauge.training.run import Run
from leafgauge.training.validation import LiveRunner

_SCORED_AT_ONCE = 16
_PROGRESS_LINES = 4


def classifier_figures(dataset: Dataset, settings: RdmSettings, run: Run) -> dict[str, Any]:
    stage, facts, tiles = _trained(ClassifierStage, dataset, settings, run)
    every, classify = np.concatenate([tiles.lesion, tiles.clear]), LiveRunner(stage, "tile_classes")
    called = [
        verdicts(classify(np.stack([tiles.pixels(tile) for tile in some]), 0.0)["classes"])
        for some in np.split(every, range(_SCORED_AT_ONCE, len(every), _SCORED_AT_ONCE))
    ]
    return facts | classifier_scores([tile_confusion(every["label"] > 0, np.concatenate(called) > 0)])


def grouping_figures(dataset: Dataset, settings: RdmSettings, run: Run) -> dict[str, Any]:
    """On the tiles that are labelled diseased, grouped across photos, so that no classifier has a part."""
    stage, figures, tiles = _trained(SegmenterStage, dataset, settings, run)
    segment = LiveRunner(stage, "tile_masks")
    for size in GROUP_SIZES:
        counts = []
        for group in groups_of(tiles.lesion, size, np.random.default_rng(run.seed)):
            views = [tiles.load(tile) for tile in group]
            masks = segment(np.stack([view.photo for view in views]), 0.0)["masks"]
            for tile, view, logits in zip(group, views, masks, strict=True):
                truth, found = view.class_map[tiles.covered(tile)] > 0, logits[tiles.covered(tile)] > 0
                counts.append((int((truth & found).sum()), int(truth.sum()), int(found.sum())))
        pooled = pooled_and_mean(counts)["pooled"]
        figures |= {f"{key}_in_groups_of_{size}": pooled[key] for key in ("f1", "iou")}
    return figures


def _trained(
    stage_type: type[ClassifierStage | SegmenterStage], dataset: Dataset, settings: RdmSettings, run: Run
) -> tuple[Stage, dict[str, Any], TileSet]:
    """The stage, the facts of its training, and the tiles to score it on."""
    training_photos = split_for_training(dataset, run.seed)[0]
    classes = model_classes(training_photos, Rdm, settings, "canopy")
    stage = stage_type.seeded(classes, settings, run.seed)

    def tiles_of(photos: Sequence[LabelledPhoto], augment: bool) -> TileSet:
        samples = stored_samples(
            photos, choose_canopy_framing(photos, classes, None, native=True), run.folder
        )
        return TileSet(samples, classes, settings.tile, augment=augment)

    tiles = tiles_of(training_photos, settings.augment)
    tiles.check_learnable()
    start = stage.load_published()
    run.say(f"Starting from {start}, on {run.hardware}.")
    run.hardware.adopt(stage)
    if isinstance(stage, ClassifierStage) and stage.is_boosted:
        steps = stage.grow_trees(tiles)
    else:
        batches = stage.batches(tiles)
        steps = fit(stage, batches, batches.steps, run, checks=_PROGRESS_LINES).step
    facts = {"training_steps": steps, "training_minutes": run.budget.seconds / 60, "started_from": start}
    return stage, facts, tiles_of(dataset.scored, False)
