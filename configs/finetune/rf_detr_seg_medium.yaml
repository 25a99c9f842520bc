# RF-DETR Seg Medium, at 432 pixels, from COCO.
_BASE_: ../base/rf_detr.yaml
MODEL:
  WEIGHT: rfdetr://rf-detr-seg-medium
OUTPUT_DIR: outputs/rf_detr_seg_medium
