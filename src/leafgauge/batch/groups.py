"""Small photos go to a worker several at a time, since handing one over costs as much as decoding it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from leafgauge.photos.source import PhotoSource

_MOST_PHOTOS = 24
_MOST_BYTES = 500_000
_TURNS_LEFT = 8  # for each worker: groups shrink towards the end, so that all workers finish together


def in_groups(sources: Sequence[PhotoSource], workers: int) -> Iterator[list[PhotoSource]]:
    """In order. A large file is a group of its own, and so is an array."""
    group: list[PhotoSource] = []
    group_bytes = 0
    for position, source in enumerate(sources):
        size = _file_size(source)
        most_photos = min(_MOST_PHOTOS, (len(sources) - position) // (_TURNS_LEFT * workers))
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
