import json
import pickle

import cv2
import numpy as np
import pytest
from colour_graph import BROWN, GREEN
from labelled_sets import save
from painted import read_rows, snapshot
from taught_photos import (
    BLUE,
    BROWN_BOX,
    LEAF_PX,
    PAPER,
    PLACES,
    PUSTULES,
    UNMARKED,
    YELLOW,
    YELLOW_BOX,
    leaf_photo,
    save_swatch,
    strokes,
    write_marked,
)

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.core.logit_bytes import LOGIT_OF_BYTE
from leafgauge.measuring.masks import Masks
from leafgauge.model_folder.lessons import ColourScore
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun
from leafgauge.scoring.agreement import agreement
from leafgauge.teaching.reviewed import ReviewedExamples
from leafgauge.teaching.strokes import Stroke, write_strokes


@pytest.fixture
def teach(tmp_path, colour_model):
    def teach(data, name="model", start_from=colour_model, **options):
        return leafgauge.teach(data, tmp_path / name, start_from=start_from, say=lambda line: None, **options)

    return teach


def found(model, photo=None):
    """The class at each of the places, on a photo that the model has not seen."""
    class_map = model.predict(leaf_photo(1, light=0.95) if photo is None else photo).class_map
    return {place: model.classes.names[class_map[y, x]] for place, (x, y) in PLACES.items()}


def lesions(model):
    return {place for place, name in found(model).items() if name in model.classes.diseases}


def test_a_stroke_adds_what_the_model_missed_and_the_diseases_keep_their_names(teach, tmp_path, colour_model):
    assert lesions(leafgauge.load_model(colour_model)) == {"brown", "orange"}
    model = teach(write_marked(tmp_path / "set", strokes(green=1, yellow=2, brown=2)))
    assert found(model) == dict.fromkeys(("brown", "yellow", "orange"), "early_blight") | {
        "green": "leaf",
        "paper": "background",
    }
    class_map = model.predict(leaf_photo(1)).class_map
    assert np.count_nonzero(class_map[50:100, 110:190] > 1) == pytest.approx(30 * 60, rel=0.1)


def test_strokes_overrule_a_model_that_is_sure(teach, tmp_path):
    assert lesions(teach(write_marked(tmp_path / "set", strokes(green=1, brown=1, orange=2)))) == {"orange"}


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ({"green": 1}, {"brown", "orange"}),
        ({"brown": 2}, {"brown", "orange"}),
        ({"yellow": 2}, {"brown", "orange", "yellow"}),
    ],
)
def test_strokes_of_one_class_leave_the_rest_as_it_was(teach, tmp_path, marks, expected):
    assert lesions(teach(write_marked(tmp_path / "set", strokes(**marks)))) == expected


@pytest.mark.parametrize("seed", range(4))
def test_strokes_that_stray_over_edges_change_neither_leaf_nor_lesion(teach, tmp_path, colour_model, seed):
    rng, marks = np.random.default_rng(seed), np.full((256, 256), UNMARKED, np.uint8)
    edges = [((20 + 2, y), 1) for y in (110, 180)] + [
        ((80 + 2, 80), 1),
        ((80 - 3, 65), 2),
        ((60, 100 - 3), 2),
    ]
    for centre, value in [*edges, (PUSTULES[0], 2), ((128, 200 + 2), 0)]:
        cv2.circle(marks, (centre + rng.integers(-1, 2, 2)).tolist(), 3, value, -1)
    before, after = (
        model.predict(leaf_photo(1)).class_map
        for model in (leafgauge.load_model(colour_model), teach(write_marked(tmp_path / "set", marks)))
    )
    assert np.array_equal(before > 0, after > 0)
    assert np.count_nonzero(after > 1) == pytest.approx(np.count_nonzero(before > 1), rel=0.1)


