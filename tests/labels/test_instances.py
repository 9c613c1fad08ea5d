import numpy as np
import pytest
from labelled_sets import leaf_map, rectangle, save, write_set

from leafgauge import LeafgaugeError
from leafgauge.core.classes import Classes
from leafgauge.labels.dataset import read_dataset
from leafgauge.labels.instances import instance_ids
from leafgauge.labels.shapes import cropped_shape

CLASSES = Classes(("background", "leaf", "early_blight", "late_blight"))


def areas(plane):
    return sorted(np.bincount(plane.ravel())[1:].tolist())


def loaded_areas(folder):
    ids = read_dataset(folder).train[0].load(instances=True).instance_ids
    return areas(ids[..., 0]), areas(ids[..., 1])


def box(label, x0, y0, x1, y1, **more):
    return {"label": label, "shape_type": "rectangle", "points": [[x1, y1], [x0, y0]], **more}


def test_regions_are_8_connected_and_of_one_class(tmp_path):
    class_map = leaf_map(10)
    class_map[30, 90] = 2  # at the spot's corner
    class_map[20:30, 30:40] = 3
    write_set(tmp_path, {"a": class_map})
    assert loaded_areas(tmp_path) == ([10000], [100, 501])
    assert read_dataset(tmp_path).instance_source == "connected regions of the masks"


def test_labelme_parts_touching_spots_and_loses_no_pixel(tmp_path):
    class_map = leaf_map(10)
    class_map[31, 41] = 2  # a crumb beside the first shape
    class_map[80:84, 50:55] = 3  # a spot that nobody outlined
    write_set(tmp_path, {"a": class_map})
    # Both shapes stop a pixel short of the mask's edge.
    shapes = [box("Tomato_Leaf_Mold", 41, 21, 59, 28), box("other name", 60, 21, 88, 28)]
    save(tmp_path / "labelme/a.json", {"shapes": shapes, "imageWidth": 160, "imageHeight": 128})
    assert loaded_areas(tmp_path) == ([10000], [20, 201, 300])
    assert read_dataset(tmp_path).instance_source.startswith("LabelMe outlines for 1 of 1")


def test_labelme_groups_duplicates_and_leaves(tmp_path):
    class_map = leaf_map(10)
    class_map[80:90, 40:50] = 2
    write_set(tmp_path, {"a": class_map})
    spot = [box("spot", 40, 20, 89, 29, group_id=1), box("spot", 40, 80, 49, 89, group_id=1)]
    twice = [shape | {"group_id": 2} for shape in spot]
    leaves = [box("Leaf", 20, 10, 59, 109), box("tomato leaf", 60, 10, 119, 109)]
    save(tmp_path / "labelme/a.json", {"shapes": spot + twice + leaves})
    assert loaded_areas(tmp_path) == ([4000, 6000], [600])


def test_outlines_of_another_size_are_refused(tmp_path):
    write_set(tmp_path, {"a": leaf_map(10)})
    save(tmp_path / "labelme/a.json", {"shapes": [], "imageWidth": 320, "imageHeight": 256})
    with pytest.raises(LeafgaugeError, match="at 320 x 256 px, but the photo is 160 x 128"):
        loaded_areas(tmp_path)


@pytest.mark.parametrize(("more", "expected"), [({}, [200, 300]), ({"score": 0.9}, [500])])
def test_coco_labels_are_used_but_never_coco_results(tmp_path, more, expected):
    write_set(tmp_path, {"a": leaf_map(10)})
    outlines = [rectangle(40, 20, 60, 30), rectangle(60, 20, 90, 30)]
    content = {
        "images": [{"id": 7, "file_name": "images\\a.png", "width": 160, "height": 128}],
        "categories": [{"id": 0, "name": "spot"}],
        "annotations": [{"image_id": 7, "category_id": 0, "segmentation": o, **more} for o in outlines],
    }
    save(tmp_path / "instances.json", content)
    assert loaded_areas(tmp_path) == ([10000], expected)


@pytest.mark.parametrize("seed", range(20))
def test_instances_partition_the_mask_whatever_the_shapes(seed):
    rng = np.random.default_rng(seed)
    class_map = rng.integers(0, 4, (8, 8), np.uint8).repeat(3, 0).repeat(3, 1)
    planes = rng.random((5, 6, 6)).repeat(4, 1).repeat(4, 2) < 0.1
    shapes = [cropped_shape(rng.choice(["leaf", "spot"]), plane) for plane in planes]
    leaves, lesions = np.moveaxis(instance_ids(class_map, CLASSES, shapes, "a"), 2, 0)
    assert np.array_equal(leaves > 0, class_map > 0)
    assert np.array_equal(lesions > 0, class_map > 1)
    assert all(len(set(class_map[lesions == n])) == 1 for n in range(1, lesions.max() + 1))


def test_real_tomato_has_one_lesion_for_each_outline(shared_data):
    photos = [photo for photo in read_dataset(shared_data / "tomato/val").train if photo.outlines]
    for photo in photos[::5]:
        outlines = photo.outlines.shapes(photo.name, photo.size_wh)
        assert photo.load(instances=True).instance_ids[..., 1].max() == len(outlines)
