import numpy as np
import pytest
from colour_graph import BROWN, GREEN
from PIL import ExifTags, Image

import leafgauge


@pytest.fixture
def photos(tmp_path):
    """Each has a leaf of 160 x 125 px, with a lesion of 10 % in a.png and 2 % in b.png."""
    folder = tmp_path / "photos"
    folder.mkdir()
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {18: "SECRET-DATUM"}
    for name, lesion_width in (("a.png", 50), ("b.png", 10)):
        pixels = np.full((256, 256, 3), 200, np.uint8)
        pixels[60:185, 40:200] = GREEN
        pixels[80:120, 60 : 60 + lesion_width] = BROWN
        Image.fromarray(pixels).save(folder / name, exif=exif.tobytes())
    return folder


@pytest.fixture
def out(tmp_path, photos, colour_model):
    leafgauge.measure(photos, colour_model, out=tmp_path / "out", workers=1)
    return tmp_path / "out"
