"""The peers' full-size models, each saved in a form that Goshawk reads.

DETR has its published weights. The others have random ones, which take the same arithmetic.
"""

from pathlib import Path

import torch
import torchvision

DETR = "facebook/detr-resnet-50"
CANDIDATES = 1000  # RetinaNet's scores above its threshold, about as many as in a busy photo
THRESHOLD = 0.05


def torchvision_detector(name: str, image: torch.Tensor, file: Path) -> torch.nn.Module:
    """It fills its 100 detections on `image`."""
    torch.manual_seed(0)
    model = torchvision.models.get_model(name, weights=None, weights_backbone=None)
    model.eval().requires_grad_(False)
    for key, tensor in model.state_dict().items():
        if key.endswith("bn3.weight"):  # or the features grow with each block
            tensor.fill_(0.2)
    if name.startswith("retinanet"):
        head = model.head.classification_head
        features = model.backbone(model.transform([image])[0].tensors)
        logits = (head(list(features.values())) - head.cls_logits.bias[0]).flatten()
        head.cls_logits.weight /= logits.std()
        least = logits.topk(CANDIDATES).values[-1] / logits.std()
        head.cls_logits.bias.fill_(torch.tensor(THRESHOLD).logit() - least)
    else:
        model.roi_heads.box_predictor.cls_score.weight.mul_(30)
    torch.save(model.state_dict(), file)
    return model


def detr(**changes: object) -> torch.nn.Module:
    from transformers import DetrForObjectDetection

    return DetrForObjectDetection.from_pretrained(DETR, **changes)


def rf_detr(file: Path, classes: int = 90) -> tuple[torch.nn.Module, torch.nn.Module]:
    """RF-DETR Small, and its loss."""
    from rfdetr import config as configs
    from rfdetr.models.lwdetr import build_criterion_from_config, build_model_from_config

    torch.manual_seed(0)
    config = configs.RFDETRSmallConfig(pretrain_weights=None, device="cpu", num_classes=classes)
    training = configs.TrainConfig(dataset_dir=".")
    model = build_model_from_config(config, training)
    names = [f"class {number}" for number in range(1, classes + 2)]
    saved = {"model_config": config.model_dump(), "args": {"class_names": names}}
    torch.save({"model": model.state_dict()} | saved, file)
    return model, build_criterion_from_config(config, training)[0]
