"""Times a Mask R-CNN R-50-FPN training step in Goshawk and in detectron2, on the CPU.

Each side is a process that makes one update when told to. They take turns, so both meet the same
state of the machine, and neither runs while the other is timed.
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
HEIGHT, WIDTH, CLASSES, ROIS = 800, 1216, 80, 512
WARM_UP_STEPS = 2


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


def write_data(folder: Path, objects: int) -> Path:
    """Writes one image of noise, with ellipses from 24 to 600 pixels wide as its objects."""
    random = np.random.default_rng(0)
    pixels = random.normal(115, 50, (HEIGHT, WIDTH, 3)).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(folder / "image.png")
    angles = np.linspace(0, 2 * math.pi, 24, endpoint=False)
    circle = (np.stack([np.cos(angles), np.sin(angles)], axis=1) + 1) / 2
    annotations = []
    for index, side in enumerate(np.geomspace(24, 600, objects)):
        size = np.array([side, side * random.uniform(0.6, 1.2)])
        corner = (np.array([WIDTH, HEIGHT]) - size) * random.random(2)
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
        "images": [{"id": 1, "file_name": "image.png", "width": WIDTH, "height": HEIGHT}],
        "annotations": annotations,
        "categories": [{"id": n, "name": f"class {n}"} for n in range(1, CLASSES + 1)],
    }
    path = folder / "annotations.json"
    path.write_text(json.dumps(content))
    return path


def as_words(settings: Mapping[str, object]) -> list[object]:
    return [word for pair in settings.items() for word in pair]


def start_contenders(goshawk: Path, data: Path, objects: int, threads: int) -> list[Contender]:
    both = {
        "MODEL.DEVICE": "cpu",
        "SOLVER.IMS_PER_BATCH": 1,
        "SOLVER.BASE_LR": 1e-7,
        "INPUT.MIN_SIZE_TRAIN": (HEIGHT,),
        "MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO": 2,
        "MODEL.ROI_MASK_HEAD.POOLER_SAMPLING_RATIO": 2,
        # Each object's own box is a positive, so this cap is always reached: both sides run their
        # mask head on exactly as many RoIs as there are objects.
        "MODEL.ROI_HEADS.POSITIVE_FRACTION": objects / ROIS,
    }
    deviation = [57.375, 57.12, 58.395]  # keeps the features of random weights in range
    ours = {"DATASETS.TRAIN": data, "SOLVER.SCALE_WITH_BATCH": False, "INPUT.PIXEL_STD": deviation}
    theirs = {"MODEL.PIXEL_STD": deviation}
    recipe = ROOT / "configs" / "e2e_mask_rcnn_R_50_FPN_1x.yaml"
    peer = [sys.executable, "-W", "ignore", ROOT / "benchmarks" / "detectron2_step.py", data]
    return [
        Contender("Goshawk", [goshawk, recipe, *as_words(both | ours)], threads),
        Contender("detectron2", [*peer, *as_words(both | theirs)], threads),
    ]


def processor_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.split(":")[1].strip()
    return platform.machine()


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--goshawk", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--steps", type=int, default=7, help="timed steps of each side")
    parser.add_argument("--objects", type=int, default=7, help="objects, and so mask RoIs")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    if min(arguments.steps, arguments.objects, arguments.threads) < 1 or arguments.objects > ROIS:
        parser.error(f"counts start at 1, and --objects ends at {ROIS}")

    with tempfile.TemporaryDirectory() as folder:
        data = write_data(Path(folder), arguments.objects)
        contenders = start_contenders(arguments.goshawk, data, arguments.objects, arguments.threads)
        for turn in range(-WARM_UP_STEPS, arguments.steps):
            for contender in contenders:
                seconds = contender.step()
                label = "warm-up" if turn < 0 else f"step {turn + 1}"
                print(f"{label}: {contender.name} {seconds:.2f} s", file=sys.stderr)
                if turn >= 0:
                    contender.seconds.append(seconds)

    print(
        f"\nMask R-CNN R-50-FPN, one {HEIGHT}x{WIDTH} image with {arguments.objects} objects, "
        f"float32, {arguments.threads} threads of {processor_name()}\n"
    )
    print("| | Median step | Fastest | Slowest | Peak memory |\n|---|--:|--:|--:|--:|")
    medians = [statistics.median(contender.seconds) for contender in contenders]
    peaks = [contender.finish() for contender in contenders]
    for contender, median, peak in zip(contenders, medians, peaks, strict=True):
        times = (median, min(contender.seconds), max(contender.seconds))
        print(f"| {contender.name} | {' | '.join(f'{t:.2f} s' for t in times)} | {peak:.2f} GB |")
    print(
        f"\nGoshawk has {medians[1] / medians[0]:.2f} times the speed, "
        f"in {peaks[0] / peaks[1]:.2f} of the memory."
    )


if __name__ == "__main__":
    main()
