"""Fine-tuning a model on a run's corrections, and judging it on reviewed photos that it never saw."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError, missing_extra
from leafgauge.core.files import write_bytes, write_json, write_text
from leafgauge.core.folders import claim_folder
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.core.prediction import Prediction
from leafgauge.inference.model import Model, load_model
from leafgauge.labels.classes.class_file import CLASS_FILE
from leafgauge.labels.dataset import read_dataset
from leafgauge.measuring.masks import Masks
from leafgauge.photos.decode import read_photo
from leafgauge.results.corrections import Corrections, State
from leafgauge.results.corrections.classes import masks_from_stored
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import leaf_mask_png, mask_png, overlay_jpeg
from leafgauge.review.learning.holdout import kept_out
from leafgauge.review.learning.outcome import (
    OUTCOME_FILE,
    Outcome,
    cautions_for,
    compared,
    read_outcome,
    verdict_of,
)
from leafgauge.review.project.jobs import Progress
from leafgauge.scoring.scorecard import Scorecard

FEWEST_PHOTOS = 5
MODELS = "models"
PICTURES = "comparison"

_FEWEST_CORRECTED = 2  # One is needed to learn from, and one to judge by.
_WORK = ".improving"
_TAUGHT, _KEPT_OUT = "corrections", "kept-out"
_MOST_PICTURES = 3


def teaching_states(out: Path) -> dict[str, State]:
    return {name: state for name, state in Corrections(out).states().items() if state.review != "excluded"}


def check_ready(out: Path) -> None:
    if not all(map(find_spec, ("torch", "torchvision", "timm", "onnx", "safetensors"))):
        raise LeafgaugeError(f"{missing_extra('train')} and start leafgauge review again.")
    states = teaching_states(out).values()
    if (reviewed := len(states)) < FEWEST_PHOTOS:
        raise LeafgaugeError(
            f"Accept or correct {FEWEST_PHOTOS} photos first: {FEWEST_PHOTOS - reviewed} to go."
        )
    if sum(state.review == "corrected" for state in states) < _FEWEST_CORRECTED:
        raise LeafgaugeError(
            f"Correct at least {_FEWEST_CORRECTED} photos first. An accepted mask is the model's own, "
            "so it shows nothing new."
        )


def improved_models(out: Path) -> list[Path]:
    """List the improved models' folders, the oldest first."""
    found = (path.parent for path in (out / MODELS).glob(f"improved-*/{OUTCOME_FILE}"))
    return sorted(found, key=lambda folder: (len(folder.name), folder.name))


def improve(
    out: Path,
    start: str | Path,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    progress: Progress = lambda share, message: None,
) -> Path:
    """Returns the new model's folder, below `out`. It appears only once it is whole."""
    check_ready(out)
    # These need torch, which the rest of the page does without.
    from leafgauge.methods.swift.settings import fine_tuning_settings
    from leafgauge.training.train import train

    progress(0, "Preparing the photos")
    old, work = load_model(start), out / _WORK
    earlier = read_outcome(old.folder)
    seen = set(earlier.seen if earlier else ())
    discard_unfinished(out)
    try:
        states, judges = _stage(work, Corrections(out), old, seen, seed)
        folder = next_folder(out, "improved")
        # A few photos don't lift what every report of the old model had to say.
        learned_from, about = len(states) - len(judges), work / "about.toml"
        further = f"The model was trained further, from '{old.name}', on {learned_from} reviewed photos."
        caveat = f"{old.config.caveat} {further}".strip()
        write_text(about, f"caveat = {json.dumps(caveat, ensure_ascii=False)}")
        new = train(
            work / _TAUGHT,
            work / folder.name,
            start_from=old.folder,
            minutes=minutes,
            steps=steps,
            seed=seed,
            settings=fine_tuning_settings(len(states)) if old.config.method == "swift" else None,
            about=about,
            say=lambda line: None,
            progress=lambda share: progress(0.02 + 0.93 * share, "Training"),
        )
        progress(0.95, "Comparing before and after")
        before, after = _compare(work / _KEPT_OUT, old, new)
        accepted = [number for number, name in enumerate(judges) if states[name].review == "accepted"]
        verdict = verdict_of(before, after, accepted)
        outcome = Outcome(
            start=old.name,
            verdict=verdict,
            scores=compared(before.headline(), after.headline()),
            cautions=cautions_for(verdict, before, len(accepted)),
            kept_out=judges,
            learned_from=learned_from,
            seen=sorted(seen | states.keys() - set(judges)),
            pictures=min(len(judges), _MOST_PICTURES),
        )
        write_json(new.folder / OUTCOME_FILE, outcome.model_dump())
        folder.parent.mkdir(exist_ok=True)
        return new.folder.rename(folder)
    finally:
        discard_unfinished(out)


