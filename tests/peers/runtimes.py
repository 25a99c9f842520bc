"""The runtimes that exported files are tried in. Each gives a function from images to outputs."""

# ruff: noqa: E402
import os
import sys

# Neither may report home.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None

import onnxruntime
import openvino


def in_onnx_runtime(file):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    names = [port.name for port in session.get_outputs()]
    return lambda images: dict(zip(names, session.run(None, {"images": images}), strict=True))


def in_openvino(file):
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    model = openvino.Core().compile_model(file, "CPU", settings)
    names = ("boxes", "scores", "labels", "count", "masks", "keypoints", "label_map")
    return lambda images: {
        name: value for port, value in model(images).items() for name in names if name in port.names
    }


RUNTIMES = {"ONNX Runtime": in_onnx_runtime, "OpenVINO": in_openvino}
