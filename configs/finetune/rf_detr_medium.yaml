# RF-DETR Medium, at 576 pixels, from COCO.
_BASE_: ../base/rf_detr.yaml
MODEL:
  WEIGHT: rfdetr://rf-detr-medium
OUTPUT_DIR: outputs/rf_detr_medium
