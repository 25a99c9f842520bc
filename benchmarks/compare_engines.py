"""Times prediction, from an image file to its results, beside OpenVINO and ONNX Runtime.

The engines run the peer's own ONNX export, made for the image's size, and Goshawk reads the peer's
weights. All compute in float32 and take turns.
"""

import argparse
import contextlib
import os
import statistics
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import full_size_models
import torch
from contest import Contender, processor_name, python_script, summary, take_turns
from engine_turns import ENGINES, input_of
from PIL import Image
from workload import HEIGHT, write_data

WIDTH = 1216
MODELS = {
    "fasterrcnn_resnet50_fpn": "Faster R-CNN",
    "maskrcnn_resnet50_fpn": "Mask R-CNN",
    "retinanet_resnet50_fpn": "RetinaNet",
    "detr": "DETR",
    "rf_detr": "RF-DETR Small",
}


def export(name: str, image: Path, file: Path) -> object:
    """Writes the ONNX file, and returns what Goshawk takes for the same weights."""
    pixels = torch.from_numpy(input_of(name, Image.open(image)))
    weights = file.with_suffix(".pth")
    if name == "detr":
        model = full_size_models.detr()
    elif name == "rf_detr":
        model = full_size_models.rf_detr(weights)[0].eval()
        model.export()
    else:
        model = full_size_models.torchvision_detector(name, pixels, weights)
    given = pixels if name.endswith("detr") else [pixels]
    # OpenVINO cannot convert the loop that pastes the masks, so the engines are spared that work.
    paste = "torchvision.models.detection.transform.paste_masks_in_image"
    with mock.patch(paste, lambda masks, *_: masks):
        torch.onnx.export(model, (given,), file, dynamo=False, input_names=["images"])
    return f"hf://{full_size_models.DETR}" if name == "detr" else weights


def row_of(name: str, image: Path, options: argparse.Namespace) -> str:
    file = image.with_name(f"{name}.onnx")
    with contextlib.redirect_stdout(sys.stderr):
        weights = export(name, image, file)
    commands = {"Goshawk": [options.goshawk, weights, 0, 0]}
    for engine in ENGINES:
        commands[engine] = [*python_script("engine_turns.py"), engine, file, name, options.threads]
    sides = [Contender(side, command, options.threads) for side, command in commands.items()]
    answers = take_turns(sides, warm_up=2, turns=options.turns, request=str(image))
    for side in sides:
        side.finish()
    counts, best_scores = zip(*(turns[0][1:] for turns in answers.values()), strict=True)
    if len(set(counts)) > 1 or max(best_scores) - min(best_scores) > 0.01:
        sys.exit(f"error: {name} gives {counts} detections, with best scores of {best_scores}")
    seconds = [[turn[0] for turn in turns] for turns in answers.values()]
    ours, *theirs = map(statistics.median, seconds)
    return f"| {MODELS[name]} | {' | '.join(map(summary, seconds))} | {min(theirs) / ours:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench engines", description=__doc__)
    parser.add_argument("--goshawk", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--turns", type=int, default=7)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # of tracing
    print(f"{HEIGHT}x{WIDTH}, {options.threads} threads of {processor_name()}\n")
    print(f"| Seconds | Goshawk | {' | '.join(ENGINES)} | Ratio |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        image = write_data(Path(scratch, "data.json"), WIDTH, 0, slice(1)).with_name("1.jpg")
        for name in options.models:
            print(row_of(name, image, options), flush=True)


if __name__ == "__main__":
    main()
