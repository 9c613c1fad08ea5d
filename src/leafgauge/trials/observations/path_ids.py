"""Reading plot ids and sites out of a photo's path."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from leafgauge.trials.tables.dates import DATE_IN_NAME

# Ends the name of a photo from the Field Book app: 13RPN00001_leaf_2026-05-04 09_30_15.123+02_00.jpg, or
# from its older versions, 13RPN00001_leaf_1_2026-05-04-09-30-15.jpg.
APP_TIMESTAMP = re.compile(r"_\d{4}-\d\d-\d\d[ _]\d\d_\d\d_\d\d\.\d{3}|_\d{4}(-\d\d){5}\.")

# Cameras number their folders from 100, and add five characters: 101_PANA, 101___06, 101_0601.
_CARD_FOLDER = re.compile(r"(?:^|(?<=/))dcim/[1-9]\d\d[0-9a-z_]{5}(?=/|$)")
_CAMERA_FOLDER = re.compile(r"[1-9]\d\d(_(pana|fuji|sony|nikn|oly\w|pntx|foto|andr)|___\d\d)( .*)?")
_DAY_FOLDER = re.compile(r"[1-9]\d\d_[0-3]\d[0-3]\d")
# Kodak's cameras write names such as 101_0042.JPG.
_CAMERA_COUNTER = re.compile(r"[1-9]\d\d[_-]\d{4}(_img)?\.")
_WORD = re.compile(r"[^\W_]+")
_MAY_BE_DATE = re.compile(r"(\d\d?|19\d\d|20\d\d)\D|\d{8}")
_LEAF_MARK = re.compile(r"(.*?\d)(?:[a-z]|leaf\d*)(?![^\W_])")  # This matches 101a.jpg and p7leaf2.jpg.
_GAPS = " _-."


class Ids:
    """Finds an id only as whole words, so that plot 1 is not in 12.jpg, and of several the longest."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = set(ids)
        self._lengths = sorted({len(name) for name in self._ids}, reverse=True)

    def starting(self, text: str) -> str:
        for length in self._lengths:
            if (name := text[:length]) in self._ids:
                after = text[length : length + 2]
                if not (after[:1].isalnum() or (after[:1] == "." and after[1:].isdigit() and name.isdigit())):
                    return name
        return ""

    def within(self, text: str) -> list[str]:
        found, end = [], 0
        for word in _WORD.finditer(text):
            if word.start() >= end and (name := self.starting(text[word.start() :])):
                found.append(name)
                end = word.start() + len(name)
        return found


class PathReader:
    """Takes paths in lower case. Their first `roots` folders are the results', and name no plot."""

    def __init__(self, plots: Sequence[Sequence[str]], match: str | None, roots: int = 0) -> None:
        self._names, self._folders = match in (None, "name"), match in (None, "folder")
        self._match, self._roots = match, roots
        self.plots: dict[str, dict[str, int]] = {}  # The keys are the id, then the site.
        for index, (site, plot) in enumerate(plots):
            self.plots.setdefault(plot.casefold(), {})[site.casefold()] = index
        self._ids = Ids(self.plots)
        # Where plots are named 101a and 101b, 101c is another plot, and no leaf of plot 101.
        self._leaf_marks = self._names and not any(map(_LEAF_MARK.fullmatch, self.plots))
        self._longer = {name[: gap.end()] for name in self.plots for gap in re.finditer(r"[\W_]", name)}
        # In the middle of a name, a number or a word is more likely something else: IMG_12, leaf_a.
        self._telling = Ids(name for name in self.plots if re.search(r"\d", name) and name != name.upper())
        sites = {site for at in self.plots.values() for site in at}
        telling = {site for site in sites if len(site) > 2 and not site.isdigit()}
        self._several_sites = len(sites) > 1
        self._sites = Ids(sites if len(self.plots) < len(plots) else telling)
        self._telling_sites = Ids(telling)
        self._in_folder = cache(self._read_folder)

    def read(self, path: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The sites and the plot ids that the path names."""
        folder, _, name = path.rpartition("/")
        sites, ids, on_card = self._in_folder(folder)
        if on_card and not self._match and _CAMERA_COUNTER.match(name):
            return sites, ids
        if not sites and self._several_sites:
            sites, name = self._site_in(name)
        found = self._ids_in(name) if self._names else ()
        if not (ids or found) and self._leaf_marks and (marked := _LEAF_MARK.match(name)):
            found = (marked[1],) if marked[1] in self.plots else ()
        return sites, found if not ids or found == ids else tuple(dict.fromkeys(ids + found))

    def deciding_start(self, path: str) -> str | None:
        """A start of the path, if any, such that all files of its folder that share it read the same."""
        folder, slash, name = path.rpartition("/")
        start = name[: len(self._ids.starting(name)) + 1]
        open_ended = len(start) < 2 or start[-1] == "." or start in self._longer or _MAY_BE_DATE.match(start)
        if (
            open_ended
            or self._in_folder(folder)[2]
            or (self._several_sites and not self._in_folder(folder)[0])
        ):
            return None
        return folder + slash + start

    def _read_folder(self, folder: str) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
        """The sites, the ids, and whether a camera made the folder."""
        sites: tuple[str, ...] = ()
        ids: tuple[str, ...] = ()
        *roots, below = folder.split("/", self._roots) if folder.count("/") >= self._roots else [folder, ""]
        below, on_card = _CARD_FOLDER.subn("dcim", below)
        if self._several_sites:
            for root in "/".join(roots).split("/"):
                sites = sites or self._site_in(root)[0]
        for part in re.sub(r"\d{4}/\d\d/\d\d(/|$)", "", below).split("/"):
            by_camera = _CAMERA_FOLDER.fullmatch(part) or (not self._match and _DAY_FOLDER.fullmatch(part))
            if by_camera and part not in self.plots:
                on_card = True
                continue
            if not sites and self._several_sites:
                sites, part = self._site_in(part)
            ids += self._ids_in(part) if self._folders else ()
        return sites, tuple(dict.fromkeys(ids)), bool(on_card)

    def _site_in(self, part: str) -> tuple[tuple[str, ...], str]:
        """The sites in one part of a path, and the part without a site that it starts with."""
        site = self._sites.starting(part)
        if site and len(self._ids.starting(part)) <= len(site) and not DATE_IN_NAME.match(part):
            return (site,), part[len(site) :].lstrip(_GAPS)
        return tuple(self._telling_sites.within(part)), part

    def _ids_in(self, part: str) -> tuple[str, ...]:
        name = self._ids.starting(part)
        if part[:1].isdigit() and (date := DATE_IN_NAME.match(part)) and not date["second"]:
            if len(name) < date.end():  # Plot 4 is not in 4-05-2026.
                return self._ids_in(part[date.end() :].lstrip(_GAPS))
        elif not name and part.startswith("plot"):
            name = self._ids.starting(part.removeprefix("plot").lstrip(_GAPS))
        return (name,) if name else tuple(dict.fromkeys(self._telling.within(part)))
