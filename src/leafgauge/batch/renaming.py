"""Keeping reviews with photos whose names change: by the user's hand, or as a namesake joins the run."""

import os
from collections.abc import Iterable, Sequence

from leafgauge.photos.source import PhotoSource
from leafgauge.results.corrections import Corrections
from leafgauge.results.fingerprints import fingerprint
from leafgauge.results.folder import ResultsFolder
from leafgauge.results.journal import Journal, Place


def carry_reviews(
    folder: ResultsFolder, journal: Journal, sources: Sequence[PhotoSource], gone: Iterable[str]
) -> None:
    """`gone` are the journal's names that no source has. A photo is known by its place, else its content."""
    corrections, home = Corrections(folder.path), os.path.realpath(folder.path)
    reviewed = corrections.states().keys()
    if not (left := [place for name in gone if name in reviewed and (place := journal.place(name))]):
        return
    new = [source for source in sources if source.name not in reviewed and not journal.place(source.name)]
    in_place = {Place.of(source, home)[1:]: source.name for source in new if source.path}
    new_names = {place.name: in_place[place[1:]] for place in left if place[1:] in in_place}

    by_content = {
        (receipt.fingerprint.digest, page): name
        for name, _, page in left
        if name not in new_names and (receipt := journal.receipt(name)) and receipt.fingerprint.digest
    }
    stayed = {place[1:] for place in journal.places() if place.place}  # so that no twin takes a review
    for source in new:
        if by_content and Place.of(source, home)[1:] not in stayed:
            digest = fingerprint(source).digest
            if digest and (name := by_content.pop((digest, source.page), None)):
                new_names[name] = source.name
    for name, new_name in new_names.items():
        corrections.rename(name, new_name)
