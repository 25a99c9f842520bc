# RF-DETR Seg XLarge, at 624 pixels, from COCO.
_BASE_: ../base/rf_detr.yaml
MODEL:
  WEIGHT: rfdetr://rf-detr-seg-xlarge
OUTPUT_DIR: outputs/rf_detr_seg_xlarge
