# RF-DETR Nano, at 384 pixels, from COCO.
_BASE_: ../base/rf_detr.yaml
MODEL:
  WEIGHT: rfdetr://rf-detr-nano
OUTPUT_DIR: outputs/rf_detr_nano
