"""Times our ONNX export of a torchvision Faster R-CNN beside torchvision's own, in ONNX Runtime.

The weights are random, so each gets 1,000 proposals and 100 detections. Goshawk's file also
converts the image's bytes, which torchvision's is handed as floats.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from contest import processor_name, shared_data
from full_size_models import torchvision_detector
from PIL import Image


def export_both(program: Path, folder: Path, image: torch.Tensor) -> None:
    model = torchvision_detector("fasterrcnn_resnet50_fpn", image, folder / "model.pth")
    words: list[str | Path] = [
        "--ckpt",
        folder / "model.pth",
        "--format",
        "onnx",
        "--output",
        folder / "Goshawk.onnx",
    ]
    subprocess.run([program, *words], check=True, stdout=subprocess.DEVNULL)
    torch.onnx.export(
        model,
        ([image],),
        folder / "torchvision.onnx",
        dynamo=False,
        input_names=["images"],
        dynamic_axes={"images": {1: "H", 2: "W"}},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--goshawk", type=Path, required=True, help="export_net")
    parser.add_argument("--turns", type=int, default=7)
    options = parser.parse_args()

    pixels = np.array(Image.open(min(shared_data("coco100").rglob("*.jpg"))).convert("RGB"))
    floats = torch.from_numpy(pixels).permute(2, 0, 1) / 255
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = torch.get_num_threads()
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
    runs = {}
    with tempfile.TemporaryDirectory() as scratch:
        export_both(options.goshawk, Path(scratch), floats)
        for name, image in {"Goshawk": pixels[None], "torchvision": floats.numpy()}.items():
            session = onnxruntime.InferenceSession(Path(scratch, f"{name}.onnx"), settings)
            runs[name] = partial(session.run, None, {"images": image})

    ours, theirs = (run() for run in runs.values())
    print(f"{processor_name()}, {torch.get_num_threads()} threads, an image of {pixels.shape[:2]}")
    print(f"detections: {ours[3][0]} and {len(theirs[0])}")
    print(f"the best boxes differ by {np.abs(ours[0][0, 0] - theirs[0][0]).max():.3f} pixels")
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(options.turns):
        for name, run in runs.items():
            start = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - start)
    for name, own in times.items():
        print(f"{name}: {statistics.median(own):.2f} s ({min(own):.2f} to {max(own):.2f})")


if __name__ == "__main__":
    main()
