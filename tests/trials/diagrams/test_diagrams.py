from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from trial_files import write_results

from leafgauge import LeafgaugeError, diagrams
from leafgauge.measuring.regions import find_leaves
from leafgauge.trials.diagrams.choice import default_targets, nearest_leaves, without_strays
from leafgauge.trials.diagrams.pictures import leaf_picture, percent_label


def measured(folder, photos, **columns):
    """Each leaf is 100 x 10 px, with a row of lesion for each percent."""
    write_results(folder, photos, **columns)
    (folder / "masks").mkdir()
    for name, severities in photos.items():
        mask = np.zeros((100, 20 * len(severities)), np.uint8)
        for place, severity in enumerate(severities):
            mask[:, 20 * place : 20 * place + 10] = 1 + (np.arange(100) < severity)[:, None]
        Image.fromarray(mask).save(folder / "masks" / f"{name}.png")
    return folder


def test_the_nearest_leaf_is_drawn_with_its_own_severity(tmp_path):
    photos = {"a.jpg": [0, 48, 4], "b.jpg": [22], "c.jpg": [50], "d.jpg": [5]}
    folder = measured(tmp_path, photos, flags={"c.jpg": "unsure"}, review={"d.jpg": "excluded"})
    result = diagrams(folder, levels=[1, 25, 50], out=tmp_path / "out", title="$x{")
    assert result.to_pandas().to_numpy().tolist() == [
        ["a.jpg", 3, 4, 1],
        ["b.jpg", 1, 22, 25],
        ["a.jpg", 2, 48, 50],
    ]
    for diagram in result.diagrams:
        green = diagram.picture[..., 1]
        assert 100 * np.sum(green < 127) / np.sum(green < 230) == pytest.approx(diagram.severity_pct, abs=0.7)
    assert "1 excluded in review; 1 flagged; 1 healthy" in result.methods
    assert "jumps from 22.0 to 48.0" in " ".join(result.notes)
    assert Image.open(tmp_path / "out/diagrams.png").size == (2481, 3300)
    assert (tmp_path / "out/diagrams.pdf").read_bytes().count(b"/Type /Page ") == 1


def test_skewed_leaves_still_give_even_steps():
    severities = np.r_[np.linspace(0.5, 3, 200), np.arange(4, 81)]
    chosen = severities[list(nearest_leaves(severities, default_targets(severities, None)))]
    assert len(chosen) == 9
    assert (chosen < 10).sum() == 3
    assert np.diff(chosen).max() <= 15


def test_no_figure_is_shown_twice_or_as_zero():
    assert list(nearest_leaves(np.array([5.01, 5.02, 9]), [5, 6, 7])) == [0, 2]
    assert [percent_label(value) for value in (0.031, 12.34)] == ["0.03 %", "12.3 %"]


@pytest.mark.parametrize("angle", [0, 30, 90, 135])
def test_a_leaf_is_stood_upright(angle):
    class_map = cv2.ellipse(np.zeros((200, 200), np.uint8), (100, 100), (80, 20), angle, 0, 360, 1, -1)
    height, width, _ = leaf_picture(class_map, find_leaves(class_map)[0], None).shape
    assert height / width == pytest.approx(3.7, abs=0.3)


def test_what_cannot_make_a_set(tmp_path):
    folder = measured(tmp_path, {"a.jpg": [3, 30]})
    for options, message in [({"count": 99}, "from 2 to 24"), ({"disease": "rust"}, "2 of another disease")]:
        with pytest.raises(LeafgaugeError, match=message):
            diagrams(folder, **options)
    write_results(folder, {"a.jpg": [3, 60]})
    with pytest.raises(LeafgaugeError, match="does not show leaf 2"):
        diagrams(folder)


def test_leaves_can_be_cut_out_of_their_photos(tmp_path):
    folder = measured(tmp_path / "results", {"a.png": [3, 30]})
    (folder / "run.json").write_bytes(
        (Path(__file__).parents[2] / "kept_results/0.3.0/results/run.json").read_bytes()
    )
    Image.new("RGB", (40, 100), (10, 20, 200)).save(tmp_path / "a.png")
    picture = diagrams(folder, style="photo", photos=tmp_path).diagrams[0].picture
    assert (picture[600, 60].tolist(), picture[0, 0].tolist()) == ([10, 20, 200], [255, 255, 255])


def test_a_gap_is_not_filled_with_a_neighbours_double():
    severities = np.array([1, 4, 7, 14, 28, 42, 55, 62.7, 64, 97])
    chosen = without_strays(nearest_leaves(severities, default_targets(severities, None)), severities)
    assert severities[list(chosen)].tolist() == [1, 4, 7, 14, 28, 42, 55, 64, 97]
