"""The whole `leafgauge measure` command with a DS-DETR model, against transformers' DetrForSegmentation.

    python benchmarks/detr_speed.py MODEL PHOTOS

The peer gets the photos at the model's size, and is timed from JPEG to mask logits, start-up left out.
Its weights are random, which doesn't change its speed.
"""

import argparse
import sys
import tempfile
import time

import torch
from timing import run
from transformers import DetrConfig, DetrForSegmentation

import leafgauge
from leafgauge.methods.base import normalised
from leafgauge.photos.find import find_photos
from leafgauge.training.data.working_scale import photo_at_area

PEER_PHOTOS = 12


@torch.inference_mode()
def peer_seconds(sources, photo_px):
    network = DetrForSegmentation(DetrConfig.from_pretrained("facebook/detr-resnet-50")).eval()

    def segment(source):
        network(pixel_values=normalised(torch.tensor(photo_at_area(source.read(), photo_px))[None]))

    segment(sources[0])
    started = time.perf_counter()
    for source in sources:
        segment(source)
    return (time.perf_counter() - started) / len(sources)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("photos")
    options = parser.parse_args()
    sources = find_photos(options.photos)
    with tempfile.TemporaryDirectory() as out:
        arguments = [options.photos, "--model", options.model, "-o", out, "--no-overlays"]
        timed = run([sys.executable, "-m", "leafgauge", "measure", *arguments])
    ours = timed.seconds / len(sources)
    peer = peer_seconds(sources[:PEER_PHOTOS], leafgauge.load_model(options.model).config.scale.photo_px)
    print(f"DetrForSegmentation    {peer:.3f} s/photo")
    print(f"measure --no-overlays  {ours:.3f} s/photo  {peer / ours:.1f}x  {timed.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
