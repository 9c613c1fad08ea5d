import base64
import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from leafgauge.core.errors import PhotoError
from leafgauge.photos import decode
from leafgauge.photos.decode import from_array, read_photo

NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


@pytest.mark.parametrize("name", ["a.png", "a.TIF", "a.bmp", "a.WebP"])
def test_lossless_formats_give_their_pixels(tmp_path, name):
    Image.fromarray(NOISE).save(tmp_path / name, lossless=True)
    assert np.array_equal(read_photo(tmp_path / name), NOISE)


def test_a_photo_of_several_strips_is_joined_exactly(tmp_path):
    large = np.tile(NOISE, (15, 13, 1))
    Image.fromarray(large).save(tmp_path / "a.bmp")
    assert np.array_equal(read_photo(tmp_path / "a.bmp"), large)


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once(tmp_path, suffix, orientation):
    stored = Image.fromarray(NOISE)
    stored.save(tmp_path / f"plain.{suffix}")
    stored.getexif()[274] = orientation
    stored.save(tmp_path / f"turned.{suffix}", exif=stored.getexif())
    expected = Image.fromarray(read_photo(tmp_path / f"plain.{suffix}"))
    expected.getexif()[274] = orientation
    assert np.array_equal(read_photo(tmp_path / f"turned.{suffix}"), ImageOps.exif_transpose(expected))


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, suffix):
    cv2.imwrite(tmp_path / f"rgb.{suffix}", NOISE[..., ::-1].astype(np.uint16) * 257)
    cv2.imwrite(tmp_path / f"grey.{suffix}", NOISE[..., 0].astype(np.uint16) * 257)
    assert np.array_equal(read_photo(tmp_path / f"rgb.{suffix}"), NOISE)
    assert np.array_equal(read_photo(tmp_path / f"grey.{suffix}"), NOISE[..., [0, 0, 0]])


@pytest.mark.parametrize(
    ("mode", "value", "name", "rgb"),
    [
        ("L", 90, "a.png", (90, 90, 90)),
        ("1", 1, "a.png", (255, 255, 255)),
        ("P", (40, 140, 40), "a.gif", (40, 140, 40)),
        ("RGBA", (40, 140, 40, 255), "a.png", (40, 140, 40)),
        ("RGBA", (40, 140, 40, 0), "a.png", (255, 255, 255)),
        ("LA", (0, 51), "a.png", (204, 204, 204)),
        ("CMYK", (215, 115, 215, 0), "a.tif", (40, 140, 40)),
        ("CMYK", (215, 115, 215, 0), "a.jpg", (40, 140, 40)),
    ],
)
def test_every_mode_becomes_rgb_on_white(tmp_path, mode, value, name, rgb):
    Image.new(mode, (8, 8), value).save(tmp_path / name)
    assert np.allclose(read_photo(tmp_path / name), np.full((8, 8, 3), rgb), atol=1)


def test_a_colour_profile_is_applied_and_a_broken_one_is_not(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    for profile, rgb in ((swapped, (30, 90, 150)), (srgb, (150, 90, 30)), (b"junk", (150, 90, 30))):
        Image.new("RGB", (4, 4), (150, 90, 30)).save(tmp_path / "a.png", icc_profile=profile)
        assert np.allclose(read_photo(tmp_path / "a.png"), rgb, atol=1)


def test_heic_is_read_upright(tmp_path):
    (tmp_path / "a.HEIC").write_bytes(base64.b64decode(TURNED_HEIC))
    photo = read_photo(tmp_path / "a.HEIC")
    assert photo.shape == (64, 32, 3)
    assert np.allclose(photo[8, 16], (40, 140, 40), atol=6)
    assert np.allclose(photo[56, 16], (150, 90, 30), atol=6)


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP", "BMP"])
@pytest.mark.parametrize("kept", [0.001, 0.05, 0.5, 0.95])
def test_a_file_cut_short_says_so(tmp_path, file_format, kept):
    whole = io.BytesIO()
    Image.fromarray(NOISE).save(whole, file_format)
    (tmp_path / "cut.jpg").write_bytes(whole.getvalue()[: 1 + int(kept * whole.tell())])
    with pytest.raises(PhotoError, match=r"cut\.jpg.*cut short"):
        read_photo(tmp_path / "cut.jpg")


def test_an_unfinished_copy_filled_with_zeros_is_cut_short(tmp_path):
    Image.fromarray(NOISE).save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes()[:1200] + bytes(50_000))
    with pytest.raises(PhotoError, match="cut short"):
        read_photo(path)


def test_other_unusable_files_name_their_cause(tmp_path, monkeypatch):
    image = Image.fromarray(NOISE)
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("field notes")
    image.save(tmp_path / "pages.tif", save_all=True, append_images=[image])
    image.convert("F").save(tmp_path / "float.tif")
    image.resize((100, 100)).save(tmp_path / "huge.png")
    monkeypatch.setattr(decode, "MAX_PIXELS", 9_999)
    causes = {
        "empty.jpg": "is empty",
        "text.jpg": "not a JPEG",
        "pages.tif": "several pages",
        "float.tif": "32-bit",
        "huge.png": "million pixels",
        "gone.jpg": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(PhotoError, match=cause):
            read_photo(tmp_path / name)


def test_arrays_of_each_usual_kind_give_the_same_photo():
    opaque = np.dstack([NOISE, np.full((48, 64), 255, np.uint8)])
    for array in (NOISE, NOISE.astype(np.uint16) * 257, NOISE / 255, opaque):
        assert np.array_equal(from_array(array), NOISE)


@pytest.mark.parametrize(
    "array", [NOISE.transpose(2, 0, 1), NOISE * 1.0, NOISE * np.nan, NOISE[:0], np.ones(3)]
)
def test_arrays_that_would_have_to_be_guessed_at_are_refused(array):
    with pytest.raises(PhotoError, match="Give"):
        from_array(array)


# 64 x 32 as stored, green then brown from left to right, marked to be turned clockwise.
TURNED_HEIC = """
AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAchtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAAADRpbG9j
AAAAAERAAAIAAQAAAAAB7AABAAAAAAAAAFAAAgAAAAACPAABAAAAAAAAACQAAAA4aWluZgAAAAAAAgAAABVpbmZlAgAAAAABAABodmMxAAAA
ABVpbmZlAgAAAQACAABFeGlmAAAAAA5waXRtAAAAAAABAAABB2lwcnAAAADmaXBjbwAAAHZodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNg
AAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQAqQgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbq5Ka5uAhoMCAAAAMDIAAAAwAhYgABAAZE
AcFzwIkAAAATY29scm5jbHgAAQANAAaAAAAAFGlzcGUAAAAAAAAAQAAAAEAAAAAoY2xhcAAAAEAAAAABAAAAIAAAAAEAAAAAAAAAAv///+AA
AAACAAAAEHBpeGkAAAAAAwgICAAAAAlpcm90AwAAABlpcG1hAAAAAAAAAAEAAQaBAgMFhIYAAAAaaXJlZgAAAAAAAAAOY2RzYwACAAEAAQAA
AHxtZGF0AAAATCgBrwT4cWTTt/85H///2qu//9pe33u+t6n/20LC/viKL/oWPM/touUgW5N4vHMT8a2wBIXSR5WnLs2iXNJozMvQPeyFD5NG
wkLOlcAAAAAGRXhpZgAATU0AKgAAAAgAAQESAAMAAAABAAYAAAAAAAA=
"""
