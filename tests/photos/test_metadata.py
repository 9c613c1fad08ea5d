import pytest
from PIL import ExifTags, Image

from leafgauge.photos.decode import from_image, open_photo

TAG = ExifTags.Base
SCANNER = {TAG.Make: "EPSON", TAG.Model: "Perfection V600"}


def saved(path, dpi=None, tags=None, camera_tags=None, size=(60, 40)):
    exif = Image.Exif()
    exif.update(tags or {})
    if camera_tags:
        exif[ExifTags.IFD.Exif] = camera_tags
    Image.new("L", size).save(path, exif=exif.tobytes(), **({"dpi": (dpi, dpi)} if dpi else {}))
    return open_photo(path)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize(
    ("dpi", "tags", "camera_tags", "real", "unproven"),
    [
        (None, {}, {}, None, None),
        (600, {}, {}, 600, None),
        (300, SCANNER, {}, 300, None),
        (240, {TAG.Software: "VueScan 9"}, {}, 240, None),
        (300, {}, {TAG.FileSource: b"\x02"}, 300, None),
        (72, SCANNER, {}, None, None),
        (300, {}, {}, None, 300),
        (600, {TAG.Make: "RICOH", TAG.Model: "MP C3004"}, {}, 600, None),
        (300, {TAG.Make: "Canon", TAG.Model: "MG5700 series"}, {}, 300, None),
        *((nominal, {}, {}, None, None) for nominal in (72, 96, 144, 180, 240, 350)),
        (300, {TAG.Make: "NIKON CORPORATION", TAG.Model: "NIKON D750"}, {}, None, None),
        (600, {}, {TAG.FNumber: 2.8}, None, None),
        (300, {TAG.Software: "Adobe Scan for iOS"}, {}, None, None),
        (600, {**SCANNER, TAG.Software: "Adobe Photoshop 25"}, {}, None, 600),
        (600, SCANNER, {TAG.ExifImageWidth: 120, TAG.ExifImageHeight: 80}, None, 600),
        (600, SCANNER, {TAG.ExifImageWidth: 60, TAG.ExifImageHeight: 40}, 600, None),
    ],
)
def test_only_a_scanners_resolution_is_a_scale(tmp_path, suffix, dpi, tags, camera_tags, real, unproven):
    photo = saved(tmp_path / f"a.{suffix}", dpi, tags, camera_tags)
    assert (photo.stored_dpi, photo.unproven_dpi) == (real, unproven)


@pytest.mark.parametrize(
    ("dpi", "size", "real"),
    [
        (300, (2480, 3508), 300),
        (300, (3510, 2550), 300),
        (200, (1700, 2200), 200),
        (300, (3000, 2000), None),
        (400, (9000, 10), None),
    ],
)
def test_a_whole_page_vouches_for_its_resolution_and_too_large_a_one_denies_it(tmp_path, dpi, size, real):
    assert saved(tmp_path / "a.bmp", dpi, size=size).stored_dpi == real


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("dpi", [600, 1200])
def test_a_cropped_scan_with_a_plain_header_has_its_scale(tmp_path, suffix, dpi):
    assert saved(tmp_path / f"a.{suffix}", dpi, size=(210, 90)).stored_dpi == dpi


@pytest.mark.parametrize("size", [(3008, 2008), (300, 400), (640, 360), (210, 90)])
def test_a_cameras_300_dpi_is_no_scale_after_its_tags_were_stripped(tmp_path, size):
    assert saved(tmp_path / "a.jpg", 300, size=size).stored_dpi is None


def test_an_editor_that_signs_only_the_xmp_denies_the_scale(tmp_path):
    xmp = b'<rdf:Description xmp:CreatorTool="Adobe Photoshop 25.0"/>'
    Image.new("L", (210, 90)).save(tmp_path / "a.jpg", dpi=(600, 600), xmp=xmp)
    assert open_photo(tmp_path / "a.jpg").stored_dpi is None


def test_oblong_pixels_and_images_in_memory_have_no_scale(tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "oblong.png", dpi=(600, 1200))
    assert open_photo(tmp_path / "oblong.png").stored_dpi is None
    saved(tmp_path / "a.png", 600)
    assert from_image(Image.open(tmp_path / "a.png").resize((6, 4))).stored_dpi is None


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize(
    ("stored", "day"), [("2026:05:04 09:30:15", "2026-05-04"), ("0000:00:00 00:00:00", None), ("", None)]
)
def test_the_day_is_the_cameras_and_not_the_editors(tmp_path, suffix, stored, day):
    edited = {TAG.DateTime: "2026:12:24 10:00:00"}
    assert saved(tmp_path / f"a.{suffix}", None, edited, {TAG.DateTimeOriginal: stored}).taken == day
