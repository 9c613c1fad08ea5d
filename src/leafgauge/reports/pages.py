"""Reports as HTML: beside their files, as one file to send, or as a part of the review page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from leafgauge.core.files import replacing
from leafgauge.core.version import __version__
from leafgauge.reports.glossary import flag_term, in_words


class LinkedPhoto(NamedTuple):
    name: str
    caption: str
    groups: Sequence[str]  # These are the titles of the links that open it, such as "Plot 101".


@dataclass(frozen=True)
class Report:
    """A template, which lies in `templates/` of `package`, and what fills it.

    `photos` are those that its links open, the most telling first. The `pictures` that the methods take give
    each photo's name the address of its picture.
    """

    package: str
    template: str
    values: Mapping[str, Any]
    photos: Sequence[LinkedPhoto] = ()

    def write(self, path: Path, pictures: Mapping[str, str] | None = None) -> None:
        """Write a page that links to the tables and figures beside it."""
        with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(self._parts("base.html", pictures or {}, has_files=True))

    def as_one_file(self, pictures: Mapping[str, str]) -> str:
        """Return a page that needs no other file, so its `pictures` must be data URLs."""
        return "".join(self._parts("base.html", pictures, has_files=False))

    def as_fragment(self) -> str:
        """Return only the content, for a page that loads `report.css`, `report.js` and its own pictures."""
        return "".join(self._parts("fragment.html", {}, has_files=False))

    def _parts(self, layout: str, pictures: Mapping[str, str], *, has_files: bool) -> Iterator[str]:
        template = environment(self.package).get_template(self.template)
        linked = {"photos": self.photos, "pictures": pictures}
        return template.generate(**self.values, layout=layout, has_files=has_files, linked=linked)


@cache
def environment(package: str = "leafgauge.reports") -> Environment:
    """Finds templates in `templates/` of `package`, then the shared ones. All values are escaped."""
    pages = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("leafgauge.reports")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals["version"] = __version__
    pages.filters |= {"in_words": in_words, "flag_term": flag_term, "thousands": "{:,}".format}
    return pages
