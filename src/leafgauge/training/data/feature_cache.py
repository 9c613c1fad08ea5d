"""A frozen backbone's features of augmented photos, computed once and kept on disk."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from leafgauge.core.classes import LEAF
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.files import replacing
from leafgauge.labels.dataset import Dataset
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import normalised
from leafgauge.methods.checkpoints import starting_weights
from leafgauge.methods.ds_detr.batches import relative_boxes
from leafgauge.methods.ds_detr.cached import Cache
from leafgauge.methods.ds_detr.layers import Standardiser
from leafgauge.methods.ds_detr.patches import PatchBatches
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.instance_targets import instance_targets
from leafgauge.methods.instance_views import Views, size_wh, window
from leafgauge.methods.resnet import ResNet
from leafgauge.photos.resizing import resized
from leafgauge.photos.source import PhotoSource
from leafgauge.training.hardware import Hardware

VAL, TRAIN, PASTED, UNLABELLED = "val", "train", "pasted", "unlabelled"
_VIEWS_PER_PHOTO = 6
_MOST_PHOTOS = 4000  # A cache holds at most this many photos, which bounds memory.
_SPARE_PATCHES = 1.2  # With spares, a photo does not always come with the same patches.
_PHOTOS_AT_ONCE = 8
_STANDARDISING_PHOTOS = 64


class FrozenBackbone:
    """Gives C4, at stride 16, and each cell's place.

    At stride 32, most lesions would be smaller than a cell.
    """

    def __init__(self, settings: DsDetrSettings, photos: Sequence[np.ndarray]) -> None:
        """The features are standardised as those of `photos` need."""
        torch.manual_seed(0)
        self._hardware = Hardware.best("cpu")
        self._resnet = ResNet(settings.backbone, 5, settings.backbone_width)
        if settings.pretrained:
            source, tensors = starting_weights(None, "imagenet", settings.backbone)
            self._resnet.load_published(tensors, source)
        del self._resnet.body["layer4"]
        self._hardware.adopt(self._resnet)
        self._standardiser = Standardiser(self._resnet.channels[2])
        self._standardiser.fit(self._cells(photos).flatten(0, 2).float())

    def __call__(self, photos: Sequence[np.ndarray] | np.ndarray) -> Tensor:
        return with_places(self._standardiser(self._cells(photos)).movedim(-1, 1)).half()

    @torch.no_grad()
    def _cells(self, photos: Sequence[np.ndarray] | np.ndarray) -> Tensor:
        with self._hardware.autocast():
            return self._resnet(normalised(torch.from_numpy(np.array(photos))))[-1].movedim(1, -1)


def with_places(maps: Tensor) -> Tensor:
    """Add x and y as channels, which together weigh about as much as all the others.

    DETR's position encoding steers attention, but is no part of what a query reads. A backbone that trains
    learns to say where a cell lies. A frozen one can't, and without this no small box finds its place.
    """
    photos, channels, height, width = maps.shape
    ramps = torch.meshgrid(torch.linspace(-1, 1, width), torch.linspace(-1, 1, height), indexing="xy")
    return torch.cat([maps, channels**0.5 * torch.stack(ramps).expand(photos, -1, -1, -1)], 1)


def read_cache(folder: Path, name: str) -> Cache:
    return torch.load(folder / f"{name}.pt", mmap=True, weights_only=True)


def fill_caches(
    folder: Path,
    dataset: Dataset,
    unlabelled: Sequence[PhotoSource],
    settings: DsDetrSettings,
    seed: int,
    say: Callable[[str], None],
) -> None:
    """Write those of the four caches that `folder` lacks. Every photo is stretched to a square of `size`."""
    names = (VAL, TRAIN, PASTED, UNLABELLED)
    if not (missing := [name for name in names if not (folder / f"{name}.pt").exists()]):
        return
    assert settings.size is not None
    side, order = settings.size, np.random.default_rng(seed).permutation(len(dataset.train))
    samples = [_squared(dataset.train[index].load(True), side) for index in order[:_MOST_PHOTOS]]
    backbone = FrozenBackbone(settings, [sample.photo for sample in samples[:_STANDARDISING_PHOTOS]])
    folder.mkdir(exist_ok=True)
    for name in missing:
        say(f"Caching the features of the {name} photos.")
        rng = np.random.default_rng([seed, names.index(name)])
        if name == UNLABELLED:
            cache = _patch_cache(_readable(unlabelled, side, rng, say), backbone, settings, rng)
        elif name == VAL:
            whole = (_squared(photo.load(True), side) for photo in dataset.val)
            cache = _labelled_cache(whole, backbone, None)
        else:
            cache = _labelled_cache(_views(samples, rng, pasting=name == PASTED), backbone, settings.queries)
        with replacing(folder / f"{name}.pt") as partial:
            torch.save(cache, partial)


def _squared(sample: Sample, side: int) -> Sample:
    photo_wh = size_wh(sample)
    square = window(sample, np.array([side, side]), np.diag(side / photo_wh), (photo_wh - 1) / 2)
    return replace(square, photo=resized(sample.photo, (side, side)))


def _views(samples: Sequence[Sample], rng: np.random.Generator, *, pasting: bool) -> Iterator[Sample]:
    views = Views(samples, 1, "turns", paste_chance=float(pasting))
    for sample in islice(cycle(samples), min(_VIEWS_PER_PHOTO * len(samples), _MOST_PHOTOS)):
        yield views.of([sample], rng)[0][0]


def _labelled_cache(samples: Iterator[Sample], backbone: FrozenBackbone, limit: int | None) -> Cache:
    features, labels, boxes = [], [], []
    while some := list(islice(samples, _PHOTOS_AT_ONCE)):
        features.append(backbone([sample.photo for sample in some]))
        for sample in some:
            targets = instance_targets(sample, limit)
            labels.append(torch.from_numpy(targets.classes - LEAF))
            boxes.append(relative_boxes(targets.boxes_xyxy, size_wh(sample)))
    return {"features": torch.cat(features), "labels": labels, "boxes": boxes}


def _readable(
    sources: Sequence[PhotoSource], side: int, rng: np.random.Generator, say: Callable[[str], None]
) -> Iterator[np.ndarray]:
    for index in rng.permutation(len(sources))[:_MOST_PHOTOS]:
        try:
            yield resized(sources[index].read(), (side, side))
        except PhotoError as error:
            say(f"Left out: {error}")


def _patch_cache(
    photos: Iterable[np.ndarray], backbone: FrozenBackbone, settings: DsDetrSettings, rng: np.random.Generator
) -> Cache:
    settings = settings.model_copy(update={"patches": round(_SPARE_PATCHES * settings.patches)})
    rows = []
    for photo in photos:
        batch = PatchBatches([photo], settings).of([0], rng)
        patches = backbone(batch["patches"][0].numpy()).float().mean((2, 3))
        rows.append((backbone(batch["photos"].numpy())[0], patches, batch["boxes"][0]))
    if len(rows) < 2:
        raise LeafgaugeError("Pre-training needs two or more unlabelled photos that can be read.")
    columns = map(torch.stack, zip(*rows, strict=True))
    return dict(zip(("features", "patch_features", "boxes"), columns, strict=True))
