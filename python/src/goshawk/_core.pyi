"""The extension, from python/bindings/. Events, reports and scores pass as JSON."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Bgr: TypeAlias = NDArray[np.uint8]
_Floats: TypeAlias = NDArray[np.float32]
_Edges: TypeAlias = list[tuple[int, int]]
_Arrays: TypeAlias = tuple[_Floats, _Floats, NDArray[np.int64], list[NDArray[np.uint32]], _Floats]

EXPORT_FORMATS: list[str]

class StopRequest:
    def make(self) -> None: ...

class VideoReader:
    def __init__(self, file: Path, /) -> None: ...
    def next(self) -> _Bgr | None: ...

class TrainedModel:
    @property
    def file(self) -> Path: ...
    @property
    def device(self) -> str: ...
    @property
    def classes(self) -> list[tuple[str, list[str], _Edges]]: ...
    @property
    def thresholds(self) -> list[float]: ...
    @property
    def eval_types(self) -> list[str]: ...
    @property
    def pixel_range(self) -> list[float]: ...
    @property
    def batch_size(self) -> int: ...
    def predict(
        self, images: Sequence[_Bgr], threshold: float | None, most_keypoints: int, /
    ) -> list[_Arrays]: ...
    def evaluate(self, stop: StopRequest, settings: list[bytes], /) -> str: ...
    def predict_files(
        self,
        stop: StopRequest,
        inputs: list[Path],
        output: Path,
        formats: list[str],
        threshold: float | None,
        overlays: bool,
        /,
    ) -> None: ...
    def export(
        self, file: Path, format: str, size: tuple[int, int], half: bool, paste_masks: bool, /
    ) -> None: ...

def version() -> str: ...
def take_log() -> list[str]: ...
def use_python_for_video(python: str, /) -> None: ...
def train(
    stop: StopRequest, emit: Callable[[str], None], config: Path, settings: list[bytes], /
) -> None: ...
def load(
    stop: StopRequest,
    weights: bytes,
    config: Path | None,
    settings: list[bytes],
    device: str,
    tile: int,
    tile_overlap: float,
    /,
) -> TrainedModel: ...
def check_dataset(
    stop: StopRequest,
    data: bytes,
    config: Path | None,
    settings: list[bytes],
    sheet: bytes,
    convert: str,
    output: bytes,
    model: TrainedModel | None,
    unlabelled: list[Path],
    /,
) -> tuple[str, str, str]: ...
def compare(
    stop: StopRequest, runs: list[bytes], settings: list[bytes], output: bytes, /
) -> tuple[str, str]: ...
def eval_coco(
    truth: Path, results: Path, task: str, repair: bool, limit: int | None, sigmas: list[float], /
) -> str: ...
def from_rgb(pixels: NDArray[Any], pixel_range: list[float], /) -> _Bgr: ...
def read_image(file: Path, page: int, pixel_range: list[float], /) -> _Bgr: ...
def inputs_at(path: Path, /) -> tuple[list[tuple[Path, int | None, bool]], list[str]]: ...
def draw(
    image: _Bgr,
    classes: list[tuple[str, _Edges]],
    boxes: _Floats,
    scores: list[float],
    labels: list[int],
    masks: list[NDArray[np.uint32]],
    keypoints: _Floats,
    are_regions: bool,
    /,
) -> _Bgr: ...
