"""Times R-50-FPN training steps in Goshawk and in detectron2, on the CPU.

Each side is a process that makes one update when told to. They take turns, so all meet the same
state of the machine, and none runs while another is timed.
"""

import argparse
import json
import math
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
HEIGHT, CLASSES, ROIS, MOST_POSITIVES = 800, 80, 512, 128

# For each model, detectron2's recipe and ours. FreeAnchor stands beside its RetinaNet.
MODELS = {
    "faster_rcnn": (
        "COCO-Detection/faster_rcnn_R_50_FPN_1x.yaml",
        {"Faster R-CNN": "e2e_faster_rcnn_R_50_FPN_1x.yaml"},
    ),
    "mask_rcnn": (
        "COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_1x.yaml",
        {"Mask R-CNN": "e2e_mask_rcnn_R_50_FPN_1x.yaml"},
    ),
    "retinanet": (
        "COCO-Detection/retinanet_R_50_FPN_1x.yaml",
        {
            "RetinaNet": "retinanet/retinanet_R-50-FPN_1x.yaml",
            "FreeAnchor": "free_anchor_R-50-FPN_1x.yaml",
        },
    ),
}


class Contender:
    """A process that makes a training step for each line that it reads."""

    def __init__(self, name: str, command: Sequence[object], threads: int) -> None:
        self.name = name
        self.seconds: list[float] = []
        counts = {"OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads)}
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | counts,
            text=True,
        )

    def step(self) -> float:
        assert self.process.stdin and self.process.stdout
        print(file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            sys.exit(f"error: {self.name} stopped with status {self.process.wait()}")
        return float(answer)

    def finish(self) -> float:
        """Ends the process, and returns its peak resident memory in GB."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        self.process.communicate()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9


def write_data(folder: Path, width: int, objects: int) -> Path:
    """Writes one image of noise, with ellipses from 24 to 600 pixels wide as its objects."""
    random = np.random.default_rng(0)
    pixels = random.normal(115, 50, (HEIGHT, width, 3)).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(folder / "image.png")
    angles = np.linspace(0, 2 * math.pi, 24, endpoint=False)
    circle = (np.stack([np.cos(angles), np.sin(angles)], axis=1) + 1) / 2
    annotations = []
    for index, side in enumerate(np.geomspace(24, 600, objects)):
        size = np.array([side, side * random.uniform(0.6, 1.2)])
        corner = (np.array([width, HEIGHT]) - size) * random.random(2)
        annotations.append(
            {
                "id": index + 1,
                "image_id": 1,
                "category_id": index % CLASSES + 1,
                "bbox": [*corner.tolist(), *size.tolist()],
                "iscrowd": 0,
                "segmentation": [(corner + circle * size).flatten().tolist()],
            }
        )
    content = {
        "images": [{"id": 1, "file_name": "image.png", "width": width, "height": HEIGHT}],
        "annotations": annotations,
        "categories": [{"id": n, "name": f"class {n}"} for n in range(1, CLASSES + 1)],
    }
    path = folder / "annotations.json"
    path.write_text(json.dumps(content))
    return path


def as_words(settings: Mapping[str, object]) -> list[object]:
    return [word for pair in settings.items() for word in pair]


def start_contenders(
    model: str, data: Path, objects: int, options: argparse.Namespace
) -> list[Contender]:
    """Starts the peer, and then each of our recipes."""
    both = {
        "MODEL.DEVICE": "cpu",
        "SOLVER.IMS_PER_BATCH": 1,
        "SOLVER.BASE_LR": 1e-7,
        "INPUT.MIN_SIZE_TRAIN": (HEIGHT,),
        "INPUT.MAX_SIZE_TRAIN": options.width,
        "MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO": 2,
        "MODEL.ROI_MASK_HEAD.POOLER_SAMPLING_RATIO": 2,
        # Each object's own box is a positive, so this cap is always reached: both sides run their
        # mask head on the same number of RoIs.
        "MODEL.ROI_HEADS.POSITIVE_FRACTION": min(objects, MOST_POSITIVES) / ROIS,
    }
    deviation = [57.375, 57.12, 58.395]  # keeps the features of random weights in range
    ours = {"DATASETS.TRAIN": data, "SOLVER.SCALE_WITH_BATCH": False, "INPUT.PIXEL_STD": deviation}
    theirs = {"MODEL.PIXEL_STD": deviation}
    peer_recipe, recipes = MODELS[model]
    peer = [
        sys.executable,
        "-W",
        "ignore",
        ROOT / "benchmarks" / "detectron2_step.py",
        peer_recipe,
        data,
    ]
    commands = {f"detectron2 {next(iter(recipes))}": [*peer, *as_words(both | theirs)]}
    for name, recipe in recipes.items():
        commands[f"Goshawk {name}"] = [
            options.goshawk,
            ROOT / "configs" / recipe,
            *as_words(both | ours),
        ]
    return [Contender(name, command, options.threads) for name, command in commands.items()]


def compare(model: str, objects: int, options: argparse.Namespace) -> list[str]:
    """Returns a row of the table for the peer and for each of our recipes."""
    with tempfile.TemporaryDirectory() as folder:
        data = write_data(Path(folder), options.width, objects)
        contenders = start_contenders(model, data, objects, options)
        for turn in range(-options.warm_up, options.steps):
            for contender in contenders:
                seconds = contender.step()
                label = "warm-up" if turn < 0 else f"step {turn + 1}"
                print(f"{label}: {contender.name} {seconds:.2f} s", file=sys.stderr)
                if turn >= 0:
                    contender.seconds.append(seconds)

    peer_median = statistics.median(contenders[0].seconds)
    rows = []
    for contender in contenders:
        times = contender.seconds
        median = statistics.median(times)
        rows.append(
            f"| {contender.name} | {objects} | {median:.2f} s "
            f"| {min(times):.2f} to {max(times):.2f} s | {peer_median / median:.2f} "
            f"| {contender.finish():.2f} GB |"
        )
    return rows


def processor_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.split(":")[1].strip()
    return platform.machine()


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--goshawk", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["mask_rcnn", "retinanet"])
    parser.add_argument("--objects", nargs="+", type=int, default=[7], help="objects in the image")
    parser.add_argument(
        "--width", type=int, default=1216, help=f"of the image, which is {HEIGHT} high"
    )
    parser.add_argument("--steps", type=int, default=5, help="timed steps of each side")
    parser.add_argument("--warm-up", type=int, default=2, help="steps before those")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if min(options.steps, options.threads, *options.objects) < 1 or options.width < HEIGHT:
        parser.error(f"counts start at 1, and --width at {HEIGHT}")

    rows = [
        row
        for model in options.models
        for objects in options.objects
        for row in compare(model, objects, options)
    ]
    machine = f"{options.threads} threads of {processor_name()}"
    print(f"\nOne {HEIGHT}x{options.width} image, float32, {machine}\n")
    print("| | Objects | Median step | Range | Speed over the peer's | Peak memory |")
    print("|---|--:|--:|--:|--:|--:|", *rows, sep="\n")


if __name__ == "__main__":
    main()
