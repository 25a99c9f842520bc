"""detectron2's side of compare_train_step.py.

usage: detectron2_step.py RECIPE ANNOTATIONS [KEY VALUE ...]

For each line on standard input it makes one update on the same batch, and prints the seconds that
it took.
"""

import math
import sys
import time
from pathlib import Path

from detectron2 import model_zoo
from detectron2.data import DatasetMapper
from detectron2.data.datasets import load_coco_json
from detectron2.modeling import build_model
from detectron2.solver import build_optimizer
from detectron2.utils.env import seed_all_rng
from detectron2.utils.events import EventStorage
from detectron2.utils.file_io import PathManager


def main() -> None:
    PathManager.set_logging(False)
    seed_all_rng(0)
    annotations = Path(sys.argv[2])
    config = model_zoo.get_config(sys.argv[1])
    config.merge_from_list(sys.argv[3:])
    model = build_model(config)
    optimizer = build_optimizer(config, model)
    records = load_coco_json(str(annotations), str(annotations.parent), "benchmark")
    batch = [DatasetMapper(config, is_train=True)(record) for record in records]

    with EventStorage():
        for _ in sys.stdin:
            start = time.perf_counter()
            loss = sum(model(batch).values())
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            if not math.isfinite(loss.item()):
                sys.exit("the loss is not finite")
            print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
