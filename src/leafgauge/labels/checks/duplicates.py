"""Finding the photos that show one picture: saved again, resized, brightened, turned or mirrored.

Each photo becomes a unit vector of its coarse detail, and two are alike where those point the same way.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from leafgauge.core.errors import PhotoError
from leafgauge.labels.labelled_photo import LabelledPhoto

_SIDE_PX = 32
_WAVES = 16  # This many frequencies of the cosine transform are kept along each side.
# These are thresholds of cosine similarity. Photos from one rig can all look alike, so a group that holds
# most of the set is split again by the next threshold.
_ALIKE = (0.85, 0.95, 0.99, 0.998)
_COMPARED_AT_ONCE = 512
_TREES = 2


def near_duplicates(looks: Sequence[np.ndarray | str]) -> list[list[int]]:
    """Return groups of two or more near-duplicates, as indices into `looks`, which come from `look_of`."""
    blank = np.zeros((_WAVES, _WAVES))
    details = np.array([blank if isinstance(look, str) else look for look in looks], np.float32)
    first, second, likeness = _alike_pairs(details.reshape(-1, _WAVES, _WAVES))
    groups: list[list[int]] = []
    undecided = np.ones(len(looks), bool)
    for least in _ALIKE:
        chosen = (likeness >= least) & undecided[first]
        undecided[:] = False
        for group in linked_groups(first[chosen], second[chosen], len(looks)):
            if len(group) > len(looks) / 2 and least != _ALIKE[-1]:
                undecided[group] = True
            else:
                groups.append(group)
    return sorted(group for group in groups if len(group) > 1)


def look_of(photo: LabelledPhoto) -> np.ndarray | str:
    """Return a photo's coarse detail (zeros for a blank photo), or the reason why it can't be read."""
    try:
        return coarse_detail(photo.preview(4 * _SIDE_PX))
    except PhotoError as error:
        return str(error)


def coarse_detail(pixels: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    waves = cv2.dct(cv2.resize(grey, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA))[:_WAVES, :_WAVES]
    # Higher frequencies get more weight, since all photos of a leaf on a table share the lowest ones.
    detail = waves * np.hypot(*np.indices(waves.shape)) ** 1.5
    length = np.linalg.norm(detail)
    return detail / length if length > 1 else np.zeros_like(detail)


def turned_views(details: np.ndarray) -> np.ndarray:
    """Return the vectors of all eight turns and mirror images of each photo.

    Mirroring a picture changes the sign of its odd frequencies, and a quarter turn also swaps their axes.
    """
    signs = np.ones(_WAVES), (-1.0) ** np.arange(_WAVES)
    mirrors = [np.outer(rows, columns).astype(np.float32) for rows in signs for columns in signs]
    views = np.concatenate(
        [side * mirror for side in (details, details.swapaxes(1, 2)) for mirror in mirrors]
    )
    return views.reshape(len(views), _WAVES**2)


def _alike_pairs(details: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, views = len(details), turned_views(details)
    rng = np.random.default_rng(0)
    firsts, seconds, likenesses = [], [], []
    for _ in range(_TREES):
        for members in _neighbourhoods(views, np.arange(len(views)), rng):
            likeness = views[members] @ views[members].T
            photos = members % max(count, 1)
            rows, columns = np.nonzero((likeness >= _ALIKE[0]) & (photos[:, None] < photos))
            firsts.append(photos[rows])
            seconds.append(photos[columns])
            likenesses.append(likeness[rows, columns])
    return np.concatenate(firsts), np.concatenate(seconds), np.concatenate(likenesses)


def _neighbourhoods(views: np.ndarray, members: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Split the vectors into small groups by random projections, so that not all pairs are compared.

    A split may part two views that are alike, but two photos have eight such pairs of views in each tree.
    """
    if len(members) <= _COMPARED_AT_ONCE:
        yield members
        return
    order = np.argsort(views[members] @ rng.standard_normal(views.shape[1], np.float32), kind="stable")
    for half in np.array_split(members[order], 2):
        yield from _neighbourhoods(views, half, rng)


def linked_groups(first: np.ndarray, second: np.ndarray, count: int) -> list[list[int]]:
    """Return the connected components of `count` nodes, where each `first[i]` is linked to `second[i]`."""
    if not len(first):
        return [[index] for index in range(count)]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    groups: dict[int, list[int]] = {}
    for index, label in enumerate(connected_components(links, directed=False)[1].tolist()):
        groups.setdefault(label, []).append(index)
    return list(groups.values())
