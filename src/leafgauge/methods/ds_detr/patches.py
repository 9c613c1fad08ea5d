"""UP-DETR's batches: photos, and patches cut from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torchvision.transforms.v2 import functional as colour

from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch
from leafgauge.methods.ds_detr.batches import relative_boxes
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.instance_views import Views, photo_batch, resized, size_wh

_MARGIN_PX = 8
_QUERY_DROP = 0.1


def patch_boxes(photo_wh: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw (count, 4) boxes in pixels, with sides from 8 px to 8 px less than the photo's."""
    sizes = rng.integers(_MARGIN_PX, photo_wh - _MARGIN_PX, (count, 2), endpoint=True)
    corners = rng.integers(0, photo_wh - sizes, endpoint=True)
    return np.hstack([corners, corners + sizes])


def cut_patches(
    photo: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return random boxes, and the part of the photo in each."""
    boxes_xyxy = patch_boxes(np.array(photo.shape[1::-1]), count, rng)
    return boxes_xyxy, [photo[y0:y1, x0:x1] for x0, y0, x1, y1 in boxes_xyxy]


def disguised(patch: np.ndarray, side_px: int, rng: np.random.Generator) -> np.ndarray:
    """Resize a patch and vary its colours and sharpness. A flip would change where it seems to belong."""
    patch = cv2.resize(patch, (side_px, side_px), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.8:
        planes = torch.from_numpy(patch).permute(2, 0, 1)
        for adjust in (colour.adjust_brightness, colour.adjust_contrast, colour.adjust_saturation):
            planes = adjust(planes, rng.uniform(0.6, 1.4))
        hsv = cv2.cvtColor(planes.permute(1, 2, 0).contiguous().numpy(), cv2.COLOR_RGB2HSV_FULL)
        # Hue is an angle, so the overflow of uint8 is wanted.
        hsv[..., 0] += np.uint8(round(256 * rng.uniform(-0.1, 0.1)) % 256)
        patch = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL)
    if rng.random() < 0.2:
        patch = cv2.cvtColor(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.5:
        patch = cv2.GaussianBlur(patch, (0, 0), rng.uniform(0.1, 2) * side_px / 128)
    return patch


def query_draws(photos: int, settings: DsDetrSettings, rng: np.random.Generator) -> Batch:
    """Draw whether each query is to `keep` its patch, and the `query_rows` of E that the queries take."""
    rows = rng.permutation(settings.queries) if settings.query_shuffle else np.arange(settings.queries)
    keep = rng.random((photos, settings.queries)) >= _QUERY_DROP
    return {"keep": torch.from_numpy(keep), "query_rows": torch.from_numpy(rows)}


@dataclass(frozen=True)
class PatchBatches:
    """Makes batches of photos, `patches` (B, m, side, side, 3), `boxes` (B, m, 4) and `query_draws`."""

    photos: Sequence[np.ndarray]
    settings: DsDetrSettings

    def __call__(self, rng: np.random.Generator) -> Batch:
        return self.of(rng.integers(len(self.photos), size=self.settings.batch_size).tolist(), rng)

    def of(self, indices: Sequence[int], rng: np.random.Generator) -> Batch:
        settings = self.settings
        views = self._views([self.photos[index] for index in indices], rng)
        cuts = [cut_patches(view.photo, settings.patches, rng) for view in views]
        patches = [[disguised(patch, settings.patch_px, rng) for patch in each] for _, each in cuts]
        boxes = [relative_boxes(cut[0], size_wh(view)) for cut, view in zip(cuts, views, strict=True)]
        return {
            **photo_batch(views),
            "patches": torch.from_numpy(np.array(patches)),
            "boxes": torch.stack(boxes),
            **query_draws(len(views), settings, rng),
        }

    def _views(self, photos: Sequence[np.ndarray], rng: np.random.Generator) -> list[Sample]:
        samples = [Sample(photo, np.zeros(photo.shape[:2], np.uint8)) for photo in photos]
        if self.settings.augmentation != "paper":
            return Views(samples, len(samples), self.settings.augmentation).of(samples, rng)[0]
        turned = [Views([sample], 1, "turns")(rng)[0] for sample in samples]
        return [resized(view, rng.choice(np.arange(320, 481, 16)), 600) for view in turned]
