"""Leaves that touch, the pose in which they are seen, and doubt about one of several."""

import cv2
import numpy as np
import pytest
from colour_graph import BROWN, GREEN, write_colour_model

import leafgauge
from leafgauge.inference.pose import Pose


def block():
    photo = np.full((256, 256, 3), 255, np.uint8)
    photo[48:208, 28:228] = GREEN
    return photo


def leaf_areas(colour_model, contact=None, seam=None):
    model = leafgauge.load_model(colour_model)
    outputs = model.runners["maps"](block(), 0) | ({} if contact is None else {"contact": contact})
    if seam:
        outputs["tissue"][0][seam] = -1
    model.runners["maps"] = lambda pixels, score: outputs
    found = model.predict(block())
    if found.leaf_map is None:
        return [np.count_nonzero(found.class_map)]
    assert np.array_equal(found.leaf_map > 0, found.class_map > 0)
    return sorted(np.bincount(found.leaf_map.ravel())[1:].tolist())


@pytest.mark.parametrize(
    ("rows", "logit", "areas"),
    [
        (np.s_[:], 3, [160 * 80, 160 * 120]),
        (np.r_[:29, 34:64], 3, [160 * 80, 160 * 120]),  # the line has a gap
        (np.s_[:], -1.2, [160 * 200]),  # as faint as a midrib
        (np.s_[:20], 3, [160 * 200]),  # it ends in the blade
    ],
)
def test_a_clear_line_of_contact_parts_two_leaves(colour_model, rows, logit, areas):
    contact = np.full((64, 64), -6, np.float32)
    contact[rows, 26:28] = logit
    found = leaf_areas(colour_model, contact)
    assert found == pytest.approx(areas, rel=0.03)
    assert sum(found) == 160 * 200


def test_a_graph_without_contacts_parts_leaves_along_its_seam_and_loses_no_tissue(colour_model):
    found = leaf_areas(colour_model, seam=np.s_[48:208, 107:109])
    assert found == pytest.approx([160 * 80, 160 * 120], rel=0.02)
    assert sum(found) == 160 * 200


@pytest.mark.parametrize("seed", range(10))
def test_all_eight_views_of_a_picture_have_one_pose(seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (*(32 * rng.integers(1, 3, 2)), 3), np.uint8)
    views = [np.ascontiguousarray(np.rot90(one, turns)) for one in (image, image[::-1]) for turns in range(4)]
    for view in views:
        pose = Pose.of(view)
        assert np.array_equal(pose.taken(view), Pose.of(image).taken(image))
        assert np.array_equal(pose.undone(pose.taken(view).transpose(2, 0, 1)), view.transpose(2, 0, 1))


def test_only_the_leaf_that_is_in_doubt_is_flagged(tmp_path):
    photo = np.full((400, 500, 3), 255, np.uint8)
    for centre in (130, 200), (370, 200):
        cv2.ellipse(photo, centre, (100, 70), 0, 0, 360, GREEN, -1)
    photo[170:230, 330:410] = BROWN  # a logit of 9, just past the threshold
    results = leafgauge.measure(photo, write_colour_model(tmp_path / "model", lesion=0.9998, unsure=0.1))
    assert ["unsure" in leaf.flags for leaf in results.leaves] == [False, True]
    assert results[0].doubt == pytest.approx(60 * 80 / (np.pi * 100 * 70), rel=0.1)