def test_own_classes_get_their_shares_and_counts(teach, tmp_path):
    marks = strokes(green=1, yellow=2, brown=3, orange=4)
    model = teach(write_marked(tmp_path / "set", marks, ("chlorosis", "necrosis", "pustule")))
    photos = save(tmp_path / "photos" / "b.png", leaf_photo(1)).parent
    results = leafgauge.measure(photos, model, out=tmp_path / "out", px_per_mm=10)
    for table in ("leaves", "photos"):
        (row,) = read_rows(tmp_path / "out" / f"{table}.csv")
        assert [row[f"{name}_count"] for name in model.classes.diseases] == ["1", "1", "6"]
        assert float(row["pustule_per_cm2"]) == pytest.approx(6 / 3.2, rel=0.02)
        assert float(row["chlorosis_pct"]) == pytest.approx(100 * 1800 / LEAF_PX, rel=0.1)
        assert float(row["necrosis_pct"]) == pytest.approx(100 * 1600 / LEAF_PX, rel=0.1)
    assert results.to_pandas("leaves")["pustule_count"].tolist() == [6]
    assert len(read_rows(tmp_path / "out" / "lesions.csv")) == 8
    assert "taught from 4 strokes on 1 photo" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "taught from 4 strokes on 1 photo" in (model.folder / "README.md").read_text("utf-8")
    assert leafgauge.measure(photos, model).to_pandas("leaves")["pustule_per_cm2"].isna().all()


def test_a_leaf_that_the_model_takes_for_background_can_be_taught(teach, tmp_path):
    photo = np.full((256, 256, 3), PAPER, np.uint8)
    photo[40:200, 20:220], photo[BROWN_BOX] = BLUE, BROWN
    model = teach(write_marked(tmp_path / "set", strokes(green=1, brown=2, paper=0), photo=photo))
    (leaf,) = leafgauge.measure(photo[::-1].copy(), model).leaves
    assert leaf.leaf_px == pytest.approx(LEAF_PX, rel=0.03)
    assert leaf.severity_pct == pytest.approx(5, abs=0.5)


def test_a_label_that_the_model_takes_for_leaf_can_be_taught_away(teach, tmp_path, colour_model):
    photo = leaf_photo()
    photo[200:245, 90:170] = (20, 200, 170)
    assert found(leafgauge.load_model(colour_model), photo)["paper"] == "leaf"
    model = teach(write_marked(tmp_path / "set", strokes(paper=0), photo=photo))
    class_map = model.predict(photo).class_map
    assert np.count_nonzero(class_map) == pytest.approx(LEAF_PX, rel=0.02)
    assert lesions(model) == {"brown", "orange"}


def test_swatches_need_only_a_folder_of_photos(teach, tmp_path):
    photos = save(tmp_path / "photos" / "a.png", leaf_photo()).parent
    colours = {"Background": [PAPER], "Healthy": [GREEN], "blotch": [YELLOW, BROWN]}
    swatches = {
        name: [save_swatch(photos / f"{name}{n}.png", one) for n, one in enumerate(own)]
        for name, own in colours.items()
    }
    model = teach(photos, swatches=swatches)
    assert model.classes.names == ("background", "leaf", "blotch")
    assert lesions(model) >= {"brown", "yellow"}
    assert found(model)["green"] == "leaf"
    assert "4 colour samples" in model.config.taught.sentence()


def whole_mask(*, with_yellow):
    mask = np.zeros((256, 256), np.uint8)
    mask[40:200, 20:220], mask[BROWN_BOX], mask[YELLOW_BOX] = 1, 2, 1 + with_yellow
    for centre in PUSTULES:
        cv2.circle(mask, centre, 6, 2, -1)
    return mask


def test_whole_masks_change_a_model_only_where_it_clearly_gains(teach, tmp_path, colour_model):
    assert "yellow" in lesions(teach(write_marked(tmp_path / "other", whole_mask(with_yellow=True)), "a"))
    same = teach(write_marked(tmp_path / "same", whole_mask(with_yellow=False)), "b")
    photo = leaf_photo(2)
    assert np.array_equal(
        same.predict(photo).class_map, leafgauge.load_model(colour_model).predict(photo).class_map
    )


def test_a_taught_model_can_be_taught_further(teach, tmp_path):
    first = teach(write_marked(tmp_path / "one", strokes(green=1, yellow=2, brown=2)), "first")
    second = teach(
        write_marked(tmp_path / "two", strokes(brown=1, yellow=2, orange=2)),
        "second",
        start_from=first.folder,
    )
    assert lesions(second) == {"yellow", "orange"}
    assert ", and then from 3 strokes" in second.config.taught.sentence()
    assert lesions(pickle.loads(pickle.dumps(second))) == {"yellow", "orange"}
    assert len({first.hash, second.hash}) == 2


def test_a_canopy_model_can_be_taught(teach, tmp_path):
    photo = leaf_photo()
    model = teach(
        write_marked(tmp_path / "set", strokes(green=1, paper=0, orange=2), ("pustule",)),
        start_from="wheat-rust",
    )
    assert model.classes.names[1:] == ("pustule",)
    (row,) = leafgauge.measure(photo, model).photos
    assert found(model, photo)["orange"] == "pustule"
    assert found(model, photo)["green"] != "pustule"
    assert row.class_count["pustule"] == 6


