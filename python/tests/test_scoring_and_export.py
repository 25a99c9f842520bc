import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import IMAGE, SHAPES, TINY, is_same, reference, run_program

import goshawk

VALIDATION = SHAPES / "val.json"


def test_evaluate_gives_the_scores_of_test_net(model):
    weights, config = reference("mask_fpn")
    settings = ["DATASETS.TEST", VALIDATION, "OUTPUT_DIR", "theirs", "MODEL.DEVICE", "cpu"]
    run_program("test_net", "--config-file", config, "--ckpt", weights, *settings)
    scores = model.evaluate(VALIDATION)
    assert scores == json.loads(Path("theirs/inference/val/metrics.json").read_text())
    assert scores["segm/AP"] > 0.1
    assert [path.name for path in Path().iterdir()] == ["theirs"]
    assert model.evaluate(VALIDATION, output="ours") == scores
    assert Path("ours/inference/val/report.html").is_file()


def test_evaluate_reads_the_data_as_the_run_did():
    classes = [category["name"] for category in json.loads(VALIDATION.read_text())["categories"]]
    settings = {
        "MODEL.WEIGHT": reference("mask_fpn")[0],
        "SOLVER.MAX_ITER": 1,
        "DATASETS.TEST": [],
        "DATASETS.VAL_FRACTION": 0.3,
        "DATASETS.CLASS_MAP": {classes[-1]: "drop"},
    }
    run = goshawk.train(reference("mask_fpn")[1], VALIDATION, "run", settings)
    model = goshawk.load(run.folder)
    shutil.rmtree("run")
    assert run.scores.items() <= model.evaluate().items()
    assert model.evaluate(VALIDATION)["bbox/AP"] != run.scores["bbox/AP"]


@pytest.mark.parametrize("name", ["a.safetensors", "a.pth"])
def test_export_writes_the_file_of_export_net(run, name):
    model = goshawk.load(run.folder, device="cpu")
    kind = Path(name).suffix[1:]
    run_program("export_net", "--ckpt", run.folder, "--format", kind, "--output", f"theirs/{name}")
    assert model.export(f"ours/{name}").read_bytes() == Path("theirs", name).read_bytes()
    loaded = goshawk.load(f"ours/{name}", TINY)
    assert is_same(loaded.predict(IMAGE, 0), model.predict(IMAGE, 0))


def test_export_takes_the_options_of_onnx(run):
    flags = ["--size", "64x96", "--half", "--paste-masks"]
    run_program(
        "export_net", "--ckpt", run.folder, "--format", "onnx", "--output", "a.onnx", *flags
    )
    file = goshawk.load(run.folder).export("b.onnx", size=(64, 96), half=True, paste_masks=True)
    assert file.read_bytes() == Path("a.onnx").read_bytes()


def test_export_replaces_no_file_of_the_users(model):
    Path("mine.pth").write_text("mine")
    with pytest.raises(goshawk.ConfigError, match=r"mine\.pth"):
        model.export("mine.pth")
    assert Path("mine.pth").read_text() == "mine"


def test_eval_coco_gives_the_scores_of_pycocotools():
    folder = reference("mask_fpn")[0].parent
    expected = json.loads((folder / "coco_stats.json").read_text())
    for task in ("bbox", "segm"):
        scores = goshawk.eval_coco(VALIDATION, folder / f"{task}.json", task)
        assert list(scores.values())[:12] == pytest.approx(expected[task], abs=1e-12)
    results = json.loads((folder / "bbox.json").read_text())
    in_numpy = [{name: np.array(value) for name, value in one.items()} for one in results]
    assert goshawk.eval_coco(VALIDATION, in_numpy)["bbox/AP"] == pytest.approx(expected["bbox"][0])


def test_check_dataset_gives_the_programs_report():
    report = goshawk.check_dataset(VALIDATION)
    assert not list(Path().iterdir())
    command = ["check_dataset", VALIDATION, "--sheet", ""]
    assert report == json.loads(run_program(*command, "--json").stdout)
    assert str(report) == run_program(*command).stdout.rstrip()
    goshawk.check_dataset(VALIDATION, sheet="sheet.jpg", convert="yolo", output="yolo")
    assert goshawk.check_dataset("yolo")["annotations"] == report["annotations"]
    assert Path("sheet.jpg").is_file()


def test_check_dataset_raises_with_its_report():
    shutil.copy(VALIDATION, "no_images.json")
    with pytest.raises(goshawk.DataError, match=r"no_images\.json") as caught:
        goshawk.check_dataset("no_images.json")
    assert caught.value.result["images"] > 0
