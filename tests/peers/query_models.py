"""What the comparisons of DETR and RF-DETR share."""

import json

import torch
from programs import ROOT, SHAPES, run
from pycocotools import mask as coco_masks
from safetensors.torch import load_file
from torchvision.ops import box_convert

TOLERANCE = 1e-3
BOX_TOLERANCE = 0.1
NAMES = [one["name"] for one in json.loads((SHAPES / "train.json").read_text())["categories"]]


class FirstStep:
    """Goshawk's first batch of the shapes, with its losses and gradients."""

    def __init__(self, recipe, folder, settings):
        settings = {"DATASETS.TRAIN": SHAPES / "train.json", "DATASETS.VAL_FRACTION": 0} | settings
        words = [word for pair in settings.items() for word in pair]
        run("../tests/first_step", folder / "step", ROOT / "configs/finetune" / recipe, *words)
        self.tensors = load_file(folder / "step")
        self.images = self.tensors["images"]
        self.sizes = self.tensors["sizes"]

    def objects(self):
        """For each image: the labels from 0, and the boxes as fractions about their middles."""
        for labels, corners, size in zip(
            self.tensors["labels"], self.tensors["corners"], self.sizes, strict=True
        ):
            boxes = (corners + torch.tensor([0, 0, 1, 1])) / size.repeat(2)
            yield labels[labels > 0] - 1, box_convert(boxes[labels > 0], "xyxy", "cxcywh")

    def require_same(self, title, losses, gradients):
        """The peer's `losses` are weighted, and its `gradients` have Goshawk's names."""
        ours = {name: value for name, value in self.tensors.items() if name.startswith("loss_")}
        expected = {name: losses.pop(name) for name in ours if name != "loss_aux"}
        if losses:
            expected["loss_aux"] = sum(losses.values())
        loss_gap = max(abs(ours[name] - expected[name]).item() for name in ours | expected)

        found = {
            name.removeprefix("gradient/"): value
            for name, value in self.tensors.items()
            if name.startswith("gradient/")
        }
        assert set(found) == set(gradients), set(found) ^ set(gradients)
        # A key's bias, for one, has no gradient but for rounding.
        floor = 1e-5 * torch.cat([one.flatten() for one in gradients.values()]).norm()
        gap, worst = max(
            (((found[name] - one).norm() / one.norm().clamp(min=floor)).item(), name)
            for name, one in gradients.items()
        )
        print(f"{title}: losses {loss_gap:.1e}; {len(found)} gradients, {gap:.1e} at {worst}")
        assert loss_gap <= TOLERANCE and gap <= TOLERANCE


def predictions(weights, images, folder, *settings):
    words = ["--ckpt", weights, "--output", folder / "found", "--no-overlays", "--threshold", 0]
    run("predict_net", *words, *images, *settings)
    return json.loads((folder / "found/predictions.json").read_text())


def gaps_from(found, names, boxes, scores, masks=None):
    """The largest gaps of boxes, scores and masks between each detection and the peer's nearest."""
    assert len(found) == len(names) > 0
    own_boxes = box_convert(torch.tensor([one["bbox"] for one in found]), "xywh", "xyxy")
    box_gaps = (own_boxes[:, None] - boxes).abs().amax(2)
    score_gaps = (torch.tensor([one["score"] for one in found])[:, None] - scores).abs()
    differ = torch.tensor([[one["class"] != name for name in names] for one in found])
    distances = (box_gaps + score_gaps).masked_fill(differ, torch.inf)
    pairs = [
        *enumerate(distances.argmin(1).tolist()),
        *((i, j) for j, i in enumerate(distances.argmin(0).tolist())),
    ]
    gaps = []
    for i, j in pairs:
        assert not differ[i, j]
        pixels = 0
        if masks is not None:
            own = torch.from_numpy(coco_masks.decode(found[i]["segmentation"])).bool()
            pixels = (own != masks[j]).float().mean().item()
        gaps.append((box_gaps[i, j].item(), score_gaps[i, j].item(), pixels))
    return torch.tensor(gaps).amax(0)


def require_same_detections(title, gaps):
    box, score, mask = torch.stack(gaps).amax(0).tolist()
    print(f"{title}: boxes {box:.4f} px, scores {score:.1e}, masks {mask:.1e} of the pixels")
    assert box <= BOX_TOLERANCE and score <= TOLERANCE and mask <= TOLERANCE
