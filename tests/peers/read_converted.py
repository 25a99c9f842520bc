"""pycocotools and Pillow must read what check_dataset --convert coco writes, here from a zip.

usage: read_converted.py PROGRAMS
"""

import os
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image
from programs import ROOT, run
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def write_export(folder):
    """CVAT's sample, on a photo that is stored on its side, with the first box painted white."""
    upright = np.zeros((100, 200), np.uint8)
    upright[10:30, 50:150] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(folder / "a.jpg", exif=exif, quality=100)
    with zipfile.ZipFile(folder / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(ROOT / "fuzz/seeds/cvat.xml", "annotations.xml")
        archive.write(folder / "a.jpg", "images/a.jpg")
    return upright


def check_scores(truth, task, annotations):
    results = [{**annotation, "score": 1} for annotation in annotations]
    evaluation = COCOeval(truth, truth.loadRes(results), task)
    evaluation.params.kpt_oks_sigmas = np.full(3, 0.05)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    assert evaluation.stats[0] > 0.9999, task


with tempfile.TemporaryDirectory() as scratch:
    root = Path(scratch)
    os.environ["GOSHAWK_CACHE"] = str(root / "cache")
    labelled = write_export(root)
    out = root / "out"
    run("check_dataset", root / "export.zip", "--sheet", "", "--convert", "coco", "--output", out)

    coco = COCO(out / "annotations.json")
    (image,) = coco.loadImgs(coco.getImgIds())
    pixels = np.asarray(Image.open(out / image["file_name"]).convert("L"))
    assert pixels.shape == (image["height"], image["width"])
    assert np.array_equal(pixels > 127, labelled > 0)

    objects = coco.loadAnns(coco.getAnnIds())
    names = [coco.cats[each["category_id"]]["name"] for each in objects]
    assert names == ["dög", "cat", "cat", "cat", "bird"], names
    assert objects[0]["bbox"] == [50, 10, 100, 20]
    group = np.zeros((100, 200), np.uint8)
    group[50:60, 0:20] = 1
    group[70:72, 30:33] = [[1, 1, 0], [0, 1, 1]]
    assert np.array_equal(coco.annToMask(objects[3]), group)
    assert [coco.annToMask(each).sum() for each in objects[2:4]] == [
        each["area"] for each in objects[2:4]
    ]
    check_scores(coco, "bbox", objects)
    check_scores(coco, "keypoints", objects[4:])
