"""Times R-50-FPN models and their ops in Goshawk, detectron2 and torchvision, on the CPU.

All get the same images, threads and number of RoIs, and take turns. Each peer runs twice: as it is
installed, and tuned, with malloc keeping freed memory and channels last where that helps. For
training, the tuned torchvision also runs with torch.compile on its dense layers, which takes
minutes to start. The processes of a model need 20 GB together, or 8 GB with --untuned.

Neither has BiSeNetV2, so that is timed beside plain PyTorch, in the columns of torchvision.

--only finetune trains the recipes on real data instead, which takes hours, and gives their AP.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import finetune
from contest import (
    KEEP_FREED_MEMORY,
    ROOT,
    Contender,
    as_words,
    processor_name,
    python_script,
    summary,
    take_turns,
)
from workload import (
    DETECTIONS,
    HEIGHT,
    IMAGES,
    MOST_POSITIVES,
    ROIS,
    describe_images,
    write_data,
    write_label_maps,
)

PEERS = ("detectron2", "torchvision")
COMPILED = "torchvision, compiled"
TUNED = (*(f"{peer}, tuned" for peer in PEERS), COMPILED)
MEASURES = ("training", "inference", "ops", "semantic")
RECIPES = {  # FreeAnchor stands beside the peers' RetinaNet
    "faster_rcnn": {"Faster R-CNN": "e2e_faster_rcnn_R_50_FPN_1x.yaml"},
    "mask_rcnn": {"Mask R-CNN": "e2e_mask_rcnn_R_50_FPN_1x.yaml"},
    "retinanet": {
        "RetinaNet": "retinanet/retinanet_R-50-FPN_1x.yaml",
        "FreeAnchor": "free_anchor_R-50-FPN_1x.yaml",
    },
}


@dataclass
class Row:
    title: str
    ours: Sequence[float]
    peers: Mapping[str, Sequence[float]]
    floor: str = ""

    def __str__(self) -> str:
        cells = [summary(self.ours), *(summary(self.peers.get(n, [])) for n in PEERS + TUNED)]
        for names in (PEERS, TUNED):
            medians = [statistics.median(self.peers[n]) for n in names if n in self.peers]
            cells.append(f"{min(medians) / statistics.median(self.ours):.2f}" if medians else "")
        return f"| {' | '.join([self.title, *cells, self.floor])} |"


def column(
    answers: Mapping[str, list[list[float]]], place: int, factor: float = 1
) -> dict[str, list[float]]:
    return {name: [factor * answer[place] for answer in own] for name, own in answers.items()}


class Comparison:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.trainers = PEERS if options.untuned else PEERS + TUNED
        self.peers = [name for name in self.trainers if name != COMPILED]

    def start(self, name: str, command: Sequence[object]) -> Contender:
        malloc = KEEP_FREED_MEMORY if name in TUNED else None
        return Contender(name, command, self.options.threads, malloc)

    def start_peer(self, name: str, task: str, model: str, data: Path) -> Contender:
        peer, _, setup = name.partition(", ")
        words: list[object] = [task, model, data, setup or "installed"]
        words += [self.folder / f"{name}.pth"] if task == "detect" else []
        return self.start(name, [*python_script(f"{peer}_model.py"), *words])

    def start_ours(self, name: str, task: str, recipe: str, settings: list[object]) -> Contender:
        program = self.options.goshawk / "benchmarks" / "model_turns"
        return self.start(name, [program, task, ROOT / "configs" / recipe, *settings])

    def start_our_ops(self) -> Contender:
        program = self.options.goshawk / "benchmarks" / "op_turns"
        return self.start("Goshawk", [program, self.folder / "inputs.pth"])

    def data(self, objects: int = 7, image: int | None = None) -> Path:
        chosen = slice(IMAGES) if image is None else slice(image, image + 1)
        path = self.folder / f"{'all' if image is None else image}.json"
        return write_data(path, self.options.width, objects, chosen)

    def settings(self, data: Path, objects: int = 7) -> list[object]:
        return as_words(
            {
                "MODEL.DEVICE": "cpu",
                "DATASETS.TRAIN": data,
                "OUTPUT_DIR": self.folder,
                "SOLVER.SCALE_WITH_BATCH": False,
                "SOLVER.IMS_PER_BATCH": 1,
                "SOLVER.BASE_LR": 1e-7,
                "INPUT.PIXEL_STD": [57.375, 57.12, 58.395],
                "INPUT.MIN_SIZE_TRAIN": (HEIGHT,),
                "INPUT.MAX_SIZE_TRAIN": self.options.width,
                "INPUT.MAX_SIZE_TEST": self.options.width,
                # Each object's own box is a positive, so this cap is always reached: all sides run
                # their mask head on the same number of RoIs.
                "MODEL.ROI_HEADS.POSITIVE_FRACTION": min(objects, MOST_POSITIVES) / ROIS,
            }
        )

    def gemm_throughputs(self) -> list[float]:
        """The best FLOP/s of ten large GEMMs: ours, and LibTorch's."""
        program = self.start_our_ops()
        throughputs = [program.ask("gemm") for _ in range(10)]
        program.finish()
        return [max(own) for own in zip(*throughputs, strict=True)]

    def training(self, model: str, objects: int, gemm_throughput: float) -> Iterator[Row]:
        data = self.data(objects)
        contenders = [self.start_peer(name, "train", model, data) for name in self.trainers]
        for name, recipe in RECIPES[model].items():
            contenders.append(self.start_ours(name, "train", recipe, self.settings(data, objects)))
        suffix = "" if self.options.objects == [7] else f", {objects} objects"
        titles = {name: name + suffix for name in RECIPES[model]}
        yield from self.steps(contenders, titles, gemm_throughput)

    def steps(
        self, contenders: Sequence[Contender], titles: Mapping[str, str], gemm_throughput: float
    ) -> Iterator[Row]:
        """Times training steps. `titles` has one for each contender that is ours, by its name."""
        answers = take_turns(contenders, self.options.warm_up, self.options.steps)
        seconds = column(answers, 0)
        memory = {contender.name: [contender.peak_gigabytes()] for contender in contenders}
        for contender in contenders:
            contender.finish()
        for name, title in titles.items():
            operations = statistics.median(column(answers, 1)[name])
            floor = f"{operations / gemm_throughput:.2f} ({operations / 1e9:.0f} GFLOP)"
            yield Row(f"{title}: step, s", seconds[name], seconds, floor)
            yield Row(f"{title}: peak memory, GB", memory[name], memory)

    def inference(self) -> Iterator[Row]:
        data, [recipe] = self.data(), RECIPES["mask_rcnn"].values()
        each = [str(self.data(image=image)) for image in range(IMAGES)]
        settings = [*self.settings(data), "DATASETS.TEST"]
        contenders = [self.start_peer(n, "detect", "mask_rcnn", data) for n in self.peers]
        contenders.append(self.start_ours("Goshawk", "detect", recipe, [*settings, each]))
        answers = take_turns(contenders, self.options.warm_up, self.options.steps)
        for contender in contenders:
            contender.finish()
        for name, counts in column(answers, 1).items():
            if min(counts) < DETECTIONS:
                sys.exit(f"error: {name} found only {min(counts):.0f} objects")
        seconds = column(answers, 0)
        yield Row(f"Image file to {DETECTIONS} masks, s", seconds["Goshawk"], seconds)

        # The peers stop at their first answer. test_net also scores, writes its files and exits.
        test_net = [self.options.goshawk / "bin" / "test_net", "--config-file"]
        test_net += [ROOT / "configs" / recipe, "--ckpt", self.folder / "goshawk.safetensors"]
        starts: dict[str, list[float]] = {name: [] for name in seconds}
        for _ in range(self.options.steps):
            for name in self.peers:
                peer = self.start_peer(name, "detect", "mask_rcnn", Path(each[0]))
                peer.ask()
                starts[name].append(time.perf_counter() - peer.started)
                peer.finish()
            ours = self.start("test_net", [*test_net, *settings, each[0]])
            ours.finish()
            starts["Goshawk"].append(time.perf_counter() - ours.started)
        yield Row("Process start to first result, s", starts["Goshawk"], starts)

    def ops(self) -> Iterator[Row]:
        peer = [*python_script("torchvision_ops.py"), self.data(), self.folder / "inputs.pth"]
        contenders = []
        for name in self.peers[1::2]:  # torchvision
            contenders.append(self.start(name, peer))
            contenders[-1].ask("nms")  # by then it has written the inputs
        contenders.append(self.start_our_ops())
        requests = {"nms": ["NMS, 2,000 boxes a level"]}
        for rois, side in ((ROIS, 7), (MOST_POSITIVES, 14)):
            titles = [
                f"ROIAlign, {rois} at {side}x{side}, {way}" for way in ("forward", "backward")
            ]
            requests[f"roi_align {rois} {side}"] = titles
        for request, titles in requests.items():
            answers = take_turns(contenders, self.options.warm_up, 3 * self.options.steps, request)
            for place, title in enumerate(titles):
                milliseconds = column(answers, place, 1e3)
                yield Row(f"{title}, ms", milliseconds["Goshawk"], milliseconds)
        for contender in contenders:
            contender.finish()

    def semantic(self, gemm_throughput: float) -> Iterator[Row]:
        pairs, *arrays = write_label_maps(self.folder, 640)
        settings = {
            "MODEL.DEVICE": "cpu",
            "DATASETS.TRAIN": pairs,
            "DATASETS.PIXEL_CLASSES": 171,
            "INPUT.SCALE_JITTER": (),
            "SOLVER.IMS_PER_BATCH": 2,
            "SOLVER.BASE_LR": 1e-7,
        }
        contenders = [
            self.start_ours("Goshawk", "train", "bisenetv2_coco.yaml", as_words(settings))
        ]
        for name in self.peers[1::2]:
            words = [*arrays, "tuned" if name in TUNED else "installed"]
            contenders.append(self.start(name, [*python_script("bisenet_model.py"), *words]))
        yield from self.steps(contenders, {"Goshawk": "BiSeNetV2, 2 at 640x640"}, gemm_throughput)

    def rows(self, gemm_throughput: float) -> Iterator[Row]:
        if "training" in self.options.only:
            for model in self.options.models:
                for objects in self.options.objects:
                    yield from self.training(model, objects, gemm_throughput)
        if "inference" in self.options.only:
            yield from self.inference()
        if "ops" in self.options.only:
            yield from self.ops()
        if "semantic" in self.options.only:
            yield from self.semantic(gemm_throughput)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--goshawk", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--only", nargs="+", choices=(*MEASURES, "finetune"), default=MEASURES)
    parser.add_argument(
        "--sets",
        nargs="+",
        choices=finetune.SETS,
        default=finetune.REAL_SETS,
        help="to fine-tune on",
    )
    parser.add_argument("--recipes", nargs="+", default=finetune.RECIPES, help="to fine-tune")
    parser.add_argument("--dtype", default="auto", help="to fine-tune in")
    parser.add_argument("--models", nargs="+", choices=RECIPES, default=RECIPES, help="to train")
    parser.add_argument("--objects", nargs="+", type=int, default=[7], help="in a training image")
    parser.add_argument(
        "--width", type=int, default=1216, help=f"of the images, which are {HEIGHT} high"
    )
    parser.add_argument("--untuned", action="store_true", help="run the peers only as installed")
    parser.add_argument("--steps", type=int, default=5, help="timed turns of each side")
    parser.add_argument("--warm-up", type=int, default=2, help="turns before those")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if min(options.steps, options.threads, *options.objects) < 1 or options.width < HEIGHT:
        parser.error(f"counts start at 1, and --width at {HEIGHT}")

    with tempfile.TemporaryDirectory() as folder:
        if "finetune" in options.only:
            print(f"{options.threads} threads of {processor_name()}. One run each.\n")
            train_net = options.goshawk / "bin" / "train_net"
            for line in finetune.table(
                train_net,
                options.sets,
                options.recipes,
                Path(folder),
                options.threads,
                options.dtype,
            ):
                print(line, flush=True)
        if not set(options.only) & set(MEASURES):
            return
        comparison = Comparison(options, Path(folder))
        ours, libtorch = comparison.gemm_throughputs()
        print(
            f"{describe_images()} at {HEIGHT}x{options.width}, float32, "
            f"{options.threads} threads of {processor_name()}. Medians, with their range.\n"
            f"GEMMs reach {ours / 1e9:.0f} GFLOP/s, LibTorch's {libtorch / 1e9:.0f}.\n"
        )
        titles = ["", "Goshawk", *PEERS, *TUNED, "Speed-up", "Over tuned", "Floor"]
        print(f"| {' | '.join(titles)} |\n|---{'|--:' * (len(titles) - 1)}|")
        for row in comparison.rows(max(ours, libtorch)):
            print(row, flush=True)


if __name__ == "__main__":
    main()
