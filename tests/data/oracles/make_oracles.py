"""Writes this folder: what Pillow, pycocotools, PyTorch and NumPy give for small, seeded inputs.

Run it with the peers' Python, which ./dev bench installs: .envs/peers/bin/python make_oracles.py
"""

import contextlib
import io
import json
import pickle
from collections import OrderedDict
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from safetensors.torch import save_file
from torchvision.ops import deform_conv2d

HERE = Path(__file__).parent


def write_records(name, records):
    (HERE / name).write_text("[\n" + ",\n".join(json.dumps(r) for r in records) + "\n]\n")


def encoded(polygons, height, width):
    rle = coco_mask.merge(coco_mask.frPyObjects(polygons, height, width))
    return {"size": [height, width], "counts": rle["counts"].decode()}


def polygons(random):
    cases = []
    for index in range(150):
        height, width = random.integers(1, 30, 2).tolist()
        parts = [
            random.uniform(-12, 40, 2 * random.integers(3, 7)).round(index % 3).tolist()
            for _ in range(1 + index % 2)
        ]
        rle = encoded(parts, height, width)
        box, area = coco_mask.toBbox(rle).tolist(), int(coco_mask.area(rle))
        cases.append({"polygons": parts, **rle, "box": box, "area": area})
    write_records("polygons.json", cases)


def resizes(random):
    source = Image.fromarray(random.integers(0, 256, (23, 31, 3), dtype=np.uint8))
    source.save(HERE / "resize_source.png")
    for size in [(50, 37), (13, 9), (31, 40), (4, 23), (1, 1)]:
        source.resize(size, Image.BILINEAR).save(HERE / f"resize_{size[0]}x{size[1]}.png")


def scored(truth, results, task, sigmas=None):
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO(HERE / truth)
        scorer = COCOeval(coco, coco.loadRes(str(HERE / results)), task)
        if sigmas is not None:
            scorer.params.kpt_oks_sigmas = np.array(sigmas)
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
    return scorer


def scoring(random):
    """Crowds, areas on the size limits, tied scores and IoUs, and an image with 100+ detections."""
    side, objects, detections = 160, [], []

    def record(image, category, box):
        x, y, w, h = box
        outline = [[x, y, x + w, y, x + w, y + h, x + w / 4, y + h]]
        return {"image_id": image, "category_id": category, "bbox": box, "segmentation": outline}

    for image in [7, 3, 12, 5, 9]:
        for _ in range(random.integers(3, 9)):
            box = [*random.integers(0, 50, 2).tolist(), *random.choice([10, 32, 96], 2).tolist()]
            truth = record(image, int(random.choice([2, 4])), box)
            crowd = int(random.random() < 0.15)
            objects.append(
                truth | {"id": len(objects) + 1, "area": box[2] * box[3], "iscrowd": crowd}
            )
            for _ in range(110 if len(objects) == 1 else random.integers(0, 4)):
                moved = (np.array(box) + random.integers(-3, 4, 4)).tolist()
                found = record(image, int(random.choice([truth["category_id"]] * 12 + [8])), moved)
                detections.append(found | {"score": round(random.random(), 1)})
    truth = {
        "info": {},
        "images": [{"id": n, "width": side, "height": side} for n in [7, 3, 12, 5, 9, 1]],
        "annotations": objects,
        "categories": [{"id": n, "name": f"class {n}"} for n in [4, 8, 2]],
    }
    (HERE / "scoring_truth.json").write_text(json.dumps(truth) + "\n")
    stats = {}
    for task, dropped in [("bbox", "segmentation"), ("segm", "bbox")]:
        results = [d | {"segmentation": encoded(d["segmentation"], side, side)} for d in detections]
        write_records(
            f"scoring_{task}.json", [{k: r[k] for k in r if k != dropped} for r in results]
        )
        scorer = scored("scoring_truth.json", f"scoring_{task}.json", task)
        stats[task] = scorer.stats.tolist()
        stats[f"{task} class 2"] = scorer.eval["precision"][:, :, 0, 0, 2].mean()
    (HERE / "scoring_stats.json").write_text(json.dumps(stats, indent=1) + "\n")


