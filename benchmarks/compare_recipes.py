"""Times a training step of each recommended recipe beside its tuned peer, on the same batches.

The recipe fits itself to COCO photos, so the sizes are those that it would choose for a CPU.
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from contest import (
    KEEP_FREED_MEMORY,
    ROOT,
    Contender,
    as_words,
    processor_name,
    python_script,
    summary,
    take_turns,
)
from workload import POSITIVES, ROIS, write_data

PEERS = {
    "faster_rcnn": "torchvision",
    "mask_rcnn": "torchvision",
    "retinanet": "torchvision",
    "detr": "transformers",
    "rf_detr": "rfdetr",
}


def row_of(recipe: str, folder: Path, options: argparse.Namespace) -> str:
    command = [*python_script("recipe_turns.py"), recipe, folder]
    peer = Contender(PEERS[recipe], command, options.threads, KEEP_FREED_MEMORY)
    peer.ask()
    settings = {
        "MODEL.DEVICE": "cpu",
        "DTYPE": options.dtype,
        "DATASETS.TRAIN": write_data(folder / "data.json", 1066, POSITIVES),
        "DATASETS.VAL_FRACTION": 0,
        "OUTPUT_DIR": folder,
        "SOLVER.BASE_LR": 1e-7,
    }
    if recipe != "detr":
        settings["MODEL.WEIGHT"] = folder / "peer.pth"
    if recipe.endswith("rcnn"):
        settings["MODEL.ROI_HEADS.POSITIVE_FRACTION"] = POSITIVES / ROIS
    file = ROOT / "configs" / "finetune" / f"{recipe}.yaml"
    ours = Contender(
        "Goshawk", [options.goshawk, "recipe", file, *as_words(settings)], options.threads
    )
    images, height, width = map(int, ours.ask()[1:])
    peer.ask()
    answers = take_turns([ours, peer], warm_up=1, turns=options.steps)
    memory = [f"{side.peak_gigabytes():.2f}" for side in (ours, peer)]
    for side in (ours, peer):
        side.finish()
    seconds = [[turn[0] for turn in turns] for turns in answers.values()]
    ratio = statistics.median(theirs / own for own, theirs in zip(*seconds, strict=True))
    cells = [f"`{recipe}`", f"{images} of {height}x{width}", *map(summary, seconds)]
    return f"| {' | '.join([*cells, PEERS[recipe], f'{ratio:.2f}', ' and '.join(memory)])} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench recipes", description=__doc__)
    parser.add_argument("--goshawk", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--recipes", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--dtype", default="float32", help="Goshawk's; the peer keeps float32")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    print(f"{options.threads} threads of {processor_name()}\n")
    print("| Recipe | First batch | Goshawk, s | Peer, s | Peer | Ratio | Peak memory, GB |")
    print("|---|---|--:|--:|---|--:|--:|")
    for recipe in options.recipes:
        with tempfile.TemporaryDirectory() as scratch:
            print(row_of(recipe, Path(scratch), options), flush=True)


if __name__ == "__main__":
    main()
