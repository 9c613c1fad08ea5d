import io

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.decode import open_photo
from leafgauge.review.uploads import Uploads

XMP = b'<x:xmpmeta><rdf:RDF><rdf:Description exif:GPSLatitude="51,58.9N"><exif:GPSLongitude>5,39.8E</exif:GPSLongitude></rdf:Description></rdf:RDF></x:xmpmeta>'  # noqa: E501


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "heic"])
def test_an_upload_loses_its_position_and_nothing_else(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.ImageDescription] = 6, "SECRET-FARM"
    exif[ExifTags.IFD.Exif] = {
        ExifTags.Base.DateTimeOriginal: "2026:06:01 10:00:00",
        ExifTags.Base.MakerNote: b"SECRET-MAKER",
    }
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
    assert not any(secret in content for secret in (b"SECRET", b"51,58.9N", b"5,39.8E"))
    assert np.array_equal(open_photo(kept).pixels, open_photo(original).pixels)
    assert open_photo(kept).taken == "2026-06-01"
    with Image.open(io.BytesIO(content)) as image:
        assert not image.getexif().get_ifd(ExifTags.IFD.GPSInfo)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize(
    ("tags", "dpi"),
    [({}, 600), ({271: "EPSON"}, 600), ({271: "Nikon", 33434: 0.01}, None), ({305: "GIMP"}, None)],
)
def test_an_upload_keeps_its_scale_and_loses_what_follows_the_picture(tmp_path, suffix, tags, dpi):
    exif, text, original = Image.Exif(), PngImagePlugin.PngInfo(), io.BytesIO()
    if suffix == "png" and 305 in tags:
        text.add_text("Software", tags[305])
    else:
        exif.update(tags)
    Image.new("RGB", (60, 40)).save(
        original,
        {"jpg": "JPEG", "png": "PNG"}[suffix],
        exif=exif,
        dpi=(600, 600),
        pnginfo=text,
        comment="SECRET",
    )
    uploads = Uploads(tmp_path)
    kept = uploads.folder / uploads.add(f"a.{suffix}", bytearray(original.getvalue() + b"SECRET video"))
    assert b"SECRET" not in kept.read_bytes()
    assert open_photo(kept).stored_dpi == dpi
    with pytest.raises(LeafgaugeError, match=r"cut\.jpg: the file is cut short"):
        uploads.add("cut.jpg", bytearray(original.getvalue()[:-20]))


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


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_an_upload_is_still_known_to_have_been_edited(tmp_path, suffix):
    original, xmp = (
        tmp_path / f"a.{suffix}",
        XMP.replace(b"exif:GPSLatitude", b'xmp:CreatorTool="GIMP" a:Lat'),
    )
    Image.new("RGB", (60, 40)).save(original, dpi=(600, 600), xmp=xmp, tiffinfo={700: xmp})
    uploads = Uploads(tmp_path / "out")
    kept = uploads.folder / uploads.add(original.name, bytearray(original.read_bytes()))
    assert b"GIMP" in kept.read_bytes() and b"51,58.9N" not in kept.read_bytes()
    assert open_photo(kept).stored_dpi == open_photo(original).stored_dpi
