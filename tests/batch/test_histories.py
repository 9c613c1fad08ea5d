"""Random histories of a results folder, checked against a plain account of what it should hold.

Each photo has a lesion of another size, by which its row is known under any name. A broken file has a
number from the same series, and only an error row.
"""

import random
from contextlib import suppress
from itertools import count

import pytest
from painted import painted_leaf, read_rows, save_photo
from runs import add_to_table, correct, interrupt, locked, published

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.batch.update import apply_corrections
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun

NAMES = ["a.png", "b.png", "c.png", "d.png", "may/a.png", "may/e.png", "june/f.png"]
STEPS = ["add", "remove", "rename", "swap", "replace", "exclude", "correct", "note", "type_excluded"]
STEPS += ["interrupt", "lock", "change_model", "change_option", "measure", "measure"]
STEPS += ["add_broken", "remove", "rename", "fail"]


class History:
    def __init__(self, rng, home, models):
        self.rng, self.photos, self.out, self.models = rng, home / "photos", home / "out", models
        self.sides = count(12, 4)
        self.present, self.held = {}, {}  # each name's lesion side, among the photos and in the results
        self.excluded, self.corrected, self.notes = set(), set(), {}  # by side
        self.broken = set()
        self.severe_at = 10
        for _ in range(3):
            self.add()
        self.measure()

    def add(self, name=None):
        if name := name or self.free_name():
            self.present[name] = next(self.sides)
            save_photo(self.photos / name, painted_leaf(self.present[name]))

    def add_broken(self):
        if name := self.free_name():
            self.add(name)
            self.broken.add(self.present[name])
            (self.photos / name).write_text(f"broken {self.present[name]}")

    def remove(self):
        if len(self.present) > 2:
            (self.photos / (name := self.rng.choice(list(self.present)))).unlink()
            del self.present[name]

    def rename(self):
        if name := self.free_name():
            self.move(self.rng.choice(list(self.present)), name)

    def swap(self):
        one, other = self.rng.sample(list(self.present), 2)
        for name, new_name in ((one, "spare"), (other, one), ("spare", other)):
            self.move(name, new_name)

    def replace(self):
        self.add(self.rng.choice(list(self.present)))

    def exclude(self):
        name = self.rng.choice(list(self.held))
        if self.held[name] not in self.broken and "not used" not in (
            StoredRun(self.out).measurement(name).photo.message or ""
        ):  # as the page checks
            Corrections(self.out).exclude(name)
            self.excluded.add(self.held[name])

    def correct(self):
        name = self.rng.choice(list(self.held))
        if self.present.get(name) == self.held[name] and self.held[name] not in self.excluded | self.broken:
            correct(self.out, name)
            self.corrected.add(self.held[name])
            apply_corrections(self.out)

    def note(self):
        name = self.rng.choice(list(self.held))
        self.notes[self.held[name]] = f"note {self.rng.random()}"
        add_to_table(self.out, name, note=self.notes[self.held[name]])

    def type_excluded(self):
        if self.held[name := self.rng.choice(list(self.held))] not in self.broken:
            add_to_table(self.out, name, review="excluded")
            self.excluded.add(self.held[name])

    def interrupt(self):
        before = self.finished()
        with pytest.raises(KeyboardInterrupt):
            self.run(self.models[1], overwrite=True, progress=interrupt)
        assert self.finished() == before

    def lock(self):
        before = self.finished()
        table = self.out / self.rng.choice(["photos.csv", "leaves.csv", "lesions.csv"])
        with locked(table), pytest.raises(LeafgaugeError, match="open in another program"):
            self.run(prune=True)
        assert self.finished() == before

    def change_model(self):
        self.models.reverse()
        self.measure(self.models[0], overwrite=True)

    def change_option(self):
        self.severe_at = self.rng.choice([1, 5, 30])
        self.measure(self.models[0])

    def fail(self):
        """Rename a photo, and then have every photo fail under another option."""
        self.measure(self.models[0])
        self.rename()
        self.measure(severe_at=77, max_megapixels=0.001)
        self.measure(severe_at=self.severe_at, max_megapixels=False)

    def measure(self, model=None, overwrite=False, **options):
        missing = {name: side for name, side in self.held.items() if side not in self.present.values()}
        options |= {"severe_at": self.severe_at} if model else {}
        for name, side in list(missing.items()):  # A new file takes the place of a broken one, and its note.
            if side in self.broken and self.present.get(name) not in (None, *self.held.values()):
                self.notes[self.present[name]] = self.notes.get(missing.pop(name), "")
        if overwrite and not (set(self.held.values()) & set(self.present.values())) - self.broken:
            missing = {}
        if not overwrite and missing.keys() & self.present.keys():
            before = self.finished()
            with pytest.raises(LeafgaugeError, match="--prune"):
                self.run(model, **options)
            assert self.finished() == before
            missing, options = {}, options | {"prune": True}
        self.run(model or (None if self.held else self.models[0]), overwrite=overwrite, **options)
        self.held = missing | self.present
        self.check()

    def check(self):
        rows = {row["photo"]: row for row in read_rows(self.out / "photos.csv")}
        assert rows.keys() == self.held.keys()
        for name, side in self.held.items():
            review = "excluded" if side in self.excluded else "corrected" if side in self.corrected else ""
            lesion_px = side**2 // (2 if side in self.corrected else 1)
            row = rows[name]
            assert row.get("note", "") == self.notes.get(side, "")
            if side in self.broken:
                assert row["status"] == "error"
                continue
            assert (row["review"], int(row["lesion_px"])) == (review, lesion_px)
            assert (StoredRun(self.out).masks(name).class_map > 1).sum() == lesion_px
        assert len(list((self.out / "masks").rglob("*.png"))) == len(set(self.held.values()) - self.broken)

    def check_against_a_fresh_run(self):
        fresh = self.out.with_name("fresh")
        leafgauge.measure(self.photos, self.models[0], out=fresh, severe_at=self.severe_at, workers=1)
        for name, side in self.present.items():
            if side in self.corrected:
                correct(fresh, name)
            if side in self.excluded:
                Corrections(fresh).exclude(name)
        apply_corrections(fresh)
        for table in ("photos.csv", "leaves.csv", "lesions.csv"):
            rows = [row for row in read_rows(self.out / table) if row["photo"] in self.present]
            for row, expected in zip(rows, read_rows(fresh / table), strict=True):
                row.pop("note", None)
                if "not used" in row.get("message", ""):  # an earlier photo of this name has a correction
                    row["message"] = ""
                assert row == expected

    def run(self, model=None, **options):
        leafgauge.measure(self.photos, model, out=self.out, workers=1, **options)

    def finished(self):
        return {name: file for name, file in published(self.out).items() if "corrections/" not in name}

    def free_name(self):
        with suppress(IndexError):
            return self.rng.choice([name for name in NAMES if name not in self.present])

    def move(self, name, new_name):
        (self.photos / new_name).parent.mkdir(exist_ok=True)
        (self.photos / name).rename(self.photos / new_name)
        self.present[new_name] = self.present.pop(name)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 11, 23, 102, 111])
def test_no_history_loses_anything(seed, tmp_path, colour_model, altered_model):
    rng = random.Random(seed)
    history = History(rng, tmp_path, [colour_model, altered_model("other", thresholds={"lesion": 0.49})])
    for step in rng.choices(STEPS, k=30):
        getattr(history, step)()
    history.measure()
    history.check_against_a_fresh_run()
