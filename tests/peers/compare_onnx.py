"""ONNX Runtime and OpenVINO must give predict_net's results from the files of export_net.

usage: compare_onnx.py PROGRAMS MODEL
"""

import json
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from PIL import Image
from programs import ROOT, SHAPES, run
from pycocotools import mask as coco_masks
from runtimes import RUNTIMES

FIXTURES = ROOT / "tests/fixtures"
EXAMPLE = runpy.run_path(str(ROOT / "examples/run_onnx.py"))

# Pairs of one size, which also run as a batch. The first grows, the second shrinks, and the
# third is too long for the short side.
SIZES = [(93, 71), (401, 533), (610, 150)]
STATIC = SIZES[1]
THRESHOLDS = ["MODEL.RETINANET.INFERENCE_TH"]
THRESHOLDS += [f"MODEL.{model}.SCORE_THRESH" for model in ("ROI_HEADS", "DETR", "RF_DETR")]

# From the operator table of TensorRT 10.15.
TENSORRT_OPERATORS = """Abs Add And ArgMax AveragePool Cast Ceil Clip Concat Conv ConvTranspose Cos
CumSum Div Einsum Equal Erf Exp Expand Flatten Floor Gather GatherElements GatherND Gemm
GlobalAveragePool Greater GreaterOrEqual GridSample Identity InstanceNormalization IsInf IsNaN
LayerNormalization Less LessOrEqual Log MatMul Max MaxPool Min Mod Mul Neg NonMaxSuppression Not Or
Pad Pow Range Reciprocal ReduceMax ReduceMean ReduceMin ReduceSum Relu Reshape Resize RoiAlign Round
ScatterElements ScatterND Shape Sigmoid Sign Sin Slice Softmax Split Sqrt Squeeze Sub Tanh Tile TopK
Transpose Unsqueeze Where ConstantOfShape"""


def trained(config, folder, *settings):
    words = ["--config-file", FIXTURES / config, "--skip-test", "OUTPUT_DIR", folder / "run"]
    run("train_net", *words, "SOLVER.MAX_ITER", 1, *settings)
    return ["--ckpt", folder / "run"]


def words_for(model, folder):
    name, _, conventions = model.partition("-")
    settings = ["MODEL.CONVENTIONS", conventions] if conventions else []
    if name == "bisenetv2":
        return trained("bisenetv2.yaml", folder, "SOLVER.MAX_ITER", 20)
    if name == "rpn_fpn":
        return trained("rpn_fpn.yaml", folder)
    if "detr" in name:
        return trained(f"query_models/{name}.yaml", folder)
    return trained(f"reference/{name}/config.yaml", folder, *settings)


def write_batches(folder):
    (folder / "images").mkdir()
    files = iter(json.loads((SHAPES / "val.json").read_text())["images"])
    batches = {}
    for size in SIZES:
        for i in range(2):
            file = folder / f"images/{size[0]}_{i}.png"
            Image.open(SHAPES / next(files)["file_name"]).convert("RGB").resize(size).save(file)
            batches.setdefault(size, []).append(file)
    return batches


