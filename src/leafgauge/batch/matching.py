"""Which of the photos given are those that a folder already holds. Content decides, and a name is a label."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from leafgauge.photos.fingerprints import fingerprint
from leafgauge.photos.names import on_disk
from leafgauge.photos.source import PhotoSource
from leafgauge.results.journal import Journal
from leafgauge.results.places import Place, path_at


@dataclass
class Matches:
    """The keys are names of the photos given. All other names are those in the folder's finished results."""

    earlier: dict[str, str] = field(default_factory=dict)  # the name under which the folder holds a photo
    stamps: dict[str, str | None] = field(default_factory=dict)  # of files that were moved, copied or touched
    failed: set[str] = field(default_factory=set)  # It has only an error row.
    missing: list[str] = field(default_factory=list)  # It is gone, or unreadable for now.
    replaced: list[str] = field(default_factory=list)  # Another photo has its name.
    left_out: list[str] = field(default_factory=list)  # It is still there, but was not given.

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


def match(journal: Journal, sources: Sequence[PhotoSource], home: str) -> Matches:
    """`home` is the results folder's real path."""
    matches, others, unreadable = Matches(), {}, set()
    for source in sources:
        name, receipt = source.name, journal.receipt(source.name)
        if receipt is None or not (receipt.pictures or receipt.digest):
            others[name] = source
            continue
        stamp, digest = fingerprint(source, receipt.stamp, receipt.digest)
        if digest is None and receipt.pictures:
            unreadable.add(name)
        elif receipt.digest in (None, digest):  # A rebuilt journal may have only names to go by.
            matches.earlier[name] = name
            if stamp != receipt.stamp:
                matches.stamps[name] = stamp
        else:
            others[name] = source

    gone: dict[str | None, list[Place]] = {}
    for place, receipt in journal.receipts():
        if not receipt.pictures:
            matches.failed.add(place.name)
        if place.name in unreadable:
            matches.missing.append(place.name)
        elif place.name not in matches.earlier:
            gone.setdefault(receipt.digest, []).append(place)
    if any(gone):  # Otherwise new photos need not be read here.
        for new, old, stamp in _renamed(gone, list(others.values()), home):
            matches.earlier[new], matches.stamps[new] = old, stamp

    taken = {on_disk(source.name) for source in sources} if gone else set()
    for name, where, _ in (place for twins in gone.values() for place in twins):
        if name in matches.failed and name in others and name not in matches.earlier:
            matches.earlier[name] = name  # A file that failed may be mended or replaced.
        elif on_disk(name) in taken:
            matches.replaced.append(name)
        elif name not in matches.failed and where and os.path.isfile(path_at(where, home)):  # noqa: PTH113
            matches.left_out.append(name)
        else:
            matches.missing.append(name)
    return matches


def _renamed(
    gone: dict[str | None, list[Place]], others: Sequence[PhotoSource], home: str
) -> Iterator[tuple[str, str, str | None]]:
    """New name, old name and stamp, taken out of `gone`. Of twins, those that have not moved pair first."""
    moved = []
    for source in others:
        (stamp, digest), now = fingerprint(source), Place.of(source, home)
        twins = gone.get(digest, []) if digest else []
        if in_place := next((place for place in twins if place.place and place[1:] == now[1:]), None):
            twins.remove(in_place)
            yield source.name, in_place.name, stamp
        elif twins:
            moved.append((twins, source.name, stamp))
    for twins, name, stamp in moved:
        if twins:
            yield name, twins.pop(0).name, stamp
