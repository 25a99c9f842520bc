"""The labelling tools' own code must read the pre-labels, and TIDE must split the errors alike.

usage: labelling_tools.py PROGRAMS
"""

# ruff: noqa: E402
import json
import random
import sys
import tempfile
from pathlib import Path

sys.modules["openvino_telemetry"] = None  # Datumaro may not report home

import datumaro
import numpy as np
from label_studio_sdk.label_interface import LabelInterface
from programs import ROOT, SHAPES, run
from tidecv import TIDE, Data

REFERENCE = ROOT / "tests/fixtures/reference"
KINDS = {
    "wrong_class": "Cls",
    "poor_box": "Loc",
    "both": "Both",
    "duplicate": "Dupe",
    "background": "Bkg",
    "missed": "Miss",
}


def boxes_in(dataset):
    names = dataset.categories()[datumaro.AnnotationType.label]
    return {
        Path(item.id).name: [
            (names[one.label].name, one.get_bbox())
            for one in item.annotations
            if one.type.name in ("bbox", "polygon", "points")
        ]
        for item in dataset
        if item.media.data is not None
    }


def check_prelabels(model, out):
    weights = [
        "--ckpt",
        REFERENCE / model / "model.pth",
        "--config-file",
        REFERENCE / model / "config.yaml",
    ]
    images = [SHAPES / "images/11.png", SHAPES / "images/12.png"]
    run(
        "predict_net",
        *weights,
        "--format",
        "coco,yolo,label-studio",
        "--threshold",
        0.5,
        "--output",
        out,
        *images,
    )
    expected = {
        Path(one["file"]).stem: one["detections"]
        for one in json.loads((out / "predictions.json").read_text())
    }

    interface = LabelInterface((out / "label_studio.xml").read_text())
    interface.validate()
    tasks = json.loads((out / "label_studio.json").read_text())
    assert len(tasks) == len(images)
    for task in tasks:
        [prediction] = task["predictions"]
        assert prediction["result"] and interface.validate_task({"data": task["data"]})
        assert interface.validate_prediction(prediction), prediction
    del prediction["result"][0]["value"]
    prediction["result"][0] |= {"value": {"labels": ["unknown"]}}
    assert not interface.validate_prediction(prediction)

    # Datumaro wants COCO's own layout, and of YOLO it knows boxes alone.
    coco = "person_keypoints" if model == "keypoint_fpn" else "instances"
    (out / "annotations").mkdir()
    sources = {f"coco_{coco}": (out / "coco.json").rename(out / f"annotations/{coco}_default.json")}
    if model == "faster_fpn":
        sources["yolo"] = out / "yolo"
    for kind, path in sources.items():
        read = boxes_in(datumaro.Dataset.import_from(str(path), kind))
        assert read.keys() == expected.keys(), (kind, read)
        for image, found in expected.items():
            for one in found:
                gaps = [
                    np.abs(np.subtract(box, one["bbox"])).max()
                    for name, box in read[image]
                    if name == one["class"]
                ]
                assert min(gaps) < (
                    0.01 if model == "faster_fpn" else 0.15 * max(one["bbox"][2:])
                ), (kind, one)
        print(f"{model}: Datumaro reads {sum(map(len, read.values()))} shapes as {kind}")


def check_errors(truth, results):
    labels, found = Data("truth"), Data("results")
    for one in json.loads(truth.read_text())["annotations"]:
        add = labels.add_ignore_region if one["iscrowd"] else labels.add_ground_truth
        add(one["image_id"], one["category_id"], one["bbox"])
    for one in json.loads(results.read_text()):
        found.add_detection(one["image_id"], one["category_id"], one["score"], one["bbox"])
    tide = TIDE()
    tide.evaluate(labels, found, mode=TIDE.BOX)
    theirs = tide.get_main_errors()["results"]
    ours = json.loads(
        run("eval_coco", "--truth", truth, "--results", results, "--errors", "--json")
    )
    for key, name in KINDS.items():
        print(f"{key}: {ours[key]:.6f}, TIDE {theirs[name] / 100:.6f}")
    assert all(abs(ours[key] - theirs[name] / 100) < 1e-6 for key, name in KINDS.items())
    return ours


def write_errors_of_each_kind(folder):
    draw = random.Random(0)
    objects, results = [], []
    for image in range(40):
        for _ in range(6):
            box = [
                draw.uniform(0, 400),
                draw.uniform(0, 400),
                draw.uniform(20, 90),
                draw.uniform(20, 90),
            ]
            one = {"image_id": image, "category_id": draw.randint(1, 3), "bbox": box}
            objects.append(
                one
                | {
                    "id": len(objects) + 1,
                    "iscrowd": int(draw.random() < 0.05),
                    "area": box[2] * box[3],
                }
            )
            for _ in range(draw.randint(0, 3)):
                moved = [box[0] + draw.choice([0, 0, 0.5, 2]) * box[2], *box[1:]]
                label = draw.choice([one["category_id"], draw.randint(1, 3)])
                results.append(one | {"bbox": moved, "category_id": label, "score": draw.random()})
    images = [{"id": i, "file_name": f"{i}.png", "width": 800, "height": 800} for i in range(40)]
    classes = [{"id": i, "name": str(i)} for i in (1, 2, 3)]
    (folder / "truth.json").write_text(
        json.dumps({"images": images, "categories": classes, "annotations": objects})
    )
    (folder / "results.json").write_text(json.dumps(results))
    return folder / "truth.json", folder / "results.json"


if len(sys.argv) == 4:  # PROGRAMS TRUTH RESULTS
    check_errors(Path(sys.argv[2]), Path(sys.argv[3]))
else:
    with tempfile.TemporaryDirectory() as scratch:
        assert min(check_errors(*write_errors_of_each_kind(Path(scratch))).values()) > 0
        check_prelabels("faster_fpn", Path(scratch, "boxes"))
        check_prelabels("mask_fpn", Path(scratch, "masks"))
        check_prelabels("keypoint_fpn", Path(scratch, "keypoints"))
