# RF-DETR Small, at 512 pixels, from COCO.
_BASE_: ../base/rf_detr.yaml
MODEL:
  WEIGHT: rfdetr://rf-detr-small
OUTPUT_DIR: outputs/rf_detr
