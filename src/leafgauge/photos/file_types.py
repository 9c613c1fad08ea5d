"""Which files are pictures, and why some of them can't be measured."""

from contextlib import suppress
from pathlib import Path

from leafgauge.photos.stripping import JPEG_SIGNATURE, PNG_SIGNATURE

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".heic", ".heif", ".hif"}
    | {".webp", ".avif", ".bmp", ".gif"}
)
PDF_SUFFIX = ".pdf"
TIFF_STARTS = (b"II*", b"II+", b"MM\0")
RAW = "it is a camera's raw file, whose colours are not developed yet. Export it as a JPEG or TIFF"

_RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".gpr"}
    | {".iiq", ".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf"}
    | {".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"}
)
# Files with these suffixes are tried too, so that the user is told why they can't be measured.
_OTHER_SUFFIXES = frozenset(
    {".apng", ".btf", ".czi", ".dcm", ".dib", ".djvu", ".emf", ".eps", ".exr", ".fits"}
    | {".hdr", ".j2k", ".jp2", ".jpf", ".jps", ".jpx", ".jxl", ".jxr", ".lif", ".lsm"}
    | {".nd2", ".ndpi", ".oib", ".pam", ".pbm", ".pcx", ".pgm", ".pict", ".pnm", ".ppm"}
    | {".psb", ".psd", ".qoi", ".svg", ".svs", ".tga", ".wmf", ".xcf", ".xps"}
)
_PICTURE_SUFFIXES = PHOTO_SUFFIXES | _RAW_SUFFIXES | _OTHER_SUFFIXES | {PDF_SUFFIX}


def is_raw(path: Path) -> bool:
    return path.suffix.lower() in _RAW_SUFFIXES


def is_picture(name: str, path: str) -> bool:
    """Judge a file by its suffix, or by its first bytes if its name is like `IMG_1` or `plot1.rep2`."""
    suffix = name[name.rfind(".") :].lower() if "." in name else ""
    if (suffix[1:2].isalpha() and not suffix[-1].isdigit()) or suffix in _PICTURE_SUFFIXES:
        return suffix in _PICTURE_SUFFIXES
    if Path(path).is_file():
        with suppress(OSError), Path(path).open("rb") as file:
            start = file.read(12)
            is_container = start[4:11] in (b"ftyphei", b"ftypavi") or start[8:] == b"WEBP"
            return is_container or start.startswith((JPEG_SIGNATURE, PNG_SIGNATURE, *TIFF_STARTS))
    return False
