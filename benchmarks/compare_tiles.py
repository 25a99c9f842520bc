"""Times tiled prediction with masks on an image, and on one with ten times its pixels."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from contest import Contender, as_words, processor_name, summary
from PIL import Image
from workload import write_data

TILE, SIDE = 384, 1920


def train_briefly(train_net: Path, data: Path) -> Path:
    """An untrained model fills its 100 detections in each tile, which is the worst case."""
    settings = {
        "DATASETS.TRAIN": data,
        "DATASETS.VAL_FRACTION": 0,
        "INPUT.MIN_SIZE_TEST": TILE,
        "MODEL.ROI_HEADS.SCORE_THRESH": 0,
        "SOLVER.MAX_ITER": 1,
        "OUTPUT_DIR": data.with_name("run"),
    }
    words = [train_net, "--config-file", "finetune/mask_rcnn_R_18.yaml", *as_words(settings)]
    subprocess.run([str(word) for word in words], check=True, capture_output=True)
    return data.with_name("run")


def write_collage(photo: Path, side: int) -> Path:
    collage, part = Image.new("RGB", (side, side)), Image.open(photo)
    for y in range(0, side, part.height):
        for x in range(0, side, part.width):
            collage.paste(part, (x, y))
    collage.save(file := photo.with_name(f"{side}.jpg"))
    return file


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench tiles", description=__doc__)
    parser.add_argument("--goshawk", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    print(f"Tiles of {TILE} pixels, {options.threads} threads of {processor_name()}\n")
    print("| Image | Masks | Seconds | Peak memory, GB |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        data = write_data(Path(scratch, "data.json"), 1216, 7)
        run = train_briefly(options.goshawk / "bin" / "train_net", data)
        command = [options.goshawk / "benchmarks" / "predict_turns", run, 0, TILE]
        predictor = Contender("Goshawk", command, options.threads)
        photo = data.with_name("1.jpg")
        predictor.ask(str(photo))
        for side, turns in ((SIDE, 3), (round(SIDE * 10**0.5), 1)):
            file = write_collage(photo, side)
            seconds, masks, _ = zip(*(predictor.ask(str(file)) for _ in range(turns)), strict=True)
            memory = predictor.peak_gigabytes()
            print(f"| {side}x{side} | {masks[0]:,.0f} | {summary(seconds)} | {memory:.2f} |")
        predictor.finish()


if __name__ == "__main__":
    main()