def export(words, file, *flags):
    run("export_net", "--format", "onnx", "--output", file, *flags, *words)
    model = onnx.load(file)
    onnx.checker.check_model(model, full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    # OpenVINO gets IsNaN wrong only on some processors, so the comparison alone could miss it.
    assert not {"BatchNormalization", "IsNaN"} & {node.op_type for node in model.graph.node}
    return model


def predictions(words, folder):
    run("predict_net", "--output", folder / "out", "--no-overlays", folder / "images", *words)
    pictures = json.loads((folder / "out/predictions.json").read_text())
    return {Path(picture["file"]).name: picture["detections"] for picture in pictures}


def gaps_between(found, expected, size, metadata):
    """Of every detection: in its box, its score, its mask, and the share of its keypoints."""
    count = found["count"]
    assert count == len(expected), f"{count} detections, but predict_net has {len(expected)}"
    assert not any(value[count:].any() for name, value in found.items() if name != "count")
    assert (np.diff(found["scores"][:count]) <= 0).all()
    names = np.array(json.loads(metadata["class_names"]))[found["labels"][:count]]
    is_taken = np.zeros(count, bool)
    for one in expected:
        x, y, width, height = one["bbox"]
        boxes = np.abs(found["boxes"][:count] - [x, y, x + width, y + height]).max(1)
        scores = np.abs(found["scores"][:count] - one["score"])
        is_free = (names == one["class"]) & ~is_taken
        k = np.where(is_free, boxes + 100 * scores, np.inf).argmin()
        assert is_free[k], f"no {one['class']} is left"
        is_taken[k] = True
        masks = points = 0
        if "segmentation" in one:
            ours, theirs = coco_masks.decode(one["segmentation"]) > 0, found["masks"][k]
            if rule := metadata.get("mask_pasting"):
                theirs = EXAMPLE["paste"](theirs, found["boxes"][k], size, rule)
            masks = (ours ^ theirs).sum() / max((ours | theirs).sum(), 1)
        if "keypoints" in one:
            ours = [(point["x"], point["y"]) for point in one["keypoints"]]
            points = (np.abs(found["keypoints"][k, : len(ours), :2] - ours).max(1) > 0.1).mean()
        yield boxes[k], scores[k], masks, points


def require_same(title, model, file, batches, expected):
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    for runtime, load in RUNTIMES.items():
        infer = load(file)
        gaps = [(0, 0, 0, 0)]
        strays = 0
        for batch in batches:
            outputs = infer(np.stack([np.asarray(Image.open(image)) for image in batch]))
            for i, image in enumerate(batch):
                found = {name: value[i] for name, value in outputs.items()}
                if "label_map" in found:
                    ours = np.asarray(Image.open(file.parent / "out/label_maps" / image.name))
                    ids = np.array(
                        list(json.loads((file.parent / "run/labels.json").read_text())), int
                    )
                    strays = max(strays, (ids[found["label_map"]] != ours).mean())
                else:
                    size = Image.open(image).size
                    gaps += gaps_between(found, expected[image.name], size, metadata)
        box, score, mask, _ = np.max(gaps, axis=0)
        point = np.mean(gaps, axis=0)[3]
        print(
            f"{title}, {runtime}: {len(gaps) - 1} detections; boxes {box:.4f} px, scores "
            f"{score:.1e}, mask IoU {1 - mask:.4f}, keypoints {point:.2%}, pixels {strays:.1e}"
        )
        assert box <= 0.1 and score <= 1e-3 and mask <= 0.01 and strays <= 1e-3
        assert point <= 0.02  # a keypoint is a map's best pixel, and rounding decides near ties


def require_static(model):
    for port in (*model.graph.input, *model.graph.output):
        assert all(axis.dim_value > 0 for axis in port.type.tensor_type.shape.dim), port
    assert not {node.op_type for node in model.graph.node} - set(TENSORRT_OPERATORS.split())
    inferred = onnx.shape_inference.infer_shapes(model).graph.value_info
    assert onnx.TensorProto.DOUBLE not in {value.type.tensor_type.elem_type for value in inferred}


def require_half_is_near(words, whole, image):
    file = whole.with_name("half.onnx")
    export(words, file, "--half")
    assert file.stat().st_size < whole.stat().st_size
    pixels = np.asarray(Image.open(image))[None]
    for load in RUNTIMES.values():
        best = [load(each)(pixels)["scores"].max() for each in (file, whole)]
        assert abs(best[0] - best[1]) < 0.02


def require_same_tiles(words, folder, images):
    """The example cuts and merges them."""
    words = [*words, "INPUT.TILE_SIZE", 250]
    expected = predictions(words, folder)
    model = export(words, folder / "tiles.onnx")
    names = {entry.key: entry.value for entry in model.metadata_props if entry.key == "class_names"}
    session = onnxruntime.InferenceSession(folder / "tiles.onnx")
    windows = set()
    for file in images:
        image = Image.open(file)
        objects = EXAMPLE["detect"](session, image)
        windows |= {one.window for one in objects}
        columns = {
            "boxes": [one.box for one in objects],
            "scores": [one.score for one in objects],
            "labels": [one.label for one in objects],
            "keypoints": [one.keypoints for one in objects],
            "masks": [np.asarray(one.whole_mask(image.size)) for one in objects],
        }
        found = {name: np.array(rows) for name, rows in columns.items()} | {"count": len(objects)}
        gaps = np.array(list(gaps_between(found, expected[file.name], image.size, names)))
        assert (gaps.max(0)[:3] <= (0.1, 1e-3, 0.01)).all() and gaps.mean(0)[3] <= 0.02
    assert len(windows) > len(images), "nothing was found in a tile"


def main(name, folder):
    words = words_for(name, folder)
    batches = write_batches(folder)
    expected = predictions(words, folder)
    assert sum(map(len, expected.values())) >= 6

    free = folder / "free.onnx"
    model = export(words, free)
    alone = [[batch[0]] for batch in batches.values()]
    require_same("any size", model, free, [*alone, *batches.values()], expected)

    file = folder / "static.onnx"
    pasted = ["--paste-masks"] * ("masks" in {port.name for port in model.graph.output})
    model = export(words, file, "--size", f"{STATIC[1]}x{STATIC[0]}", *pasted)
    require_static(model)
    require_same("static", model, file, [[image] for image in batches[STATIC]], expected)

    require_half_is_near(words, free, batches[STATIC][0])
    if name in ("bisenetv2", "rpn_fpn"):  # which have no threshold
        return
    EXAMPLE["main"](free, batches[STATIC][0], folder / "drawn.png")
    assert Image.open(folder / "drawn.png").size == STATIC
    if name in ("detr", "mask_fpn", "keypoint_fpn"):
        require_same_tiles(words, folder, [batch[0] for batch in batches.values()])

    # At this threshold, some images have no detection.
    bests = sorted(max((one["score"] for one in found), default=0) for found in expected.values())
    for key in THRESHOLDS:
        words += [key, (bests[2] + bests[3]) / 2]
    expected = predictions(words, folder)
    assert sum(not found for found in expected.values()) == 3
    file = folder / "few.onnx"
    model = export(words, file, *pasted)
    require_same("few", model, file, [*alone, *batches.values()], expected)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[2], Path(scratch))
