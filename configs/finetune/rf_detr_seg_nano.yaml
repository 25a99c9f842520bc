# RF-DETR Seg Nano, at 312 pixels, from COCO.
_BASE_: ../base/rf_detr.yaml
MODEL:
  WEIGHT: rfdetr://rf-detr-seg-nano
OUTPUT_DIR: outputs/rf_detr_seg_nano
