"""A trained model."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn, overload

from PIL import Image

from goshawk import _core
from goshawk._detections import Detections, Outputs
from goshawk._errors import ConfigError
from goshawk._jobs import run_job
from goshawk._log import drain_log
from goshawk._settings import PathLike, Settings, encoded, path_of, paths_of, whole_number, words_of
from goshawk._sources import Picture, Pictures, Source, is_one_image

_FORMAT_BY_EXTENSION = {".safetensors": "safetensors", ".pth": "pth", ".pt": "pth", ".onnx": "onnx"}


def _require_score(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise ConfigError(f"threshold must be from 0 to 1, but is {threshold}.")


class Model:
    """A trained model, from `load`. Any thread may use it; calls of one model take turns."""

    def __init__(self, core: _core.TrainedModel) -> None:
        self._core = core
        self._pixel_range = core.pixel_range
        self._batch_size = core.batch_size
        classes, types = core.classes, core.eval_types
        self._outputs = Outputs(
            class_names=[name for name, _, _ in classes],
            keypoint_names=[names * ("keypoints" in types) for _, names, _ in classes],
            skeletons=[edges for _, _, edges in classes],
            has_masks="segm" in types or "semantic" in types,
            has_label_map="semantic" in types,
        )
        self._most_keypoints = max(map(len, self._outputs.keypoint_names), default=0)

    @property
    def class_names(self) -> list[str]:
        """The classes, which the labels of detections index."""
        return list(self._outputs.class_names)

    @property
    def thresholds(self) -> list[float]:
        """For each class, the least score that validation found best, or else 0.5."""
        return self._core.thresholds

    @property
    def keypoint_names(self) -> list[list[str]]:
        """The keypoints of each class."""
        return [list(names) for names in self._outputs.keypoint_names]

    @property
    def device(self) -> str:
        """Where it runs, such as "cpu" or "cuda:0"."""
        return self._core.device

    @property
    def file(self) -> Path:
        """The file that its weights were read from."""
        return self._core.file

    @overload
    def predict(self, source: Image.Image, threshold: float | None = None) -> Detections: ...
    @overload
    def predict(
        self, source: list[Any] | tuple[Any, ...], threshold: float | None = None
    ) -> list[Detections]: ...
    @overload
    def predict(self, source: Source, threshold: float | None = None) -> Detections | Any: ...  # noqa: ANN401
    def predict(
        self, source: Source, threshold: float | None = None
    ) -> Detections | list[Detections] | Iterator[Detections]:
        """Finds the objects in pictures.

        Args:
            source: An image file, an array, a tensor or a PIL image gives one `Detections`. A list
                of them, a folder, a batch with four dimensions or a TIFF file with several pages
                gives a list. A video gives an iterator over its frames. Pixels are RGB or grey,
                as uint8, uint16, or floats from 0 to 1.
            threshold: The lowest score to keep; by default the model's `thresholds`. The model
                itself drops those below its MODEL.ROI_HEADS.SCORE_THRESH or
                MODEL.RETINANET.INFERENCE_TH, usually 0.05.

        Raises:
            DataError: If a picture cannot be read. With several files, that is raised after the
                others have been predicted, and its `result` has their detections.
        """
        _require_score(threshold)
        is_one = is_one_image(source)
        if isinstance(source, str | os.PathLike) and not path_of(source).is_dir():
            _, page, is_video = _core.inputs_at(path_of(source))[0][0]
            if is_video:
                return self.stream(source, threshold)
            is_one = page is None
        pictures = Pictures(self._pixel_range, takes_videos=False, keeps_pixels=is_one)
        found = list(self._predict_each(pictures.within(source), threshold, self._batch_size))
        pictures.require_all(None if is_one else found)
        return found[0] if is_one else found

    def stream(self, source: Source, threshold: float | None = None) -> Iterator[Detections]:
        """Like `predict`, but yields the detections of one picture after another.

        It takes any mixture of images and videos, and any iterable, such as a camera's frames.
        """
        _require_score(threshold)
        if isinstance(source, str | os.PathLike):
            source = path_of(source).absolute()
        return self._stream(source, threshold)

    def prelabel(
        self,
        source: PathLike | Iterable[PathLike],
        output: PathLike,
        formats: str | Iterable[str] = "coco",
        threshold: float | None = None,
        *,
        overlays: bool = True,
    ) -> Path:
        """Writes labels to correct in another tool, or tables, as `predict_net --format` does.

        Args:
            source: Image files and folders.
            output: The folder to write, which is returned.
            formats: Any of "coco", "yolo", "label-studio" and "csv".
            threshold: The lowest score to keep; by default the model's `thresholds`.
            overlays: Whether to also draw the detections.
        """
        _require_score(threshold)
        names = formats.split(",") if isinstance(formats, str) else list(formats)
        least = None if threshold is None else float(threshold)
        given = paths_of(source) or [], path_of(output), names, least, bool(overlays)
        run_job(lambda stop: self._core.predict_files(stop, *given))
        return path_of(output)

    def evaluate(
        self,
        data: PathLike | None = None,
        *,
        output: PathLike | None = None,
        settings: Settings | None = None,
    ) -> dict[str, float]:
        """Scores the model on labelled data, as `test_net` does.

        Args:
            data: An annotation file, or an export, of which the validation split is taken. By
                default it is the first validation set of the run that trained the model.
            output: A folder for the detections and a report. Without it, nothing is written.
            settings: Config keys with their values.

        Returns:
            The scores by name, such as "bbox/AP", "bbox/AP50" and "bbox/AP/cat". One is -1 if the
            data has no object to measure it on.
        """
        folder = None if output is None else path_of(output)
        sets = None if data is None else [path_of(data)]
        words = words_of(settings, {"DATASETS.TEST": sets, "OUTPUT_DIR": folder})
        scores: dict[str, float] = json.loads(
            run_job(lambda stop: self._core.evaluate(stop, words))
        )
        return scores

    def export(
        self,
        file: PathLike,
        format: str | None = None,
        *,
        size: tuple[int, int] | None = None,
        half: bool = False,
        paste_masks: bool = False,
    ) -> Path:
        """Writes the model for another program, as `export_net` does, and returns the file.

        Args:
            file: What to write.
            format: "onnx", "safetensors", "maskrcnn-benchmark", "detectron2", "torchvision", or
                "pth" for the framework whose conventions the model follows. By default the
                extension decides.
            size: For ONNX, the input's height and width, which makes every shape static.
            half: For ONNX, whether to store the weights as float16.
            paste_masks: For ONNX, whether to give masks at the input's size.
        """
        path = path_of(file)
        chosen = format or _FORMAT_BY_EXTENSION.get(path.suffix.lower(), path.suffix)
        if chosen not in _core.EXPORT_FORMATS:
            raise ConfigError(
                f"there is no export to {chosen!r}.\nEnd the file's name in .onnx, .safetensors "
                f"or .pth, or give one of these formats: {', '.join(_core.EXPORT_FORMATS)}."
            )
        height, width = (whole_number("size", side) for side in size or (0, 0))
        if size is not None and min(height, width) <= 0:
            raise ConfigError(f"size must be a height and a width above 0, but is {size}.")
        options = (height, width), bool(half), bool(paste_masks)
        run_job(lambda stop: self._core.export(path, chosen, *options))
        return path

    def __repr__(self) -> str:
        return f"<Model of {len(self._outputs.class_names)} classes on {self.device}: {self.file}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Model cannot be pickled or copied. Call goshawk.load in each process")

    def _stream(self, source: Source, threshold: float | None) -> Iterator[Detections]:
        pictures = Pictures(self._pixel_range, takes_videos=True)
        # A live source must not wait for a batch to fill.
        batch_size = 1 if isinstance(source, Iterator) else self._batch_size
        yield from self._predict_each(pictures.within(source), threshold, batch_size)
        pictures.require_all()

    def _predict_each(
        self, pictures: Iterator[Picture], threshold: float | None, batch_size: int
    ) -> Iterator[Detections]:
        while batch := list(islice(pictures, batch_size)):
            images = [picture.pixels for picture in batch]
            least = None if threshold is None else float(threshold)
            found = self._core.predict(images, least, self._most_keypoints)
            drain_log()
            for picture, (boxes, scores, labels, runs, keypoints) in zip(batch, found, strict=True):
                yield Detections(
                    boxes=boxes,
                    scores=scores,
                    labels=labels,
                    keypoints=keypoints if self._most_keypoints else None,
                    height=picture.pixels.shape[0],
                    width=picture.pixels.shape[1],
                    file=picture.file,
                    page=picture.page,
                    frame=picture.frame,
                    _outputs=self._outputs,
                    _runs=runs,
                    _pixels=picture.read_again or picture.pixels,
                )
        drain_log()


def load(
    weights: PathLike,
    config: PathLike | None = None,
    settings: Settings | None = None,
    *,
    device: object = None,
    tile: int = 0,
    tile_overlap: float = 0.2,
) -> Model:
    """Loads a trained model.

    Args:
        weights: The folder of a run, which stands for its best checkpoint, a file, or an address.
        config: The model's config, for weights that do not describe it.
        settings: Config keys with their values, such as {"INPUT.MIN_SIZE_TEST": 600}.
        device: "cpu", "cuda", "cuda:N", N or a `torch.device`. By default, a GPU if there is one.
        tile: If above 0, it also looks at a larger image in tiles of this side.
        tile_overlap: The fraction of a side that neighbouring tiles have in common.

    Raises:
        ConfigError, WeightsError: If that input has a mistake.
    """
    name, words = encoded(weights), words_of(settings)
    file = None if config is None else path_of(config)
    where = f"cuda:{device}" if isinstance(device, int) else str(device or "")
    tiles = whole_number("tile", tile), float(tile_overlap)
    return Model(run_job(lambda stop: _core.load(stop, name, file, words, where, *tiles)))
