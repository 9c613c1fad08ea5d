"""Small photos go to a worker several at a time, since handing one over costs as much as decoding it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from leafgauge.photos.source import PhotoSource

_MOST_PHOTOS = 24
_MOST_BYTES = 500_000
_MOST_S = 1.0  # a group is saved as one, so this is what a kill loses, and how long progress stands still
_TURNS_LEFT = 8  # for each worker: groups shrink towards the end, so that all workers finish together


class Pace:
    """How many photos a group may hold, going by the last one. A file's size does not tell its time."""

    def __init__(self) -> None:
        self.photos = 1

    def note(self, photos: int, seconds: float) -> None:
        is_quick = seconds * _MOST_PHOTOS <= photos * _MOST_S
        self.photos = _MOST_PHOTOS if is_quick else max(1, int(photos * _MOST_S / seconds))


def in_groups(sources: Sequence[PhotoSource], workers: int, pace: Pace) -> Iterator[list[PhotoSource]]:
    """In order. A large file is a group of its own, and so is an array."""
    group: list[PhotoSource] = []
    group_bytes = 0
    for position, source in enumerate(sources):
        size = _file_size(source)
        most_photos = min(pace.photos, (len(sources) - position) // (_TURNS_LEFT * workers))
        if group and (len(group) >= most_photos or group_bytes + size > _MOST_BYTES):
            yield group
            group, group_bytes = [], 0
        group.append(source)
        group_bytes += size
    if group:
        yield group


def _file_size(source: PhotoSource) -> int:
    if isinstance(source.content, str):
        with suppress(OSError):  # its row will say why
            return os.path.getsize(source.content)  # noqa: PTH202
    return _MOST_BYTES + 1
