"""Label files in each outline format, for the photos of `labelled_sets`."""

import numpy as np
from labelled_sets import COLOURS, leaf_map, rectangle, save
from PIL import Image

# The leaf and the spot of leaf_map(10): left, top, right and bottom edges. The lesion comes first.
BOXES = [("early_blight", 40, 20, 90, 30), ("leaf", 20, 10, 120, 110)]
NAMES = ["leaf", "early_blight"]


def photo(path):
    return save(path, COLOURS[leaf_map(10)])


def scene(seed, size_wh=(160, 128)):
    """A photo that is like no other."""
    cells = np.random.default_rng(seed).integers(40, 200, (12, 12, 3), np.uint8)
    return Image.fromarray(cells).resize(size_wh, Image.Resampling.BICUBIC)


def coco(boxes_by_file, size_wh=(160, 128)):
    annotations = [
        {"image_id": number, "category_id": 5 * NAMES.index(label), "segmentation": rectangle(*box)}
        for number, boxes in enumerate(boxes_by_file.values())
        for label, *box in boxes
    ]
    size = {"width": size_wh[0], "height": size_wh[1]}
    return {
        "images": [{"id": number, "file_name": name, **size} for number, name in enumerate(boxes_by_file)],
        "annotations": annotations,
        "categories": [{"id": 5 * number, "name": name} for number, name in enumerate(NAMES)],
    }


def labelme(boxes=BOXES, size_wh=(160, 128), **more):
    shapes = [
        {"label": label, "shape_type": "rectangle", "points": [[x0, y0], [x1 - 1, y1 - 1]]}
        for label, x0, y0, x1, y1 in boxes
    ]
    return {"shapes": shapes, "imageWidth": size_wh[0], "imageHeight": size_wh[1], **more}


def yolo(boxes=BOXES):
    corners = (np.reshape(rectangle(x0, y0, x1 - 1, y1 - 1), (4, 2)) for _, x0, y0, x1, y1 in boxes)
    return "".join(
        f"{NAMES.index(box[0])} {' '.join(map(str, (points / (160, 128)).ravel()))}\n"
        for box, points in zip(boxes, corners, strict=True)
    )


def cvat(shapes_by_file):
    images = (
        f'<image name="{n}" width="160" height="128">{xml}</image>' for n, xml in shapes_by_file.items()
    )
    return f"<annotations>{''.join(images)}</annotations>"


def cvat_boxes(boxes=BOXES):
    return "".join('<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'.format(*box) for box in boxes)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def write_labels(folder, kind, boxes_by_stem):
    """Each format in its usual layout. Returns the first label file."""
    files = {f"{stem}.png": boxes for stem, boxes in boxes_by_stem.items()}
    for name in files:
        photo(folder / "images" / name)
    if kind == "coco":
        return save(folder / "annotations.json", coco(files))
    if kind == "cvat":
        return write(folder / "annotations.xml", cvat({name: cvat_boxes(b) for name, b in files.items()}))
    if kind == "yolo":
        write(folder / "data.yaml", f"names: {NAMES}")
        paths = [write(folder / f"labels/{stem}.txt", yolo(boxes)) for stem, boxes in boxes_by_stem.items()]
    else:
        paths = [
            save(folder / f"images/{stem}.json", labelme(boxes)) for stem, boxes in boxes_by_stem.items()
        ]
    return paths[0]
