_BASE_: faster_rcnn_R_18.yaml
MODEL:
  KEYPOINT_ON: True
