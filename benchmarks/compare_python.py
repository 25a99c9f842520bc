"""Times Model.predict on an array beside Predictor::predict, built alike, on the same pixels."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from contest import KEEP_FREED_MEMORY, ROOT, Contender, python_script, take_turns
from PIL import Image

import goshawk

SHAPES = ROOT / "tests" / "fixtures" / "reference" / "shapes"
WIDTH, HEIGHT = 640, 480
THRESHOLD = 0


def answer_turns(weights: str, pixels: str) -> None:
    model = goshawk.load(weights)
    image = np.fromfile(pixels, np.uint8).reshape(HEIGHT, WIDTH, 3)
    for _ in sys.stdin:
        start = time.perf_counter()
        found = model.predict(image, THRESHOLD)
        print(time.perf_counter() - start, len(found), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench python", description=__doc__)
    parser.add_argument("program", help=argparse.SUPPRESS)
    parser.add_argument("--recipe", default="finetune/faster_rcnn_R_18.yaml")
    parser.add_argument("--calls", type=int, default=60)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--tuned", action="store_true", help="have malloc keep freed memory")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"MODEL.WEIGHT": "", "SOLVER.MAX_ITER": 1, "DATASETS.VAL_FRACTION": 0}
        settings["INPUT.PIXEL_STD"] = [57.375, 57.12, 58.395]  # keeps random features in range
        run = goshawk.train(options.recipe, SHAPES / "val.json", f"{scratch}/run", settings)
        pixels = Path(scratch, "image.rgb")
        with Image.open(SHAPES / "images" / "11.png") as image:
            pixels.write_bytes(image.convert("RGB").resize((WIDTH, HEIGHT)).tobytes())
        commands: dict[str, list[object]] = {
            "C++": [options.program, run.folder, THRESHOLD, 0, pixels, WIDTH, HEIGHT],
            "Python": [*python_script("compare_python.py"), "--turns", run.folder, pixels],
        }
        malloc = KEEP_FREED_MEMORY if options.tuned else None
        sides = [Contender(name, c, options.threads, malloc) for name, c in commands.items()]
        answers = take_turns(sides, warm_up=5, turns=options.calls)
        for side in sides:
            side.finish()
    medians = {}
    for name, turns in answers.items():
        low, medians[name], high = statistics.quantiles(1000 * turn[0] for turn in turns)
        print(
            f"{name}: {medians[name]:.1f} ms ({low:.1f}-{high:.1f}), {turns[0][1]:.0f} detections"
        )
    print(f"Python costs {medians['Python'] / medians['C++'] - 1:+.1%}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--turns"]:
        answer_turns(*sys.argv[2:])
    else:
        main()
