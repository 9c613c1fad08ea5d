"""HTML pages that open offline, from templates that extend `base.html`."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from leafgauge.core.files import replacing
from leafgauge.core.version import __version__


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
    return pages


def write_page(path: Path, template: str, *, package: str = "leafgauge.reports", **values: Any) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(environment(package).get_template(template).generate(**values))
