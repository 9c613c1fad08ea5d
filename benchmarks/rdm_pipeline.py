"""RDM's `paper` preset as a speed peer: eager, float32, channels last, from JPEG to PNG mask.

    python benchmarks/rdm_pipeline.py PHOTOS SECONDS

Prints photos per second, start-up left out. Its weights are random, so it is not the classifier that decides
how many tiles are segmented: the share is that which the paper's classifier accepted of NWRD's test tiles.
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch

from leafgauge.core.classes import Classes
from leafgauge.inference.stands.tile_grid import cut, grid_shape, in_groups, paste
from leafgauge.methods.rdm.method import Rdm
from leafgauge.methods.rdm.settings import RdmSettings

ACCEPTED_SHARE = (538 + 74) / 3508


def build():
    network = Rdm(Classes(("unlabelled", "rust")), RdmSettings.resolve({"preset": "paper"}))
    return network.eval().to(memory_format=torch.channels_last)


@torch.inference_mode()
def segment(network, path, target, accepted_share=ACCEPTED_SHARE):
    photo, settings = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB), network.settings
    places = np.argwhere(np.ones(grid_shape(photo.shape, settings.tile)))

    def tiles(some):
        return torch.from_numpy(np.stack([cut(photo, row, column, settings.tile) for row, column in some]))

    rust = torch.cat(
        [network.classifier(tiles(some))[:, 1] for some in in_groups(places, settings.batch_size)]
    )
    accepted = np.sort(rust.topk(round(accepted_share * len(places))).indices.numpy())
    mask = np.zeros(photo.shape[:2], np.uint8)
    for group in in_groups(places[accepted], settings.group_size):
        for (row, column), logits in zip(group, network.segmenter(tiles(group))[0], strict=True):
            paste(mask, row, column, logits.numpy() > 0)
    cv2.imwrite(str(target), mask)


@torch.inference_mode()
def main(photos, seconds):
    network = build()
    for stage in (network.classifier, network.segmenter):
        stage(torch.zeros(1, network.settings.tile, network.settings.tile, 3, dtype=torch.uint8))
    with tempfile.TemporaryDirectory() as out:
        paths, done, started = sorted(photos.iterdir()), 0, time.perf_counter()
        while done < len(paths) and (not done or time.perf_counter() - started < seconds):
            segment(network, paths[done], Path(out) / "mask.png")
            done += 1
        print(done / (time.perf_counter() - started))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
