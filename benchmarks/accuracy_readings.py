"""For accuracy.py: a row for each real photo, with the reference beside what was measured."""

import cv2
import numpy as np
import pandas as pd
from held_out import is_held_out, split_scans
from PIL import Image

import leafgauge
from leafgauge.inference.cores import map_photos
from leafgauge.labels.dataset import read_dataset
from leafgauge.measuring.flags import doubts
from leafgauge.photos.decode import read_photo

COMPARED = ["leaves", "leaf_px", "severity_pct", "eaten_pct"]
LARGE_SHARE, MATCHED_IOU = 0.1, 0.75
CHANGES = {
    "3 px crop": lambda photo: photo[3:, 3:],
    "mirror": lambda photo: photo[:, ::-1],
    "quarter turn": np.rot90,
    "warm": lambda photo: tinted(photo, (1.2, 1, 0.8)),
    "cool": lambda photo: tinted(photo, (0.8, 1, 1.2)),
}


def tinted(photo, gains):
    return cv2.transform(photo, np.diag(gains))


def outline_ious(outlines, prediction):
    """For each large outline, its IoU with the leaf that fits it best."""
    leaves = prediction.leaf_map
    if leaves is None:
        leaves = cv2.connectedComponents(np.uint8(prediction.class_map > 0), connectivity=8)[1]
    areas, ious = np.bincount(leaves.ravel()), []
    for number, area in enumerate(np.bincount(outlines.ravel())):
        if number and area >= LARGE_SHARE * outlines.size:
            both = np.bincount(leaves[outlines == number], minlength=len(areas))
            ious.append(float((both / (area + areas - both))[1:].max(initial=0)))
    return ious


def against_mask(labelled, results):
    truth, first_disease = labelled.class_map(), labelled.legend.classes.first_disease
    mask = results.mask()
    pairs, row = {"lesion": (truth >= first_disease, mask >= results.classes.first_disease)}, {}
    if labelled.legend.classes.has_leaf:
        pairs["leaf"] = truth > 0, mask > 0
        leaf_px, lesion_px = (np.count_nonzero(pairs[kind][0]) for kind in ("leaf", "lesion"))
        row = {"true_leaves": 1, "true_leaf_px": leaf_px, "true_severity_pct": 100 * lesion_px / leaf_px}
    for kind, (true, found) in pairs.items():
        row[f"{kind}_both_px"] = np.count_nonzero(true & found)
        row[f"{kind}_either_px"] = np.count_nonzero(true | found)
    return row


class Reader:
    """Measures each set once, however many tables use it."""

    def __init__(self, data, model, overlays=None, workers=None):
        self.data, self.model, self.overlays, self.workers = data, model, overlays, workers
        self.frames = {}

    def scans(self, name):
        folder = self.data / "scans" / name
        trained, held_out = split_scans(folder)
        masks = {one.name: one for one in read_dataset(folder).photos} if (folder / "masks").is_dir() else {}
        known = {}
        if (table := folder / "reference.csv").exists():
            renamed = {column: f"true_{column}" for column in COMPARED}
            known = pd.read_csv(table, index_col="photo").rename(columns=renamed).to_dict("index")

        def rows(path):
            row = self.row(path, f"scans-{name}", masks.get(path.name))
            return [row | known.get(path.name, {}) | {"held_out": path in held_out}]

        return self.frame(f"scans-{name}", rows, sorted(trained + held_out))

    def labelled(self, name):
        photos = read_dataset(self.data / name).val
        return self.frame(name, lambda one: [self.row(one.photo_path, name, one)], photos)

    def changed(self, name):
        """A row for each photo and change, with the unchanged photo's numbers as the reference."""
        originals = self.labelled(name).set_index("photo")

        def rows(one):
            photo, original = one.photo(), originals.loc[one.photo_path.name]
            known = {f"true_{column}": original[column] for column in COMPARED}
            known["photo"] = one.photo_path.name
            return [
                self.row(np.ascontiguousarray(change(photo))) | known | {"change": label}
                for label, change in CHANGES.items()
            ]

        return self.frame(f"steadiness-{name}", rows, read_dataset(self.data / name).val)

    def leaflets(self):
        folder = self.data / "leaflets" / "val"

        def rows(path):
            if self.overlays:
                self.row(path, "leaflets")
            outlines = np.asarray(Image.open(folder / "leaves" / f"{path.stem}.png"))
            ious = outline_ious(outlines, self.model.predict(read_photo(path)))
            matched = sum(iou >= MATCHED_IOU for iou in ious)
            listed = " ".join(f"{iou:.2f}" for iou in ious)
            return [{"photo": path.name, "outlines": len(ious), "matched": matched, "ious": listed}]

        return self.frame("leaflets", rows, sorted((folder / "images").iterdir()))

    def unlabelled(self):
        def rows(path):
            kind = path.parent.name
            return [self.row(path, f"unlabelled/{kind}") | {"folder": kind, "held_out": is_held_out(path)}]

        paths = sorted(self.data.glob("unlabelled/*/*"))
        return self.frame("unlabelled", rows, [p for p in paths if is_held_out(p) or p.match("no_leaf/*")])

    def row(self, photo, folder=None, labelled=None):
        results = leafgauge.measure(photo, self.model, workers=1)
        found = results[0]
        if found.status == "error":
            raise leafgauge.LeafgaugeError(found.message)
        if self.overlays and folder:
            (self.overlays / folder).mkdir(parents=True, exist_ok=True)
            results.overlay().save(self.overlays / folder / f"{photo.stem}.jpg", quality=90)
        leaf_px, hole_px = found.leaf_px or 0, found.hole_px or 0
        eaten_pct = 100 * hole_px / (leaf_px + hole_px) if leaf_px else np.nan
        severity_pct = found.severity_pct if leaf_px else np.nan
        row = {"photo": found.photo, "verdict": found.disease or found.grade or found.status}
        for column, value in zip(
            COMPARED, (found.leaves or 0, leaf_px, severity_pct, eaten_pct), strict=True
        ):
            row |= {f"true_{column}": np.nan, column: value}
        row |= {"flags": " ".join(found.flags), "flagged": bool(doubts(found.flags))}
        return row | (against_mask(labelled, results) if labelled else {})

    def frame(self, name, rows, photos):
        if name not in self.frames:
            made = map_photos(lambda _, photo: rows(photo), photos, self.model, workers=self.workers)
            self.frames[name] = pd.DataFrame([row for some in made for row in some])
            if self.overlays:
                self.overlays.mkdir(parents=True, exist_ok=True)
                self.frames[name].round(2).to_csv(self.overlays / f"{name}.csv", index=False)
        return self.frames[name]
