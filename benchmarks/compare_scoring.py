"""Times scoring 5,000 images and 500,000 detections, from files to AP, in Goshawk and its peers.

Each run is a process of its own, and they take turns. Goshawk's time is that of the whole process;
a peer's leaves out starting Python, the imports and the exit. pycocotools runs once, and the others
must give its figures.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from contest import python_script, shared_data

FAST_PEERS = ("hotcoco", "ultrafast-pycocotools")
TASKS = {"bbox": "Boxes", "segm": "Masks"}
TOLERANCE = 1e-12


@dataclass
class Run:
    stats: list[float]
    seconds: float
    gigabytes: float


def run(command: Sequence[object]) -> Run:
    """A child's peak memory starts from this process's, which therefore never holds the data."""
    words = [str(word) for word in command]
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        lines = process.stdout.readlines()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"error: {' '.join(words)} failed")
    answer = json.loads(next(line for line in lines if line.startswith("{")))
    return Run(answer["stats"], answer.get("seconds", seconds), usage.ru_maxrss * 1024 / 1e9)


def write_data(folder: Path, images: int) -> None:
    source = shared_data("coco_results/instances_val2014_100.json")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.check_call(
        list(map(str, [*python_script("scoring_data.py"), source, folder, images]))
    )


def compare(task: str, folder: Path, options: argparse.Namespace) -> None:
    truth, results = folder / "truth.json", folder / f"{task}.json"
    commands: dict[str, list[object]] = {
        peer: [*python_script("peer_scoring.py"), peer, truth, results, task]
        for peer in ("pycocotools", *FAST_PEERS)
    }
    arguments = ["--truth", truth, "--results", results, "--task", task, "--json"]
    commands["Goshawk"] = [options.goshawk, *arguments]
    slow = commands.pop("pycocotools")
    kept = folder / f"pycocotools_{task}.json"
    if not kept.exists():
        kept.write_text(json.dumps(asdict(run(slow))))
    reference = Run(**json.loads(kept.read_text()))

    runs = {"pycocotools": [reference]}
    for _ in range(options.runs):
        for name, command in commands.items():
            runs.setdefault(name, []).append(done := run(command))
            error = max(abs(a - b) for a, b in zip(done.stats, reference.stats, strict=True))
            if not error <= TOLERANCE:
                sys.exit(f"error: {name}'s {task} figures are {error:.1e} from pycocotools'")
    medians = {name: statistics.median(one.seconds for one in own) for name, own in runs.items()}
    for name, own in runs.items():
        seconds = [one.seconds for one in own]
        spread = f"{min(seconds):.2f} to {max(seconds):.2f} s" if len(own) > 1 else "one run"
        print(
            f"| {TASKS[task]}, {results.stat().st_size / 1e6:.0f} MB | {name}"
            f" | {own[0].stats[0]:.4f} | {medians[name]:.2f} s | {spread}"
            f" | {min(medians[peer] for peer in FAST_PEERS) / medians[name]:.2f}"
            f" | {max(one.gigabytes for one in own):.2f} GB |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench scoring", description=__doc__)
    parser.add_argument("--goshawk", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--images", type=int, default=5000)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps the files and pycocotools' run for next time"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)) / f"{options.images}_images"
        if not (folder / "truth.json").exists():
            write_data(folder, options.images)
        print("| Results | | AP | Median | Range | Speed over the faster peer's | Peak memory |")
        print("|---|---|--:|--:|--:|--:|--:|")
        for task in options.tasks:
            compare(task, folder, options)


if __name__ == "__main__":
    main()
