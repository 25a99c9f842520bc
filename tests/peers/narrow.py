"""The peers' detectors at a few channels, with random weights that give varied detections."""

from collections import OrderedDict

import torch
from detectors import LONG_SIDE, SHORT_SIDE, Detectron2, Torchvision, zoo_config
from torch import nn

WIDTH = 32  # detectron2's GroupNorm has so many groups

NARROW = {
    "INPUT.MIN_SIZE_TEST": 80,
    "INPUT.MAX_SIZE_TEST": 120,
    "MODEL.RESNETS.STEM_OUT_CHANNELS": WIDTH,
    "MODEL.RESNETS.RES2_OUT_CHANNELS": WIDTH,
    "MODEL.FPN.OUT_CHANNELS": WIDTH,
    "MODEL.ROI_BOX_HEAD.FC_DIM": WIDTH,
    "MODEL.ROI_BOX_HEAD.CONV_DIM": WIDTH,
    "MODEL.ROI_MASK_HEAD.CONV_DIM": WIDTH,
    "MODEL.ROI_KEYPOINT_HEAD.CONV_DIMS": (8, 16),
}


@torch.no_grad()
def randomise(model, pixel_deviation=1):
    """Every layer keeps its input's scale, and none is left at zero or one."""
    torch.manual_seed(0)
    for name, tensor in model.state_dict().items():
        if not tensor.is_floating_point():
            continue
        if tensor.dim() > 1:
            tensor.normal_(0, tensor[0].numel() ** -0.5)
        elif name.endswith(("weight", "running_var")):
            tensor.uniform_(0.7, 1.3)
        else:
            tensor.normal_(0, 0.1)
        if tensor.dim() == 4 and tensor.size(1) == 3:
            tensor /= pixel_deviation
        if name.endswith("conv3.norm.weight") or "bbox_" in name or "anchor_deltas" in name:
            tensor *= 0.3
    model.eval()


def narrow_config(recipe, changes=None):
    config = zoo_config(recipe, NARROW | (changes or {}))
    resnet = config.MODEL.RESNETS
    resnet.WIDTH_PER_GROUP = 2 if resnet.NUM_GROUPS > 1 else WIDTH if resnet.NORM == "GN" else 8
    return config


def narrow_detectron2(config, **options):
    peer = Detectron2(config, **options)
    randomise(peer.model, 57 / config.MODEL.PIXEL_STD[0])
    return peer


def narrow_resnet():
    """torchvision's own ResNet has fixed widths."""
    from torchvision.models.resnet import BasicBlock

    layers = OrderedDict(
        conv1=nn.Conv2d(3, 8, 7, 2, 3, bias=False),
        bn1=nn.BatchNorm2d(8),
        relu=nn.ReLU(),
        maxpool=nn.MaxPool2d(3, 2, 1),
        layer1=nn.Sequential(BasicBlock(8, 8), BasicBlock(8, 8)),
    )
    for stage, width in ((2, 16), (3, 32), (4, 64)):
        shortcut = nn.Sequential(
            nn.Conv2d(width // 2, width, 1, 2, bias=False), nn.BatchNorm2d(width)
        )
        first = BasicBlock(width // 2, width, 2, shortcut)
        layers[f"layer{stage}"] = nn.Sequential(first, BasicBlock(width, width))
    return nn.Sequential(layers)


def narrow_torchvision(kind, **options):
    """`kind` is the model's class."""
    from torchvision.models.detection import RetinaNet
    from torchvision.models.detection.backbone_utils import BackboneWithFPN
    from torchvision.ops.feature_pyramid_network import LastLevelP6P7

    stages = (2, 3, 4) if kind is RetinaNet else (1, 2, 3, 4)
    backbone = BackboneWithFPN(
        narrow_resnet(),
        {f"layer{stage}": str(i) for i, stage in enumerate(stages)},
        [4 << stage for stage in stages],
        16,
        LastLevelP6P7(16, 16) if kind is RetinaNet else None,
    )
    model = kind(backbone, min_size=SHORT_SIDE, max_size=LONG_SIDE, **options)
    randomise(model)
    return Torchvision(model)
