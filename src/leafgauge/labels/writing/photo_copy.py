"""A copy of a photo that is upright for every tool, and has no metadata that could say where it was taken."""

import io

from PIL import Image

from leafgauge.core.errors import PhotoError
from leafgauge.labels.labelled_photo import LabelledPhoto, photo_file
from leafgauge.labels.shapes import MALFORMED
from leafgauge.photos.orientation import UPRIGHT, orientation
from leafgauge.photos.stripping import JPEG_SIGNATURE, PNG_SIGNATURE, jpeg_parts, png_parts

_JPEG_SUFFIXES = (".jpg", ".jpeg")


def copy_suffix(name: str) -> str:
    """Return the suffix of a photo's copy. Formats other than JPEG become PNG, which every tool reads."""
    suffix = name[name.rfind(".") :]
    if suffix.lower() in (*_JPEG_SUFFIXES, ".png"):
        return suffix
    return ".jpg" if suffix.lower() in (".jpe", ".jfif") else ".png"


def photo_copy(photo: LabelledPhoto) -> bytes:
    """Return the bytes of the copy. An upright JPEG or PNG keeps its pixels bit for bit."""
    file = photo_file(photo.photo_path)
    content = file.getvalue() if isinstance(file, io.BytesIO) else file.read_bytes()
    is_jpeg = copy_suffix(photo.name).lower() in _JPEG_SUFFIXES
    try:
        if content.startswith(JPEG_SIGNATURE if is_jpeg else PNG_SIGNATURE) and _is_upright(content):
            return b"".join(jpeg_parts(content) if is_jpeg else png_parts(content))
    except MALFORMED:
        raise PhotoError(f"{photo.photo_path} is cut short or damaged. Copy it again.") from None
    pixels, copy = photo.load().photo, io.BytesIO()
    if is_jpeg:
        Image.fromarray(pixels).save(copy, "JPEG", quality=98, subsampling=0)
    else:
        Image.fromarray(pixels).save(copy, "PNG", compress_level=1)
    return copy.getvalue()


def _is_upright(content: bytes) -> bool:
    with Image.open(io.BytesIO(content), formats=["JPEG", "PNG"]) as image:
        return orientation(image) == UPRIGHT
