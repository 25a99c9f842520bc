"""A peer's side of compare_scoring.py.

usage: peer_scoring.py pycocotools|hotcoco|ultrafast-pycocotools TRUTH RESULTS TASK

Prints JSON with the stats, and the seconds from the files to them. Each peer is given the paths,
so that the fast ones parse in Rust, and keeps its defaults, so that they use every core.
"""

import importlib
import json
import sys
import time

MODULES = {  # that have COCO and COCOeval
    "pycocotools": ("pycocotools.coco", "pycocotools.cocoeval"),
    "hotcoco": ("hotcoco", "hotcoco"),
    "ultrafast-pycocotools": ("ultrafast_pycocotools", "ultrafast_pycocotools"),
}


def main() -> None:
    peer, truth_file, results_file, task = sys.argv[1:]
    reading, scoring = map(importlib.import_module, MODULES[peer])
    start = time.perf_counter()
    truth = reading.COCO(truth_file)
    scores = scoring.COCOeval(truth, truth.loadRes(results_file), task)
    scores.evaluate()
    scores.accumulate()
    scores.summarize()
    stats = list(map(float, scores.stats))
    print(json.dumps({"stats": stats, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
