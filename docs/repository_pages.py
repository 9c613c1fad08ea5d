"""A MkDocs hook that adds the README, the changelog and the models' cards to the site.

They lie outside docs/, where MkDocs could neither link to them nor check their links.
"""

from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

REPOSITORY = Path(__file__).resolve().parents[1]
FOLDER = "repository"


def on_files(files, config):
    for pattern in ("README.md", "CHANGELOG.md", "src/leafgauge/models/*/README.md"):
        for path in REPOSITORY.glob(pattern):
            uri = f"{FOLDER}/{path.relative_to(REPOSITORY).as_posix()}"
            files.append(File.generated(config, uri, abs_src_path=path, inclusion=InclusionLevel.NOT_IN_NAV))
    return files


def on_page_markdown(markdown, page, **_):
    """Turn the links that cross the border of docs/ into the site's own."""
    if page.file.src_uri.startswith(f"{FOLDER}/"):
        return markdown.replace("](docs/", "](../")
    return markdown.replace("](../src/", f"]({FOLDER}/src/")
