# RF-DETR Seg 2XLarge, at 768 pixels, from COCO.
_BASE_: ../base/rf_detr.yaml
MODEL:
  WEIGHT: rfdetr://rf-detr-seg-xxlarge
OUTPUT_DIR: outputs/rf_detr_seg_2xlarge
