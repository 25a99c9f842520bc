import csv
import json
from pathlib import Path

import numpy as np
import pytest
from support import IMAGE, SHAPES, reference, run_program

import goshawk

VALIDATION = SHAPES / "val.json"


@pytest.fixture(scope="module")
def validated(tmp_path_factory):
    weights, config = reference("retinanet")
    settings = {"MODEL.WEIGHT": weights, "SOLVER.MAX_ITER": 1}
    folder = tmp_path_factory.mktemp("validated")
    return goshawk.train(config, VALIDATION, folder, settings, validation=VALIDATION).folder


def test_predict_goes_by_the_models_thresholds(validated):
    model = goshawk.load(validated)
    assert len(model.thresholds) == len(model.class_names) and 0.5 not in model.thresholds
    dropped = 0
    for every in model.predict(SHAPES / "images", 0):
        kept = every.scores >= np.array(model.thresholds)[every.labels]
        assert np.array_equal(model.predict(every.file).boxes, every.boxes[kept])
        dropped += (~kept).sum()
    assert dropped > 0


def test_prelabel_writes_the_files_of_predict_net(validated):
    formats = "coco,yolo,label-studio,csv"
    run_program("predict_net", "--ckpt", validated, "--format", formats, "--output", "a", IMAGE)
    model = goshawk.load(validated)
    folder = model.prelabel(IMAGE, "b", formats.split(","))
    for name in ("coco.json", "label_studio.json", "detections.csv", "counts.csv"):
        assert (folder / name).read_text() == Path("a", name).read_text()
    assert goshawk.check_dataset("b/yolo")["annotations"] == len(model.predict(IMAGE))
    with pytest.raises(goshawk.InputError, match="label-studio"):
        model.prelabel(IMAGE, "c", "voc")


def test_check_dataset_ranks_with_a_model(validated):
    model = goshawk.load(validated)
    goshawk.check_dataset(SHAPES / "train.json", model=model, unlabelled=IMAGE, output="review")
    assert Path("review/label_mistakes.html").is_file()
    [row] = csv.DictReader(Path("review/to_label.csv").read_text("utf-8-sig").splitlines())
    assert row["file"].endswith(IMAGE.name)
    with pytest.raises(goshawk.ConfigError, match="needs a model"):
        goshawk.check_dataset(VALIDATION, unlabelled=IMAGE)


def test_compare_gives_the_programs_result(run, validated):
    comparison = goshawk.compare(run.folder, validated, data=VALIDATION)
    assert not list(Path().iterdir())
    command = ["compare_runs", run.folder, validated, "--output", "", "DATASETS.TEST", VALIDATION]
    assert comparison == json.loads(run_program(*command, "--json").stdout)
    assert str(comparison) == run_program(*command).stdout.rstrip()
