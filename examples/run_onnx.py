"""Runs a file from `export_net --format onnx` in ONNX Runtime, and draws what it finds.

usage: python run_onnx.py MODEL.onnx IMAGE OUTPUT_IMAGE
It needs onnxruntime and pillow, and nothing of Goshawk.
"""

import json
import sys

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

Floats = NDArray[np.float32]


def bilinear_weights(places: NDArray[np.float64], cells: int) -> NDArray[np.float64]:
    return np.maximum(1 - np.abs(places.clip(0, cells - 1)[:, None] - np.arange(cells)), 0)


def paste(mask: Floats, box: Floats, size: tuple[int, int], rule: str) -> NDArray[np.bool_]:
    """The mask in an image of this width and height. `rule` is the metadata's mask_pasting."""
    if rule == "image":
        clipped = mask.clip(1e-7, 1 - 1e-7)
        logits = Image.fromarray(np.log(clipped / (1 - clipped)))
        stretch = (mask.shape[1] / size[0], 0, 0, 0, mask.shape[0] / size[1], 0)
        whole = logits.transform(size, Image.Transform.AFFINE, stretch, Image.Resampling.BILINEAR)
        return np.asarray(whole) > 0
    side = len(mask)
    weights = []
    for low, high, pixels in zip(box[:2], box[2:], size, strict=True):
        centres = np.arange(pixels) + 0.5
        if rule == "detectron2":
            places = (centres - low) * side / max(high - low, 1e-6) + 0.5
        else:
            far = high - 1 if rule == "maskrcnn-benchmark" else high
            middle, half = (far + low) / 2, (far - low) / 2 * (side + 2) / side
            start, end = int(middle - half), int(middle + half)
            places = (centres - start) * (side + 2) / max(end - start + 1, 1) - 0.5
        weights.append(bilinear_weights(places, side + 2))
    return weights[1] @ np.pad(mask, 1) @ weights[0].T > 0.5


def main(model: str, source: str, output: str) -> None:
    session = onnxruntime.InferenceSession(model)
    metadata = session.get_modelmeta().custom_metadata_map
    names, thresholds = (json.loads(metadata[key]) for key in ("class_names", "thresholds"))
    image = ImageOps.exif_transpose(Image.open(source)).convert("RGB")
    _, height, width, _ = session.get_inputs()[0].shape
    if isinstance(height, int):  # exported with --size
        image = image.resize((width, height))

    values = session.run(None, {"images": np.asarray(image)[None]})
    found = {port.name: each[0] for port, each in zip(session.get_outputs(), values, strict=True)}

    draw = ImageDraw.Draw(image, "RGBA")
    for k in range(found["count"]):
        box, score, label = found["boxes"][k], found["scores"][k], found["labels"][k]
        if score < thresholds[label]:
            continue
        print(f"{names[label]} {score:.2f}", box.round().tolist())
        if "masks" in found:
            rule, mask = metadata.get("mask_pasting"), found["masks"][k]
            inside = paste(mask, box, image.size, rule) if rule else mask
            draw.bitmap((0, 0), Image.fromarray(inside.astype(np.uint8) * 100), "yellow")
        for x, y, _ in found["keypoints"][k] if "keypoints" in found else ():
            draw.circle((x, y), 2, "cyan")
        draw.rectangle(box.tolist(), outline="red", width=2)
        draw.text(
            box[:2].tolist(),
            f"{names[label]} {score:.2f}",
            "white",
            stroke_width=1,
            stroke_fill="black",
        )
    image.save(output)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