def test_flags_still_work(teach, tmp_path):
    start = teach(write_marked(tmp_path / "set", strokes(green=1, yellow=2)))
    config = json.loads((start.folder / "config.json").read_text())
    config["thresholds"]["unsure"] = 0.07
    model = leafgauge.load_model(save(start.folder / "config.json", config).parent)
    shaded = leaf_photo()
    shaded[50:190, 30:210] = np.linspace(GREEN, YELLOW, 180)  # it has no clear edge
    leaves = leafgauge.measure([leaf_photo(1), shaded], model).leaves
    assert ["unsure" in leaf.flags for leaf in leaves] == [False, True]


@pytest.fixture
def results(tmp_path, colour_model):
    for name in "ab":
        save(tmp_path / "photos" / f"{name}.png", leaf_photo(ord(name)))
    leafgauge.measure(tmp_path / "photos", colour_model, out=tmp_path / "out")
    return tmp_path / "out"


def draw(results, **names):
    digest = ReviewedExamples(StoredRun(results)).digests["a.png"]
    write_strokes(
        results,
        [
            Stroke(photo=digest, class_name=name, points=[PLACES[place]], width=8)
            for place, name in names.items()
        ],
    )


def test_strokes_follow_a_renamed_photo_and_one_that_is_taken_back_is_forgotten(teach, tmp_path, results):
    draw(results, green="leaf", yellow="early_blight")
    (tmp_path / "photos" / "a.png").rename(tmp_path / "photos" / "c.png")
    leafgauge.measure(tmp_path / "photos", out=results)
    first = teach(results, "first", start_from=None)
    assert "yellow" in lesions(first)
    (tmp_path / "photos" / "c.png").rename(tmp_path / "photos" / "a.png")
    leafgauge.measure(tmp_path / "photos", first, out=results, overwrite=True)
    draw(results, green="leaf")
    second = teach(results, "second", start_from=None)
    assert lesions(second) == {"brown", "orange"}
    assert len(second.config.taught.lessons) == 1


def test_a_lesson_is_kept_when_another_folder_of_the_same_photos_teaches_more(teach, tmp_path, results):
    draw(results, green="leaf", yellow="early_blight")
    first = teach(results, "first", start_from=None)
    leafgauge.measure(tmp_path / "photos", first, out=tmp_path / "other")
    draw(tmp_path / "other", green="leaf")
    second = teach(tmp_path / "other", "second", start_from=None)
    assert "yellow" in lesions(second)
    assert second.config.taught.lessons[0] == first.config.taught.lessons[0]


@pytest.mark.parametrize("in_place", [True, False])
def test_a_model_outlives_an_interruption_of_its_replacement(teach, tmp_path, monkeypatch, in_place):
    data = write_marked(tmp_path / "data", strokes(green=1, yellow=2))
    first = teach(data)
    before = first.hash

    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("leafgauge.teaching.taught_folder.write_json", interrupted)
        teach(data, overwrite=True, **({"start_from": first.folder} if in_place else {}))
    assert not [path for path in first.folder.iterdir() if path.is_dir()]
    assert leafgauge.load_model(first.folder).hash == before
    assert len(teach(data, start_from=first.folder, overwrite=True).config.taught.lessons) == 2


def test_corrections_teach_and_stay_as_they_are(teach, tmp_path, results):
    run, mask = StoredRun(results), whole_mask(with_yellow=True)
    mask[190:200] = 0
    Corrections(results).save("a.png", mask, run.classes, run.source("a.png").read())
    model = teach(results, start_from=None)
    assert "yellow" in lesions(model)
    leafgauge.measure(tmp_path / "photos", model, out=results, overwrite=True)
    assert StoredRun(results).masks("a.png").equals(Masks(mask))


