"""Times Mask R-CNN R-50-FPN with default settings, beside torchvision's.

Both train through their own loaders on the same photos, from random weights. To give their mask
heads the work of a trained model, any proposal that touches an object is a positive, up to a cap.
"""

import importlib.util
import json
import re
import statistics
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from correctness import FROM_SCRATCH, Run
from host import CannotRunError, Check, CheckError, Host, Outcome
from PIL import Image

RECIPE = "e2e_mask_rcnn_R_50_FPN_1x.yaml"
WIDTH, HEIGHT = 640, 480  # of the photo to predict on


@dataclass
class Workload:
    images: int = 12
    short_side: int = 800
    long_side: int = 1333
    proposals: int = 1000
    rois: int = 512
    positives: int = 100
    positive_iou: float = 1e-4
    detections: int = 100
    classes_to_detect: int = 3  # so few that random weights give candidates
    warm_up: int = 15
    steps: int = 30


REHEARSAL = Workload(1, 64, 64, proposals=8, rois=8, positives=2, detections=2, warm_up=1, steps=1)


class Comparison:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.work = work = Workload() if host.has_gpu else REHEARSAL
        self.ours: dict[str, float] = {}
        self.settings = FROM_SCRATCH | {
            "SOLVER.IMS_PER_BATCH": work.images,
            "INPUT.MIN_SIZE_TRAIN": [work.short_side],
            "INPUT.MAX_SIZE_TRAIN": work.long_side,
            "INPUT.MIN_SIZE_TEST": work.short_side,
            "INPUT.MAX_SIZE_TEST": work.long_side,
            "MODEL.RPN.FPN_POST_NMS_TOP_N_TRAIN": work.proposals,
            "MODEL.RPN.FPN_POST_NMS_TOP_N_TEST": work.proposals,
            "MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE": work.rois,
            "MODEL.ROI_HEADS.POSITIVE_FRACTION": work.positives / work.rois,
            "MODEL.ROI_HEADS.FG_IOU_THRESHOLD": work.positive_iou,
            "MODEL.ROI_HEADS.BG_IOU_THRESHOLD": work.positive_iou,
            "MODEL.ROI_HEADS.DETECTIONS_PER_IMG": work.detections,
        }
        self.pixels = host.folder / "photo.rgb"
        with Image.open(min(host.folder.glob("data/*.jpg"))) as photo:
            self.pixels.write_bytes(photo.convert("RGB").resize((WIDTH, HEIGHT)).tobytes())

    def training(self) -> Outcome:
        run = Run(self.host, "speed", RECIPE, self.settings)
        timed = run.train(self.work.warm_up + self.work.steps, "--skip-test")[self.work.warm_up :]
        self.ours["train"] = seconds = statistics.mean(step["time"] for step in timed)
        gigabytes = int(re.findall(r"max mem: (\d+)", run.log)[-1]) * 2**20 / 1e9
        waiting = statistics.mean(step["data"] for step in timed) / seconds
        outcome = self.throughput(seconds, gigabytes)
        plan = "; ".join(re.findall(r"(?:device|padded shapes): .*", run.log))
        outcome.remark += f", {waiting:.0%} of the time waiting for the loader; {plan}"
        return outcome

    def throughput(self, seconds: float, gigabytes: float) -> Outcome:
        speed = self.work.images / seconds
        figures = {"images_per_second": speed, "peak_gigabytes": gigabytes}
        return Outcome(f"{speed:.1f} images/s, {gigabytes:.1f} GB", figures)

    def latency(self, seconds: float, detections: float) -> Outcome:
        if detections != self.work.detections:
            raise CheckError(f"it found {detections:.0f} objects, and not {self.work.detections}")
        return Outcome(f"{1000 * seconds:.1f} ms", {"milliseconds": 1000 * seconds})

    def inference(self) -> Outcome:
        """From pixels in the host's memory to masks there."""
        data = json.loads((self.host.folder / "data/coco.json").read_text())
        names = [category["name"] for category in data["categories"]]
        few = {"DATASETS.CLASSES": names[: self.work.classes_to_detect], "SOLVER.IMS_PER_BATCH": 1}
        run = Run(self.host, "latency", RECIPE, self.settings | few)
        run.train(1, "--skip-test")
        command = ["predict_turns", run.folder, 0, 0, self.pixels, WIDTH, HEIGHT]
        output = self.host.run(command, given="\n" * (self.work.warm_up + self.work.steps))
        turns = re.findall(r"(?m)^([\d.e-]+) (\d+) [\d.e-]+$", output)[self.work.warm_up :]
        self.ours["predict"] = statistics.median(float(seconds) for seconds, _ in turns)
        return self.latency(self.ours["predict"], int(turns[-1][1]))

    def peer(self, task: str, precision: str) -> Outcome:
        if importlib.util.find_spec("torchvision") is None:
            raise CannotRunError("needs torchvision")
        script = Path(__file__).with_name("torchvision_side.py")
        given = ["data/coco.json"] if task == "train" else [self.pixels, WIDTH, HEIGHT]
        command = [sys.executable, script, task, self.host.device, precision]
        output = self.host.run([*command, json.dumps(asdict(self.work)), *given])
        found = json.loads(re.findall(r"(?m)^\{.*", output)[-1])
        if task == "train":
            outcome = self.throughput(found["seconds"], found["gigabytes"])
            outcome.remark += f", {found['positives']:.0f} positives an image"
        else:
            outcome = self.latency(found["seconds"], found["detections"])
        if task in self.ours:
            outcome.remark += f"; Goshawk is {found['seconds'] / self.ours[task]:.2f} times as fast"
        return outcome

    def profile(self) -> Outcome:
        """The device is waited for between stages, so their sum is more than a step."""
        run = Run(self.host, "profile", RECIPE, self.settings)
        run.train(self.work.steps, "--skip-test", "--profile")
        table = run.log.rpartition("Milliseconds of a step")[2]
        stages = re.findall(r"(?m)^ +([a-z ]+?) +([\d.]+) +([\d.]+) +[\d.]+%", table)
        if not stages:
            raise CheckError("the log has no profile", run.log[-3000:])
        figures = {name: float(forward) + float(backward) for name, forward, backward in stages}
        return Outcome(", ".join(f"{name} {ms:.1f}" for name, ms in figures.items()), figures)


def checks(host: Host) -> Iterator[Check]:
    comparison = Comparison(host)
    for task, title, ours in (
        ("train", "Training", comparison.training),
        ("predict", "Inference", comparison.inference),
    ):
        yield Check(f"{title}: Goshawk", ours)
        for precision in ("mixed precision", "its defaults"):
            peer = partial(comparison.peer, task, precision)
            yield Check(f"{title}: torchvision with {precision}", peer)
    yield Check("Milliseconds of a step by stage", comparison.profile)
