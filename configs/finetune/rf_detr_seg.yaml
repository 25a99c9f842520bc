# RF-DETR Seg Small, at 384 pixels, from COCO.
_BASE_: ../base/rf_detr.yaml
MODEL:
  WEIGHT: rfdetr://rf-detr-seg-small
OUTPUT_DIR: outputs/rf_detr_seg
