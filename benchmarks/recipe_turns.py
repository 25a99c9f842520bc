"""The peer's side of compare_recipes.py. It takes a training step for each line of input.

usage: recipe_turns.py RECIPE FOLDER

Its first answer comes once its weights are in FOLDER. It then trains on the batches that Goshawk
has left there, with the same frozen layers and the same kind of optimiser.
"""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import full_size_models
import torch
import torchvision
from peer_turns import answer_each_line, train_step, tune
from safetensors.torch import load_file
from torchvision.ops import box_convert
from workload import CLASSES, POSITIVES, ROIS

Batch = dict[str, torch.Tensor]
Losses = Callable[[Batch], dict[str, torch.Tensor]]

DETECTORS = {
    "faster_rcnn": "fasterrcnn_resnet50_fpn_v2",
    "mask_rcnn": "maskrcnn_resnet50_fpn_v2",
    "retinanet": "retinanet_resnet50_fpn_v2",
}
EMA_DECAY = 0.993


def objects_of(batch: Batch) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """For each image: the labels from 0, and the corners."""
    for labels, corners in zip(batch["labels"], batch["corners"], strict=True):
        yield labels[labels > 0] - 1, corners[labels > 0] + torch.tensor([0, 0, 1, 1])


def targets_for_queries(batch: Batch, key: str) -> list[Batch]:
    return [
        {key: labels, "boxes": box_convert(corners / size.repeat(2), "xyxy", "cxcywh")}
        for (labels, corners), size in zip(objects_of(batch), batch["sizes"], strict=True)
    ]


def detector(recipe: str, weights: Path) -> tuple[torch.nn.Module, Losses]:
    is_one_stage = recipe == "retinanet"
    options = {} if is_one_stage else {"box_positive_fraction": POSITIVES / ROIS}
    model = torchvision.models.get_model(
        DETECTORS[recipe], weights_backbone=None, num_classes=CLASSES + 1, **options
    )
    torch.save(model.state_dict(), weights)
    model.transform.resize = lambda image, target: (image, target)
    # As torchvision freezes its pretrained models.
    for frozen in ("conv1", "bn1", "layer1"):
        getattr(model.backbone.body, frozen).requires_grad_(False)

    def losses(batch: Batch) -> dict[str, torch.Tensor]:
        targets = [{"labels": labels + 1, "boxes": boxes} for labels, boxes in objects_of(batch)]
        if recipe == "mask_rcnn":
            for target in targets:
                shape = (len(target["labels"]), *batch["images"].shape[2:])
                target["masks"] = torch.ones(shape, dtype=torch.uint8)
        return dict(model(list(batch["images"]), targets))

    return model, losses


def detr() -> tuple[torch.nn.Module, Losses]:
    model = full_size_models.detr(auxiliary_loss=True, dropout=0.0)
    for name, parameter in model.model.backbone.named_parameters():
        parameter.requires_grad_("layer4" in name)
    return model, lambda batch: {
        "all": model(batch["images"], labels=targets_for_queries(batch, "class_labels")).loss
    }


def rf_detr(weights: Path) -> tuple[torch.nn.Module, Losses]:
    model, criterion = full_size_models.rf_detr(weights, CLASSES - 1)

    def losses(batch: Batch) -> dict[str, torch.Tensor]:
        terms = criterion(model(batch["images"]), targets_for_queries(batch, "labels"))
        return {name: terms[name] * weight for name, weight in criterion.weight_dict.items()}

    return model, losses


def main() -> None:
    recipe, folder = sys.argv[1], Path(sys.argv[2])
    weights = folder / "peer.pth"
    torch.manual_seed(0)
    with contextlib.redirect_stdout(sys.stderr):
        if recipe in DETECTORS:
            model, losses = detector(recipe, weights)
        else:
            model, losses = detr() if recipe == "detr" else rf_detr(weights)
    tune(model.train(), "train")
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = (
        torch.optim.SGD(trained, lr=1e-7, momentum=0.9, fused=True)
        if recipe in ("faster_rcnn", "retinanet")
        else torch.optim.AdamW(trained, lr=1e-7, fused=True)
    )
    optimizer.register_step_pre_hook(lambda *_: clip(trained))
    if recipe == "rf_detr":
        averages = [parameter.detach().clone() for parameter in trained]
        update = torch.optim.swa_utils.get_ema_multi_avg_fn(EMA_DECAY)
        optimizer.register_step_post_hook(lambda *_: update(averages, trained, None))

    input()
    print(0, flush=True)
    input()
    batches = [load_file(file) for file in sorted(folder.glob("batch_*.safetensors"))]
    print(0, flush=True)
    answer_each_line(lambda batch: train_step(losses(batch), optimizer), batches)


def clip(parameters: list[torch.Tensor]) -> None:
    torch.nn.utils.clip_grad_norm_(parameters, 10, foreach=True)


if __name__ == "__main__":
    main()
