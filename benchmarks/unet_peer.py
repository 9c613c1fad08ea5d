"""The speed peer: a ResNet-18 U-Net, eager, float32, channels last, from JPEG to PNG mask.

    python benchmarks/unet_peer.py PHOTOS SECONDS [onnx]

Prints photos per second, start-up left out. Its weights are random, which doesn't change its speed.
With `onnx`, the same network is exported to the runtime that leafgauge uses.
"""

import io
import itertools
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import segmentation_models_pytorch as smp
import torch

from leafgauge.model_folder.runtime import onnxruntime  # with its telemetry switched off

TILE = 1024


def segment(network, path, target):
    photo = cv2.imread(str(path))
    mask = np.empty(photo.shape[:2], np.uint8)
    for y, x in itertools.product(range(0, photo.shape[0], TILE), range(0, photo.shape[1], TILE)):
        tile = photo[y : y + TILE, x : x + TILE]
        height, width = tile.shape[:2]
        padded = np.pad(tile, ((0, -height % 32), (0, -width % 32), (0, 0)))
        logits = network(torch.from_numpy(padded)[None].permute(0, 3, 1, 2).float() / 255)
        mask[y : y + TILE, x : x + TILE] = logits[0].max(0).indices[:height, :width].numpy()
    cv2.imwrite(str(target), mask)


def exported(network):
    graph, free = io.BytesIO(), {"pixels": {2: "height", 3: "width"}}
    example = (torch.zeros(1, 3, 256, 256),)
    torch.onnx.export(network, example, graph, dynamo=False, input_names=["pixels"], dynamic_axes=free)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cv2.getNumberOfCPUs()
    session = onnxruntime.InferenceSession(graph.getvalue(), options, providers=["CPUExecutionProvider"])
    return lambda pixels: torch.from_numpy(session.run(None, {"pixels": pixels.contiguous().numpy()})[0])


@torch.no_grad()
def main(photos, seconds, in_onnx):
    network = (
        smp.Unet("resnet18", encoder_weights=None, classes=6).eval().to(memory_format=torch.channels_last)
    )
    network = exported(network) if in_onnx else network
    network(torch.zeros(1, 3, 256, 256))
    with tempfile.TemporaryDirectory() as out:
        done, started = 0, time.perf_counter()
        for path in sorted(photos.iterdir()):
            segment(network, path, Path(out) / f"{path.stem}.png")
            done += 1
            if time.perf_counter() - started > seconds:
                break
        print(done / (time.perf_counter() - started))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3:] == ["onnx"])
