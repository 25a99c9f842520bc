_BASE_: faster_rcnn_R_50.yaml
MODEL:
  MASK_ON: True
