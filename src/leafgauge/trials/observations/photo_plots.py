"""Which plot each photo belongs to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.advice import Advice, Choice, plot_id_choices
from leafgauge.trials.measured import Measured
from leafgauge.trials.observations.fieldbook import FieldBook
from leafgauge.trials.observations.path_ids import APP_TIMESTAMP, PathReader
from leafgauge.trials.photo_names import PhotoNames, photo_key
from leafgauge.trials.tables.cells import tidy

NONE = -1

_NUMBERED_FOLDER = re.compile(r"(^|/)\d{3}_\w{4}/")
_CAMERAS = " A folder such as 101_PANA or 101_0601 is taken for a camera's."
_GO_BY = {way: Choice(f"Go by the photos' {way}s", {"match": way}) for way in ("code", "name", "folder")}
# The ways on from a photo that fits two plots.
_LIST_ONCE = Advice("List it once in the field book, or exclude the photo.")
_SORT_BY_SITE = Advice("Put each site's photos in a folder named after it, or exclude the photo.")
_NAME_OR_FOLDER = Advice(
    "Rename it, exclude the photo, or say which to go by.",
    "Give --match name or --match folder.",
    [_GO_BY["name"], _GO_BY["folder"]],
)
_CODE_OR_NAME = Advice(
    "Correct its code in the results, exclude the photo, or say which to go by.",
    "Give --match code or --match name.",
    [_GO_BY["code"], _GO_BY["name"]],
)


@dataclass(frozen=True)
class Matches:
    keys: list[str]  # These are the photos' names, in lower case.
    plot: np.ndarray  # Each sample has its plot, or NONE.
    rows: dict[int, list[int]]  # These are the field book's rows that name a photo.
    unmeasured: list[str]  # The field book names these photos, but the results lack them.
    by_code: bool = False  # This says whether the photos' codes are of plots.


def match_plots(measured: Measured, book: FieldBook, how: str | None) -> Matches:
    keys = [photo_key(name) for name in measured.names.tolist()]
    paths = PathReader(book.plots.to_numpy().tolist(), how, measured.roots)
    if how == "photo":
        book.table.cells("photo")
    rows, unmeasured = _listed(measured, book, keys, paths) if how in (None, "photo") else ({}, [])
    codes = _code_plots(book, paths) if how in (None, "code") and not rows else {}
    if not any(_coded(code, codes) for code in set(measured.sample_code.tolist())):
        codes = {}  # The codes label something other than plots.
    # A photo that gives no numbers is no reason to refuse the trial.
    counts = np.bincount(
        measured.sample, ~measured.excluded & ~np.isnan(measured.value), len(measured.sample_code)
    )
    plot_of_row = book.plot_of_row.tolist()
    plots: list[int] = []
    samples = zip(measured.sample_photo.tolist(), measured.sample_code.tolist(), counts.tolist(), strict=True)
    start = None
    for photo, code, count in samples:
        # A plot's photos follow each other, and a million would feel reading each path anew.
        if start and keys[photo].startswith(start) and keys[photo].find("/", len(start)) < 0:
            plots.append(plots[-1])
            continue
        if photo in rows:
            fitting, remedy = list({plot_of_row[row] for row in rows[photo]}), _LIST_ONCE
        elif rows and not APP_TIMESTAMP.search(keys[photo]):  # The app lists only a plot's first photo.
            fitting = []
        else:
            fitting, remedy = _unlisted(keys[photo], code if codes else "", codes, paths)
        if count and len(fitting) > 1:
            first, second = (book.label(plot) for plot in sorted(fitting)[:2])
            raise LeafgaugeError(
                remedy.after(f"{measured.names[photo]} fits two plots, {first} and {second}. ")
            )
        plots.append(fitting[0] if len(fitting) == 1 else NONE)
        start = paths.deciding_start(keys[photo]) if len(fitting) == 1 and not (rows or codes) else None
    if max(plots, default=NONE) == NONE:
        example = f" (such as {measured.names[0]})" if keys else ""
        cameras = _CAMERAS if any(map(_NUMBERED_FOLDER.search, keys[:1])) else ""
        choices = plot_id_choices(book.table.without(book.plot_column).headers)
        raise LeafgaugeError(
            Advice(
                f"No photo{example} fits a plot of {book.table.name} (such as {book.label(0)}). Ids are "
                f"text: 007 is not 7. Start names or folders with the id, or add a photo column.{cameras}",
                "If the ids are in another column, name it with --plot.",
                [_GO_BY["folder"], *choices] if cameras else choices,
            )
        )
    return Matches(keys, np.array(plots), rows, unmeasured, by_code=bool(codes))


def plot_sources(measured: Measured, book: FieldBook, matches: Matches, samples: np.ndarray) -> list[str]:
    """Say in words what led each of these samples to its plot."""
    names = PathReader(book.plots.to_numpy().tolist(), "name", measured.roots)
    ids = [name.casefold() for name in book.plots["plot"]]

    def source(sample: int) -> str:
        photo, plot = measured.sample_photo[sample], matches.plot[sample]
        if plot == NONE:
            return ""
        if photo in matches.rows:
            return "the field book's photo column"
        if matches.by_code and measured.sample_code[sample]:
            return "its code"
        return "its name" if ids[plot] in names.read(matches.keys[photo])[1] else "its folder"

    return list(map(source, samples.tolist()))


def _listed(
    measured: Measured, book: FieldBook, keys: list[str], paths: PathReader
) -> tuple[dict[int, list[int]], list[str]]:
    if not book.table.find("photo"):
        return {}, []
    names, sites = PhotoNames(keys), book.plots["site"].to_numpy()[book.plot_of_row]
    rows: dict[int, list[int]] = {}
    unmeasured = []
    for row, cell in enumerate(book.table.names("photo").tolist()):
        if not cell:
            continue
        fitting = names.fitting(cell)
        if len(fitting) > 1:
            fitting = [at for at in fitting if paths.read(keys[at])[0] == (sites[row].casefold(),)] or fitting
        # Each visit's results may have a photo of this name.
        if len({keys[at].split("/", measured.roots)[-1] for at in fitting}) > 1 or (
            fitting[1:] and not measured.roots
        ):
            raise LeafgaugeError(
                f"{book.table.name}, row {book.table.rows[row]}: '{cell}' could be "
                f"{measured.names[fitting[0]]} or {measured.names[fitting[1]]}. Write the name as "
                "photos.csv has it."
            )
        for photo in fitting:
            rows.setdefault(photo, []).append(row)
        if not fitting:
            unmeasured.append(cell)
    return rows, unmeasured


def _code_plots(book: FieldBook, paths: PathReader) -> dict[str, list[tuple[str, int]]]:
    """The site and plot of each code: a plot's id, or what the field book's own `code` column says."""
    listed: dict[str, list[tuple[str, int]]] = {}
    sites = book.plots["site"].tolist()
    for code, plot in dict.fromkeys(zip(book.table.names("code"), book.plot_of_row.tolist(), strict=True)):
        if code:
            listed.setdefault(code.casefold(), []).append((sites[plot].casefold(), plot))
    return {name: list(at.items()) for name, at in paths.plots.items()} | listed


def _coded(cell: str, codes: dict[str, list[tuple[str, int]]]) -> Sequence[tuple[str, int]]:
    return codes.get(cell.casefold()) or [
        at for code in cell.split(";") for at in codes.get(tidy(code).casefold(), ())
    ]


def _unlisted(
    path: str, code: str, codes: dict[str, list[tuple[str, int]]], paths: PathReader
) -> tuple[list[int], Advice]:
    """The plots that fit, and the way out if there are several."""
    (sites, ids), remedy = paths.read(path), _NAME_OR_FOLDER
    if not code and len(ids) == 1 and not sites and len(only := paths.plots[ids[0]]) == 1:
        return [*only.values()], remedy
    named = [at for name in ids for at in paths.plots[name].items()]
    if code:
        coded = _coded(code, codes)
        if not coded:
            return [], remedy
        # A name can say which site a code means, and must not contradict it.
        named = [at for at in coded if at in named] or [*coded, *named]
        remedy = _CODE_OR_NAME
    fitting = {plot: site for site, plot in named if not sites or site in sites}
    if len(set(fitting.values())) == len(fitting):
        remedy = _SORT_BY_SITE
    return list(fitting), remedy