def test_examples_that_cannot_teach_get_a_message_and_change_nothing(teach, tmp_path, results):
    photos, green = tmp_path / "photos", save_swatch(tmp_path / "green.png", GREEN)
    (tmp_path / "text.png").write_text("no picture")
    contrary = strokes(green=1)
    cv2.circle(contrary, (40, 180), 4, 2, -1)
    on_zeros = strokes(green=1, brown=2) % UNMARKED
    grey = save(tmp_path / "grey.png", np.full((9, 9), 110, np.uint8))
    cases = [
        (write_marked(tmp_path / "zeros", on_zeros), {}, "the value 255"),
        (photos, {"leaf": grey}, "is grey"),
        (photos, {"leaf": None}, "Give a dict"),
        (photos, {1: green}, "Give a dict"),
        (results, {}, "no examples"),
        (photos, {}, "--swatch"),
        (write_marked(tmp_path / "blank", strokes()), {}, "no examples|marked"),
        (write_marked(tmp_path / "paper", strokes(paper=0)), {}, "nothing new"),
        (write_marked(tmp_path / "contrary", contrary), {}, "contradict each other"),
        (photos, {"leaf": green, "lesion": green}, "contradict each other"),
        (photos, {"leaf": green, "background": green}, "contradict each other"),
        (photos, {"rust": green, "blight": green}, "contradict each other"),
        (photos, {"leaf": tmp_path / "text.png"}, "swatch of leaf can't be used"),
        (photos, {"leaf": tmp_path / "none.png"}, "swatch of leaf can't be used"),
        (photos, {"=SUM(1)": save_swatch(tmp_path / "brown.png", BROWN)}, "formula"),
    ]
    before = snapshot(results)
    for data, swatches, message in cases:
        with pytest.raises(LeafgaugeError, match=message):
            teach(data, swatches=swatches)
    assert snapshot(results) == before
    assert not (tmp_path / "model").exists()


def test_no_other_model_or_file_is_replaced_unasked(teach, tmp_path, colour_model):
    one, other = (
        write_marked(tmp_path / place, strokes(green=1, **{place: 2})) for place in ("yellow", "brown")
    )
    assert teach(one).hash == teach(one).hash
    with pytest.raises(LeafgaugeError, match="--overwrite"):
        teach(other)
    assert "yellow" not in lesions(teach(other, overwrite=True))
    with pytest.raises(LeafgaugeError, match="not written by this command"):
        teach(one, colour_model, overwrite=True)
    with pytest.raises(LeafgaugeError, match="a folder of its own"):
        teach(one, one)


@pytest.mark.parametrize("seed", range(3))
def test_the_table_of_colours_gives_the_scores_logits(seed):
    rng = np.random.default_rng(seed)
    score = ColourScore(centres=rng.normal(0, 1, (8, 3)).tolist(), weights=rng.normal(0, 0.5, 12).tolist())
    colours = rng.integers(0, 256, (500, 3), np.uint8)
    looked_up = LOGIT_OF_BYTE[score.bytes_over(colours[None])[0]]
    assert np.abs(looked_up - score.logits(colours).clip(-10.6, 10.6)).mean() < 0.06


def test_pliman_swatches_give_the_soybean_severities(tmp_path, shared_data):
    folder = shared_data / "scans" / "soybean"
    swatches = {path.stem: path for path in (folder / "swatches").iterdir()}
    model = leafgauge.teach(folder / "images", tmp_path / "model", swatches=swatches)
    measured = leafgauge.measure(folder / "images", model).to_pandas().set_index("photo")["severity_pct"]
    reference = {row["photo"]: float(row["severity_pct"]) for row in read_rows(folder / "reference.csv")}
    assert agreement(list(reference.values()), measured[list(reference)].tolist()).ccc > 0.98


def test_a_mask_that_was_reviewed_before_the_classes_were_named_gets_each_ones_share(
    teach, tmp_path, results
):
    run = StoredRun(results)
    Corrections(results).save("b.png", whole_mask(with_yellow=True), run.classes, run.source("b.png").read())
    draw(results, green="leaf", yellow="chlorosis", brown="necrosis", orange="necrosis")
    leafgauge.measure(tmp_path / "photos", teach(results, start_from=None), out=results, overwrite=True)
    reviewed = StoredRun(results).photos()[1]
    assert reviewed.review == "corrected"
    assert reviewed.class_pct["chlorosis"] == pytest.approx(100 * 1800 / LEAF_PX)


def test_one_dab_in_many_beside_the_leaf_brings_in_no_shadow(teach, tmp_path):
    photo, marks = leaf_photo(), strokes(paper=2, brown=2, orange=2)
    photo[200:250, 60:200] = (40, 40, 40)
    for x in range(30, 215, 9):
        cv2.circle(marks, (x, 120), 3, 1, -1)
    model = teach(write_marked(tmp_path / "set", marks, photo=photo))
    assert np.count_nonzero(model.predict(photo).class_map) == pytest.approx(LEAF_PX, rel=0.02)
