"""Times loading a generated COCO file in Goshawk and in pycocotools.

The file has the counts, fields and field order of instances_train2017.json, and about its size.
Each load is a process of its own, and the two sides take turns.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

IMAGES, OBJECTS, CLASSES, WIDTH, HEIGHT = 118_000, 860_000, 80, 640, 480


def write_file(path: Path, images: int, objects: int) -> None:
    """Objects are ellipses of 6 to 48 points, in no order of image."""
    random = np.random.default_rng(0)
    records = [
        {
            "license": 1,
            "file_name": f"{n:012}.jpg",
            "coco_url": f"http://images.example.org/train2017/{n:012}.jpg",
            "height": HEIGHT,
            "width": WIDTH,
            "date_captured": "2013-11-14 11:18:45",
            "flickr_url": f"http://photos.example.org/8186/{n:010}_4e93147345_z.jpg",
            "id": n,
        }
        for n in random.permutation(images).tolist()
    ]
    circles = [
        np.exp(2j * np.pi * np.arange(n) / n).view(float).reshape(n, 2) for n in range(6, 49)
    ]
    with path.open("w") as file:
        file.write(f'{{"info": {{}},"images": {json.dumps(records)},"annotations": [')
        for n in range(objects):
            size = (random.uniform(0.02, 0.5, 2) * (WIDTH, HEIGHT)).round(2)
            corner = (random.random(2) * ((WIDTH, HEIGHT) - size)).round(2)
            points = corner + (circles[n % len(circles)] + 1) / 2 * size
            annotation = {
                "segmentation": [points.round(2).flatten().tolist()],
                "area": size.prod() * np.pi / 4,
                "iscrowd": 0,
                "image_id": int(random.integers(images)),
                "bbox": [*corner.tolist(), *size.tolist()],
                "category_id": n % CLASSES + 1,
                "id": n + 1,
            }
            file.write(("," if n else "") + json.dumps(annotation, separators=(",", ": ")))
        categories = [{"id": n, "name": f"class {n}"} for n in range(1, CLASSES + 1)]
        file.write(f'],"categories": {json.dumps(categories)}}}')


def load(command: list[str], objects: int) -> tuple[float, float]:
    """Seconds and peak GB. The shell forks, so that the peak is not inherited from this process."""
    words = ["sh", "-c", '"$@"; exit', "sh", *command]
    seconds, loaded, kilobytes = subprocess.check_output(words, text=True).split()
    if int(loaded) != objects:
        sys.exit(f"error: {command[0]} loaded {loaded} of {objects} objects")
    return float(seconds), int(kilobytes) * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--goshawk", required=True, help="the load_annotations program")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    commands = {
        "pycocotools": [sys.executable, str(Path(__file__).with_name("pycocotools_load.py"))],
        "Goshawk": [options.goshawk],
    }
    print("| | Objects | File | Median load | Range | Peak memory |\n|---|--:|--:|--:|--:|--:|")
    for divisor in (10, 1):
        objects = OBJECTS // divisor
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "instances.json"
            write_file(path, IMAGES // divisor, objects)
            runs: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
            for _ in range(options.runs):
                for name, command in commands.items():
                    runs[name].append(load([*command, str(path)], objects))
            for name, measured in runs.items():
                seconds, memory = zip(*measured, strict=True)
                print(
                    f"| {name} | {objects:,} | {path.stat().st_size / 1e6:.0f} MB"
                    f" | {statistics.median(seconds):.2f} s"
                    f" | {min(seconds):.2f} to {max(seconds):.2f} s | {max(memory):.2f} GB |"
                )


if __name__ == "__main__":
    main()
