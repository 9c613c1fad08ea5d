import io

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.decode import read_photo
from leafgauge.review.uploads import Uploads

XMP = b'<x:xmpmeta><rdf:RDF><rdf:Description exif:GPSLatitude="51,58.9N"><exif:GPSLongitude>5,39.8E</exif:GPSLongitude></rdf:Description></rdf:RDF></x:xmpmeta>'  # noqa: E501


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "heic"])
def test_an_upload_loses_its_position_and_nothing_else(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.DateTime] = 6, "2026:06:01 10:00:00"
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (51.0, 58.0, 54.0), 18: "SECRET-DATUM"}
    pixels = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    original = tmp_path / f"a.{suffix}"
    image = Image.fromarray(pixels)
    (pillow_heif.from_pillow(image) if suffix == "heic" else image).save(
        original, exif=exif.tobytes(), xmp=XMP
    )
    assert b"SECRET-DATUM" in original.read_bytes()

    uploads = Uploads(tmp_path / "out")
    kept = uploads.folder / uploads.add(original.name, bytearray(original.read_bytes()))
    content = kept.read_bytes()
    assert not any(secret in content for secret in (b"SECRET-DATUM", b"51,58.9N", b"5,39.8E"))
    assert np.array_equal(read_photo(kept), read_photo(original))
    with Image.open(io.BytesIO(content)) as image:
        assert not image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        assert image.getexif()[ExifTags.Base.DateTime] == "2026:06:01 10:00:00"


def test_another_photo_of_the_same_name_is_kept_beside_it(tmp_path):
    uploads = Uploads(tmp_path)
    names = [uploads.add("may/a.jpg", bytearray(content)) for content in (b"one", b"two", b"one", b"two")]
    assert names == ["may/a.jpg", "may/a (2).jpg"] * 2
    assert uploads.count == Uploads(tmp_path).count == 2


@pytest.mark.parametrize(
    "name", ["../a.jpg", "/a.jpg", "a/../../b.jpg", ".a.jpg", "a.exe", "", "a" * 300 + ".jpg"]
)
def test_only_plain_photo_names_are_taken(tmp_path, name):
    with pytest.raises(LeafgaugeError):
        Uploads(tmp_path / "out").add(name, bytearray(b"content"))
    assert not list(tmp_path.iterdir())
