import base64
import io
import pickle
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from leafgauge.core.errors import PhotoError
from leafgauge.photos.decode import from_array, open_photo, read_photo
from leafgauge.photos.find import find_photos

NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


@pytest.mark.parametrize("name", ["a.png", "a.TIF", "a.bmp", "a.WebP"])
def test_lossless_formats_give_their_pixels(tmp_path, name):
    Image.fromarray(NOISE).save(tmp_path / name, lossless=True)
    assert np.array_equal(read_photo(tmp_path / name), NOISE)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_of_several_strips_is_joined_exactly(tmp_path, orientation):
    large = np.random.default_rng(0).integers(0, 256, (500, 700, 4), np.uint8)
    large[..., 3] = 255 * (large[..., 3] > 50)
    stored = Image.fromarray(large)
    stored.getexif()[274] = orientation
    stored.save(tmp_path / "a.png", exif=stored.getexif(), compress_level=0)
    upright, photo = np.asarray(ImageOps.exif_transpose(stored)), open_photo(tmp_path / "a.png")
    assert np.array_equal(photo.opaque, upright[..., 3] > 0)
    assert np.array_equal(photo.pixels, np.where(photo.opaque[..., None], upright[..., :3], 255))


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
@pytest.mark.parametrize("factor", [257, 64, 16, 4, 1])
def test_sixteen_bit_files_are_scaled_by_the_bits_that_they_use(tmp_path, suffix, factor):
    cv2.imwrite(tmp_path / f"rgb.{suffix}", NOISE[..., ::-1].astype(np.uint16) * factor)
    cv2.imwrite(tmp_path / f"grey.{suffix}", NOISE[..., 0].astype(np.uint16) * factor)
    assert np.array_equal(read_photo(tmp_path / f"rgb.{suffix}"), NOISE)
    assert np.array_equal(read_photo(tmp_path / f"grey.{suffix}"), NOISE[..., [0, 0, 0]])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("factor", [257, 16])
@pytest.mark.parametrize("layout", [{}, {"byteorder": ">", "compression": "zlib"}, {"tile": (16, 16)}])
def test_deep_tiffs_are_upright(tmp_path, orientation, factor, layout):
    turn = [(274, "H", 1, orientation)]
    tifffile.imwrite(tmp_path / "a.tif", NOISE.astype(np.uint16) * factor, extratags=turn, **layout)
    expected = Image.fromarray(NOISE)
    expected.getexif()[274] = orientation
    assert np.array_equal(read_photo(tmp_path / "a.tif"), ImageOps.exif_transpose(expected))


@pytest.mark.parametrize("layout", [{}, {"byteorder": ">"}, {"compression": "zlib"}])
def test_deep_tiffs_stored_a_colour_at_a_time_are_right_or_refused(tmp_path, layout):
    planes = NOISE.transpose(2, 0, 1).astype(np.uint16)
    for name, values in (("16.tif", planes * 256 + 7), ("12.tif", planes * 16)):
        tifffile.imwrite(tmp_path / name, values, photometric="rgb", planarconfig="separate", **layout)
    assert np.array_equal(read_photo(tmp_path / "16.tif"), NOISE)
    if "compression" in layout:
        with pytest.raises(PhotoError, match="separate planes"):
            read_photo(tmp_path / "12.tif")
    else:
        assert np.array_equal(read_photo(tmp_path / "12.tif"), NOISE)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("solid", [4095, 65535])
def test_twelve_bits_with_alpha_of_either_range(tmp_path, suffix, solid):
    opaque = NOISE[..., 0] > 99
    cv2.imwrite(
        tmp_path / f"a.{suffix}", np.dstack([NOISE[..., ::-1] * np.uint16(16), opaque * np.uint16(solid)])
    )
    photo = open_photo(tmp_path / f"a.{suffix}")
    assert np.array_equal(photo.opaque, opaque)
    assert np.array_equal(photo.pixels[opaque], NOISE[opaque])


def test_each_page_of_a_tiff_is_a_photo_and_a_preview_is_not(tmp_path):
    pages = [NOISE, NOISE[::-1, :40], NOISE[:, ::-1]]
    with tifffile.TiffWriter(tmp_path / "scan.TIF") as tiff:
        tiff.write(NOISE[:8, :8], subfiletype=1)
        tiff.write(pages[0])
        tiff.write(pages[1], compression="zlib")
        tiff.write(NOISE[:8, :8], subfiletype=1)
        tiff.write(pages[2].astype(np.uint16) * 16)
    sources = pickle.loads(pickle.dumps(find_photos(tmp_path)))
    assert [(source.name, source.page) for source in sources] == [(f"scan.TIF#{n}", n) for n in (1, 2, 3)]
    for source, page in zip(sources, pages, strict=True):
        assert np.array_equal(source.read(), page)
    with pytest.raises(PhotoError, match="no page 4"):
        open_photo(tmp_path / "scan.TIF", page=4)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [21_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    Image.new("RGB", (1, 1)).save(path := tmp_path / "a.png")
    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(PhotoError, match=r"over 400 million pixels.*--max-megapixels"):
        open_photo(path, reserve=pytest.fail)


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


def test_a_large_photo_gets_exactly_the_colours_that_its_profile_gives(tmp_path):
    srgb = ImageCms.createProfile("sRGB")
    profile = ImageCms.ImageCmsProfile(srgb).tobytes()
    profile = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    pixels = np.tile(NOISE, (30, 24, 1))
    pixels[::7, ::5], pixels[-1] = 0, np.arange(1536 * 3).reshape(-1, 3) % 251  # black, and colours met late
    image = Image.fromarray(pixels)
    image.save(tmp_path / "a.tif", icc_profile=profile)
    expected = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb)
    assert np.array_equal(read_photo(tmp_path / "a.tif"), expected)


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


def test_other_unusable_files_name_their_cause(tmp_path):
    image = Image.fromarray(NOISE)
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("field notes")
    image.save(tmp_path / "pages.tif", save_all=True, append_images=[image])
    image.save(tmp_path / "cut.tif", save_all=True, append_images=[image, image])
    (tmp_path / "cut.tif").write_bytes((tmp_path / "cut.tif").read_bytes()[: 2 * NOISE.size])
    image.convert("F").save(tmp_path / "float.tif")
    image.resize((100, 100)).save(tmp_path / "huge.png")
    causes = {
        "empty.jpg": "is empty",
        "text.jpg": "not a JPEG",
        "pages.tif": "several pages",
        "cut.tif": "cut short",
        "float.tif": "32-bit",
        "huge.png": "million pixels",
        "gone.jpg": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(PhotoError, match=cause):
            open_photo(tmp_path / name, max_pixels=9_999)


def test_arrays_of_each_usual_kind_give_the_same_photo():
    opaque = np.dstack([NOISE, np.full((48, 64), 255, np.uint8)])
    for array in (NOISE, NOISE.astype(np.uint16) * 257, NOISE.astype(np.uint16) * 16, NOISE / 255, opaque):
        assert np.array_equal(from_array(array).pixels, NOISE)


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
