"""Examples from a results folder: its strokes and its corrections."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from leafgauge.batch.remembering import remembered_model
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.inference.model import Model, load_model
from leafgauge.model_folder.lessons import Lesson
from leafgauge.photos.decode import read_photo
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun
from leafgauge.teaching.examples import BACKGROUND_NAME, UNLABELLED_NAME, Examples, SeenPhoto
from leafgauge.teaching.learning import PHOTO_ID_LENGTH
from leafgauge.teaching.sources import MOST_PHOTOS, seen_by, spread
from leafgauge.teaching.strokes import Stroke, marks_of, read_strokes, strokes_id
from leafgauge.teaching.taught_folder import without_last_lesson

_KEPT_PHOTOS = 3  # Each is cached with its prediction, which takes 0.15 GB at 24 MP.


class ReviewedExamples:
    """A results folder's examples, cached so that after a new stroke only that photo is sampled again."""

    def __init__(self, run: StoredRun, start: Model | None = None) -> None:
        """`start` is the model to teach, by default the one that measured the run."""
        self.run = run
        with run.journal() as journal:
            self.digests = {row.photo: journal.digest(row.photo) or "" for row in run.photos()}
        self.model = self._untaught(start or remembered_model(run.files, run.record, load_model))
        self.seen: Callable[[str], SeenPhoto] = lru_cache(_KEPT_PHOTOS)(self.seen_anew)
        self._stroked = lru_cache(4 * MOST_PHOTOS)(self._from_strokes)
        self._corrected = lru_cache(4 * MOST_PHOTOS)(self._from_correction)

    def read(self, say: Callable[[str], None] = lambda line: None) -> list[Examples]:
        """Return the examples. Accepted masks count only without strokes, which they would outvote."""
        states = Corrections(self.run.folder).states()
        strokes: dict[str, list[Stroke]] = {}
        for stroke in read_strokes(self.run.folder):
            strokes.setdefault(stroke.photo, []).append(stroke)
        names = {digest: name for name, digest in self.digests.items()}
        examples = []
        for digest, own in strokes.items():
            name = names.get(digest)
            if name is None:
                say("Some strokes were left out, since their photo is no longer among the results.")
            elif name not in states or states[name].review != "excluded":
                try:
                    examples.append(self._stroked(name, tuple(own)))
                except PhotoError as error:  # Leaving these strokes out would silently give another model.
                    raise LeafgaugeError(f"{name} has strokes, but can't be read. {error}") from None
        wanted = ("corrected",) if examples else ("corrected", "accepted")
        reviewed = [name for name, state in states.items() if state.review in wanted]
        for name in (reviewed[index] for index in spread(len(reviewed), MOST_PHOTOS)):
            corrected = self._corrected(name, states[name].revision)
            examples.append(replace(corrected, is_accepted=states[name].review == "accepted"))
        return examples

    def _untaught(self, model: Model) -> Model:
        """Drop a last lesson that came from this folder, so that a stroke that was taken back is gone."""
        taught = model.config.taught
        return without_last_lesson(model) if taught and self._has_examples_of(taught.lessons[-1]) else model

    def _has_examples_of(self, lesson: Lesson) -> bool:
        """Whether the lesson came from this folder, and not from another with the same photos."""
        if lesson.source != "results" or lesson.swatches:
            return False
        names = set(self.digests)
        if not lesson.strokes_id:
            names &= Corrections(self.run.folder).states().keys()
        elif lesson.strokes_id != strokes_id(self.run.folder):
            return False
        return any(self.digests[name][:PHOTO_ID_LENGTH] in lesson.photo_ids for name in names)

    @property
    def _zoom(self) -> float | None:
        return self.run.record["options"].get("zoom") if self.model.config.kind == "canopy" else None

    def seen_anew(self, name: str) -> SeenPhoto:
        return seen_by(self.model, self.run.source(name).read(), self._zoom)

    def _from_strokes(self, name: str, strokes: Sequence[Stroke]) -> Examples:
        seen = self.seen(name)
        examples = seen.examples(*marks_of(strokes, seen.photo.shape))
        return replace(
            examples,
            digest=self.digests[name],
            strokes=len(strokes) if examples.form == "strokes" else 0,
            strokes_id=strokes_id(self.run.folder),
        )

    def _from_correction(self, name: str, _revision: int) -> Examples:
        corrections = Corrections(self.run.folder)
        files = corrections.mask_files(name)
        names = (BACKGROUND_NAME if files.classes.has_leaf else UNLABELLED_NAME, *files.classes.names[1:])
        seen = seen_by(self.model, read_photo(corrections.photo_path(name)), self._zoom)
        return replace(seen.examples(files.decoded().class_map, names), digest=self.digests.get(name, ""))
