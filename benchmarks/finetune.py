"""Runs fine-tuning recipes with nothing but a data path, and scores their final weights."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from contest import SHARED_DATA
from generated_sets import GENERATORS

REAL_SETS = ("balloon", "bccd", "aquarium")
SETS = (*REAL_SETS, *GENERATORS)
RECIPES = ("faster_rcnn_R_18", "retinanet_R_18", "free_anchor_R_18", "detr")
WITH_MASKS = {("balloon", "faster_rcnn_R_18"): "mask_rcnn_R_18"}


def path_of(name: str, folder: Path) -> Path:
    if name in GENERATORS:
        return GENERATORS[name](folder / name)
    path = SHARED_DATA / name
    if not path.is_dir():
        sys.exit(f"error: there is no {path}. Set GOSHAWK_SHARED to the folder that has data/.")
    return path


def row_of(train_net: Path, recipe: str, data: Path, output: Path, threads: int, dtype: str) -> str:
    command = [train_net, "--config-file", f"finetune/{recipe}.yaml"]
    command += ["DATASETS.TRAIN", data, "OUTPUT_DIR", output, "DTYPE", dtype]
    start = time.perf_counter()
    finished = subprocess.run(
        [str(word) for word in command],
        env=os.environ | {"OMP_NUM_THREADS": str(threads)},
        capture_output=True,
        text=True,
        check=False,
    )
    minutes = (time.perf_counter() - start) / 60
    if finished.returncode != 0:
        sys.exit(finished.stderr)
    lines = [json.loads(line) for line in (output / "metrics.jsonl").read_text().splitlines()]
    final = lines[-1]
    outside = (
        1 - sum(line["time"] - line["data"] for line in lines if "time" in line) / 60 / minutes
    )
    names = ("bbox/AP", "bbox/AP50", "segm/AP")
    scores = [f"{final[name]:.3f}" if name in final else "" for name in names]
    cells = [data.name, f"`{recipe}`", f"{final['iter']:,}", *scores]
    cells += [f"{minutes:.1f}", f"{outside:.1%}"]
    return f"| {' | '.join(cells)} |"


def table(
    train_net: Path,
    sets: Sequence[str],
    recipes: Sequence[str],
    folder: Path,
    threads: int,
    dtype: str,
) -> Iterator[str]:
    yield "| Data | Recipe | Iterations | Box AP | AP50 | Mask AP | Minutes | Outside steps |"
    yield "|---|---|--:|--:|--:|--:|--:|--:|"
    for name in sets:
        data = path_of(name, folder)
        for asked in recipes:
            recipe = WITH_MASKS.get((name, asked), asked)
            yield row_of(train_net, recipe, data, folder / f"{name}_{recipe}", threads, dtype)
