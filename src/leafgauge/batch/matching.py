"""Which of the photos given are those that a folder already holds. Content decides, and a name is a label."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from leafgauge.photos.fingerprints import fingerprint
from leafgauge.photos.names import on_disk
from leafgauge.photos.source import PhotoSource
from leafgauge.results.journal import Journal
from leafgauge.results.locations import Location, path_at


@dataclass
class Matches:
    """The keys are names of the photos given. All other names are those in the folder's finished results."""

    earlier: dict[str, str] = field(default_factory=dict)  # The folder holds each photo under this name.
    stamps: dict[str, str | None] = field(default_factory=dict)  # These files were moved, copied or touched.
    failed: set[str] = field(default_factory=set)  # These photos have only an error row.
    missing: list[str] = field(default_factory=list)  # These photos are gone, or unreadable for now.
    replaced: list[str] = field(default_factory=list)  # Another photo has taken each of these names.
    left_out: list[str] = field(default_factory=list)  # These photos are still there, but were not given.

    @property
    def unchanged(self) -> set[str]:
        """The photos that have a result under the name that they have today."""
        return {name for name in self.earlier if self.result_of(name) == name}

    @property
    def renamed(self) -> dict[str, str]:
        """Each old name with its new one."""
        return {old: new for new, old in self.earlier.items() if old != new}

    def result_of(self, name: str) -> str | None:
        """The name under which the folder holds more than an error row for a photo that was given."""
        return None if (old := self.earlier.get(name)) in self.failed else old


def match(journal: Journal, sources: Sequence[PhotoSource], root: str) -> Matches:
    """`root` is the results folder's real path."""
    matches, others, unreadable = Matches(), {}, set()
    for source in sources:
        name, info = source.name, journal.info(source.name)
        if info is None or not (info.pictures or info.digest):
            others[name] = source
            continue
        stamp, digest = fingerprint(source, info.stamp, info.digest)
        if digest is None and info.pictures:
            unreadable.add(name)
        elif info.digest in (None, digest):  # A rebuilt journal may have only names to go by.
            matches.earlier[name] = name
            if stamp != info.stamp:
                matches.stamps[name] = stamp
        else:
            others[name] = source

    gone: dict[str | None, list[Location]] = {}
    for location, info in journal.infos():
        if not info.pictures:
            matches.failed.add(location.name)
        if location.name in unreadable:
            matches.missing.append(location.name)
        elif location.name not in matches.earlier:
            gone.setdefault(info.digest, []).append(location)
    if any(gone):  # Otherwise new photos need not be read here.
        for new, old, stamp in _renamed(gone, list(others.values()), root):
            matches.earlier[new], matches.stamps[new] = old, stamp

    taken = {on_disk(source.name) for source in sources} if gone else set()
    for name, path, _ in (location for copies in gone.values() for location in copies):
        if name in matches.failed and name in others and name not in matches.earlier:
            matches.earlier[name] = name  # A file that failed may be mended or replaced.
        elif on_disk(name) in taken:
            matches.replaced.append(name)
        elif name not in matches.failed and path and os.path.isfile(path_at(path, root)):  # noqa: PTH113
            matches.left_out.append(name)
        else:
            matches.missing.append(name)
    return matches


def _renamed(
    gone: dict[str | None, list[Location]], others: Sequence[PhotoSource], root: str
) -> Iterator[tuple[str, str, str | None]]:
    """Yield each renamed photo's new name, old name and stamp, and take it out of `gone`.

    Among identical files, one that still lies at its recorded path is paired first.
    """
    moved = []
    for source in others:
        (stamp, digest), now = fingerprint(source), Location.of(source, root)
        copies = gone.get(digest, []) if digest else []
        if unmoved := next((copy for copy in copies if copy.path and copy[1:] == now[1:]), None):
            copies.remove(unmoved)
            yield source.name, unmoved.name, stamp
        elif copies:
            moved.append((copies, source.name, stamp))
    for copies, name, stamp in moved:
        if copies:
            yield name, copies.pop(0).name, stamp