def keypoint_scoring(random):
    """Crowds, objects with few joints or none, and an image with over 20 detections."""
    sigmas, objects, detections = [0.03, 0.06, 0.1, 0.08], [], []
    for image in [1, 2, 3, 4]:
        for _ in range(random.integers(4, 8)):
            corner, side = random.integers(0, 300, 2), int(random.choice([20, 60, 130]))
            points = corner + random.integers(0, side, (4, 2))
            flags = random.integers(0, 3, 4) * (random.random() > 0.2)
            ids = {"image_id": image, "category_id": int(random.integers(1, 3))}
            objects.append(
                ids
                | {"id": len(objects) + 1, "iscrowd": int(random.random() < 0.15)}
                | {"bbox": [*corner.tolist(), side, side], "area": 0.6 * side * side}
                | {"keypoints": np.c_[points, flags].ravel().tolist()}
                | {"num_keypoints": int(np.count_nonzero(flags))}
            )
            for _ in range(25 if len(objects) == 1 else random.integers(0, 4)):
                moved = points + random.normal(0, side * random.uniform(0.02, 0.1), (4, 2))
                found = {"keypoints": np.c_[moved.round(1), np.ones(4)].ravel().tolist()}
                detections.append(ids | found | {"score": round(random.random(), 1)})
    joints = {"keypoints": list("abcd"), "sigmas": sigmas}
    truth = {
        "info": {},
        "images": [{"id": n, "width": 500, "height": 500} for n in range(1, 6)],
        "annotations": objects,
        "categories": [{"id": n, "name": f"class {n}"} | joints for n in [1, 2]],
    }
    (HERE / "keypoints_truth.json").write_text(json.dumps(truth) + "\n")
    write_records("keypoints_results.json", detections)
    scorer = scored("keypoints_truth.json", "keypoints_results.json", "keypoints", sigmas)
    (HERE / "keypoints_stats.json").write_text(json.dumps(scorer.stats.tolist()) + "\n")


def deformation(random):
    """A stride of 2, and two groups of offsets, some of which lead outside."""
    shapes = {"input": (1, 4, 5, 3), "offsets": (1, 36, 3, 2), "gains": (1, 18, 3, 2)}
    shapes["weight"] = (2, 4, 3, 3)
    t = {name: torch.tensor(random.normal(0, 1.5, s).round(2)) for name, s in shapes.items()}
    for name, gains in [("plain", None), ("modulated", t["gains"])]:
        t[name] = deform_conv2d(t["input"], t["offsets"], t["weight"], None, 2, 1, mask=gains)
    listed = {name: {"shape": x.shape, "values": x.flatten().tolist()} for name, x in t.items()}
    (HERE / "deformation.json").write_text(json.dumps(listed) + "\n")


def weights():
    grid = torch.arange(12.0).view(3, 4) - 5.5
    tensors = OrderedDict(
        plain=grid,
        turned=grid.t(),
        part=grid[1:, 1::2],
        half=grid.half(),
        count=torch.tensor(7),
        learned=torch.nn.Parameter(grid * 2),
    )
    run = {"model": tensors, "optimizer": {"state": {0: torch.ones(5).double()}}, "iteration": 9}
    torch.save(run, HERE / "zip.pth")
    torch.save(run, HERE / "legacy.pth", _use_new_zipfile_serialization=False)
    torch.save(
        OrderedDict((f"module.{k}", v) for k, v in tensors.items()),
        HERE / "bare.pth",
        pickle_protocol=4,
    )
    torch.save(torch.nn.Linear(2, 2), HERE / "whole_module.pth")
    save_file(
        {k: v.detach().contiguous().clone() for k, v in tensors.items()},
        HERE / "python.safetensors",
    )

    array = grid.numpy()
    blobs = {"fc6_w": array, "fc7_w": np.asfortranarray(array), "fc6_w_momentum": array}
    blobs["res_conv1_bn_s"] = array[0].copy()
    for protocol in [2, 4, 5]:
        content = {"blobs": blobs, "cfg": "text"} if protocol == 2 else blobs
        (HERE / f"protocol{protocol}.pkl").write_bytes(pickle.dumps(content, protocol))


def label_images():
    """One row of values in each way that tools save labels, and the shapes as label maps."""
    row = np.array([[0, 1, 2, 3, 1]], np.uint8)
    palette = Image.fromarray(row, "P")
    palette.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 224, 224, 192])
    palette.save(HERE / "labels_palette.png", bits=8, transparency=0)
    palette.save(HERE / "labels_palette_2_bits.png")
    palette.convert("RGB").save(HERE / "labels_colours.png")
    Image.fromarray(row).convert("RGBA").save(HERE / "labels_rgba.png")
    Image.fromarray(row).convert("LA").save(HERE / "labels_grey_alpha.png")
    Image.fromarray(row.astype(np.int32)).save(HERE / "labels_32_bits.tif")
    Image.fromarray(row.astype(np.uint16) * 1000).save(HERE / "labels_16_bits.png")
    Image.fromarray(row > 1).save(HERE / "labels_1_bit.png")

    shapes = json.loads((HERE.parent / "reference/shapes/val.json").read_text())
    for image in shapes["images"][:4]:
        labels = Image.new("L", (image["width"], image["height"]))
        pen = ImageDraw.Draw(labels)
        for each in shapes["annotations"]:
            if each["image_id"] == image["id"] and not each["iscrowd"]:
                pen.polygon(each["segmentation"][0], fill=each["category_id"], outline=255)
        labels.save(HERE.parent / f"label_maps/{image['id']}.png", optimize=True)


if __name__ == "__main__":
    for make in [polygons, resizes, scoring, keypoint_scoring, deformation]:
        make(np.random.default_rng(0))
    weights()
    label_images()
