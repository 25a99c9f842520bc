"""detectron2's side of compare_loader.py.

usage: detectron2_loader.py float|bytes ANNOTATIONS IMAGES [KEY VALUE ...]

For each line on standard input it makes one pass over the images, and prints the seconds that an
image took. `bytes` is its DatasetMapper alone. `float` adds what its model does first to a batch:
it normalises the images and pads them into one tensor.
"""

import sys
import time

import torch
from detectron2 import model_zoo
from detectron2.data import DatasetMapper
from detectron2.data.datasets import load_coco_json
from detectron2.structures import ImageList
from detectron2.utils.env import seed_all_rng
from detectron2.utils.file_io import PathManager

RECIPE, DIVISIBILITY = "COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_1x.yaml", 32


def main() -> None:
    PathManager.set_logging(False)
    seed_all_rng(0)
    output, annotations, folder, *settings = sys.argv[1:]
    config = model_zoo.get_config(RECIPE)
    config.merge_from_list(settings)
    mapper = DatasetMapper(config, is_train=True)
    mean = torch.tensor(config.MODEL.PIXEL_MEAN).view(-1, 1, 1)
    deviation = torch.tensor(config.MODEL.PIXEL_STD).view(-1, 1, 1)
    records = load_coco_json(annotations, folder, "benchmark")
    records.sort(key=lambda record: record["width"] > record["height"])  # as its loader groups them
    size = config.SOLVER.IMS_PER_BATCH

    for _ in sys.stdin:
        start = time.perf_counter()
        for first in range(0, len(records), size):
            batch = [mapper(record) for record in records[first : first + size]]
            if output == "float":
                images = [(example["image"] - mean) / deviation for example in batch]
                ImageList.from_tensors(images, DIVISIBILITY)
        print((time.perf_counter() - start) / len(records), flush=True)


if __name__ == "__main__":
    main()
