"""An inference engine's side of compare_engines.py. Each line of input names an image file.

usage: engine_turns.py ENGINE ONNX_FILE MODEL THREADS
"""

import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float32]
Run = Callable[[Floats], Sequence[Any]]

MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
RF_DETR_SIDE, RF_DETR_DETECTIONS = 512, 300


def in_onnx_runtime(file: str, threads: int) -> Run:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(file, options)
    return lambda images: list(session.run(None, {"images": images}))


def in_openvino(file: str, threads: int) -> Run:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
    request = openvino.Core().compile_model(file, "CPU", settings).create_infer_request()
    return lambda images: list(request.infer(images, share_outputs=True).values())


ENGINES = {"OpenVINO": in_openvino, "ONNX Runtime": in_onnx_runtime}


def input_of(model: str, image: Image.Image) -> Floats:
    """torchvision's exports resize and normalise for themselves."""
    if not model.endswith("detr"):
        return np.ascontiguousarray(np.asarray(image).transpose(2, 0, 1) / np.float32(255))
    size = (2 * image.width, 2 * image.height) if model == "detr" else (RF_DETR_SIDE,) * 2
    pixels = np.asarray(image.resize(size, Image.Resampling.BILINEAR), np.float32)
    return np.ascontiguousarray(((pixels / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)[None])


def scores_of(model: str, outputs: Sequence[Any]) -> Floats:
    if model == "detr":
        odds = np.exp(outputs[0][0])
        return np.asarray(odds[:, :-1].max(1) / odds.sum(1))
    if model == "rf_detr":
        return np.asarray(1 / (1 + np.exp(-np.sort(outputs[1], None)[-RF_DETR_DETECTIONS:])))
    return next(one for one in outputs if one.ndim == 1 and one.dtype == np.float32)


def main() -> None:
    engine, file, model, threads = sys.argv[1:]
    run = ENGINES[engine](file, int(threads))
    for line in sys.stdin:
        start = time.perf_counter()
        scores = scores_of(model, run(input_of(model, Image.open(line.strip()))))
        print(time.perf_counter() - start, len(scores), scores.max(), flush=True)


if __name__ == "__main__":
    main()
