"""DETR has the detections, losses and gradients of transformers.

usage: compare_detr.py PROGRAMS [COCO_FILE IMAGES]

With a data set, it downloads the published model and compares on that instead.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

import torch
from comparison import write_images
from PIL import Image
from programs import run
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from query_models import NAMES, FirstStep, gaps_from, predictions, require_same_detections
from torchvision.ops import box_convert
from transformers import DetrConfig, DetrForObjectDetection, DetrImageProcessorPil, ResNetConfig

PUBLISHED = "facebook/detr-resnet-50"
NARROW = {
    "id2label": dict(enumerate(NAMES)),
    "num_queries": 12,
    "d_model": 32,
    "encoder_layers": 2,
    "decoder_layers": 3,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 40,
    "dropout": 0.0,
    "init_std": 0.15,
}
OWN_RESNET = ResNetConfig(embedding_size=8, hidden_sizes=[32, 64, 128, 256], out_indices=[4])
KINDS = {
    "timm's ResNet": {"backbone": "resnet18", "use_pretrained_backbone": False},
    "its own ResNet": {
        "backbone_config": OWN_RESNET,
        "auxiliary_loss": True,
        "activation_function": "gelu",
        "class_cost": 2,
        "bbox_loss_coefficient": 3,
        "eos_coefficient": 0.2,
    },
}


def detect(model, processor, file):
    image = Image.open(file).convert("RGB")
    with torch.inference_mode():
        outputs = model.eval()(**processor(image, return_tensors="pt"))
    return processor.post_process_object_detection(outputs, 0, [image.size[::-1]])[0]


def gaps_of(picture, expected, model):
    names = [model.config.id2label[label] for label in expected["labels"].tolist()]
    return gaps_from(picture["detections"], names, expected["boxes"], expected["scores"])


def gradients_of(model):
    gradients = {}
    for name, parameter in model.named_parameters():
        if parameter.grad is None:
            continue
        own = name.removeprefix("model.").replace("backbone.model", "backbone.body")
        own = own.replace("o_proj", "out_proj").replace("mlp.", "")
        own = re.sub(r"encoder.stages.(\d).layers", lambda m: f"layer{int(m[1]) + 1}", own)
        own = re.sub(r"layer\.(\d).convolution", lambda m: f"conv{int(m[1]) + 1}", own)
        own = own.replace("shortcut.convolution", "downsample.0")
        is_by_class = own.startswith("class_labels")
        gradients[own] = parameter.grad.roll(1, 0) if is_by_class else parameter.grad
    return gradients


def compare_step(title, model, folder):
    config = model.config
    settings = {
        "DTYPE": "float32",
        "MODEL.WEIGHT": folder / "model",
        "MODEL.BACKBONE.FREEZE_CONV_BODY_AT": 2,
        "MODEL.DETR.AUX_LOSS": config.auxiliary_loss,
        "MODEL.DETR.DROPOUT": 0,
        "MODEL.DETR.POOLED_CLASSIFIER": False,
        "SOLVER.IMS_PER_BATCH": 3,
        "INPUT.MOSAIC_PROB": 0,
        "INPUT.MIN_SIZE_TRAIN": "(70, 150)",
    }
    step = FirstStep("detr.yaml", folder, settings)
    height, width = step.images.shape[2:]
    present = (torch.arange(width) < step.sizes[:, 0, None, None]) & (
        torch.arange(height)[:, None] < step.sizes[:, 1, None, None]
    )
    assert not present.all(), "no image is padded"
    for name, parameter in model.model.backbone.named_parameters():
        parameter.requires_grad_(bool(re.search(r"layer[2-4]|stages\.[1-3]", name)))
    labels = [{"class_labels": labels, "boxes": boxes} for labels, boxes in step.objects()]
    outputs = model.train()(step.images, present.long(), labels=labels)
    outputs.loss.backward()
    weights = {"ce": 1, "bbox": config.bbox_loss_coefficient, "giou": config.giou_loss_coefficient}
    losses = {
        name: loss * weights[name.split("_")[1]]
        for name, loss in outputs.loss_dict.items()
        if name.startswith("loss")
    }
    step.require_same(title, losses, gradients_of(model))


def compare_narrow(folder):
    write_images(folder, [(131, 97), (301, 533), (700, 191)])
    processor = DetrImageProcessorPil(size={"shortest_edge": 150, "longest_edge": 250})
    for title, changes in KINDS.items():
        torch.manual_seed(0)
        model = DetrForObjectDetection(DetrConfig(**NARROW, **changes))
        with torch.no_grad():
            model.model.query_position_embeddings.weight.normal_()
            for name, buffer in model.named_buffers():
                if name.endswith("weight"):  # of frozen batch norm
                    buffer.uniform_(0.4, 0.8)
        model.save_pretrained(folder / "model")
        processor.save_pretrained(folder / "model")
        gaps = [
            gaps_of(picture, detect(model, processor, picture["file"]), model)
            for picture in predictions(folder / "model", [folder / "images"], folder)
        ]
        require_same_detections(title, gaps)
        compare_step(title, model, folder)

    file = folder / "model/config.json"
    saved = json.loads(file.read_text())
    for name, value in {"position_embedding_type": "learned", "dilation": True}.items():
        file.write_text(json.dumps(saved | {name: value}))
        message = run("predict_net", "--ckpt", folder / "model", folder / "images", status=2)
        assert f"config.json: {name} is {json.dumps(value)}" in message


def compare_published(annotations, images, folder):
    model = DetrForObjectDetection.from_pretrained(PUBLISHED)
    processor = DetrImageProcessorPil.from_pretrained(PUBLISHED)
    truth = COCO(annotations)
    ids = {str(Path(images) / one["file_name"]): one["id"] for one in truth.imgs.values()}
    gaps, results = [], []
    for picture in predictions(f"hf://{PUBLISHED}", ids, folder):
        expected = detect(model, processor, picture["file"])
        gaps.append(gaps_of(picture, expected, model))
        boxes = box_convert(expected["boxes"], "xyxy", "xywh").tolist()
        results += [
            {"image_id": ids[picture["file"]], "category_id": label, "bbox": box, "score": score}
            for label, box, score in zip(
                expected["labels"].tolist(), boxes, expected["scores"].tolist(), strict=True
            )
        ]
    scorer = COCOeval(truth, truth.loadRes(results), "bbox")
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    words = ["--config-file", "finetune/from_weights.yaml", "--ckpt", f"hf://{PUBLISHED}"]
    run("test_net", *words, "DATASETS.TEST", annotations, "OUTPUT_DIR", folder / "test")
    ours = json.loads(next(folder.glob("test/inference/*/metrics.json")).read_text())["bbox/AP"]
    print(f"AP {ours:.4f}, and {scorer.stats[0]:.4f} in transformers")
    assert abs(ours - scorer.stats[0]) <= 0.002
    require_same_detections(f"{len(gaps)} images", gaps)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) > 2:
            compare_published(*sys.argv[2:], Path(scratch))
        else:
            compare_narrow(Path(scratch))
