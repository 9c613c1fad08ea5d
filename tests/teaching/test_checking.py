import numpy as np
from colour_graph import BROWN, GREEN, PURPLE
from PIL import Image

import leafgauge
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun
from leafgauge.teaching.checking import photos_to_check


def test_the_odd_photo_is_shown_early_and_none_that_is_stroked_reviewed_or_broken(tmp_path, colour_model):
    (photos := tmp_path / "photos").mkdir()
    for number in range(8):
        pixels = np.full((256, 256, 3), 200, np.uint8)
        pixels[40:220, 40:220] = GREEN
        pixels[80:120, 60 : 100 + number] = PURPLE if number == 4 else BROWN
        Image.fromarray(pixels).save(photos / f"{number}.png")
    (photos / "broken.png").write_bytes(b"no photo")
    Corrections(out := tmp_path / "out").exclude("1.png")
    leafgauge.measure(photos, colour_model, out=out, workers=1)
    shown = photos_to_check(StoredRun(out), {"0.png"}, count=10)
    assert "4.png" in shown[:2]
    assert sorted(shown) == [f"{number}.png" for number in range(2, 8)]
