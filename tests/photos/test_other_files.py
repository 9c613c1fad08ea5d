"""PDFs, scientific TIFFs, and pictures that can't be measured."""

import numpy as np
import pypdfium2
import pytest
import tifffile
from label_files import scene
from PIL import Image

from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.labels.dataset import read_dataset
from leafgauge.measuring.calibration.sheet_pdf import write_marker_sheet
from leafgauge.photos.decode import open_photo
from leafgauge.photos.find import MAX_DEPTH, find_photos

RGB = np.asarray(scene(0))
PLANES = np.moveaxis(RGB, 2, 0)


def test_every_picture_is_found_and_says_why_it_is_not_read(tmp_path):
    scene(0).save(tmp_path / "a.mpo", save_all=True, append_images=[scene(1)])
    scene(0).save(tmp_path / "b", "PNG")
    scene(0).save(tmp_path / "c.NEF", "TIFF")
    tifffile.imwrite(tmp_path / "d.tif", RGB, extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    for name in ("e.psd", "notes.txt", "README"):
        (tmp_path / name).write_text("words")
    write_marker_sheet(tmp_path / "f.pdf")
    found = find_photos(tmp_path)
    assert [one.name for one in found] == ["a.mpo", "b", "c.NEF", "d.tif", "e.psd", "f.pdf"]
    assert [one.read().shape for one in found[:2]] == [RGB.shape] * 2
    for one, words in zip(found[2:], ("raw file", "raw file", "not a JPEG", "not a scan"), strict=True):
        with pytest.raises(PhotoError, match=words):
            one.read()


@pytest.mark.parametrize(("dpi", "trusted"), [(300, 300), (150, 150), (72, None), (367, None)])
def test_a_pdfs_pages_keep_their_pixels_and_resolution(tmp_path, dpi, trusted):
    pages = [scene(0, (161, 127)), scene(1)]
    pages[0].save(tmp_path / "scan.pdf", save_all=True, append_images=pages[1:], resolution=dpi, quality=98)
    found = find_photos(tmp_path)
    assert [one.name for one in found] == ["scan.pdf#1", "scan.pdf#2"]
    for one, page in zip(found, pages, strict=True):
        assert one.open().stored_dpi == trusted
        assert np.abs(one.read() - np.asarray(page, int)).mean() < 2


def test_a_turned_page_is_upright_and_a_large_one_refused(tmp_path):
    scene(0).save(tmp_path / "scan.pdf", resolution=200, quality=98)
    with pypdfium2.PdfDocument(tmp_path / "scan.pdf") as document:
        document[0].set_rotation(90)
        document.save(tmp_path / "turned.pdf")
    assert np.abs(open_photo(tmp_path / "turned.pdf").pixels - np.rot90(RGB, -1).astype(int)).mean() < 2
    with pytest.raises(PhotoError, match="million pixels"):
        open_photo(tmp_path / "scan.pdf", max_pixels=1000)
    (tmp_path / "cut.pdf").write_bytes((tmp_path / "scan.pdf").read_bytes()[:500])
    with pytest.raises(PhotoError, match="damaged"):
        open_photo(tmp_path / "cut.pdf")


@pytest.mark.parametrize("shift", [None, 4, 8])
@pytest.mark.parametrize(
    ("values", "options"),
    [
        (PLANES, {"imagej": True, "metadata": {"axes": "CYX", "mode": "composite"}}),
        (PLANES, {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CYX"}}),
        (RGB, {"photometric": "minisblack", "planarconfig": "contig"}),
        (
            RGB,
            {"photometric": "minisblack", "planarconfig": "contig", "compression": "zlib", "tile": (64, 64)},
        ),
        (PLANES, {"photometric": "minisblack", "planarconfig": "separate"}),
    ],
)
def test_colours_kept_as_bands_or_frames_are_one_photo(tmp_path, values, options, shift):
    tifffile.imwrite(tmp_path / "a.tif", values.astype(np.uint16) << shift if shift else values, **options)
    (found,) = find_photos(tmp_path)
    assert np.array_equal(found.read(), RGB)


def test_imagej_stacks_follow_their_colour_tables(tmp_path):
    tables = [np.outer(colour, np.arange(256)).astype(np.uint8) for colour in np.eye(3)[::-1]]
    stack = np.stack([PLANES[::-1], 255 - PLANES[::-1]])
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, metadata={"axes": "TCYX", "LUTs": tables})
    assert np.array_equal([one.read() for one in find_photos(tmp_path)], [RGB, 255 - RGB])


def test_multispectral_bands_are_not_taken_for_colours(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", np.dstack([RGB, RGB]), photometric="minisblack", planarconfig="contig"
    )
    with pytest.raises(PhotoError, match="6 bands"):
        open_photo(tmp_path / "a.tif")


@pytest.mark.parametrize("read", [find_photos, read_dataset])
def test_folders_nested_too_deep_get_a_message(tmp_path, read):
    (deep := tmp_path.joinpath(*"d" * (MAX_DEPTH + 1))).mkdir(parents=True)
    Image.fromarray(RGB).save(deep / "a.png")
    with pytest.raises(LeafgaugeError, match=f"nested over {MAX_DEPTH} deep"):
        read(tmp_path)


def test_a_fine_stamp_does_not_set_a_pages_resolution(tmp_path):
    scene(0).save(tmp_path / "scan.pdf", resolution=300)
    with pypdfium2.PdfDocument(tmp_path / "scan.pdf") as document:
        page, stamp = document[0], pypdfium2.PdfImage.new(document)
        stamp.set_bitmap(pypdfium2.PdfBitmap.from_pil(scene(1)))
        stamp.set_matrix(pypdfium2.PdfMatrix().scale(5, 4))
        page.insert_obj(stamp)
        page.gen_content()
        document.save(tmp_path / "stamped.pdf")
    photo = open_photo(tmp_path / "stamped.pdf")
    assert (photo.pixels.shape, photo.stored_dpi) == (RGB.shape, 300)


def test_a_photo_whose_name_ends_in_a_number_is_found(tmp_path):
    scene(0).save(tmp_path / "plot1.rep2", "JPEG")
    (tmp_path / "film.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    assert [one.name for one in find_photos(tmp_path)] == ["plot1.rep2"]
