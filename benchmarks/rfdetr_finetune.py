"""Trains RF-DETR from DINOv2 alone, in rfdetr and in Goshawk, and scores both on the same images.

Both have the same model, sizes, batch and number of steps, and otherwise their own defaults.
It needs the extra rfdetr[train]. The COCO files name their images from their own folder.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from contest import as_words

PATCH, WINDOWS, QUERIES, BATCH = 14, 2, 100, 2
SIDE = 224
SIDES = [SIDE + step * PATCH * WINDOWS for step in range(-3, 5)]  # rfdetr's, unless expanded


def output_of(*words: object) -> str:
    command = [str(word) for word in words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def in_rfdetr(options: argparse.Namespace, folder: Path) -> float:
    from rfdetr import RFDETRNano

    for split, file in (("train", options.train), ("valid", options.val)):
        (folder / split).mkdir()
        content = json.loads(file.read_text())
        for image in content["images"]:
            image["file_name"] = str((file.parent / image["file_name"]).resolve())
        (folder / split / "_annotations.coco.json").write_text(json.dumps(content))
    model = RFDETRNano(
        pretrain_weights=None,
        device="cpu",
        amp=False,
        patch_size=PATCH,
        positional_encoding_size=37,  # with these two, it loads DINOv2
        resolution=SIDE,
        num_queries=QUERIES,
        num_select=QUERIES,
    )
    model.train(
        dataset_dir=str(folder),
        output_dir=str(folder / "rfdetr"),
        epochs=options.epochs,
        eval_interval=options.epochs,
        batch_size=BATCH,
        expanded_scales=False,
        num_workers=0,
        tensorboard=False,
        eval_backend="faster_coco_eval",
        seed=options.seed,
    )
    return score(options, ["--ckpt", folder / "rfdetr/last_ema.pth"], folder)


def in_goshawk(options: argparse.Namespace, folder: Path) -> float:
    settings = {
        "DATASETS.TRAIN": options.train,
        "DATASETS.VAL_FRACTION": 0,
        "MODEL.RF_DETR.NUM_QUERIES": QUERIES,
        "INPUT.MIN_SIZE_TRAIN": SIDES,
        "INPUT.MIN_SIZE_TEST": SIDE,
        "SOLVER.IMS_PER_BATCH": BATCH,
        "SOLVER.EPOCHS": options.epochs,
        "SEED": options.seed,
        "OUTPUT_DIR": folder / "goshawk",
    }
    recipe = ["--config-file", "finetune/rf_detr_dinov2.yaml"]
    output_of(options.programs / "train_net", *recipe, *as_words(settings))
    return score(options, ["--ckpt", folder / "goshawk"], folder)


def score(options: argparse.Namespace, weights: list[object], folder: Path) -> float:
    settings = as_words({"DATASETS.TEST": options.val, "OUTPUT_DIR": folder / "test"})
    recipe = ["--config-file", "finetune/from_weights.yaml"]
    output_of(options.programs / "test_net", *recipe, *weights, *settings)
    [scores] = folder.glob("test/inference/*/metrics.json")
    return float(json.loads(scores.read_text())["bbox/AP"])


def main() -> None:
    sides = {"rfdetr": in_rfdetr, "goshawk": in_goshawk}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=Path, required=True, help="a COCO file")
    parser.add_argument("--val", type=Path, required=True, help="another")
    parser.add_argument("--programs", type=Path, default=Path("build/bin"))
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=sides, default=list(sides))
    options = parser.parse_args()
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name}: box AP {sides[name](options, Path(folder)):.3f}", flush=True)


if __name__ == "__main__":
    main()
