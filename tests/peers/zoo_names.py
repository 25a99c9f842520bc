"""The models that are listed are those of the peers' own tables, at their addresses and in their
caches.

usage: zoo_names.py PROGRAMS
"""

import os
import re
import tempfile
from pathlib import Path

import torch
from comparison import NUMBERED, compare, write_images
from detectron2 import model_zoo
from detectron2.model_zoo.model_zoo import _ModelZooUrls
from iopath.common.file_io import get_cache_dir
from narrow import narrow_config, narrow_detectron2
from programs import run
from rfdetr.assets.model_weights import ModelWeights
from torchvision.models import detection, get_model_weights, list_models
from zoo_mirror import mirror_in, place_of

CANNOT_RUN = r"cascade|panoptic|regnet|/rpn_|/fast_rcnn|mobilenet|fcos|ssd"
# Previews, a model with two feature maps, and two that no class of rfdetr names.
CANNOT_RUN += r"|preview|rf-detr-large$|rf-detr-base-"


def published_addresses():
    addresses = {
        f"torchvision://{name}": get_model_weights(name).DEFAULT.url
        for name in list_models(detection)
    }
    for name in _ModelZooUrls.CONFIG_PATH_TO_URL_SUFFIX:
        addresses[f"detectron2://{name}"] = model_zoo.get_checkpoint_url(name)
    for weights in ModelWeights:
        addresses[f"rfdetr://{Path(weights.filename).stem}"] = weights.url
    return {name: url for name, url in addresses.items() if not re.search(CANNOT_RUN, name)}


def check_table(addresses):
    rows = [line.split() for line in run("predict_net", "--list-models").splitlines()]
    rows = {row[0]: row[1:5] for row in rows if row and "://" in row[0]}
    assert set(rows) == {*addresses, "hf://facebook/detr-resnet-50"}
    for name, url in addresses.items():
        words = ["--config-file", "finetune/from_weights.yaml", "--dry-run", "MODEL.WEIGHT", name]
        assert f"downloaded from {url}\n" in run("train_net", *words), name
        if name.startswith("torchvision"):
            facts = get_model_weights(name.partition("://")[2]).DEFAULT.meta
            scores = facts["_metrics"]["COCO-val2017"]
            expected = [str(scores.get(f"{kind}_map", "-")) for kind in ("box", "mask", "kp")]
            assert rows[name] == [*expected, str(round(facts["_file_size"] * 2**20 / 1e6))]


def check_caches(addresses, folder):
    """The mirror has nothing, so these can come only from the peers' caches."""
    name = "detectron2://Misc/scratch_mask_rcnn_R_50_FPN_9x_gn"
    peer = narrow_detectron2(narrow_config(name.partition("://")[2] + ".yaml"), as_published=True)
    peer.config.merge_from_list(peer.settings)
    path = place_of(addresses[name], folder).relative_to(folder / "mirror")
    cached = Path(get_cache_dir()) / path
    cached.parent.mkdir(parents=True)
    peer.save(folder).rename(cached)
    for spelling in (name, f"{name}.yaml", f"detectron2://{path.relative_to('detectron2')}"):
        compare(spelling, peer, spelling, NUMBERED, folder)

    name = "torchvision://retinanet_resnet50_fpn"
    cached = Path(torch.hub.get_dir()) / "checkpoints" / Path(addresses[name]).name
    cached.parent.mkdir(parents=True)
    cached.write_text("no weights")
    assert str(cached) in run("predict_net", "--ckpt", name, folder / "images", status=2)


def main(folder):
    write_images(folder, [(131, 97)])
    addresses = published_addresses()
    with mirror_in(folder):
        mirror = os.environ.pop("GOSHAWK_ZOO_URL")  # a dry run downloads nothing
        check_table(addresses)
        os.environ["GOSHAWK_ZOO_URL"] = mirror
        check_caches(addresses, folder)
        misspelt = "torchvision://maskrcnn_resnet50_fpn_v3"
        message = run("predict_net", "--ckpt", misspelt, folder / "images", status=2)
        assert "nearest is torchvision://maskrcnn_resnet50_fpn_v2" in message


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