def discard_unfinished(out: Path) -> None:
    shutil.rmtree(out / _WORK, ignore_errors=True)


def next_folder(out: Path, kind: str) -> Path:
    """Name a new model's folder, such as `models/improved-2`, with a number above all earlier ones."""
    numbers = (path.name.rpartition("-")[2] for path in (out / MODELS).glob(f"{kind}-*"))
    return out / MODELS / f"{kind}-{1 + max(map(int, filter(str.isdecimal, numbers)), default=0)}"


def _stage(
    work: Path, corrections: Corrections, model: Model, seen: set[str], seed: int
) -> tuple[dict[str, State], list[str]]:
    """Copy the corrections into two labelled sets, so that reviewing can go on.

    Returns those that were copied, and the names of those kept out.
    """
    classes, states, files, diseased = model.classes, {}, {}, set()
    for part in (_TAUGHT, _KEPT_OUT):
        for kind in ("images", "masks", LEAF_MASKS):
            (work / part / kind).mkdir(parents=True)
        write_json(work / part / CLASS_FILE, classes.as_json())
    for number, name in enumerate(sorted(corrections.states())):
        with corrections.locked() as record:
            if (state := record.photos.get(name)) is None or state.review == "excluded":
                continue
            kept, copy = corrections.mask_files(name), corrections.photo_path(name)
            photo, mask = f"images/{number:06}{copy.suffix}", f"masks/{number:06}.png"
            shutil.copyfile(copy, work / _TAUGHT / photo)
        # As in the tables, the model names a lesion whose class it lacks.
        predicted = None
        if kept.classes != classes:
            found = model.predict(read_photo(work / _TAUGHT / photo))
            predicted = Masks(found.class_map, found.leaf_map)
        masks = masks_from_stored(kept.decoded(), kept.classes, classes, predicted)
        (work / _TAUGHT / mask).write_bytes(mask_png(masks.class_map, classes))
        states[name], files[name] = state, [photo, mask]
        if masks.leaf_map is not None:
            files[name].append(leaf_mask := f"{LEAF_MASKS}/{number:06}.png")
            (work / _TAUGHT / leaf_mask).write_bytes(leaf_mask_png(masks.leaf_map))
        if masks.class_map.max() >= classes.first_disease:
            diseased.add(name)
    judges = sorted(kept_out(states, diseased, seen, seed))
    for name in judges:
        for file in files[name]:
            (work / _TAUGHT / file).rename(work / _KEPT_OUT / file)
    return states, judges


def _compare(data: Path, old: Model, new: Model) -> tuple[Scorecard, Scorecard]:
    """Score both models, and draw the first few photos into the new one's folder."""
    claim_folder(new.folder, "review", [PICTURES])
    before, after = (Scorecard(old.classes, predicted_classes=model.classes) for model in (old, new))
    for number, photo in enumerate(read_dataset(data).train):
        sample = photo.load(instances=photo.outlines is not None)
        numbers = None if sample.instance_ids is None else sample.instance_ids[..., 0]
        maps = {"yours": (Prediction(sample.class_map, leaf_map=numbers), old.classes)}
        for kind, model, card in (("before", old, before), ("after", new, after)):
            maps[kind] = model.predict(sample.photo), model.classes
            card.add(photo.name, sample.class_map, maps[kind][0].class_map)
        for kind, (marked, classes) in maps.items() if number < _MOST_PICTURES else ():
            overlay = draw_overlay(
                sample.photo,
                marked.class_map,
                classes,
                leaf_map=marked.leaf_map,
                long_side=640,
                numbered=False,
            )
            write_bytes(new.folder / PICTURES / f"{number}-{kind}.jpg", overlay_jpeg(overlay))
    return before, after
