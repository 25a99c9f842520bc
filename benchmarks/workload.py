"""The images that the models are timed on: COCO's, or noise where those are not at hand.

They are stored at half the size of the network's input, which is about COCO's own size.
"""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
from contest import SHARED_DATA
from numpy.typing import NDArray
from PIL import Image, ImageDraw

HEIGHT, CLASSES, ROIS, MOST_POSITIVES, DETECTIONS, IMAGES = 800, 80, 512, 128, 100, 5
POSITIVES = 16  # of each image in a fine-tuning step. With as many objects, there are never fewer
COCO = SHARED_DATA / "coco100"

Outline: TypeAlias = NDArray[np.float64]  # [points, 2], as fractions of the image's sides
Scene = tuple[Image.Image, list[Outline]]


def coco_scenes() -> Iterator[Scene]:
    """Those that are wider than high, and have several objects."""
    content = json.loads((COCO / "annotations" / "instances_train2017.json").read_text())
    for image in sorted(content["images"], key=lambda image: image["id"]):
        outlines = [
            np.reshape(max(each["segmentation"], key=len), (-1, 2))
            / (image["width"], image["height"])
            for each in content["annotations"]
            if each["image_id"] == image["id"] and not each["iscrowd"] and each["area"] > 100
        ]
        if image["width"] > image["height"] and len(outlines) >= 7:
            yield Image.open(COCO / "train2017" / image["file_name"]).convert("RGB"), outlines


def noise_scenes() -> Iterator[Scene]:
    """With ellipses of many sizes."""
    random = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = (np.stack([np.cos(angles), np.sin(angles)], axis=1) + 1) / 2
    while True:
        pixels = random.normal(115, 50, (480, 640, 3)).clip(0, 255).astype(np.uint8)
        sides = np.geomspace(0.03, 0.6, 7)
        yield Image.fromarray(pixels), [(1 - s) * random.random(2) + s * circle for s in sides]


def describe_images() -> str:
    return f"{IMAGES} {'COCO images' if COCO.is_dir() else 'images of noise'}"


def write_data(path: Path, width: int, objects: int, chosen: slice = slice(IMAGES)) -> Path:
    """Writes a COCO file and its images. Each one's objects are cut or repeated to `objects`."""
    size = (width // 2, HEIGHT // 2)
    scenes = list(itertools.islice(coco_scenes() if COCO.is_dir() else noise_scenes(), IMAGES))
    images: list[object] = []
    annotations: list[object] = []
    for number, (picture, outlines) in list(enumerate(scenes, 1))[chosen]:
        name = f"{number}.jpg"
        picture.resize(size).save(path.with_name(name), quality=92)
        images.append({"id": number, "file_name": name, "width": size[0], "height": size[1]})
        for outline in itertools.islice(itertools.cycle(outlines), objects):
            points = outline * size
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": len(annotations) % CLASSES + 1,
                    "bbox": [*points.min(0).tolist(), *np.ptp(points, 0).tolist()],
                    "iscrowd": 0,
                    "segmentation": [points.flatten().tolist()],
                }
            )
    categories = [{"id": n, "name": f"class {n}"} for n in range(1, CLASSES + 1)]
    path.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    return path


def write_label_maps(folder: Path, side: int) -> tuple[Path, Path, Path]:
    """Two square images, with a class in each outline and one around them. Gives their list, and
    the same as arrays: the normalised images, and the labels."""
    pictures, maps, lines = [], [], []
    scenes = itertools.islice(coco_scenes() if COCO.is_dir() else noise_scenes(), 2)
    for number, (picture, outlines) in enumerate(scenes):
        pictures.append(picture.resize((side, side)))
        maps.append(Image.new("L", (side, side)))
        for label, outline in enumerate(outlines, 1):
            ImageDraw.Draw(maps[-1]).polygon((outline * side).flatten().tolist(), fill=label)
        pictures[-1].save(folder / f"square_{number}.png")
        maps[-1].save(folder / f"labels_{number}.png")
        lines.append(f"square_{number}.png,labels_{number}.png\n")
    files = folder / "pairs.txt", folder / "images.npy", folder / "labels.npy"
    files[0].write_text("".join(lines))
    inputs = (np.stack(pictures).transpose(0, 3, 1, 2) / 255 - 0.45) / 0.27
    np.save(files[1], np.ascontiguousarray(inputs, np.float32))
    np.save(files[2], np.stack(maps).astype(np.int64))
    return files
