import shutil
from pathlib import Path

import numpy as np
import pytest
from label_files import BOXES, scene, write, write_labels
from labelled_sets import leaf_map, save, write_set
from PIL import Image, ImageOps

import leafgauge
from leafgauge.evaluation.trained_on import TrainedOn, look_code, write_list
from leafgauge.labels.checks.duplicates import coarse_detail
from leafgauge.model_folder.config import LOOKS_FILE

MODELS = Path(leafgauge.__file__).parent / "models"
DATA = Path(__file__).parents[3] / "shared/data"


def test_saved_again_copies_of_training_photos_are_recognised(colour_model, tmp_path):
    model = shutil.copytree(colour_model, tmp_path / "model")
    write_list(
        model / LOOKS_FILE, (look_code(coarse_detail(np.asarray(scene(n, (320, 256))))) for n in (0, 1))
    )
    data = write_set(tmp_path / "data", dict.fromkeys("abc", leaf_map(10)))
    for name, image in zip("abc", (scene(0), ImageOps.mirror(scene(1)), scene(2)), strict=True):
        image.save(data / f"images/{name}.png", "JPEG", quality=70)
    result = leafgauge.evaluate(data, model=model)
    assert result.metrics["leaked_photos"] == ["a.png", "b.png"]
    assert "trained on 2 of these 3 photos" in result.warning()


@pytest.mark.skipif(not DATA.is_dir(), reason="needs the real photos")
@pytest.mark.parametrize("name", sorted(path.name for path in MODELS.iterdir()))
def test_bundled_models_know_their_training_photos(name):
    folder = DATA / {"general": "coffee", "wheat-rust": "wheat-fhb"}.get(name, name)
    known = TrainedOn.read(MODELS / name)
    photos = (Image.open(min((folder / split / "images").iterdir())).reduce(2) for split in ("train", "val"))
    assert [known.has_look(coarse_detail(np.asarray(photo))) for photo in photos] == [True, False]


def test_unmarked_pixels_are_not_scored(tmp_path):
    labels, predicted = leaf_map(10), leaf_map(10)
    labels[70:], predicted[70:90, 30:60] = 255, 2
    data = write_set(tmp_path / "data", {"a": labels})
    save(tmp_path / "masks/a.png", predicted)
    result = leafgauge.evaluate(data, predictions=tmp_path / "masks", out=tmp_path / "out")
    assert [result.metrics[key] for key in ("lesion_iou", "leaf_iou", "severity_mae")] == [1, 1, 0]
    assert result.metrics["mask_ap"] == pytest.approx(1)
    assert result.photos[0].truth.severity_pct == pytest.approx(100 * 500 / 6000)
    assert leafgauge.evaluate(data, predictions=data / "masks").metrics["lesion_iou"] == 1


def test_classes_are_renamed_before_they_are_matched(colour_model, tmp_path):
    write_labels(tmp_path, "yolo", {"a": BOXES})
    write(tmp_path / "data.yaml", "names: [Blatt, Fleck]")
    result = leafgauge.evaluate(
        tmp_path, model=colour_model, classes={"Blatt": "leaf", "Fleck": "early_blight"}
    )
    assert result.metrics["disease_accuracy"] == 1
    assert result.metrics["leaf_iou"] > 0.95


@pytest.mark.parametrize("whole_masks", [0, 1])
def test_strokes_give_no_severity_and_the_figures_say_what_was_scored(tmp_path, whole_masks):
    maps = dict.fromkeys("ab"[: 1 + whole_masks], leaf_map(10))
    data = write_set(tmp_path / "data", maps)
    strokes = leaf_map(10)
    strokes[:, np.arange(strokes.shape[1]) % 40 > 3] = 255
    save(data / "masks/a.png", strokes)
    for name in maps:
        save(tmp_path / f"masks/{name}.png", leaf_map(20))
    result = leafgauge.evaluate(data, predictions=tmp_path / "masks", out=tmp_path / "out")
    assert result.metrics["severity"]["n"] == result.metrics["cover"]["n"] == whole_masks
    assert result.metrics["severity_mae"] == (5 if whole_masks else None)
    assert ("missing: the masks are mostly unmarked" in str(result)) == (not whole_masks)
    assert (result.metrics["mask_ap"] is None) == (not whole_masks)
    assert f"Parts of 1 of the {len(maps)} photos are not marked" in result.warning()
    assert "only marked pixels were scored" in (tmp_path / "out/report.html").read_text()
