"""Checking data sets, and scoring results against them."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from goshawk import _core
from goshawk._errors import ConfigError, DataError, error_in
from goshawk._jobs import run_job
from goshawk._model import Model
from goshawk._report import Report
from goshawk._settings import PathLike, Settings, encoded, path_of, paths_of, whole_number, words_of


class DatasetReport(Report):
    """What `check_dataset --json` prints, as a dict. Printed, it is that program's text."""


def check_dataset(
    data: PathLike,
    config: PathLike | None = None,
    settings: Settings | None = None,
    *,
    sheet: PathLike | None = None,
    convert: Literal["coco", "yolo"] | None = None,
    output: PathLike | None = None,
    model: Model | None = None,
    unlabelled: PathLike | Iterable[PathLike] | None = None,
) -> DatasetReport:
    """Checks a data set as training would, and decodes every image.

    Args:
        data: An annotation file, an export's folder or zip, or a catalog name.
        config: With `settings`, it gives the classes, image sizes and anchors to check against.
        settings: Config keys with their values.
        sheet: A picture file in which to draw some images with their labels.
        convert: A format in which to write what was read, after repairs.
        output: The folder for that; or for what `model` ranks, by default outputs/review.
        model: Ranks the likely label mistakes. It brings its own config.
        unlabelled: Images and folders, which `model` ranks by how much their labels would help.

    Raises:
        DataError: If training would refuse the data. Its `result` is the report, if there is one.
    """
    if convert not in ("coco", "yolo", None):
        raise ConfigError(f'convert must be "coco" or "yolo", but is {convert!r}.')
    if model is None and unlabelled is not None:
        raise ConfigError("unlabelled needs a model.\nGive model=goshawk.load(...).")
    if model is not None and (config is not None or settings):
        raise ConfigError("a model brings its own config.\nGive config and settings to load.")
    if (convert is None) != (output is None) and (model is None or output is None):
        raise ConfigError("convert and output go together.\nGive both, or neither.")
    file = None if config is None else path_of(config)
    given = encoded(data), file, words_of(settings), encoded(sheet or "")
    written = convert or "", encoded(output or "")
    ranking = None if model is None else model._core, paths_of(unlabelled) or []
    details, text, refusal = run_job(
        lambda stop: _core.check_dataset(stop, *given, *written, *ranking)
    )
    report = DatasetReport.of(details, text)
    if refusal:
        error = DataError(*error_in(refusal).args)
        error.result = report
        raise error
    return report


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic | torch.Tensor):
        return value.tolist()
    if isinstance(value, bytes):  # the counts of pycocotools' RLE
        return value.decode()
    raise TypeError(f"a result holds a {type(value).__name__}")


def eval_coco(
    truth: PathLike,
    results: PathLike | Iterable[Mapping[str, Any]],
    task: Literal["bbox", "segm", "keypoints"] = "bbox",
    *,
    max_detections: int | None = None,
    sigmas: Iterable[float] = (),
    repair: bool = False,
) -> dict[str, float]:
    """Scores detections in COCO's results format, with the same figures as pycocotools.

    Args:
        truth: The COCO annotations.
        results: A results file, or the dicts that it would hold.
        task: What to score.
        max_detections: The most of one class in one image; by default 100, or 20 for keypoints.
        sigmas: The tolerance of each keypoint in OKS, or one for all.
        repair: Whether to first repair the annotations and follow their flags, as validation does.

    Returns:
        The scores by name, such as "bbox/AP", "bbox/AP50" and "bbox/AP/cat".
    """
    if task not in ("bbox", "segm", "keypoints"):
        raise ConfigError(f'task must be "bbox", "segm" or "keypoints", but is {task!r}.')
    limit = None if max_detections is None else whole_number("max_detections", max_detections)
    if limit is not None and limit <= 10:
        raise ConfigError(f"max_detections must be above 10, but is {limit}.")
    sigmas = [float(sigma) for sigma in sigmas]
    if not all(0 < sigma < np.inf for sigma in sigmas):
        raise ConfigError(f"sigmas must be above 0, but are {sigmas}.")
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(results, str | os.PathLike):
            file = path_of(results)
        else:
            file = Path(folder, "results.json")
            lines = (json.dumps(result, default=_plain) for result in results)
            file.write_text("[" + ",\n".join(lines) + "]")  # so an error's line names the result
        given = path_of(truth), file, task, bool(repair), limit, sigmas
        scores: dict[str, float] = json.loads(run_job(lambda stop: _core.eval_coco(*given)))
    return scores
