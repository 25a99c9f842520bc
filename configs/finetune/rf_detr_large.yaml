# RF-DETR Large, at 704 pixels, from COCO.
_BASE_: ../base/rf_detr.yaml
MODEL:
  WEIGHT: rfdetr://rf-detr-large-2026
OUTPUT_DIR: outputs/rf_detr_large
