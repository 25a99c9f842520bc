"""RF-DETR has the detections, losses and gradients of rfdetr, from each form of its weights.

usage: compare_rf_detr.py PROGRAMS boxes|masks
"""

import argparse
import sys
import tempfile
from pathlib import Path
from unittest import mock

import torch
from comparison import write_images
from PIL import Image
from programs import run
from query_models import NAMES, FirstStep, gaps_from, predictions, require_same_detections
from rfdetr import RFDETR
from rfdetr import config as configs
from rfdetr.assets.coco_classes import COCO_CLASSES
from rfdetr.assets.model_weights import ModelWeights
from rfdetr.models.lwdetr import build_criterion_from_config, build_model_from_config
from safetensors.torch import save_file
from torchvision.transforms import functional
from transformers import RfDetrConfig, RfDetrImageProcessor
from zoo_mirror import mirror_in, place_of, vouch_for

MASKS = sys.argv[2] == "masks"
SIDE = 96
SMALL = {"resolution": SIDE, "num_queries": 20, "num_select": 20, "group_detr": 3}
USUAL = {"pretrain_weights": None, "device": "cpu"}


class Peer:
    def __init__(self, kind, **changes):
        torch.manual_seed(0)
        self.config = kind(**USUAL, **changes)
        training = configs.SegmentationTrainConfig if MASKS else configs.TrainConfig
        training = training(dataset_dir=".")
        self.model = build_model_from_config(self.config, training)
        self.criterion, self.postprocess = build_criterion_from_config(self.config, training)

    def disturb(self):
        """Many tensors start as zeros or ones, which would hide a mistake."""
        with torch.no_grad():
            for parameter in self.model.parameters():
                parameter += 0.02 * torch.randn_like(parameter)

    def losses(self, step):
        targets = [{"labels": labels, "boxes": boxes} for labels, boxes in step.objects()]
        if MASKS:
            parts = step.tensors["masks"].bool().split([len(one["labels"]) for one in targets])
            targets = [one | {"masks": part} for one, part in zip(targets, parts, strict=True)]
        outputs = self.model.train()(step.images)
        with mock.patch("torch.rand", points_of_goshawk(step, self.config.dec_layers)):
            losses = self.criterion.train()(outputs, targets)
        return {name: losses[name] * weight for name, weight in self.criterion.weight_dict.items()}

    def train_on(self, step):
        optimizer = torch.optim.AdamW(self.model.parameters(), 1e-4)
        for _ in range(3):
            sum(self.losses(step).values()).backward()
            optimizer.step()
            optimizer.zero_grad()

    def save(self, file, names):
        saved = {"model_config": self.config.model_dump(), "args": {"class_names": names}}
        torch.save({"model": self.model.state_dict()} | saved, file)

    def gradients(self):
        gradients = {}
        for name, parameter in self.model.named_parameters():
            if parameter.grad is None:
                continue
            own = name.replace("backbone.0.encoder.encoder", "backbone.body")
            own = own.replace("backbone.0.projector.stages.0", "projector")
            own = own.removeprefix("transformer.")
            if "in_proj_" not in own:
                gradients[own] = parameter.grad
                continue
            for letter, part in zip("qkv", parameter.grad.chunk(3), strict=True):
                gradients[own.replace("in_proj_", f"{letter}_proj.")] = part
        return gradients


def random_fractions(count, stream):
    """Those of ops::random_keys for a seed of 1."""

    def scramble(bits):
        for _ in range(2):
            bits = (bits ^ bits >> 16) * 0x45D9F3B & 0xFFFFFFFF
        return bits ^ bits >> 16

    return scramble(scramble(torch.arange(count)) ^ scramble(1 ^ stream)).float() * 2**-32


