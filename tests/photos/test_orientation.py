import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from leafgauge.photos.orientation import UPRIGHT, orientation, turned, turned_size


def tagged(plane, number):
    image = Image.fromarray(plane)
    image.getexif()[ExifTags.Base.Orientation] = number
    return image


@pytest.mark.parametrize("number", range(1, 9))
@pytest.mark.parametrize(("height", "width"), [(3, 5), (1, 4), (4, 1)])
def test_instance_ids_turn_as_pillow_turns_a_photo(number, height, width):
    planes = np.random.default_rng(number).integers(0, 2**16, (2, height, width), np.uint16)
    expected = [ImageOps.exif_transpose(tagged(plane, number)) for plane in planes]
    assert np.array_equal(turned(np.moveaxis(planes, 0, 2), number), np.dstack(expected))
    assert turned_size((width, height), number) == expected[0].size


@pytest.mark.parametrize("number", [0, 9, 65535, "sideways"])
def test_an_orientation_that_exif_does_not_define_is_upright(number):
    assert orientation(tagged(np.zeros((2, 2), np.uint8), number)) == UPRIGHT
