"""However a photo was saved, a bundled model gives the plain JPEG's result."""

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms

import leafgauge
from leafgauge.photos.decode import read_photo
from leafgauge.photos.drawn import draw_leaf

# How a camera stores the upright photo, by EXIF orientation.
STORED = dict(zip(range(2, 9), (0, 3, 1, 5, 2, 6, 4), strict=True))


def swapped_profile():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")


def save_every_way(pixels, folder):
    """Returns how many photos that makes."""
    folder.mkdir()
    Image.fromarray(pixels).save(folder / "plain.jpg", quality=95)
    pixels = read_photo(folder / "plain.jpg")
    image, deep = Image.fromarray(pixels), pixels.astype(np.uint16)
    for name in ("plain.PNG", "plain.tiff", "plain.bmp", "plain.WebP", "blé 葉 #1 [a]%20 & 'b'.png"):
        image.save(folder / name, **({"quality": 95} if "WebP" in name else {}))
    image.save(folder / "really a png.jpg", "PNG")
    image.save(folder / "progressive.JPEG", quality=95, progressive=True)
    image.convert("CMYK").save(folder / "cmyk.jpg", quality=95)
    image.convert("CMYK").save(folder / "cmyk.tif", compression="tiff_lzw")
    image.convert("LAB").save(folder / "lab.tif")
    image.convert("RGBA").save(folder / "alpha.png")
    image.quantize(256).save(folder / "palette.png")
    image.save(folder / "pages.tif", save_all=True, append_images=[image])
    Image.fromarray(pixels[..., ::-1]).save(folder / "profile.png", icc_profile=swapped_profile())
    for bits, factor in ((16, 257), (12, 16)):
        tifffile.imwrite(folder / f"{bits} bits.tif", deep * factor)
        cv2.imwrite(folder / f"{bits} bits.png", deep[..., ::-1] * factor)
    for orientation, turn in STORED.items():
        stored = image.transpose(turn)
        stored.getexif()[ExifTags.Base.Orientation] = orientation
        stored.save(folder / f"turned {orientation}.jpg", exif=stored.getexif(), quality=95)
    exif = stored.getexif().tobytes()
    pillow_heif.encode("RGB", stored.size, stored.tobytes(), folder / "turned.HEIC", exif=exif, quality=80)
    count = len(list(folder.iterdir())) + 1
    for hidden in ("._plain.jpg", ".hidden.jpg", "Thumbs.db"):
        (folder / hidden).write_bytes(b"\0")
    return count


def assert_same_results(pixels, model, folder):
    count = save_every_way(pixels, folder / "in")
    results = leafgauge.measure(folder / "in", model=model, out=folder / "out", overlays=False, workers=1)
    severities = results.to_pandas().set_index("photo").severity_pct
    assert len(severities) == count

    def lesions(name):
        return np.array(Image.open(folder / "out" / "masks" / f"{name}.png")) > 1

    plain = lesions("plain.jpg")
    for name, severity in severities.items():
        assert severity == pytest.approx(severities["plain.jpg"], abs=1.5), name
        assert (lesions(name) & plain).sum() >= 0.85 * (lesions(name) | plain).sum() > 0, name


def test_a_drawn_leaf(tmp_path):
    drawn = draw_leaf(np.random.default_rng(0), disease="early_blight")[0]
    assert_same_results(np.pad(drawn, ((0, 0), (0, 32), (0, 0)), "edge"), "tomato", tmp_path)


def test_a_real_leaf(shared_data, tmp_path):
    masks = sorted((shared_data / "potato" / "val" / "masks").iterdir())[:20]
    worst = max(masks, key=lambda path: np.count_nonzero(np.array(Image.open(path)) > 1))
    assert_same_results(read_photo(worst.parents[1] / "images" / f"{worst.stem}.jpg"), "potato", tmp_path)


def test_no_output_holds_the_cameras_tags(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {
        ExifTags.GPS.GPSLatitude: (51, 48, 33),
        ExifTags.GPS.GPSMapDatum: "WHERE-I-AM",
    }
    photo = Image.fromarray(draw_leaf(np.random.default_rng(0))[0])
    photo.save(tmp_path / "a.jpg", exif=exif, xmp=b"<exif:GPSMapDatum>WHERE-I-AM</exif:GPSMapDatum>")
    leafgauge.measure(tmp_path / "a.jpg", model="tomato", out=tmp_path / "out")
    written = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert {".jpg", ".png", ".csv", ".html"} <= {path.suffix for path in written}
    for path in written:
        assert b"WHERE-I-AM" not in path.read_bytes()
        if path.suffix in (".jpg", ".png"):
            assert not Image.open(path).getexif()
