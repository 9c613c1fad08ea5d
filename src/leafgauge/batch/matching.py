"""Which of the photos given are those that a folder already holds. Content decides, and a name is a label."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from leafgauge.photos.names import on_disk
from leafgauge.photos.source import PhotoSource
from leafgauge.results.fingerprints import fingerprint
from leafgauge.results.journal import Journal
from leafgauge.results.places import Place, path_at


@dataclass
class Matches:
    """All but `restamped` and the values of `renamed` are names from the folder's finished results."""

    unchanged: set[str] = field(default_factory=set)
    restamped: dict[str, str | None] = field(default_factory=dict)  # unchanged, but copied or touched
    renamed: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)  # gone, or unreadable for now
    replaced: list[str] = field(default_factory=list)  # another photo has its name
    left_out: list[str] = field(default_factory=list)  # it is still there, but was not given
    failed: list[str] = field(default_factory=list)  # it has only a row that says why

    @property
    def is_same_work(self) -> bool:
        return bool(self.unchanged or self.renamed)


def match(journal: Journal, sources: Sequence[PhotoSource], home: str) -> Matches:
    """`home` is the results folder's real path."""
    matches, others, unreadable = Matches(), [], set()
    for source in sources:
        receipt = journal.receipt(source.name)
        if not (receipt and receipt.pictures):
            others.append(source)
            continue
        stamp, digest = fingerprint(source, receipt.stamp, receipt.digest)
        if digest is None:
            unreadable.add(source.name)
        elif receipt.digest in (None, digest):  # a journal that was rebuilt has only names to go by
            matches.unchanged.add(source.name)
            if stamp != receipt.stamp:
                matches.restamped[source.name] = stamp
        else:
            others.append(source)

    gone: dict[str | None, list[Place]] = {}
    for place in journal.places():
        if place.name in unreadable:
            matches.missing.append(place.name)
        elif place.name not in matches.unchanged:
            if (receipt := journal.receipt(place.name)) and receipt.pictures:
                gone.setdefault(receipt.digest, []).append(place)
            else:
                matches.failed.append(place.name)
    if not gone:  # so new photos need not be read here
        return matches

    matches.renamed = dict(_renamed(gone, others, home))
    taken = {on_disk(source.name) for source in sources}
    for name, where, _ in (place for twins in gone.values() for place in twins):
        if on_disk(name) in taken:
            matches.replaced.append(name)
        elif where and os.path.isfile(path_at(where, home)):  # noqa: PTH113
            matches.left_out.append(name)
        else:
            matches.missing.append(name)
    return matches


def _renamed(
    gone: dict[str | None, list[Place]], others: Sequence[PhotoSource], home: str
) -> Iterator[tuple[str, str]]:
    """Takes each that is found out of `gone`. Of twins, those that have not moved are paired first."""
    moved = []
    for source in others:
        digest, now = fingerprint(source).digest, Place.of(source, home)
        twins = gone.get(digest, []) if digest else []
        if in_place := next((place for place in twins if place.place and place[1:] == now[1:]), None):
            twins.remove(in_place)
            yield in_place.name, source.name
        elif twins:
            moved.append((twins, source.name))
    for twins, name in moved:
        if twins:
            yield twins.pop(0).name, name
