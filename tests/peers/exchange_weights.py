"""A model that a peer built and briefly trained must give the peer's detections here. Fine-tuned
here and exported, it must give ours there.

usage: exchange_weights.py PROGRAMS KIND [UPDATES]
"""

import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from detectors import KINDS, pixels_of
from PIL import Image
from programs import ROOT, SHAPES, run
from pycocotools import mask as coco_masks

BOX_TOLERANCE = 0.05
SCORE_TOLERANCE = 1e-3
MASK_TOLERANCE = 0.01  # of a box's pixels
COMPARED = 20  # of the best detections on each side; further down, rounding decides near ties


@dataclass
class Example:
    file: Path
    boxes: torch.Tensor
    labels: torch.Tensor
    masks: torch.Tensor


def read_examples():
    data = json.loads((SHAPES / "val.json").read_text())
    labels = {category["id"]: i + 1 for i, category in enumerate(data["categories"])}
    for image in data["images"]:
        own = [a for a in data["annotations"] if a["image_id"] == image["id"] and not a["iscrowd"]]
        if not own:
            continue
        boxes = torch.tensor([a["bbox"] for a in own], dtype=torch.float32)
        boxes[:, 2:] += boxes[:, :2]
        parts = [
            coco_masks.frPyObjects(a["segmentation"], image["height"], image["width"]) for a in own
        ]
        masks = np.stack([coco_masks.decode(coco_masks.merge(part)) for part in parts])
        classes = torch.tensor([labels[a["category_id"]] for a in own])
        yield Example(SHAPES / image["file_name"], boxes, classes, torch.from_numpy(masks))


def train(peer, examples, updates):
    for name, module in peer.model.named_modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = None  # a plain mean, which is right after a few batches
            if name.endswith(("bn3", "conv3.norm")):
                torch.nn.init.constant_(module.weight, 0.2)
        if hasattr(module, "fg_bg_sampler"):
            module.fg_bg_sampler.batch_size_per_image = 32
        if hasattr(module, "batch_size_per_image"):
            module.batch_size_per_image = 32
        if name.endswith(("classification_head.cls_logits", "head.cls_score")):
            torch.nn.init.constant_(module.bias, -2.5)  # so that something passes the threshold
    optimizer = torch.optim.AdamW(peer.model.parameters(), 3e-5)
    for update in range(updates):
        optimizer.zero_grad()
        sum(peer.losses([examples[update % len(examples)]]).values()).backward()
        optimizer.step()
    peer.model.eval()


def our_detections(picture):
    found = picture["detections"]
    boxes = torch.tensor([one["bbox"] for one in found], dtype=torch.float32).view(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    masks = [
        torch.from_numpy(coco_masks.decode(one["segmentation"]))
        for one in found
        if "segmentation" in one
    ]
    return (
        boxes,
        torch.tensor([one["score"] for one in found]),
        [one["class"] for one in found],
        masks,
    )


def is_pasted_alike(box, gap):
    """torchvision cuts a mask's grown box to whole pixels. On the very edge of one, the slightest
    gap between two boxes moves the mask by a pixel."""
    middle, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2 * 30 / 28
    corners = torch.cat([middle - half, middle + half])
    return (corners - corners.round()).abs().min() > 2 * gap


def differences(ours, theirs):
    """For the best detections of each side, how far the other side's nearest is."""
    boxes, scores, labels, masks = ours
    their_boxes, their_scores, their_labels, their_masks = theirs
    assert min(len(boxes), len(their_boxes)) >= 5, "too few detections to compare"
    box_gaps = (boxes[:, None] - their_boxes).abs().amax(2)
    score_gaps = (scores[:, None] - their_scores).abs()
    distances = (box_gaps + score_gaps).masked_fill(labels[:, None] != their_labels, torch.inf)
    pairs = [(i, distances[i].argmin()) for i in scores.argsort(descending=True)[:COMPARED]]
    pairs += [
        (distances[:, j].argmin(), j) for j in their_scores.argsort(descending=True)[:COMPARED]
    ]
    for i, j in pairs:
        assert labels[i] == their_labels[j]
        has_mask = their_masks is not None and is_pasted_alike(their_boxes[j], box_gaps[i, j])
        pixels = (masks[i].bool() != their_masks[j]).sum() if has_mask else 0
        area = (boxes[i, 2:] - boxes[i, :2]).prod().clamp(min=1 / MASK_TOLERANCE)
        yield box_gaps[i, j].item(), score_gaps[i, j].item(), (pixels / area).item()


def compare(title, peer, weights, names, folder):
    output = folder / title
    run(
        "predict_net",
        "--ckpt",
        weights,
        "--output",
        output,
        "--no-overlays",
        folder / "images",
        *peer.settings,
    )
    gaps = []
    for picture in json.loads((output / "predictions.json").read_text()):
        boxes, scores, classes, masks = our_detections(picture)
        labels = torch.tensor([names.index(name) + 1 for name in classes])
        with torch.inference_mode():
            gaps += differences((boxes, scores, labels, masks), peer.detect(picture["file"]))
    box, score, mask = np.max(gaps, axis=0)
    print(f"{title}: {len(gaps)} pairs; boxes {box:.4f} px, scores {score:.1e}, masks {mask:.2%}")
    assert box <= BOX_TOLERANCE and score <= SCORE_TOLERANCE and mask <= MASK_TOLERANCE


def main(folder):
    torch.manual_seed(0)
    examples = list(read_examples())
    (folder / "images").mkdir()
    for example, size in zip(
        examples, [(131, 97), (301, 533)], strict=False
    ):  # one grows, one shrinks
        Image.fromarray(pixels_of(example.file)).resize(size).save(
            folder / "images" / example.file.name
        )

    peer = KINDS[sys.argv[2]]()
    train(peer, examples, int(sys.argv[3]) if len(sys.argv) > 3 else 3)
    weights = peer.save(folder)
    compare("imported", peer, weights, ["class 1", "class 2", "class 3"], folder)

    settings = [
        "MODEL.WEIGHT",
        weights,
        "DATASETS.TRAIN",
        SHAPES / "val.json",
        "OUTPUT_DIR",
        folder / "run",
    ]
    settings += [
        "SOLVER.MAX_ITER",
        2,
        "SOLVER.BASE_LR",
        1e-5,
        "INPUT.MIN_SIZE_TRAIN",
        96,
        "MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE",
        16,
    ]
    run(
        "train_net",
        "--config-file",
        ROOT / "configs/finetune/from_weights.yaml",
        "--skip-test",
        *settings,
    )
    run(
        "export_net",
        "--ckpt",
        folder / "run",
        "--format",
        "pth",
        "--output",
        folder / "exported.pth",
    )
    peer.load(folder / "exported.pth")
    compare(
        "exported",
        peer,
        folder / "run",
        list(json.loads((folder / "run/labels.json").read_text()).values()),
        folder,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
