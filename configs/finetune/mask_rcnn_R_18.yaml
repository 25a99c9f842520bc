_BASE_: faster_rcnn_R_18.yaml
MODEL:
  MASK_ON: True
