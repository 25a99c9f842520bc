"""Spoils 5% of a set's labels, trains on it, and counts how many check_dataset ranks first.

The COCO file names its images from its own folder. The page that shows the ranking stays in the
output folder, so that you can judge the other entries.
"""

import argparse
import csv
import json
import random
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

FRACTION, FIRST = 0.05, 50
Label = dict[str, Any]


def spoil(content: dict[str, Any], seed: int) -> list[Label]:
    """Removes, relabels and shifts labels in turn. Returns those labels as they were."""
    draw = random.Random(seed)
    labels = content["annotations"]
    classes = sorted({label["category_id"] for label in labels})
    planted = []
    for turn, label in enumerate(draw.sample(labels, round(FRACTION * len(labels)))):
        planted.append(dict(label))
        if turn % 3 == 0:
            labels.remove(label)
        elif turn % 3 == 1:
            label["category_id"] = draw.choice([c for c in classes if c != label["category_id"]])
        else:
            box, axis = list(label["bbox"]), draw.randrange(2)
            shift = draw.uniform(0.3, 0.6) * box[axis + 2]
            box[axis] += -shift if box[axis] >= shift else shift
            label["bbox"] = box
    return planted


def iou(a: list[float], b: list[float]) -> float:
    across, down = (max(min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]), 0) for i in (0, 1))
    return across * down / (a[2] * a[3] + b[2] * b[3] - across * down)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="a COCO file")
    parser.add_argument("--programs", type=Path, default=Path("build/bin"))
    parser.add_argument("--output", type=Path, default=Path("outputs/planted"))
    parser.add_argument("--iterations", default="400")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    content = json.loads(options.labels.read_text())
    for image in content["images"]:
        image["file_name"] = str((options.labels.parent / image["file_name"]).resolve())
    files = {image["id"]: image["file_name"] for image in content["images"]}
    planted = spoil(content, options.seed)
    options.output.mkdir(parents=True, exist_ok=True)
    data, run, review = (options.output / name for name in ("spoilt.json", "run", "review"))
    data.write_text(json.dumps(content))

    recipe = ["--config-file", "finetune/faster_rcnn_R_18.yaml"]
    settings = ["DATASETS.TRAIN", data, "OUTPUT_DIR", run, "SOLVER.MAX_ITER", options.iterations]
    subprocess.run([options.programs / "train_net", *recipe, *settings], check=True)
    words = [data, "--ckpt", run, "--output", review, "--sheet", ""]
    subprocess.run([options.programs / "check_dataset", *words], check=True)

    found: Counter[str] = Counter()
    others = []
    with (review / "label_mistakes.csv").open(newline="") as table:
        for row in list(csv.DictReader(table))[:FIRST]:
            box = [float(row[f"model_{name}"]) for name in ("x", "y", "width", "height")]
            near = (one for one in planted if files[one["image_id"]] == row["file"])
            if any(iou(one["bbox"], box) >= 0.5 for one in near):
                found[row["kind"]] += 1
            else:
                others.append(row["rank"])
    print(
        f"{found.total()} of the first {FIRST} are among the {len(planted)} planted: {dict(found)}"
    )
    print(f"Judge ranks {', '.join(others)} in {review / 'label_mistakes.html'}")


if __name__ == "__main__":
    main()
