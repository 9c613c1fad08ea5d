"""Draws the worked example of docs/teach.md, by really teaching `general` on a drawn leaf.

python recipes/teach_picture.py
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

import leafgauge
from leafgauge.core.classes import UNMARKED
from leafgauge.core.files import write_json
from leafgauge.photos.drawn import draw_leaf

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "pictures" / "teach.png"
CLASSES = ("background", "leaf", "chlorosis", "necrosis")
COLOURS = {"leaf": "#ffffff", "chlorosis": "#00b8ff", "necrosis": "#ff2fb3", "lesion": "#ff7a00"}


def dabs_on(photo, truth, rng):
    """Mark four dabs for each class, where a person would be sure of it."""
    lightness, _, yellowness = cv2.split(cv2.cvtColor(photo, cv2.COLOR_RGB2Lab))
    is_yellow = (truth > 0) & (yellowness > np.quantile(yellowness[truth > 0], 0.93))
    places = {1: (truth == 1) & ~is_yellow, 2: is_yellow, 3: (truth > 1) & (lightness < 95)}
    marks = np.full(truth.shape, UNMARKED, np.uint8)
    for value, place in places.items():
        sure = cv2.erode(place.view(np.uint8), np.ones((21, 21) if value == 1 else (5, 5)))
        for y, x in rng.choice(np.argwhere(sure), 4):
            cv2.circle(marks, (int(x), int(y)), 3, value, -1)
    return marks


def show(axes, title, photo, class_map, names, opacity):
    shown = photo / 255
    for value, name in enumerate(names):
        if name in COLOURS and (opacity == 1 or name != "leaf"):
            shown[class_map == value] += opacity * (to_rgb(COLOURS[name]) - shown[class_map == value])
    axes.imshow(shown[20:-20, 70:-70])
    axes.set_title(title, fontsize=10)
    axes.axis("off")


rng = np.random.default_rng(4)
(photo, truth), (other, _) = (draw_leaf(rng, size=512, disease="early_blight", lesions=6) for _ in range(2))
marks = dabs_on(photo, truth, rng)
with tempfile.TemporaryDirectory() as name:
    for part, image in (("images", photo), ("masks", marks)):
        Path(name, "set", part).mkdir(parents=True)
        Image.fromarray(image).save(Path(name, "set", part, "leaf.png"))
    write_json(Path(name, "set", "classes.json"), dict(enumerate(CLASSES)))
    taught = leafgauge.teach(Path(name, "set"), Path(name, "model"))
    general, figure = leafgauge.load_model("general"), Figure(figsize=(10, 3.7), layout="constrained")
    panels = (
        ("1. What general marks", photo, general.predict(photo).class_map, general.classes.names, 0.6),
        ("2. Twelve dabs", photo, marks, CLASSES, 1),
        ("3. The photo follows", photo, taught.predict(photo).class_map, CLASSES, 0.6),
        ("4. So does another", other, taught.predict(other).class_map, CLASSES, 0.6),
    )
    for axes, panel in zip(figure.subplots(1, 4), panels, strict=True):
        show(axes, *panel)
legend = [Patch(facecolor=colour, edgecolor="grey", label=name) for name, colour in COLOURS.items()]
figure.legend(handles=legend, loc="outside lower center", ncols=4, frameon=False)
figure.savefig(PICTURE, dpi=100, bbox_inches="tight")
Image.open(PICTURE).convert("RGB").quantize(255, Image.Quantize.FASTOCTREE).save(PICTURE, optimize=True)
