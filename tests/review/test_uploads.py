import io
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.decode import open_photo
from leafgauge.review.project.uploads import Uploads

XMP = b'<x:xmpmeta><rdf:RDF><rdf:Description exif:GPSLatitude="51,58.9N"><exif:GPSLongitude>5,39.8E</exif:GPSLongitude></rdf:Description></rdf:RDF></x:xmpmeta>'  # noqa: E501


def box(kind, content):
    return (8 + len(content)).to_bytes(4) + kind + content


# As a phone appends it to a motion photo.
VIDEO = box(b"mpvd", box(b"ftyp", b"mp42") + box(b"moov", box(b"udta", box(b"\xa9xyz", b"+51.98+005.66/"))))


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
    original.write_bytes(original.read_bytes() + VIDEO)

    uploads = Uploads(tmp_path / "out")
    kept = uploads.folder / uploads.add(original.name, original.read_bytes())
    content = kept.read_bytes()
    assert not any(secret in content for secret in (b"SECRET", b"51,58.9N", b"5,39.8E", b"+51.98"))
    assert np.array_equal(open_photo(kept).pixels, open_photo(original).pixels)
    assert open_photo(kept).taken == "2026-06-01"
    with Image.open(io.BytesIO(content)) as image:
        assert not image.getexif().get_ifd(ExifTags.IFD.GPSInfo)


def test_a_tiff_keeps_its_pages_and_transparency_and_loses_its_map_coordinates(tmp_path):
    pages = np.random.default_rng(0).integers(0, 256, (2, 9, 7, 4), np.uint8)
    pages[..., 3], pages[1, :4] = 255, (255, 255, 255, 0)
    first, second = map(Image.fromarray, pages)
    geotiff = {33922: (0.0, 0.0, 0.0, 5.66, 51.98, 0.0), 34737: "SECRET-ZONE"}
    first.save(original := io.BytesIO(), "TIFF", save_all=True, append_images=[second], tiffinfo=geotiff)
    uploads = Uploads(tmp_path)
    kept = uploads.folder / uploads.add("a.tif", original.getvalue())
    for secret in (b"SECRET", struct.pack("<d", 51.98)):
        assert secret in original.getvalue() and secret not in kept.read_bytes()
    first, second = (open_photo(kept, page=page) for page in (1, 2))
    assert np.array_equal([first.pixels, second.pixels], pages[..., :3])
    assert first.opaque is None and second.opaque.all(axis=1).tolist() == [False] * 4 + [True] * 5


def test_what_is_no_picture_is_not_kept(tmp_path):
    with pytest.raises(LeafgaugeError, match=r"Can't read a\.heic"):
        Uploads(tmp_path).add("a.heic", VIDEO[8:])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize(
    ("tags", "dpis"),
    [
        ({}, (600, None)),
        ({271: "EPSON"}, (600, None)),
        ({271: "Nikon", 33434: 0.01}, (None, None)),
        ({305: "GIMP"}, (None, 600)),
        ({40962: 120, 40963: 80}, (None, 600)),  # it was twice as large
    ],
)
def test_an_upload_keeps_its_scale_and_loses_what_follows_the_picture(tmp_path, suffix, tags, dpis):
    exif, text, original = Image.Exif(), PngImagePlugin.PngInfo(), io.BytesIO()
    if suffix == "png" and 305 in tags:
        text.add_text("Software", tags[305])
    else:
        exif.update(tags)
    Image.new("RGB", (60, 40)).save(
        original,
        {"jpg": "JPEG", "png": "PNG", "tif": "TIFF"}[suffix],
        exif=exif,
        dpi=(600, 600),
        pnginfo=text,
        comment="SECRET",
    )
    uploads = Uploads(tmp_path)
    kept = uploads.folder / uploads.add(f"a.{suffix}", original.getvalue() + b"SECRET video")
    assert b"SECRET" not in kept.read_bytes()
    assert (open_photo(kept).stored_dpi, open_photo(kept).unproven_dpi) == dpis
    with pytest.raises(LeafgaugeError, match=r"cut\.jpg: the file is cut short"):
        uploads.add("cut.jpg", original.getvalue()[:-20])


def test_another_photo_of_the_same_name_is_kept_beside_it(tmp_path):
    uploads = Uploads(tmp_path)
    names = []
    for colour in ("red", "green", "red", "green"):
        Image.new("RGB", (7, 5), colour).save(content := io.BytesIO(), "BMP")
        names.append(uploads.add("may/a.bmp", content.getvalue()))
    assert names == ["may/a.bmp", "may/a (2).bmp"] * 2
    assert uploads.count == Uploads(tmp_path).count == 2


@pytest.mark.parametrize(
    "name", ["../a.jpg", "/a.jpg", "a/../../b.jpg", ".a.jpg", "a.exe", "", "a" * 300 + ".jpg"]
)
def test_only_plain_photo_names_are_taken(tmp_path, name):
    with pytest.raises(LeafgaugeError):
        Uploads(tmp_path / "out").add(name, b"content")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_an_upload_is_still_known_to_have_been_edited(tmp_path, suffix):
    original, xmp = (
        tmp_path / f"a.{suffix}",
        XMP.replace(b"exif:GPSLatitude", b'xmp:CreatorTool="GIMP" a:Lat'),
    )
    Image.new("RGB", (60, 40)).save(original, dpi=(600, 600), xmp=xmp, tiffinfo={700: xmp})
    uploads = Uploads(tmp_path / "out")
    kept = uploads.folder / uploads.add(original.name, original.read_bytes())
    assert b"GIMP" in kept.read_bytes() and b"51,58.9N" not in kept.read_bytes()
    assert open_photo(kept).stored_dpi == open_photo(original).stored_dpi


@pytest.mark.parametrize("suffix", ["tif", "webp"])
def test_a_cut_out_with_a_soft_edge_decodes_to_the_same_pixels(tmp_path, suffix):
    original = tmp_path / f"a.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (90, 120, 4), np.uint8)).save(original)
    uploads = Uploads(tmp_path / "out")
    kept = open_photo(uploads.folder / uploads.add(original.name, original.read_bytes()))
    assert np.array_equal(kept.pixels, open_photo(original).pixels)
    assert np.array_equal(kept.opaque, open_photo(original).opaque)
