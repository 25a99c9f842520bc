"""Scores a model in test_net, and its ONNX export in ONNX Runtime, on one COCO file."""

import argparse
import json
import runpy
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from contest import ROOT
from PIL import Image, ImageOps
from pycocotools import mask as coco_masks

EXAMPLE = runpy.run_path(str(ROOT / "examples/run_onnx.py"))


def detect(file: Path, truth: dict[str, Any], images: Path) -> list[dict[str, Any]]:
    session = onnxruntime.InferenceSession(file)
    metadata = session.get_modelmeta().custom_metadata_map
    ids = {category["name"]: category["id"] for category in truth["categories"]}
    categories = [ids.get(name) for name in json.loads(metadata["class_names"])]
    results = []
    for entry in truth["images"]:
        image = ImageOps.exif_transpose(Image.open(images / entry["file_name"])).convert("RGB")
        for one in EXAMPLE["detect"](session, image):
            if categories[one.label] is None:
                continue
            result = {"image_id": entry["id"], "category_id": categories[one.label]}
            result["bbox"] = [*one.box[:2].tolist(), *(one.box[2:] - one.box[:2]).tolist()]
            if one.mask is not None:
                mask = np.asarray(one.whole_mask(image.size)).astype(np.uint8, order="F")
                rle = coco_masks.encode(mask)
                result["segmentation"] = rle | {"counts": rle["counts"].decode()}
            results.append(result | {"score": one.score})
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", help="as for --ckpt")
    parser.add_argument("truth", type=Path, help="a COCO file")
    parser.add_argument("images", type=Path, help="the folder that it names its images from")
    parser.add_argument("--programs", type=Path, default=Path("build/bin"))
    options = parser.parse_args()

    def run(program: str, *words: str | Path) -> str:
        command = [options.programs / program, *words]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        weights = ["--ckpt", options.weights]
        run("test_net", *weights, "DATASETS.TEST", options.truth, "OUTPUT_DIR", folder)
        own = json.loads(next(folder.glob("inference/*/metrics.json")).read_text())
        run("export_net", *weights, "--format", "onnx", "--output", folder / "model.onnx")
        found = detect(folder / "model.onnx", json.loads(options.truth.read_text()), options.images)
        (folder / "results.json").write_text(json.dumps(found))
        files = ["--truth", options.truth, "--results", folder / "results.json"]
        for task in (task for task in ("bbox", "segm") if f"{task}/AP" in own):
            scores = json.loads(run("eval_coco", *files, "--task", task, "--repair", "--json"))
            print(f"{task}: {own[f'{task}/AP']:.4f}, and {scores['stats'][0]:.4f} in ONNX Runtime")


if __name__ == "__main__":
    main()