def points_of_goshawk(step, layers):
    """A stand-in for torch.rand. rfdetr matches the last layer, the others and then the proposals,
    and then draws twice for the loss of each."""
    side = step.images.shape[2] // 4
    matching = side * side // 16
    counted = max(side, matching)
    runs = [matching, 3 * counted, counted - 3 * counted // 4]
    streams = [layers - 1, *range(layers - 1), layers]
    points = [random_fractions(2 * sum(runs), one).view(-1, 2).split(runs) for one in streams]
    draws = iter([one[0] for one in points] + [part for one in points for part in one[1:]])
    return lambda *shape, **_: next(draws).expand(shape).clone()


def compare_detections(title, model, postprocess, side, names, weights, folder):
    gaps = []
    for picture in predictions(weights, [folder / "images"], folder):
        image = Image.open(picture["file"]).convert("RGB")
        pixels = functional.to_tensor(functional.resize(image, [side, side]))
        pixels = functional.normalize(pixels, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
        with torch.inference_mode():
            [found] = postprocess(model.eval()(pixels[None]), torch.tensor([image.size[::-1]]))
        classes = [names.get(label, f"unused {label}") for label in found["labels"].tolist()]
        masks = found["masks"][:, 0] if MASKS else None
        gaps.append(
            gaps_from(picture["detections"], classes, found["boxes"], found["scores"], masks)
        )
    require_same_detections(title, gaps)


def save_for_hub(peer, folder):
    """The hub has rfdetr's tensors under their own names."""
    config = peer.config
    backbone = {
        "model_type": "rf_detr_dinov2",
        "hidden_size": 384,
        "num_attention_heads": 6,
        "patch_size": config.patch_size,
        "num_windows": config.num_windows,
        "out_indices": config.out_feature_indexes,
    }
    RfDetrConfig(
        backbone_config=backbone,
        id2label=dict(enumerate(NAMES)),
        decoder_layers=config.dec_layers,
        decoder_n_points=config.dec_n_points,
    ).save_pretrained(folder)
    RfDetrImageProcessor(size={"height": SIDE, "width": SIDE}).save_pretrained(folder)
    tensors = {name: one.contiguous() for name, one in peer.model.state_dict().items()}
    save_file(tensors, folder / "model.safetensors")


def compare_small(folder):
    kind = configs.RFDETRSegSmallConfig if MASKS else configs.RFDETRNanoConfig
    # rfdetr adds an output, which is the last of the names here.
    peer = Peer(kind, **SMALL, num_classes=len(NAMES) - 1, positional_encoding_size=5, dec_layers=2)
    weights = folder / "model.pth"
    peer.disturb()
    peer.save(weights, NAMES)

    def first_step(side):
        settings = {"MODEL.WEIGHT": weights, "INPUT.MIN_SIZE_TRAIN": side}
        return FirstStep("rf_detr.yaml", folder, settings | {"SOLVER.IMS_PER_BATCH": 2})

    peer.train_on(first_step(SIDE))
    peer.save(weights, NAMES)
    # The smaller has fewer cells than queries.
    for side in (SIDE, 4 * peer.config.patch_size):
        step = first_step(side)
        losses = peer.losses(step)
        peer.model.zero_grad()
        sum(losses.values()).backward()
        step.require_same(f"{side} pixels", losses, peer.gradients())

    names = dict(enumerate(NAMES))
    save_for_hub(peer, folder / "hub")
    for one in (weights, folder / "hub"):
        compare_detections(one.name, peer.model, peer.postprocess, SIDE, names, one, folder)

    run("export_net", "--ckpt", weights, "--format", "pth", "--output", folder / "back.pth")
    back = RFDETR.from_checkpoint(folder / "back.pth", device="cpu")
    assert back.class_names == NAMES
    loaded = back.model
    compare_detections("export", loaded.model, loaded.postprocess, SIDE, names, weights, folder)


def compare_published(folder):
    """A full-size model, in a file that says nothing of itself, from its name in a recipe."""
    kind = configs.RFDETRSegNanoConfig if MASKS else configs.RFDETRNanoConfig
    peer = Peer(kind)
    peer.disturb()
    # Among hundreds of random cells, rounding decides the order of some. That must not matter.
    for queries in (peer.model.query_feat.weight.data, peer.model.refpoint_embed.weight.data):
        queries[1:] = queries[0]
    file = kind.model_fields["pretrain_weights"].default
    name = f"rfdetr://{Path(file).stem}"
    with mirror_in(folder):
        served = place_of(ModelWeights.from_filename(file).url, folder)
        torch.save({"model": peer.model.state_dict(), "args": argparse.Namespace(lr=1)}, served)
        message = run("predict_net", "--ckpt", name, folder / "images", status=2)
        assert ModelWeights.from_filename(file).md5_hash in message
        vouch_for(served, folder, file)
        side = peer.config.resolution
        compare_detections(name, peer.model, peer.postprocess, side, COCO_CLASSES, name, folder)
        recipe = "rf_detr_seg_nano.yaml" if MASKS else "rf_detr_nano.yaml"
        step = FirstStep(recipe, folder, {"SOLVER.IMS_PER_BATCH": 1, "INPUT.MIN_SIZE_TRAIN": SIDE})
        assert step.tensors["gradient/class_embed.bias"].shape == (len(NAMES),)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_images(Path(scratch))
        compare_small(Path(scratch))
        compare_published(Path(scratch))
