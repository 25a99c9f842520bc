"""Trains and runs object detectors.

>>> run = goshawk.train("finetune/faster_rcnn_R_18.yaml", data="pets", output="outputs/pets")
>>> found = goshawk.load(run.folder).predict("cat.jpg")
>>> found.boxes, found.scores, found.labels
"""

import importlib
import sys

import _goshawk_programs

# The extension finds LibTorch among the libraries that torch has loaded, and must find no other.
_goshawk_programs.torch_folder()
importlib.import_module("torch")

from goshawk import _core
from goshawk._comparison import Comparison, compare
from goshawk._data import DatasetReport, check_dataset, eval_coco
from goshawk._detections import Detections
from goshawk._errors import ConfigError, DataError, DivergenceError, InputError, WeightsError
from goshawk._model import Model, load
from goshawk._training import Run, train

__version__ = _core.version()
_core.use_python_for_video(sys.executable)

__all__ = [
    "Comparison",
    "ConfigError",
    "DataError",
    "DatasetReport",
    "Detections",
    "DivergenceError",
    "InputError",
    "Model",
    "Run",
    "WeightsError",
    "check_dataset",
    "compare",
    "eval_coco",
    "load",
    "train",
]
