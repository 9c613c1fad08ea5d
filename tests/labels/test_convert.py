import os
import subprocess
import sys

import numpy as np
import pytest
from label_files import BOXES, scene, write, write_labels
from labelled_sets import leaf_map, save, write_set
from PIL import ExifTags, Image, PngImagePlugin
from pycocotools.coco import COCO

from leafgauge import LeafgaugeError, convert
from leafgauge.labels.dataset import read_dataset

FORMATS = ["masks", "coco", "labelme", "yolo"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def speckled(seed):
    """Holes, islands in holes, single pixels, and shapes on the photo's edge."""
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet([0.6] * 4)
    return rng.choice(4, (16, 20), p=shares).astype(np.uint8).repeat(1 + seed % 3, 0).repeat(1 + seed % 2, 1)


@pytest.mark.parametrize("to", FORMATS)
def test_every_pixel_survives_a_round_trip(tmp_path, to):
    maps = {f"p{seed}": speckled(seed) for seed in range(40)}
    maps |= {"q": np.zeros((5, 5), np.uint8), "r": np.full((5, 5), 3, np.uint8)}
    convert(write_set(tmp_path / "set", maps), tmp_path / "there", to=to)
    back = convert(tmp_path / "there", tmp_path / "back", to="masks")
    assert (back.classes, back.notes) == (("background", "leaf", "early_blight", "late_blight"), [])
    for stem, class_map in maps.items():
        assert np.array_equal(Image.open(tmp_path / f"back/masks/{stem}.png"), class_map)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_reads_whole_leaves_and_separate_lesions(tmp_path):
    spots = [("early_blight", 40, 20, 60, 30), ("early_blight", 60, 20, 90, 30)]
    write_labels(tmp_path / "set", "labelme", {"a": [*spots, BOXES[1]]})
    convert(tmp_path / "set", tmp_path / "out", to="coco")
    coco = COCO(tmp_path / "out/annotations.json")
    found = [(item["category_id"], item["area"], coco.annToMask(item).sum()) for item in coco.anns.values()]
    assert found == [(1, 10000, 10000), (2, 200, 200), (2, 300, 300)]
    assert (coco.anns[2]["bbox"], coco.annToMask(coco.anns[2])[20, 40]) == ([40, 20, 20, 10], 1)


@pytest.mark.parametrize("to", FORMATS)
def test_stems_splits_and_groups_are_kept(tmp_path, to):
    for split, stems in (("train", ["plot é/a.1", "=b"]), ("valid", ["a"]), ("test", ["c"])):
        write_set(tmp_path / "set" / split, dict.fromkeys(stems, leaf_map(4)))
    write(tmp_path / "set/train/groups.csv", "name,group\nplot é/a.1.png,x\n=b,x\n")
    convert(tmp_path / "set", tmp_path / "out", to=to)
    dataset = read_dataset(tmp_path / "out")
    names = [[labelled.name for labelled in side] for side in (dataset.train, dataset.val, dataset.test)]
    assert names == [["=b.png", "plot é/a.1.png"], ["a.png"], ["c.png"]]
    assert sorted(dataset.groups()) == [("=b.png", "x"), ("plot é/a.1.png", "x")]
    convert(tmp_path / "set/valid", tmp_path / "alone", to=to)
    assert (tmp_path / "alone/images/a.png").is_file()


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_copies_are_upright_and_hold_no_position(tmp_path, name, orientation):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.IFD.GPSInfo] = {
        ExifTags.GPS.GPSLatitude: (33.0, 40.0, 1.0),
        ExifTags.GPS.GPSMapDatum: "SECRET",
    }
    text.add_text("Location", "SECRET")
    path = tmp_path / "set/images" / name
    path.parent.mkdir(parents=True)
    scene(0).save(path, exif=exif.tobytes(), xmp=b"SECRET", comment=b"SECRET", pnginfo=text, progressive=True)
    if name == "a.jpg":
        path.write_bytes(path.read_bytes() * 2)  # as phones append a preview
    save(tmp_path / "set/masks/a.png", leaf_map(10) == 2)
    convert(tmp_path / "set", tmp_path / "out", to="masks")
    assert b"SECRET" in path.read_bytes()
    assert not any(b"SECRET" in content for content in contents(tmp_path / "out").values())
    (before,), (after,) = (read_dataset(tmp_path / folder).train for folder in ("set", "out"))
    copy = Image.open(after.photo_path)
    assert not copy.getexif() and np.array_equal(after.class_map(), before.class_map())
    allowed = 6 if (name, orientation) == ("a.jpg", 6) else 0
    assert np.abs(np.asarray(copy, int) - before.photo()).max() <= allowed


@pytest.mark.parametrize("out", ["set", ".", "set/images/new", "set/masks", "set/train"])
def test_the_input_is_never_written_to(tmp_path, out):
    before = contents(write_set(tmp_path / "set", {"a": leaf_map(4)}))
    with pytest.raises(LeafgaugeError, match="Choose"):
        convert(tmp_path / "set", tmp_path / out, to="masks", overwrite=True)
    assert contents(tmp_path) == before


def test_other_peoples_files_and_edits_are_kept(tmp_path):
    data, out = write_set(tmp_path / "set", {"a": leaf_map(4)}), tmp_path / "out"
    theirs = write(out / "images/a.png", "theirs")
    with pytest.raises(LeafgaugeError, match="not written by this command"):
        convert(data, out, to="labelme", overwrite=True)
    theirs = theirs.rename(out / "notes.txt")
    (out / "images").rmdir()
    convert(data, out, to="coco"), convert(data, out, to="labelme")
    assert sorted(path.name for path in contents(out)) == ["a.json", "a.png", "labels.txt", "notes.txt"]
    with pytest.raises(LeafgaugeError, match="another set"):
        convert(write_set(tmp_path / "other", {"b": leaf_map(2)}), out, to="labelme")
    edited = out / "images/a.json"
    os.utime(edited, (0, edited.stat().st_mtime + 60))
    with pytest.raises(LeafgaugeError, match=r"a\.json was changed"):
        convert(data, out, to="labelme")
    assert convert(data, out, to="yolo", overwrite=True).photos == 1
    assert theirs.read_text() == "theirs"


def test_an_interrupted_conversion_is_no_set_and_can_be_repeated(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    data = write_set(tmp_path / "set", {f"p{n}": leaf_map(n) for n in range(9)})
    with pytest.raises(KeyboardInterrupt):
        convert(data, tmp_path / "out", to="labelme", progress=interrupt)
    with pytest.raises(LeafgaugeError, match="unfinished conversion"):
        read_dataset(tmp_path / "out")
    convert(data, tmp_path / "out", to="labelme")
    assert len(read_dataset(tmp_path / "out").train) == 9


def test_the_command_names_what_it_leaves_out_and_loads_no_torch(tmp_path):
    data = write_set(
        tmp_path / "set", {"a": leaf_map(2), "b": leaf_map(4), "odd": leaf_map(), "wild": leaf_map(2, 9)}
    )
    save(data / "masks/odd.png", leaf_map()[:50])
    script = "import sys; sys.modules['torch'] = None; from leafgauge.cli import main; main()"
    command = [sys.executable, "-c", script, "convert", data, "--to", "COCO", "-o", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert all(
        words in done.stdout for words in ("odd.png is 160 x 50", "wild.png holds", "Converted 2 photos")
    )
    assert [labelled.name for labelled in read_dataset(tmp_path / "out").train] == ["a.png", "b.png"]
