# RF-DETR Seg Large, at 504 pixels, from COCO.
_BASE_: ../base/rf_detr.yaml
MODEL:
  WEIGHT: rfdetr://rf-detr-seg-large
OUTPUT_DIR: outputs/rf_detr_seg_large
