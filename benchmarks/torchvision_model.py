"""torchvision's side of compare_models.py. It is used like detectron2_model.py."""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from peer_turns import answer_each_line, prepare_to_detect, scale_branches, train_step, tune
from PIL import Image, ImageDraw
from torchvision.io import decode_image
from torchvision.models import detection
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.ops.feature_pyramid_network import LastLevelP6P7
from torchvision.transforms.functional import pil_to_tensor
from workload import CLASSES, HEIGHT, MOST_POSITIVES, ROIS

Record = dict[str, Any]  # an image of a COCO file, with its "path" and its "objects"


def read_records(annotations: Path) -> list[Record]:
    content = json.loads(annotations.read_text())
    for image in content["images"]:
        image["path"] = annotations.with_name(image["file_name"])
        image["objects"] = [one for one in content["annotations"] if one["image_id"] == image["id"]]
    return list(content["images"])


def make_model(name: str, record: Record) -> torch.nn.Module:
    """With the stem and the first stage frozen, and with frozen batch norm, as the others have."""
    torch.manual_seed(0)
    resnet = {"backbone_name": "resnet50", "weights": None, "trainable_layers": 3}
    sizes = {"min_size": HEIGHT, "max_size": 2 * record["width"]}
    if name == "retinanet":
        top = LastLevelP6P7(2048, 256)
        backbone = resnet_fpn_backbone(**resnet, returned_layers=[2, 3, 4], extra_blocks=top)
        model = detection.RetinaNet(backbone, CLASSES, **sizes)
    else:
        kind = detection.MaskRCNN if name == "mask_rcnn" else detection.FasterRCNN
        fraction = min(len(record["objects"]), MOST_POSITIVES) / ROIS
        model = kind(
            resnet_fpn_backbone(**resnet), CLASSES + 1, box_positive_fraction=fraction, **sizes
        )
    scale_branches(model, "bn3.weight")
    return model


def read_pixels(record: Record) -> torch.Tensor:
    return decode_image(record["path"]) / 255


def make_batch(record: Record, masks: bool) -> tuple[list[torch.Tensor], list[Record]]:
    """At the network's size, so that no step has much to resize."""
    size = (2 * record["width"], 2 * record["height"])
    boxes = 2 * torch.tensor([one["bbox"] for one in record["objects"]])
    target = {
        "boxes": torch.cat([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], 1),
        "labels": torch.tensor([one["category_id"] % CLASSES or 1 for one in record["objects"]]),
    }
    if masks:
        planes = [Image.new("L", size) for _ in record["objects"]]
        for plane, one in zip(planes, record["objects"], strict=True):
            ImageDraw.Draw(plane).polygon([2 * x for x in one["segmentation"][0]], fill=1)
        target["masks"] = torch.cat([pil_to_tensor(plane) for plane in planes])
    return [pil_to_tensor(Image.open(record["path"]).resize(size)) / 255], [target]


def main() -> None:
    task, name, annotations, setup = sys.argv[1:5]
    records = read_records(Path(annotations))
    model = make_model(name, records[0])
    if setup != "installed":
        tune(model, task)
    if setup == "compiled":  # the shapes of the other parts depend on the data
        model.backbone.compile()
        (model.head if name == "retinanet" else model.rpn.head).compile()
    if task == "train":
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        optimizer = torch.optim.SGD(trained, lr=1e-7, momentum=0.9, weight_decay=1e-4)
        batches = [make_batch(record, masks=name == "mask_rcnn") for record in records]
        answer_each_line(lambda batch: train_step(model(*batch), optimizer), batches)
        return

    prepare_to_detect(model, Path(sys.argv[5]))
    with torch.inference_mode():
        answer_each_line(lambda record: len(model([read_pixels(record)])[0]["masks"]), records)


if __name__ == "__main__":
    main()
