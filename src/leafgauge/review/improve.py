"""Fine-tuning a model on a run's corrections, and judging it on reviewed photos that it never saw."""

import io
import shutil
from importlib.util import find_spec
from pathlib import Path

import leafgauge
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_json
from leafgauge.core.folders import claim_folder
from leafgauge.inference.model import Model, load_model
from leafgauge.labels.class_file import CLASS_FILE
from leafgauge.labels.dataset import read_dataset
from leafgauge.photos.decode import read_photo
from leafgauge.results.correction_classes import from_stored
from leafgauge.results.corrections import Corrections, State
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import mask_png, overlay_jpeg, read_mask
from leafgauge.review.holdout import kept_out
from leafgauge.review.jobs import Progress
from leafgauge.review.outcome import OUTCOME_FILE, Outcome, cautions_for, compared, read_outcome, verdict_of

FEWEST_PHOTOS = 5
MODELS = "models"
PICTURES = "comparison"

# A few photos should adjust a model, not replace what it knows.
_GENTLE = {"learning_rate": 3e-4, "frozen_norms": True}
_WORK = ".improving"
_TAUGHT, _KEPT_OUT = "corrections", "kept-out"
_MOST_PICTURES = 3


def teaching_states(out: Path) -> dict[str, State]:
    return {name: state for name, state in Corrections(out).states().items() if state.review != "excluded"}


def check_ready(out: Path) -> None:
    if not all(map(find_spec, ("torch", "torchvision", "timm", "onnx", "safetensors"))):
        raise LeafgaugeError(
            'This needs the train extra. In the leafgauge source folder, run: pip install ".[train]" '
            "(elsewhere, it is leafgauge[train]). Then start leafgauge review again."
        )
    if (reviewed := len(teaching_states(out))) < FEWEST_PHOTOS:
        raise LeafgaugeError(
            f"Accept or correct {FEWEST_PHOTOS} photos first: {FEWEST_PHOTOS - reviewed} to go."
        )


def improved_models(out: Path) -> list[Path]:
    """The oldest first."""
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
    progress(0, "Preparing the photos")
    old, work = load_model(start), out / _WORK
    earlier = read_outcome(old.folder)
    seen = set(earlier.seen if earlier else ())
    discard_unfinished(out)
    try:
        states, judges = _stage(work, Corrections(out), old, seen, seed)
        folder = _next_folder(out)
        new = leafgauge.train(
            work / _TAUGHT,
            work / folder.name,
            start_from=old.folder,
            minutes=minutes,
            steps=steps,
            seed=seed,
            settings=_GENTLE if old.config.method == "swift" else None,
            say=lambda line: None,
            progress=lambda share: progress(0.02 + 0.93 * share, "Training"),
        )
        progress(0.95, "Comparing before and after")
        scores = compared(*(leafgauge.evaluate(work / _KEPT_OUT, model=one).metrics for one in (old, new)))
        verdict = verdict_of(scores)
        accepted = sum(states[name].review == "accepted" for name in judges)
        outcome = Outcome(
            start=old.name,
            verdict=verdict,
            scores=scores,
            cautions=cautions_for(verdict, len(judges), accepted),
            kept_out=judges,
            learned_from=len(states) - len(judges),
            seen=sorted(seen | states.keys() - set(judges)),
            pictures=_draw_comparison(work / _KEPT_OUT, old, new),
        )
        write_json(new.folder / OUTCOME_FILE, outcome.model_dump())
        folder.parent.mkdir(exist_ok=True)
        return new.folder.rename(folder)
    finally:
        discard_unfinished(out)


def discard_unfinished(out: Path) -> None:
    shutil.rmtree(out / _WORK, ignore_errors=True)


def _next_folder(out: Path) -> Path:
    number = len(improved_models(out)) + 1
    while (folder := out / MODELS / f"improved-{number}").exists():
        number += 1
    return folder


def _stage(
    work: Path, corrections: Corrections, model: Model, seen: set[str], seed: int
) -> tuple[dict[str, State], list[str]]:
    """Copy the corrections into two labelled sets, so that reviewing can go on.

    Returns those that were copied, and the names of those kept out.
    """
    classes, states, files, diseased = model.classes, {}, {}, set()
    for part in (_TAUGHT, _KEPT_OUT):
        for kind in ("images", "masks"):
            (work / part / kind).mkdir(parents=True)
        write_json(work / part / CLASS_FILE, classes.as_json())
    for number, name in enumerate(sorted(corrections.states())):
        with corrections.held() as record:
            if (state := record.photos.get(name)) is None or state.review == "excluded":
                continue
            (png, kept), copy = corrections.mask_file(name), corrections.photo_path(name)
            photo, mask = f"images/{number:06}{copy.suffix}", f"masks/{number:06}.png"
            shutil.copyfile(copy, work / _TAUGHT / photo)
        # As in the tables, the model names a lesion whose class it lacks.
        predicted = None if kept == classes else model.predict(read_photo(work / _TAUGHT / photo)).class_map
        class_map = from_stored(read_mask(io.BytesIO(png)), kept, classes, predicted)
        (work / _TAUGHT / mask).write_bytes(mask_png(class_map, classes))
        states[name], files[name] = state, (photo, mask)
        if class_map.max() >= classes.first_disease:
            diseased.add(name)
    judges = sorted(kept_out(states, diseased, seen, seed))
    for name in judges:
        for file in files[name]:
            (work / _TAUGHT / file).rename(work / _KEPT_OUT / file)
    return states, judges


def _draw_comparison(data: Path, old: Model, new: Model) -> int:
    claim_folder(new.folder, "review", [PICTURES])
    (new.folder / PICTURES).mkdir()
    photos = read_dataset(data).train[:_MOST_PICTURES]
    for number, photo in enumerate(photos):
        pixels = photo.photo()
        maps = {
            "yours": (photo.class_map(), old.classes),
            "before": (old.predict(pixels).class_map, old.classes),
            "after": (new.predict(pixels).class_map, new.classes),
        }
        for kind, (class_map, classes) in maps.items():
            overlay = draw_overlay(pixels, class_map, classes, long_side=640, numbered=False)
            (new.folder / PICTURES / f"{number}-{kind}.jpg").write_bytes(overlay_jpeg(overlay))
    return len(photos)
