"""The whole `leafgauge measure` command against a ResNet-18 U-Net in PyTorch, on the same cores.

    pip install ".[bench]"
    python benchmarks/measure_speed.py [--photos FOLDER] [--count 3000] [--long-side 256] [--model M] [--rdm]

Without --photos it draws its own leaves. Run it on an otherwise idle Linux or macOS machine.
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from timing import run

import leafgauge
from leafgauge.photos.decode import read_photo
from leafgauge.photos.drawn import draw_leaf
from leafgauge.photos.find import find_photos

LEAFGAUGE = [sys.executable, "-m", "leafgauge"]
DISTINCT_DRAWINGS = 60
CORES = cv2.getNumberOfCPUs()


def originals(folder):
    if folder:
        sources = find_photos(folder)
        return (sources[index].read() for index in np.random.default_rng(0).permutation(len(sources)))
    rng, diseases = np.random.default_rng(0), itertools.cycle(["early_blight", "late_blight", None])
    return (draw_leaf(rng, disease=next(diseases))[0] for _ in range(DISTINCT_DRAWINGS))


def write_photos(folder, photos, count, long_side):
    folder.mkdir()
    for number, photo in zip(range(count), itertools.cycle(photos), strict=False):
        image = Image.fromarray(photo)
        size = [round(side * long_side / max(image.size)) for side in image.size]
        image.resize(size).save(folder / f"{number:05}.jpg", quality=90)


def print_rate(label, rate, peer_rate, timed):
    print(f"{label:<32}{rate:9.4g} photos/s{rate / peer_rate:8.3g}x{timed.peak_mb:7.0f} MB", flush=True)


def network_seconds(name, photos):
    """For a photo, on one core."""
    model, spent = leafgauge.load_model(name, threads=1), []

    def timed(runner):
        def call(*inputs):
            started = time.perf_counter()
            outputs = runner(*inputs)
            spent.append(time.perf_counter() - started)
            return outputs

        return call

    model.runners.update({contract: timed(runner) for contract, runner in model.runners.items()})
    paths = sorted(photos.iterdir())
    paths = paths[: max(3, len(paths) // 20)]
    for path in paths:
        model.predict(read_photo(path))
    return sum(spent) / len(paths)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--photos", type=Path, help="repeated or cut down to --count")
    parser.add_argument("--count", type=int, default=3000)
    parser.add_argument("--long-side", type=int, default=256)
    parser.add_argument("--model", default="general")
    parser.add_argument(
        "--rdm", action="store_true", help="also time RDM's paper preset, which takes minutes"
    )
    parser.add_argument("--peer-seconds", type=float, default=20, help="the peer's rate is steady by then")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        photos = work / "photos"
        write_photos(photos, originals(options.photos), options.count, options.long_side)
        measure = [*LEAFGAUGE, "measure", "--model", options.model]

        print(f"{options.count} photos of {options.long_side} px, model {options.model}")
        peers = {"U-Net": ["unet_peer.py"], "U-Net in ONNX Runtime": ["unet_peer.py", "onnx"]}
        peers |= {"RDM, paper preset": ["rdm_pipeline.py"]} if options.rdm else {}
        peer_rate = None
        for label, (script, *rest) in peers.items():
            timed = run(
                [sys.executable, Path(__file__).with_name(script), photos, options.peer_seconds, *rest]
            )
            peer_rate = peer_rate or float(timed.output)
            print_rate(label, float(timed.output), peer_rate, timed)
        in_python = f"import leafgauge, sys; leafgauge.measure(sys.argv[1], {options.model!r}).to_pandas()"
        ours = {
            "measure --no-overlays": [*measure, photos, "-o", work / "plain", "--no-overlays"],
            "measure": [*measure, photos, "-o", work / "full"],
            "leafgauge.measure() in Python": [sys.executable, "-c", in_python, photos],
        }
        for label, command in ours.items():
            timed = run(command)
            print_rate(label, options.count / timed.seconds, peer_rate, timed)
            if label == "measure --no-overlays":
                share = network_seconds(options.model, photos) * options.count / CORES / timed.seconds
                print(f"{'  of which the network':<32}{share:9.0%}")
        starts = {
            "--help": [*LEAFGAUGE, "--help"],
            "one photo, from a cold start": [*measure, photos / "00000.jpg", "-o", work / "one"],
        }
        for label, command in starts.items():
            print(f"{label:<32}{statistics.median(run(command).seconds for _ in range(5)):9.2f} s")


if __name__ == "__main__":
    main()
