"""Runs a file from `export_net --format onnx` in ONNX Runtime, and draws what it finds.

usage: python run_onnx.py MODEL.onnx IMAGE OUTPUT_IMAGE
It needs onnxruntime and pillow, and nothing of Goshawk.
"""

import json
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

Floats = NDArray[np.float32]
Window = tuple[int, int, int, int]  # x1, y1, x2, y2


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


@dataclass
class Found:
    """An object, in the pixels of the whole image."""

    box: Floats
    score: float
    label: int
    keypoints: Floats  # [P, 2]
    window: Window  # that it was found in
    mask: Floats | None  # as the model gives it
    rule: str | None  # that pastes it

    def whole_mask(self, size: tuple[int, int]) -> Image.Image:
        whole = Image.new("1", size)
        if self.mask is None:
            return whole
        if self.rule and self.rule != "image":
            return Image.fromarray(paste(self.mask, self.box, size, self.rule))
        left, top, right, bottom = self.window  # which the mask spans
        part = (right - left, bottom - top)
        inside = paste(self.mask, self.box, part, self.rule) if self.rule else self.mask
        whole.paste(Image.fromarray(inside).resize(part), (left, top))
        return whole


def windows_of(size: tuple[int, int], tile: int) -> list[Window]:
    """The whole image, and then its tiles, which overlap by at least a fifth."""
    width, height = size

    def starts(length: int) -> list[int]:
        room = max(length - tile, 0)
        steps = math.ceil(5 * room / (4 * tile))
        return [room * step // max(steps, 1) for step in range(steps + 1)]

    windows = [(0, 0, width, height)]
    if 0 < tile < max(size):
        for y in starts(height):
            windows += [(x, y, min(x + tile, width), min(y + tile, height)) for x in starts(width)]
    return windows


def detect_in(
    session: onnxruntime.InferenceSession, image: Image.Image, window: Window
) -> Iterator[Found]:
    part = image.crop(window)
    _, height, width, _ = session.get_inputs()[0].shape
    seen = part.resize((width, height)) if isinstance(height, int) else part  # as --size asks
    values = session.run(None, {"images": np.asarray(seen)[None]})
    found = {port.name: each[0] for port, each in zip(session.get_outputs(), values, strict=True)}
    rule = session.get_modelmeta().custom_metadata_map.get("mask_pasting")

    def placed(points: Floats) -> Floats:
        return (points * np.divide(part.size, seen.size) + window[:2]).astype(np.float32)

    for k in range(found["count"]):
        box = found["boxes"][k]
        yield Found(
            box=placed(box.reshape(2, 2)).flatten(),
            score=float(found["scores"][k]),
            label=int(found["labels"][k]),
            keypoints=placed(found["keypoints"][k, :, :2]) if "keypoints" in found else box[:0],
            window=window,
            mask=found["masks"][k] if "masks" in found else None,
            rule=rule,
        )


def is_cut(one: Found, whole: Window) -> bool:
    """Whether it reaches a border of its window that is not the image's."""
    left, top, right, bottom = one.window
    gaps = (one.box - one.window) * (1, 1, -1, -1)
    margin = 0.01 * max(right - left, bottom - top)
    return bool((np.not_equal(one.window, whole) & (gaps < margin)).any())


def repeats(later: Found, kept: Found, later_is_cut: bool) -> bool:
    if later.label != kept.label or later.window == kept.window:
        return False
    sides = np.minimum(later.box[2:], kept.box[2:]) - np.maximum(later.box[:2], kept.box[:2])
    shared = float(sides.clip(0).prod())
    own, other = (float((one.box[2:] - one.box[:2]).prod()) for one in (later, kept))
    if later_is_cut:
        return shared > own / 2 and 2 * kept.score >= later.score
    return shared > (own + other - shared) / 2


def detect(session: onnxruntime.InferenceSession, image: Image.Image) -> list[Found]:
    """What predict_net finds before its thresholds, best first."""
    tile = int(session.get_modelmeta().custom_metadata_map.get("tile_size", 0))
    windows = windows_of(image.size, tile)
    found = [one for window in windows for one in detect_in(session, image, window)]
    kept: list[Found] = []
    for one in sorted(found, key=lambda one: (is_cut(one, windows[0]), -one.score)):
        cut = is_cut(one, windows[0])
        if not any(repeats(one, other, cut) for other in kept):
            kept.append(one)
    return sorted(kept, key=lambda one: -one.score)


def main(model: str, source: str, output: str) -> None:
    session = onnxruntime.InferenceSession(model)
    metadata = session.get_modelmeta().custom_metadata_map
    names, thresholds = (json.loads(metadata[key]) for key in ("class_names", "thresholds"))
    image = ImageOps.exif_transpose(Image.open(source)).convert("RGB")
    found = detect(session, image)

    draw = ImageDraw.Draw(image, "RGBA")
    for one in found:
        box, score, label = one.box, one.score, one.label
        if score < thresholds[label]:
            continue
        print(f"{names[label]} {score:.2f}", box.round().tolist())
        shade = np.asarray(one.whole_mask(image.size)).astype(np.uint8) * 100
        draw.bitmap((0, 0), Image.fromarray(shade), "yellow")
        for x, y in one.keypoints:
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
